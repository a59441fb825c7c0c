"""The two ways to a verdict that need no model."""

from functools import lru_cache

from msgspec.structs import replace

from podium.judging.lexical.choices import picked
from podium.judging.lexical.doubts import Doubts
from podium.judging.lexical.final_answer import LONGEST_READ, final_answer
from podium.judging.lexical.names import is_same_name
from podium.judging.lexical.near import near_mentions
from podium.judging.lexical.reading import Mention, Reading, Standing
from podium.judging.lexical.references import references_of
from podium.judging.lexical.symbols import standing_by_case
from podium.judging.lexical.words import as_written
from podium.models.reasoning import split_reasoning
from podium.records import Method, Question, Verdict
from podium.text import shorten

_SAME = "same as the reference"
_EXTRACTED_WIDTH = 200

_Outcome = tuple[Standing, str, str]


def by_rule(question: Question, response: str) -> Verdict | None:
    """A verdict that needs no second opinion, or None. Free text is never rejected."""
    text = split_reasoning(response)[0]
    if not text:
        return Verdict(False, "rule", reason="empty reply")
    if text in question.answers:
        return Verdict(True, "rule", text, _SAME)
    reading, (standing, extracted, reason) = _assess(question, text)
    if standing is not Standing.SURE or not reading.final.whole:
        return None
    if question.choices:
        return _choice(question, extracted, "rule")
    return Verdict(True, "rule", extracted, reason)


def estimate(question: Question, response: str) -> Verdict:
    """The likelier verdict, from the words alone."""
    reading, outcome = _assess(question, split_reasoning(response)[0])
    verdict = _likelier(reading, outcome)
    if not reading.final.abridged:
        return verdict
    note = f"read only the first and last {LONGEST_READ // 2:,} characters"
    return replace(verdict, reason=f"{verdict.reason} ({note})")


def _likelier(reading: Reading, outcome: _Outcome) -> Verdict:
    standing, extracted, reason = outcome
    if reading.question.choices:
        return _choice(reading.question, extracted, "estimate")
    if standing is Standing.REFUSED and (near := _near(reading, mentioned=bool(extracted))):
        standing, extracted, reason = _weigh(reading, near)
        reason = reason if standing is Standing.REFUSED else "close to the reference"
    extracted = extracted or _whole(reading)
    return Verdict(standing is not Standing.REFUSED, "estimate", extracted, reason)


def _near(reading: Reading, mentioned: bool) -> list[Mention]:
    """Near matches, but not to a reference that was found word for word and refused."""
    answers = reading.question.answers
    if mentioned:
        answers = tuple(
            answer for answer in answers if not reading.mentions(references_of((answer,)).forms)
        )
    return near_mentions(reading, references_of(answers).forms) if answers else []


def _choice(question: Question, letter: str, method: Method) -> Verdict:
    if not letter:
        return Verdict(False, method, reason="picks no single option")
    return Verdict(letter in question.answers, method, letter, f"picks option {letter}")


@lru_cache(maxsize=2)
def _assess(question: Question, text: str) -> tuple[Reading, _Outcome]:
    """The estimate usually follows the rules on the same reply, so the last few are kept."""
    reading = Reading(question, final_answer(text))
    if question.choices:
        letter, sure = picked(reading)
        return reading, (Standing.SURE if sure else Standing.LIKELY, letter, "")
    return reading, _free_text(reading)


def _free_text(reading: Reading) -> _Outcome:
    references = references_of(reading.question.answers)
    if references.literals and reading.states(references.literals):
        return Standing.SURE, _whole(reading), _SAME
    mentions = reading.mentions(references.forms)
    if not mentions:
        if any(is_same_name(reading, form) for form in references.forms):
            return Standing.SURE, _whole(reading), "gives the same name"
        return Standing.REFUSED, "", "does not give the reference"
    first = mentions[0]
    if first.form.sure and first.end - first.start == len(reading.words):
        if reading.converts_nothing(first):
            return Standing.REFUSED, _whole(reading), "only repeats the question"
        if standing_by_case(reading, first) is Standing.SURE:
            return Standing.SURE, _whole(reading), _SAME
    return _weigh(reading, mentions)


def _weigh(reading: Reading, mentions: list[Mention]) -> _Outcome:
    standing, reason, mention = Doubts(reading, mentions).best()
    return standing, as_written(reading.words[mention.start : mention.end]), reason


def _whole(reading: Reading) -> str:
    return shorten(reading.text, _EXTRACTED_WIDTH).rstrip("?.")
