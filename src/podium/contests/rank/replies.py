"""Turns models' replies into answers that can be compared. No answer key is looked at."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from podium.contests.rank.answers import FEWEST_MODELS
from podium.judging.judges import no_answer_cause
from podium.judging.lexical.choices import picked
from podium.judging.lexical.final_answer import final_answer
from podium.judging.lexical.reading import Reading
from podium.judging.lexical.words import Word
from podium.questions.answer_columns import AnswerRow
from podium.questions.prompts import in_full
from podium.records import Question, Reply
from podium.text import count_of, listed

# A longer text is no final answer to be tidied, but a text to be compared whole.
_LONGEST_ANSWER_WORDS = 12
_FRACTION = re.compile(r"-?[0-9]{1,20}/[1-9][0-9]{0,19}")


class Collected(NamedTuple):
    models: list[str]
    rows: list[AnswerRow]
    notes: list[str]


def comparable(question: Question, reply: Reply) -> str:
    """The option that it picks, its final answer in a standard spelling, or else all of it."""
    if no_answer_cause(reply):
        return ""
    final = final_answer(reply.text)
    if question.choices:
        return picked(Reading(question, final))[0]
    if len(final.text.split()) > _LONGEST_ANSWER_WORDS:
        return reply.text.strip()
    words = Reading(question, final).words
    if len(words) == 1 and words[0].unit not in ("%", "th"):
        # Whether a lone amount repeats the question's currency is a matter of style.
        return _readable(words[0])
    return " ".join(_readable(word) + word.unit for word in words) or final.text.casefold()


def _readable(word: Word) -> str:
    """Words hold 3.14 as 157/50, which nobody would know again in a sheet to be labelled."""
    if _FRACTION.fullmatch(word.text):
        value = Fraction(word.text)
        decimal = Decimal(value.numerator) / value.denominator
        if str(value) == word.text and Fraction(decimal) == value:
            return f"{decimal:f}"
    return word.text


def collect(
    questions: Sequence[Question], models: Sequence[str], replies: Mapping[tuple[str, str], Reply]
) -> Collected:
    """`replies` are by question id and model, and lack the calls that failed.

    A failure is not the model's fault, so its row is left out for everyone. A model that failed
    on most of the rows that others answered is left out instead.
    """
    answered = Counter(model for _, model in replies)
    most = max(answered.values(), default=0)
    kept = [model for model in models if 2 * answered[model] > most]
    rows = [
        AnswerRow(
            question.row,
            tuple(comparable(question, replies[question.id, model]) for model in kept),
            in_full(question),
        )
        for question in sorted(questions, key=lambda question: question.row)
        if all((question.id, model) in replies for model in kept)
    ]
    notes = []
    if absent := [model for model in models if model not in kept]:
        notes.append(f"Not ranked, for lack of replies: {listed(absent)}.")
    if len(kept) >= FEWEST_MODELS and len(rows) < len(questions):
        notes.append(
            f"Left out {count_of(len(questions) - len(rows), 'prompt')} for every model, "
            "because some model's call failed or has not been made."
        )
    return Collected(kept, rows, notes)
