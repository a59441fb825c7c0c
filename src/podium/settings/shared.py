"""The settings that several commands share."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from podium.models.cluster.address import parse_address
from podium.questions.columns import ROLES, parse_columns
from podium.questions.encoding import checked_encoding
from podium.questions.intake import Intake
from podium.questions.prompts import Style
from podium.questions.reader import QuestionFile, read_questions
from podium.questions.split import Split, parse_split
from podium.questions.task import QUIZ, Task
from podium.settings import config
from podium.settings.base import Group, OnContinuing, Settings, setting, switch

GROWS, FREE, NO_EFFECT = OnContinuing.GROWS, OnContinuing.FREE, OnContinuing.NO_EFFECT
# A name such as "openai/gpt-6", a function, or the settings of a seat as in podium.yaml.
ModelSpec = str | Callable[..., Any] | Mapping[str, Any]
# A pandas frame, or a list of dicts.
Rows = Any
Models = ModelSpec | Iterable[ModelSpec] | Mapping[str, ModelSpec]


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) or callable(value) else value or []


def _day(last: bool) -> BeforeValidator:
    """A year alone means its first or its last day."""

    def read(value: Any) -> Any:
        if value is None or isinstance(value, datetime.date):
            return value
        text = str(value).strip()
        try:
            is_year = len(text) == 4
            return datetime.date.fromisoformat(text + is_year * ("-12-31" if last else "-01-01"))
        except ValueError:
            raise ValueError("should be a date such as 2011-01-31, or a year") from None

    return BeforeValidator(read)


def _usable(path: Path) -> Path:
    try:
        path = path.expanduser()
        path.exists()
    except (OSError, RuntimeError) as error:
        raise ValueError(f"cannot be used ({getattr(error, 'strerror', error)})") from None
    return path


def _how_many(value: Any) -> Any:
    text = str(value).strip().lower()
    if value is None or text == "all":
        return value and "all"
    if not text.isdecimal() or len(text) > 18 or int(text) < 1:
        raise ValueError("should be a whole number from 1, or all")
    return int(text)


def _rate(value: Any) -> Any:
    """85 and "85%" mean 0.85."""
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise ValueError("should be a share such as 0.85, or 85%") from None
    if not 0 <= number <= 100:
        raise ValueError("should be from 0 to 100%")
    return round(number / 100, 12) if number > 1 or text.endswith("%") else number


OneOrMore = BeforeValidator(_one_or_more)
Rate = Annotated[float, BeforeValidator(_rate)]
# A margin of 1 is one point, since one of 100% would be of no use.
Margin = Annotated[
    Rate, Field(lt=1), BeforeValidator(lambda n: "1%" if n in (1, "1", "1.0") else n)
]
UserPath = Annotated[Path, AfterValidator(_usable)]
HowMany = Annotated[int | Literal["all"] | None, BeforeValidator(_how_many)]
argument = partial(setting, flags=(), on_continuing=FREE, is_positional=True, may_be_path=True)
_of_the_run = partial(setting, group=Group.RUN, on_continuing=NO_EFFECT)
# A run remembers which questions it was given, however they were read.
_of_reading = partial(setting, None, group=Group.QUESTIONS, on_continuing=FREE)

_FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet, xlsx, hf://datasets/... or hle."
File = Annotated[
    Any,
    argument(
        None,
        "FILE",
        f"{_FORMATS} Without one, the starter pack.",
        accepts="str | Path | Rows | None",
    ),
]
# The manifest holds the seats and the seed themselves, and checks them.
Contestants = Annotated[
    Any,
    setting(
        (),
        "MODEL",
        "provider/model, name=provider/model, or a name from podium.yaml. One for each contestant.",
        flags=("-m", "--model"),
        is_repeatable=True,
        is_positional=True,
        accepts="Models",
        on_continuing=FREE,
    ),
]
judge = partial(setting, None, "MODEL", accepts="ModelSpec | None", on_continuing=FREE)
Judge = Annotated[Any, judge("Grades what rules do not accept; or none.")]
Seed = Annotated[
    int,
    _of_the_run(
        0, "N", "Decides every random choice.", ge=-(10**15), le=10**15, on_continuing=FREE
    ),
]
Out = Annotated[
    UserPath | None,
    _of_the_run(None, "RUN", "The run's folder. An existing run is continued.", group=Group.COMMON),
]
ConfigFile = Annotated[
    UserPath | None,
    _of_the_run(None, "FILE", "Settings. Default: podium.yaml.", on_continuing=FREE),
]
Dollars = Annotated[
    float | None, _of_the_run(None, "USD", "The most that this may cost.", ge=0, group=Group.COMMON)
]
Report = Annotated[bool, _of_the_run(True, "", "Write no report.html.", group=Group.OUTPUT)]
Redact = Annotated[
    bool,
    _of_the_run(
        False, "", "Keep questions, answers and replies out of pages and logs.", group=Group.OUTPUT
    ),
]
NoOpen = Annotated[bool, switch("Do not open a browser.")]
System = Annotated[
    str | None,
    setting(
        None,
        "TEXT",
        "Replace the system prompt: the text, or a file of it.",
        group=Group.PROMPT,
        on_continuing=FREE,
        is_private=True,
    ),
]
Raw = Annotated[
    bool,
    setting(
        False,
        "",
        "Send prompts as bare text, with no chat template. For base models.",
        group=Group.PROMPT,
        on_continuing=FREE,
    ),
]
repeats = partial(setting, 1, "N", "Ask everything this often.", ge=1, le=1000, group=Group.PROMPT)
Votes = Annotated[
    config.Votes | None,
    setting(None, "N", "The judge's votes; the majority decides.", group=Group.GRADING),
]
SheetName = Annotated[
    Annotated[str, BeforeValidator(str)] | None,
    _of_reading("NAME", "The worksheet, by name or number.", accepts="str | int | None"),
]
Encoding = Annotated[
    Annotated[str, AfterValidator(checked_encoding)] | None,
    _of_reading("NAME", "The text's encoding, such as cp1250. Default: detected."),
]
columns = partial(_of_reading, "ROLE=NAME,...", accepts="str | Mapping[str, Any] | None")
split = partial(_of_reading, "DATE|SHARE", accepts="str | float | datetime.date | None")
SplitAt = Annotated[Split, BeforeValidator(parse_split)]


def column_roles(roles: Sequence[str]) -> BeforeValidator:
    return BeforeValidator(
        lambda value: parse_columns(value, roles) if isinstance(value, str) else value
    )


def files_of(settings: Settings) -> list[Any]:
    """What a command's argument gives: paths, or rows in memory."""
    if (file := getattr(settings, "file", None)) is None:
        return []
    return file if settings.declarations()["file"].is_repeatable else [file]


