"""Which of a file's questions are asked."""

import datetime
import difflib
import hashlib
import heapq
import logging
import re
import unicodedata
from collections.abc import Sequence

import msgspec

from podium.errors import InputError
from podium.questions.split import answer_texts
from podium.records import Question
from podium.seeds import derive_seed
from podium.text import count_of

logger = logging.getLogger("podium")


def in_categories(questions: list[Question], wanted: Sequence[str]) -> list[Question]:
    """Whole names match, whatever their case, spaces or underscores."""
    names = {name: folded(name) for name in {question.category for question in questions}}
    present = {key: name for name, key in names.items() if name}
    if not present:
        raise InputError("--category needs a category column. Name one with --columns category=…")
    for name in wanted:
        if folded(name) not in present:
            nearest = [key for key in sorted(present) if folded(name) in key][:5]
            nearest = nearest or difflib.get_close_matches(folded(name), present, 5, cutoff=0)
            suggestions = ", ".join(repr(present[key]) for key in nearest)
            raise InputError(f"No question has the category {name!r}. Nearest: {suggestions}.")
    keep = {folded(name) for name in wanted}
    return [question for question in questions if names[question.category] in keep]


def between_dates(
    questions: list[Question], since: datetime.date | None, until: datetime.date | None
) -> list[Question]:
    """Both ends are included."""
    dates = [question.date for question in questions if question.date]
    if not dates:
        raise InputError("--since and --until need a date column. Name one with --columns date=…")
    first, last = since or datetime.date.min, until or datetime.date.max
    kept = [question for question in questions if question.date and first <= question.date <= last]
    if not kept:
        raise InputError(
            f"No question is within those dates. They run from {min(dates)} to {max(dates)}."
        )
    if undated := len(questions) - len(dates):
        logger.warning("Left out %s with no date.", count_of(undated, "question"))
    return kept


def sample(questions: list[Question], n: int, seed: int) -> list[Question]:
    """The first n of a seeded shuffle, so a larger n keeps every earlier question."""
    return heapq.nsmallest(n, questions, key=lambda q: derive_seed(seed, f"sample/{q.id}"))


def fingerprint(questions: list[Question]) -> str:
    """A hash of the questions and their answers, whatever the order of the rows."""
    digest = hashlib.sha256()
    for question in sorted(questions, key=lambda question: question.id):
        # A shuffle moves the right letter but not the right option.
        digest.update(msgspec.json.encode([question.id, answer_texts(question)]))
    return digest.hexdigest()[:16]


def folded(name: str) -> str:
    """A name, whatever its case, spaces or underscores."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
