"""A run's scorers as one: the first decides, and the others are shown beside it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from podium.engine.contest import ExpectedCall
from podium.engine.seat import Seat
from podium.engine.trial import NoReplyError, Trial
from podium.errors import InputError
from podium.models.function import import_function
from podium.questions.tools import with_calls_as_text
from podium.records import Question, Record, Reply, Score
from podium.scoring.calls import CallScorer
from podium.scoring.cascade import Cascade, Grading, ModelJudge, no_answer_cause
from podium.scoring.checks import Checker, TooSlowError
from podium.scoring.code import CodeScorer
from podium.scoring.fields import score_exact, score_json, score_set
from podium.scoring.function import FunctionScorer
from podium.scoring.label import LabelReader
from podium.scoring.rubric import Rubric
from podium.scoring.scorer import SCORER_FAILED, Scorer, unscored

# Those that share the prompts of a quiz.
SHORT_ANSWERS = ("answer", "math")
KEYED = (*SHORT_ANSWERS, "label", "json", "set", "exact", "tool")
# Those for which a list in the key gives alternatives.
ONE_ANSWER = (*SHORT_ANSWERS, "label", "exact")
SCORERS = (*KEYED, "checks", "rubric", "code")
JUDGED = ("answer", "rubric")


class Scoring(Record, frozen=True):
    """How a run's replies are scored, the judge's part aside."""

    scorers: tuple[str, ...] = ("answer",)
    labels: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None
    criteria: tuple[str, ...] = ()
    preamble: str = ""
    # The columns that a prompt names, for the judge of a rubric.
    shown: tuple[str, ...] = ()
    # A hash of each Python scorer's source, and of the tests for `code`.
    versions: dict[str, str] = {}

    @property
    def is_plain(self) -> bool:
        return self.scorers == ("answer",)


@dataclass(frozen=True)
class _ByRule(Scorer):
    score: Callable[[Question, str], Score]

    async def __call__(self, trial: Trial, question: Question, reply: Reply) -> Score:
        try:
            return self.score(question, reply.text)
        except TooSlowError as error:
            return unscored(trial, str(error))


@dataclass(frozen=True)
class Panel:
    scorers: Mapping[str, Scorer]

    async def __call__(self, trial: Trial, question: Question, reply: Reply) -> Score:
        (name, decider), *others = self.scorers.items()
        first = await _score(decider, trial, question, _as_seen_by(name, reply))
        beside = dict[str, float]()
        for name, scorer in others:
            # A fault of its own must not take away the score that decides.
            aside = Trial(trial.key, trial.caller)
            score = await _score(scorer, aside, question, _as_seen_by(name, reply))
            if aside.failure and aside.failure.cause != SCORER_FAILED:
                with suppress(NoReplyError):
                    trial.unless_failed(aside.failure)
                return score
            beside |= {name: score.value or 0.0, **score.parts}
            if aside.failure:
                beside[f"errors of {name}"] = 1.0
        return replace(first, parts=beside | first.parts) if beside else first

    def expected_calls(self, trial: str, question: Question, response: str) -> list[ExpectedCall]:
        return [
            call
            for one in self.scorers.values()
            for call in one.expected_calls(trial, question, response)
        ]


def _as_seen_by(scorer: str, reply: Reply) -> Reply:
    """A key that turns up in a call's arguments is no answer, so its scorers get the text alone."""
    is_as_given = scorer in (*KEYED, "code") or not reply.calls
    return reply if is_as_given else replace(reply, text=with_calls_as_text(reply))


async def _score(scorer: Scorer, trial: Trial, question: Question, reply: Reply) -> Score:
    """A reply that was cut off passes nothing, and is shown to no judge and no function."""
    if not (cause := no_answer_cause(reply)):
        return await scorer(trial, question, reply)
    empty = (
        await scorer(trial, question, Reply(""))
        if isinstance(scorer, _ByRule)
        else Score(False, "rule")
    )
    return Score(
        False, "rule", no_answer=cause, parts=dict.fromkeys(empty.parts, 0.0), counts=empty.counts
    )


def scorer_of(
    scoring: Scoring,
    grading: Grading,
    judge: Seat | None,
    functions: Mapping[str, FunctionScorer] = {},
    sandbox: str | None = None,
) -> Scorer:
    """`functions` are those that are loaded already."""
    if scoring.is_plain:
        return Cascade(grading, judge)
    checker = Checker(scoring.checks, scoring.schema)

    def valid_json(question: Question, text: str) -> Score:
        score = score_json(question, text)
        if score.no_answer or scoring.schema is None or not (fault := checker.schema_fault(text)):
            return score
        return replace(score_json(question, ""), no_answer="outside the schema", reason=fault)

    def one(name: str) -> Scorer:
        rules: dict[str, Callable[[Question, str], Score]] = {
            "json": valid_json,
            "set": score_set,
            "exact": score_exact,
            "checks": checker,
        }
        if name == "tool":
            return CallScorer()
        if name == "answer":
            return Cascade(grading, judge)
        if name == "math":
            return Cascade(Grading(tolerance=grading.tolerance), is_maths=True)
        if name == "rubric" and judge:
            asked = ModelJudge(judge, Grading(grading.votes), "criterion")
            return Rubric(asked, scoring.criteria, scoring.preamble, scoring.shown)
        if name == "code":
            return CodeScorer(sandbox)
        if name in SCORERS:
            return _ByRule(LabelReader(scoring.labels) if name == "label" else rules[name])
        return functions.get(name) or _reloaded(name, scoring.versions[name])

    return Panel({name: one(name) for name in scoring.scorers})


def load_scorer(name: str) -> FunctionScorer:
    return FunctionScorer(import_function(name.removeprefix("python/")), name)


def _reloaded(name: str, version: str) -> FunctionScorer:
    if ":" not in name:
        raise InputError(
            f"The scorer {name} was given from Python. To continue this run, "
            "make the same call again with out= set to its folder."
        )
    if (scorer := load_scorer(name)).version != version:
        raise InputError(
            f"The scorer {name} has changed since this run began. Restore it, or score the "
            f"run's replies anew with podium judge RUN --score {name}."
        )
    return scorer