def intake_for(settings: Settings, *, is_format_1: bool = False) -> Intake:
    files = (getattr(settings, name, None) for name in ("prompts", "haystack"))
    named = tuple(str(f) for f in (*files_of(settings), *files) if isinstance(f, str | Path))
    return Intake(getattr(settings, "encoding", None), named, is_format_1)


class CallSettings(Settings):
    config: ConfigFile
    concurrency: int | None = _of_the_run(
        None, "N", "The most calls in flight per endpoint.", ge=1, le=10_000
    )
    cluster: Annotated[str, AfterValidator(parse_address)] | None = _of_the_run(
        None, "ADDRESS", "Run local models on the workers of this Dask scheduler."
    )


class ResumeSettings(CallSettings):
    budget: Dollars
    batch: bool | None = _of_the_run(
        None,
        "",
        "Half price at OpenAI and Anthropic, within a day. Not for games.",
        flags=("--batch/--no-batch",),
    )
    redact: Redact
    report: Report


class RunSettings(ResumeSettings):
    """Every contest's."""

    out: Out
    seed: Seed


class ReuseSettings(Settings):
    reuse: Annotated[list[UserPath], OneOrMore] = _of_the_run(
        [],
        "RUN",
        "Take matching replies from this run, or folder of runs. May be repeated.",
        is_repeatable=True,
        accepts="str | Path | Sequence[str | Path]",
    )


@dataclass(frozen=True)
class Defaults:
    """For contestants whose own settings do not say otherwise."""

    system: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    # Any other sampling setting. It travels as a seat's `params` do, under its own name.
    params: dict[str, Any] = field(default_factory=dict)
    raw: bool = False


# A run remembers each seat's sampling with the seat.
sampling = partial(setting, None, group=Group.PROMPT, on_continuing=FREE)


class Sampling(Settings):
    temperature: float | None = sampling("T", "None is sent unless you set one.", ge=0)
    max_tokens: int | None = sampling("N", "Output limit, reasoning included.", gt=0)


class SeatSettings(ReuseSettings, Sampling):
    models: Contestants
    system: System
    raw: Raw

    @property
    def defaults(self) -> Defaults:
        given = self.model_dump(include=set(Sampling.model_fields), exclude_none=True)
        named = (given.pop(name, None) for name in ("temperature", "max_tokens"))
        return Defaults(self.system, next(named), next(named), given, self.raw)


