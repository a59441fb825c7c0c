"""A comparison's settings, and how other tools' results become one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from pydantic import BeforeValidator

from podium.contests.compare import choosing, joining
from podium.contests.compare.log import Log
from podium.contests.compare.records import CompareSetup, Entrant, Scored
from podium.contests.compare.result import CompareResult
from podium.contests.compare.sources.finding import read_logs
from podium.contests.compare.sources.tables import ROLES, How
from podium.contests.compare.summary import summarize
from podium.contests.compare.votes import VotesResult
from podium.engine.contest import ExpectedCall, Lane
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.errors import InputError
from podium.questions.intake import caution
from podium.records import json_hash
from podium.runs.spec import ContestSpec, Prepared, Stage
from podium.scoring.decision import Baseline
from podium.scoring.scoreboard import MOST_COMPARED
from podium.seats.lineup import Lineup
from podium.settings import shared
from podium.settings.base import Group, setting, switch
from podium.settings.shared import FREE, BaselineSettings, OneOrMore, RunSettings
from podium.text import listed, listed_briefly, well_formed

_LONGEST_LIST = 80
_NUMBER = r"\s*(-?\d{1,15}(?:\.\d+)?)\s*"
_SCALE = re.compile(rf"{_NUMBER}(?:-|:|,|to|\.\.){_NUMBER}")


def _ends(value: Any) -> tuple[float, float]:
    text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    if not (found := _SCALE.fullmatch(text)) or float(found[1]) >= float(found[2]):
        raise ValueError("should be the lowest and the highest score, as in 1-10")
    return float(found[1]), float(found[2])


def _as_text(value: Any) -> str:
    return "-".join(f"{end:.15g}" for end in _ends(value))


def _sources(value: Any) -> list[Any]:
    """Rows in memory are one source."""
    is_several = isinstance(value, Iterable) and not (
        isinstance(value, str) or hasattr(value, "to_json")
    )
    several = list(value) if is_several else [value]
    if not several:
        raise ValueError("should name at least one file")
    return [several] if isinstance(several[0], dict) else several


def _names(metavar: str, help: str, **how: Any) -> Any:
    return setting(
        [],
        metavar,
        help,
        is_repeatable=True,
        accepts="str | Sequence[str]",
        on_continuing=FREE,
        **how,
    )


class CompareSettings(RunSettings, BaselineSettings):
    not_offered = frozenset({"batch", "budget", "concurrency", "cluster"})

    file: Annotated[list[Any], BeforeValidator(_sources)] = shared.argument(
        ...,
        "FILE|FOLDER|RUN...",
        "Logs of Inspect, lm-eval or promptfoo; Podium's runs; or tables of scores.",
        is_repeatable=True,
        accepts="str | Path | Sequence[str | Path] | Rows",
    )
    model: Annotated[list[str], OneOrMore] = _names(
        "NAME",
        "Only this model. May be repeated, or a pattern.",
        flags=("-m", "--model"),
        keyword="models",
    )
    task: Annotated[list[str], OneOrMore] = _names(
        "NAME", "Of several tasks. May be repeated, or a pattern, to pool them."
    )
    metric: Annotated[list[str], OneOrMore] = _names(
        "NAME", "Of several metrics or filters. Repeat it where logs have different names for one."
    )
    scale: Annotated[str, BeforeValidator(_as_text)] | None = setting(
        None,
        "LOW-HIGH",
        "The scores' range, as in 1-10. Default: 0-1.",
        accepts="str | tuple[float, float] | None",
    )
    lower_is_better: bool = switch("The scores measure a fault, such as an error rate.")
    common: bool = switch("Only the items that every model has.", group=Group.QUESTIONS)
    columns: Annotated[dict[str, Any] | None, shared.column_roles(ROLES)] = shared.columns(
        "Columns to use, as in id=Case,model=System,score=3."
    )
    sheet: shared.SheetName
    encoding: shared.Encoding


def _described(sources: Sequence[Any]) -> str:
    if not all(isinstance(one, str | Path) for one in sources):
        return "the given rows"
    named, folders = listed_briefly([*map(str, sources)], 3), {Path(s).parent for s in sources}
    is_long = len(sources) > 1 and len(folders) == 1 and len(named) > _LONGEST_LIST
    return well_formed(f"{len(sources):,} files in {folders.pop()}" if is_long else named)


class _NoCalls:
    def __init__(self, inputs: Sequence[Scored]) -> None:
        self.inputs = inputs

    def lanes(self) -> list[Lane]:
        return []

    def score(self, record: Any) -> None:
        return None

    def expected_calls(self) -> list[ExpectedCall]:
        return []


class Spec(ContestSpec[CompareSettings, CompareResult | VotesResult]):
    """Test the gaps in results that are already scored. No model is called.

    `file` is a log, a folder of logs, a run or a table; a list of those; or a pandas frame.
    """

    settings, input_type, has_scores, is_listable = CompareSettings, Scored, True, False
    calls_models = False
    summarize = corrected = staticmethod(summarize)

    def prepare(
        self, settings: CompareSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        columns = {role: str(name) for role, name in (settings.columns or {}).items()}
        if unknown := sorted(columns.keys() - ROLES):
            raise InputError(
                f"columns has no role {unknown[0]!r}. The roles are {listed([*ROLES])}."
            )
        logs = read_logs(
            settings.file,
            How(columns, settings.sheet, bool(settings.scale)),
            redact=settings.redact,
        )
        has_votes = any(log.votes for log in logs)
        setup, items = (
            _of_votes(logs, settings) if has_votes else _of_scores(logs, settings, columns, lineup)
        )
        names = [one.name for one in setup.entrants]
        setup = msgspec.structs.replace(
            setup, baseline=Baseline.among(names, settings.baseline, settings.margin)
        )
        digest = json_hash([names, items])
        return Prepared([], items, setup, {"answers": digest})

    def build(self, stage: Stage) -> _NoCalls:
        return _NoCalls(stage.inputs)

    def may_lack_answers(self, manifest: Manifest) -> bool:
        return manifest.read_setup(CompareSetup).lacking_is_unscored

    def stops_early(self, manifest: Manifest) -> bool:
        return manifest.read_setup(CompareSetup).raced


def _of_votes(logs: Sequence[Log], settings: CompareSettings) -> tuple[CompareSetup, list[Scored]]:
    for name in ("task", "metric", "scale", "lower_is_better", "common"):
        if getattr(settings, name):
            raise InputError(f"--{name.replace('_', '-')} is for scores, and these are votes.")
    names, items = joining.join_votes(choosing.votes_among(logs, settings.model))
    _require_few(len(names))
    source = _described(settings.file)
    return CompareSetup(
        source, tuple(Entrant(n, source, 0) for n in names), "winner", has_votes=True
    ), items


def _of_scores(
    logs: Sequence[Log], settings: CompareSettings, columns: Mapping[str, str], lineup: Lineup
) -> tuple[CompareSetup, list[Scored]]:
    logs = choosing.of_models(choosing.usable(logs), settings.model)
    logs = choosing.of_shared_tasks(choosing.of_tasks(logs, settings.task))
    chosen = choosing.with_metrics(logs, settings.metric)
    ends = _ends(settings.scale) if settings.scale else None
    scale = choosing.scale_of(chosen, ends, lower_is_better=settings.lower_is_better)
    seats = joining.by_contestant(chosen)
    _require_few(len(seats))
    items = joining.join(seats, scale, columns)
    items = joining.in_common(items, len(seats)) if settings.common else items
    joining.warn_of_repeats(seats)
    for text in {text.partition("\n")[0]: text for log in logs for text in log.cautions}.values():
        caution(text)
    prices = {
        name: seat.price
        for seat in lineup.config.contestants
        for name in (seat.model.partition("/")[2], seat.model, seat.name)
        if name and seat.price
    }
    setup = CompareSetup(
        _described(settings.file),
        tuple(joining.entrant(name, own, prices) for name, own in seats.items()),
        listed([*dict.fromkeys(metric for _, metric in chosen if metric)]),
        tuple(dict.fromkeys(log.task for log in logs if log.task)),
        scale,
        lacking_is_unscored=any(log.may_lack for log in logs),
        raced=any(log.raced for log in logs),
        withheld=next((log.withheld for log in logs if log.withheld), ""),
    )
    return setup, items


def _require_few(models: int) -> None:
    if models > MOST_COMPARED:
        raise InputError(
            f"These results have {models:,} models, and {MOST_COMPARED} is the most. "
            "Choose some with -m, or name their column with --columns model=NAME."
        )
