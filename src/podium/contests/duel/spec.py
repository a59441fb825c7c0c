"""A duel's settings, and how prompts or replies, models and a judge become one."""

import importlib
import logging
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from msgspec.structs import replace

from podium.contests.duel import sources
from podium.contests.duel.play import Duel, DuelUntilDecided
from podium.contests.duel.records import PEERS, DuelSetup, Judged, Row, reply_costs, stored_replies
from podium.contests.duel.result import DuelResult
from podium.contests.duel.summary import summarize
from podium.engine.folder import is_folder
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.models.base import Application
from podium.questions import prompts, selection
from podium.questions.columns import ROLES
from podium.questions.intake import caution, intake, tell
from podium.questions.prompts import Prompt, Prompts
from podium.questions.reader import read_questions
from podium.questions.sheets import read_sheet
from podium.questions.task import Task
from podium.records import json_hash
from podium.runs.inputs import read_prompt
from podium.runs.spec import ContestSpec, Prepared, Stage
from podium.scoring.decision import DEFAULT_MARGIN, Baseline
from podium.scoring.preference import JUDGE_ARGUMENTS
from podium.seats.lineup import Lineup, warn_of_shared_lab
from podium.settings import shared
from podium.settings.base import Group, setting, switch
from podium.settings.shared import FREE, GROWS, BaselineSettings, RunSettings, SeatSettings
from podium.text import listed, suggest, well_formed

logger = logging.getLogger("podium")

DEFAULT_PROMPTS = 200
_ROLES = (*ROLES, "response", "contestant", "models")
_AS_WRITTEN = Prompt("Context: {context}\n{question}\n{choices}", drops_empty_lines=True)


class DuelSettings(RunSettings, BaselineSettings, SeatSettings):
    file: Any = shared.argument(
        ...,
        "FILE|RUN",
        "Prompts to put to the models; or a table of replies, or a run, to judge.",
        accepts="str | Path | Rows",
    )
    judge: Any = shared.judge("Compares the replies; or peers, for the other contestants.")
    rubric: shared.UserPath | None = setting(
        None, "FILE", "What makes a reply better, for the judge.", on_continuing=FREE
    )
    n: shared.HowMany = setting(
        None, "N|all", "How many prompts. Default: up to 200.", flags=("-n",), on_continuing=GROWS
    )
    until_decided: bool = switch("Drop the beaten, and stop once the best is known.")
    prompt: shared.UserPath | None = setting(
        None,
        "FILE",
        "Your own template, with {question} or any {column} in it.",
        group=Group.PROMPT,
        on_continuing=FREE,
    )
    columns: Annotated[dict[str, Any] | None, shared.column_roles(_ROLES)] = shared.columns(
        "Columns to use, as in question=Prompt,models=Old+New."
    )
    sheet: shared.SheetName
    encoding: shared.Encoding


