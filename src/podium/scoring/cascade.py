"""The scorer `answer`: rules first, then a judge model or, without one, an estimate."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from podium.engine.contest import ExpectedCall
from podium.engine.seat import Seat
from podium.engine.trial import NoReplyError, Trial
from podium.models.threads import in_thread
from podium.records import Question, Record, Reply, Request, Score
from podium.scoring.answer import by_rule, by_value, estimate, in_question_form, may_calculate
from podium.scoring.judge import (
    Way,
    judge_request,
    key_of_judged,
    read_first_word,
    read_rating,
    read_verdict,
)
from podium.scoring.scorer import unscored

_LONG_WORDS = 15
# Above this share of long references, estimates are too weak to name a winner.
_LONG_SHARE = 0.25
_UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_BRACKETED = re.compile(r"\([^()]*\)")


def has_long_reference(question: Question) -> bool:
    return bool(question.answers) and not question.choices and all(map(_is_long, question.answers))


def have_long_references(questions: Sequence[Question]) -> bool:
    return sum(map(has_long_reference, questions)) >= _LONG_SHARE * max(1, len(questions))


def _is_long(reference: str) -> bool:
    if len(reference) < 2 * _LONG_WORDS - 1:
        return False
    # Brackets hold remarks and alternatives; scripts without spaces take two letters a word.
    spaced, letters = _UNSPACED_LETTER.subn(" ", _BRACKETED.sub(" ", reference))
    return len(spaced.split()) + letters / 2 >= _LONG_WORDS


class Grading(Record, frozen=True):
    """How a run is graded, the judge's seat aside."""

    votes: int = 1
    judge_all: bool = False
    # The user's own criteria for the judge model.
    judge_prompt: str = ""
    require_question_form: bool = False
    # The data's references are explanations, so even its shorter ones are graded as such.
    long_references: bool = False
    # The judge gives a score from 1 to 10, and the verdict follows from it.
    rubric: bool = False
    # The share of a key's value by which a number may be off.
    tolerance: float | None = None


def no_answer_cause(reply: Reply) -> str | None:
    """Why there is nothing to judge. Such a reply is the model's own result, and is not right."""
    if reply.ending != "finished":
        return reply.ending.replace("_", " ")
    return None if reply.text or reply.calls else "empty"


@dataclass(frozen=True)
class Cascade:
    grading: Grading
    judge: Seat | None = None
    # The scorer `math`: every key is read as a value, and another value is wrong by rule.
    is_maths: bool = False

    async def __call__(self, trial: Trial, question: Question, reply: Reply) -> Score:
        if cause := no_answer_cause(reply):
            return Score(False, "rule", reason=f"no answer ({cause})")
        if self.grading.require_question_form and not in_question_form(reply.text):
            return Score(False, "rule", reason="not in the form of a question")
        if self.judge and (self.grading.judge_all or self.grading.rubric):
            return await ModelJudge(self.judge, self.grading)(trial, question, reply.text)
        work = partial(self._without_a_model, question, reply.text)
        # Other calls go on while the calculator works.
        is_slow = may_calculate(question, reply.text, self.is_maths)
        verdict = await in_thread(work) if is_slow else work()
        if verdict is None:
            assert self.judge
            return await ModelJudge(self.judge, self.grading)(trial, question, reply.text)
        if verdict.correct is None:
            return unscored(trial, verdict.reason, is_permanent=True)
        return verdict

    def _without_a_model(self, question: Question, response: str) -> Score | None:
        """None leaves it to the judge."""
        given = question, response, self.grading.tolerance or 0
        if self.is_maths:
            return by_value(*given)
        return by_rule(*given) or (None if self.judge else estimate(*given))

    def expected_calls(self, trial: str, question: Question, response: str) -> list[ExpectedCall]:
        if self.judge is None:
            return []
        request = ModelJudge(self.judge, self.grading).request(question, response)
        return [ExpectedCall(trial, self.judge, request)] * self.grading.votes


@dataclass(frozen=True)
class ModelJudge:
    seat: Seat
    grading: Grading
    way: Way | None = None

    def request(self, question: Question, response: str) -> Request:
        is_long = self.grading.long_references or has_long_reference(question)
        way: Way = "long" if is_long and not question.choices else "short"
        way = "rubric" if self.grading.rubric else way
        return judge_request(question, response, self.way or way, self.grading.judge_prompt)

    async def __call__(self, trial: Trial, question: Question, response: str) -> Score:
        request = self.request(question, response)
        # Made from what is judged, so equal replies share one call and one verdict.
        judged = key_of_judged(request)

        async def vote(number: int) -> Score:
            read = partial(self._read, response=response)
            try:
                return await trial.ask_shared(
                    f"judge/{judged}/vote/{number}", self.seat, request, read
                )
            except NoReplyError as error:
                return Score(None, "model", reason=str(error))

        majority = self.grading.votes // 2 + 1
        cast = list(await asyncio.gather(*map(vote, range(majority))))
        while not (undecided := [verdict for verdict in cast if verdict.correct is None]):
            for side in (True, False):
                agreeing = [verdict for verdict in cast if verdict.correct is side]
                if len(agreeing) == majority:
                    return _merged(agreeing, len(cast))
            cast.append(await vote(len(cast)))
        return undecided[0]

    def _read(self, reply: Reply, response: str) -> Score | None:
        verdict = (read_rating if self.grading.rubric else read_verdict)(reply, response)
        # A model was asked for JSON, but a function words its verdict as it likes.
        if verdict or self.seat.model.info.provider != "python":
            return verdict
        if (verdict := read_first_word(reply, response)) and self.grading.rubric:
            return replace(verdict, rating=10 if verdict.correct else 1)
        return verdict


def _merged(agreeing: list[Score], cast: int) -> Score:
    first = agreeing[0]
    if cast == 1:
        return first
    scores = [verdict.rating for verdict in agreeing if verdict.rating is not None]
    return replace(
        first,
        reason=f"{first.reason} ({len(agreeing)} of {cast} votes)".strip(),
        rating=round(sum(scores) / len(scores)) if scores else None,
    )
