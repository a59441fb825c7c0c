"""What a contest declares about itself. All that lies outside its folder goes by this."""

import abc
import importlib
import importlib.util
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from podium.engine.contest import Contest
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.seat import Seat
from podium.models.bot import Behaviour
from podium.models.function import JUDGE_ARGUMENTS
from podium.models.reasoning import with_reasoning_apart
from podium.records import Record, Reply, SavedAnswer
from podium.report.result import RunResult
from podium.scoring.cascade import no_answer_cause
from podium.scoring.labels.correction import Correction
from podium.scoring.panel import Scoring
from podium.seats.lineup import Lineup
from podium.settings.shared import RunSettings

R = TypeVar("R", bound=RunResult)
S = TypeVar("S", bound=RunSettings)


class Prepared(NamedTuple):
    """A new run, or one that is started again by its command."""

    seats: list[Seat]
    # These two are stored, and are all that playing and reporting may rely on.
    inputs: Sequence[Record]
    setup: Record
    # What fixed and growing settings came to, such as a file's hash in place of its path; and
    # anything else that a continued run must keep.
    resolved: Mapping[str, Any] = {}
    # For `build`: what cannot be stored, or is slow to make again.
    carried: Any = None
    # See the manifest's.
    may_gain_judge: bool = False


class Stage(NamedTuple):
    """What a contest is built from, whether it was just prepared or is being resumed."""

    inputs: Sequence[Any]
    seats: list[Seat]
    manifest: Manifest
    lineup: Lineup
    # None for a run that does not exist yet.
    journal: JournalReader | None
    carried: Any = None
    # From this command's own --sandbox, and never from the run.
    sandbox: str | None = None


class Grid(Record, frozen=True):
    """Where a run's replies lie, by length and by depth."""

    columns: list[str]
    rows: list[str]
    # For each saved answer: its row and its column.
    places: list[tuple[int, int]]


class SavedRun(NamedTuple):
    """A run's replies, for grading or ranking them again."""

    answers: list[SavedAnswer]
    # The contestant and the question's id, for each reply that was due and is not there.
    unanswered: list[tuple[str, str]]
    # None if no scorer was chosen for it.
    scoring: Scoring | None = None
    grid: Grid | None = None
    # What must be said of replies that are not among these.
    caution: str = ""

    def audited(self) -> list[SavedAnswer]:
        """Those that an audit draws from."""
        return [
            one
            for one in self.answers
            if one.earlier
            and one.earlier.correct is not None
            and not no_answer_cause(
                with_reasoning_apart(Reply(one.response, ending=one.ending, calls=one.calls))
            )
        ]


class Notice(NamedTuple):
    """What a command says when it has done a small job and played nothing."""

    message: str
    json: dict[str, Any]


class ContestSpec(abc.ABC, Generic[S, R]):
    """Its docstring becomes that of the contest's Python function."""

    settings: type[S]
    # Of the stored inputs.
    input_type: ClassVar[type[Record]]
    # The players `bot/NAME`.
    bots: ClassVar[Mapping[str, Behaviour]] = {}
    # Each contestant is put the same `Question`s, so runs can be compared by them, and ranked.
    asks_questions: ClassVar[bool] = False
    # Its answer rows have a `score` for each question, so that gates and `compare` can use them.
    has_scores: ClassVar[bool] = False
    calls_models: ClassVar[bool] = True
    # Whether it uses a seat's own `prompt`. If not, its result says so.
    takes_own_prompts: ClassVar[bool] = False
    # False if each call depends on those before it.
    can_batch: ClassVar[bool] = True
    # What a Python function is given as its judge.
    judge_arguments: ClassVar[tuple[str, ...]] = JUDGE_ARGUMENTS
    # Whether podium.yaml may list it.
    is_listable: ClassVar[bool] = True

    def __init__(self, name: str, package: str) -> None:
        self.name, self._package = name, package

    @abc.abstractmethod
    def prepare(self, settings: S, lineup: Lineup, earlier: JournalReader | None) -> Prepared:
        """Read the inputs and seat the models, without a call. `earlier` is being continued."""

    @abc.abstractmethod
    def build(self, stage: Stage) -> Contest:
        """If it calls more than the stage's seats, it lists the others as `helpers`."""

    @abc.abstractmethod
    def summarize(self, journal: JournalReader, manifest: Manifest) -> R:
        """From the stored records alone."""

    def corrected(self, journal: JournalReader, manifest: Manifest, correction: Correction) -> R:
        """The same by the user's labels, if its result is a `LabelledResult`."""
        raise NotImplementedError

    def page(self) -> ModuleType:
        """Has `charts` and `render_report`, and is slow to import."""
        own = f"{self._package}.page"
        return importlib.import_module(
            own if importlib.util.find_spec(own) else "podium.report.page"
        )

    def saved_run(self, journal: JournalReader) -> SavedRun | None:
        """None if its replies cannot be graded again."""
        return None

    def about(self, manifest: Manifest, inputs: Sequence[Any]) -> dict[str, Any]:
        """Keys to add to a dry run's `--json`."""
        return {}

    def stops_early(self, manifest: Manifest) -> bool:
        """Whether the results so far decide what is asked, so that ordinary tests do not hold."""
        return False

    def may_lack_answers(self, manifest: Manifest) -> bool:
        """Whether an answer may be absent because it failed, without the run knowing."""
        return False

    def shortcut(self, settings: S) -> R | Notice | None:
        """What these settings lead to, if that needs no run."""
        return None

    def reopen(self, journal: JournalReader) -> tuple[Sequence[Record], Manifest]:
        """The inputs and the manifest that a resumed run goes on with."""
        return journal.inputs(self.input_type), journal.required_manifest()

    def conclude(self, contest: Any, journal: JournalReader, manifest: Manifest) -> Manifest:
        """Add to the manifest what the calls have shown, if a summary cannot work that out."""
        return manifest

    def write_files(self, result: R, journal: JournalReader, *, pages: bool, redact: bool) -> R:
        """Any beside the report. They are written again whenever it is."""
        return result

    def follow_up(self, result: R, settings: S) -> None:
        """After the command that started a run has seen it complete."""
        return

    def seats_models(self, settings: S) -> bool:
        """In podium.yaml: whether it takes the line-up that the other contests have."""
        return True

    def source_among(self, settings: S, earlier: Mapping[str, Manifest]) -> str | None:
        """In podium.yaml: the earlier contest whose run is to be its `file`."""
        return None