class ReadSettings(Settings):
    file: File
    columns: Annotated[dict[str, Any] | None, column_roles(ROLES)] = columns(
        "Columns to use, as in question=Prompt,answer=3."
    )
    sheet: SheetName
    encoding: Encoding
    keep_media: bool = switch("Keep questions that need a picture or sound.", group=Group.QUESTIONS)
    date_order: Literal["day-first", "month-first"] | None = _of_reading(
        "ORDER", "Read 01/02/2024 day-first or month-first."
    )
    seed: Seed

    def read(self, task: Task = QUIZ) -> QuestionFile:
        """Every usable question, before the filters."""
        how = self.model_dump(include=set(ReadSettings.model_fields) - {"file", "encoding"})
        return read_questions(self.file, task=task, **how)


_filter = partial(setting, group=Group.QUESTIONS, accepts="str | datetime.date | None")


class QuestionSettings(ReadSettings):
    category: Annotated[list[str], OneOrMore] = _filter(
        [],
        "NAME",
        "Only this category. May be repeated.",
        is_repeatable=True,
        accepts="str | Sequence[str]",
    )
    since: Annotated[datetime.date | None, _day(last=False)] = _filter(
        None, "DATE", "Only questions from this day on."
    )
    until: Annotated[datetime.date | None, _day(last=True)] = _filter(
        None, "DATE", "Only questions up to this day."
    )


class PictureSettings(Settings):
    images: bool | None = setting(
        None,
        "",
        "Send the rows' pictures. Default: only in eval.",
        flags=("--images/--no-images",),
        group=Group.QUESTIONS,
        on_continuing=FREE,
    )


class WordingSettings(Settings):
    style: Style | None = setting(
        None, "STYLE", "jeopardy, plain or choice. Default: from the data.", group=Group.PROMPT
    )
    prompt: UserPath | None = setting(
        None,
        "FILE",
        "Your own template, with {question} or any {column} in it.",
        group=Group.PROMPT,
    )


class JudgeSettings(Settings):
    judge: Judge
    votes: Votes
    judge_all: bool = switch("Send every reply to the judge.", group=Group.GRADING)
    judge_prompt: UserPath | None = setting(
        None, "FILE", "Your criteria for the judge.", group=Group.GRADING
    )
    require_question_form: bool = switch(
        "A reply that is not a question is wrong.", group=Group.GRADING
    )


_scoring = partial(setting, group=Group.GRADING)


class SandboxSettings(Settings):
    # Never stored, so that a run's folder cannot choose a command.
    sandbox: str | None = _scoring(
        None,
        "COMMAND",
        "What --score code runs programs in, such as a container; or none. Default: bubblewrap.",
        on_continuing=NO_EFFECT,
    )


class ScoreSettings(SandboxSettings, JudgeSettings):
    score: Annotated[list[Any], OneOrMore] = setting(
        [],
        "SCORER",
        "answer, math, label, json, set, exact, tool, checks, rubric, code or "
        "python/FILE.py:NAME. "
        "Default: from the data. Of several, the first decides.",
        is_repeatable=True,
        accepts="str | Callable[..., Any] | Sequence[str | Callable[..., Any]]",
    )
    check: Annotated[list[str], OneOrMore] = _scoring(
        [],
        "CHECK",
        "contains:TEXT, not-contains:TEXT, regex:PATTERN, max-words:N, json or schema. "
        "May be repeated.",
        is_repeatable=True,
        is_private=True,
        accepts="str | Sequence[str]",
    )
    tolerance: Rate | None = _scoring(
        None,
        "RATE",
        "Let a number be off by this share of the key, as in 0.01 or 1%.",
        accepts="float | str | None",
        lt=1,
    )
    rubric: UserPath | None = _scoring(
        None, "FILE", "Criteria for the judge, one on each line.", on_continuing=FREE
    )
    schema_file: UserPath | None = _scoring(
        None,
        "FILE",
        "A JSON Schema that replies must meet.",
        flags=("--schema",),
        keyword="schema",
        on_continuing=FREE,
    )


class BaselineSettings(Settings):
    baseline: Annotated[str, BeforeValidator(str)] | None = setting(
        None,
        "SEAT",
        "Recommend the cheapest contestant that is no worse than this one.",
        accepts="str | None",
        on_continuing=FREE,
    )
    margin: Margin | None = setting(
        None,
        "RATE",
        "A gap this small does not matter. Default: 0.02.",
        accepts="float | str | None",
        on_continuing=FREE,
    )


of_retrieval = partial(setting, group=Group.RETRIEVAL, on_continuing=FREE)


class SearchSettings(Settings):
    embedder: config.Name | None = of_retrieval(
        None,
        "MODEL",
        "ORG/MODEL to run here, openai/MODEL or ollama/MODEL. "
        "Default: an index's own, or all-MiniLM-L6-v2.",
    )
    search: Literal["auto", "exact", "hnsw"] = of_retrieval(
        "auto", "METHOD", "exact, hnsw, or auto to choose by size."
    )