class Spec(ContestSpec[DuelSettings, DuelResult]):
    """Have a judge compare the models' replies to the prompts in `file`, two at a time.

    `file` may also be a run, or a table with the replies. The judge is a model, "peers", or a
    function `(question, first, second)` that returns "A", "B" or "tie".
    """

    settings, input_type, has_scores, judge_arguments = DuelSettings, Row, True, JUDGE_ARGUMENTS
    summarize = corrected = staticmethod(summarize)

    def prepare(
        self, settings: DuelSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        by_peers = settings.judge == PEERS
        judge = None if by_peers else lineup.judge(settings.judge)
        if not (judge or by_peers):
            raise InputError("A duel needs a judge: add --judge MODEL, or --judge peers.")
        wording, given = Prompts(_AS_WRITTEN, _AS_WRITTEN), _given(settings, lineup)
        if given:
            given, seats = _chosen(given, settings, lineup)
            source, names, rows = given.name, given.contestants, given.rows
            models = {name: name for name in names}
            models |= {
                s.name: s.model.name
                for s in (given.run.contestants if given.run else ())
                if s.name in models
            }
        else:
            seats = lineup.contestants(settings.models, settings.defaults)
            source, rows, wording = _prompts(settings, seats)
            names, models = [s.name for s in seats], {s.name: s.model.info.name for s in seats}
        if any(row.question.tools for row in rows):
            instead = "compare" if given and given.run else "eval, or --columns tools=none"
            raise InputError(f"{source} has tools, and a duel judges text. Use podium {instead}.")
        if len(names) < 2 + by_peers:
            needs = "--judge peers needs three" if by_peers else "A duel needs two"
            raise InputError(f"{needs} contestants or more, and there is only {listed(names)}.")
        warn_of_shared_lab(judge, models, caution)
        if itself := [
            name for name, model in models.items() if judge and model == judge.model.info.name
        ]:
            caution(
                f"The judge is the same model as {listed(itself)}, and may favour its own replies."
            )
        is_race = settings.until_decided
        setup = DuelSetup(
            well_formed(source),
            tuple(names),
            wording,
            bool(given),
            by_peers,
            read_prompt(settings.rubric) if settings.rubric else "",
            None
            if is_race and not settings.baseline
            else Baseline.among(names, settings.baseline, settings.margin),
            (DEFAULT_MARGIN if settings.margin is None else settings.margin) if is_race else None,
            given.costs if given else {},
        )
        n = min(len(rows), len(rows) if settings.n == "all" else settings.n or DEFAULT_PROMPTS)
        if n < len(rows) and settings.n is None:
            logger.info(f"Taking {n:,} of the {len(rows):,} prompts; -n N or -n all takes more.")
        by_id = {row.question.id: row for row in rows}
        drawn = selection.sample([row.question for row in rows], n, settings.seed)
        resolved = {
            "questions": selection.fingerprint([row.question for row in rows]),
            "answers": _digest([by_id[key].replies for key in sorted(by_id)]) if given else None,
            "prompt": _digest(wording),
            "rubric": _digest(setup.criteria) if setup.criteria else None,
            "peers": by_peers,
            "n": n,
        }
        seats += filter(None, [judge])
        return Prepared(seats, [by_id[question.id] for question in drawn], setup, resolved)

    def build(self, stage: Stage) -> Duel:
        setup, journal = stage.manifest.read_setup(DuelSetup), stage.journal
        kind = Duel if setup.margin is None else DuelUntilDecided
        duel = kind(stage.inputs, stage.seats, setup, stage.manifest.seed)
        replies = {(r.question.id, n): one for r in stage.inputs for n, one in r.replies.items()}
        if journal and setup.margin is not None:
            duel.points |= {t.key: t.record.points() for t in journal.trials(Judged) if t.record}
            replies |= {
                key: one for key, one in stored_replies(journal).items() if key[1] in setup.names
            }
        duel.costs |= reply_costs(replies, stage.manifest)
        return duel

    def stops_early(self, manifest: Manifest) -> bool:
        return manifest.read_setup(DuelSetup).margin is not None

    def page(self) -> ModuleType:
        return importlib.import_module("podium.scoring.bouts.page")


def _digest(value: object) -> str:
    return json_hash(value, order="deterministic")


def _given(settings: DuelSettings, lineup: Lineup) -> sources.Given | None:
    """None if the file holds prompts to ask."""
    if isinstance(settings.file, str | Path) and is_folder(settings.file):
        return sources.from_run(Path(settings.file))
    columns, table = settings.columns or {}, read_sheet(settings.file, sheet=settings.sheet)
    if "models" not in columns and sources.has_a_row_for_each_reply(table, columns):
        return sources.from_long_table(settings.file, columns, settings.sheet)
    wanted = [_name_in(one) for one in _listed(settings.models)] or lineup.listed_names
    if "models" not in columns and wanted and set(wanted) <= set(table.columns):
        columns = columns | {"models": wanted}
    return sources.from_wide_table(table, columns) if "models" in columns or not wanted else None


def _listed(models: Any) -> list[Any]:
    return [models] if isinstance(models, str) or callable(models) else list(models or ())


def _name_in(model: Any) -> str:
    return model.partition("=")[0] if isinstance(model, str) else ""


def _chosen(
    given: sources.Given, settings: DuelSettings, lineup: Lineup
) -> tuple[sources.Given, list[Seat]]:
    """-m chooses among those who replied. They are seated only if they are to judge."""
    flags = {"prompt": settings.prompt, **vars(settings.defaults), "raw": settings.raw or None}
    if useless := [name for name, value in flags.items() if value not in (None, {})]:
        raise InputError(
            f"--{useless[0].replace('_', '-')} has no effect: {given.name} has the replies."
        )
    names, seats = list(map(_name_in, _listed(settings.models))), []
    if settings.judge == PEERS and given.run and set(names) <= set(given.contestants):
        seats = [
            s
            for s in lineup.reseat(given.run)
            if s.role == "contestant" and s.name in (names or given.contestants)
        ]
    elif settings.judge == PEERS:
        seats = lineup.contestants(settings.models, settings.defaults)
    elif not set(names) <= set(given.contestants):
        names = lineup.seat_names(settings.models)
    names = [seat.name for seat in seats] or names or given.contestants
    for name in (name for name in names if name not in given.contestants):
        raise InputError(
            f"{given.name} has no replies of {name}. {suggest(name, given.contestants)}"
        )
    rows = [
        replace(r, replies={n: r.replies[n] for n in names if n in r.replies}) for r in given.rows
    ]
    return given._replace(contestants=names, rows=[row for row in rows if row.replies]), seats


def _prompts(settings: DuelSettings, seats: Sequence[Seat]) -> tuple[str, list[Row], Prompts]:
    template = read_prompt(settings.prompt) if settings.prompt else None
    intake().album.is_open = True
    takes_row = any(isinstance(s.model, Application) and "row" in s.model.takes for s in seats)
    task = Task(
        "eval", needs_key=False, templates=(template,) if template else (), sends_all=takes_row
    )
    read = read_questions(
        settings.file, columns=settings.columns, sheet=settings.sheet, seed=settings.seed, task=task
    )
    assert read.layout, "It comes from a table."
    tell(read.notes, read.warnings)
    if key := read.columns.get("answer"):
        logger.info(
            f"The judge is shown {key!r} as a reference; --columns answer=none leaves it out."
        )
    header, wording, questions = (
        read.layout.table.columns,
        Prompts(_AS_WRITTEN, _AS_WRITTEN),
        read.questions,
    )
    if template:
        wording = prompts.from_template(template, questions, header, read.columns)
    if takes_row or wording.free.columns:
        keys = {key, *read.layout.checks, *(header[at] for at in read.layout.withheld)}
        withheld = keys - {*wording.free.columns}
        questions = [
            replace(
                q, fields={name: cell for name, cell in q.fields.items() if name not in withheld}
            )
            for q in read.with_fields(questions)
        ]
    return read.name, list(map(Row, questions)), wording
