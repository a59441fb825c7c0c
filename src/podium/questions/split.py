"""Divides questions into those a model may learn from, and those it is tested on."""

import datetime
import functools
import hashlib
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from podium.errors import InputError
from podium.questions.prompts import other_turns, pictures_of
from podium.records import Question
from podium.seeds import derive_seed
from podium.text import count_of

logger = logging.getLogger("podium")

# The first day of the test side, or the share of the questions that are not tested.
Split = datetime.date | float

_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'`]")
# Signs are kept where they are arithmetic, so that 2+3 does not repeat 2*3.
_PUNCTUATION = re.compile(r"""[!"#$(),.:;?\[\]_{}]|[-*/](?! ?\d)|(?<=[^\W\d]{2})[-/]""")
_SIGN = re.compile(r"[-+*/=<>^%×÷]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
# What keyboards and typesetters put for an apostrophe, and for a hyphen or a minus.
_APOSTROPHES, _DASHES = "’‘\u00b4\u02bc", "\u2010\u2011\u2012\u2013\u2212"
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_SPACE_NOT_IN_A_NUMBER = re.compile(r"(?<!\d) | (?!\d)")
# Words that come with this many answers or contexts are a formula, such as "Which is prime?".
_FORMULA_FROM = 3


class Sides(NamedTuple):
    earlier: list[Question]
    test: list[Question]
    # How many questions left the test side because the earlier side has them too.
    repeats: int


class Keys(NamedTuple):
    """A question repeats another if any key is the same.

    Category, case, accents, punctuation and the order of options make no difference.
    Tuned models and indexes store these keys, so the way they are made must never change.
    """

    # Of its context, words and options.
    question: str
    # Of its context, words and answer: other wrong options, or none, do not make it new.
    answered: str
    # Of its words alone: nor does a reworded answer, or a context that was dropped.
    words: str


def parse_split(value: object) -> Split:
    """A date, a year (its first day), or a share such as 0.8 or 80%."""
    if isinstance(value, datetime.date):
        return datetime.date(value.year, value.month, value.day)
    text = str(value).strip()
    try:
        if re.fullmatch(r"\d{4}(-\d\d-\d\d)?", text):
            return datetime.date.fromisoformat(text if "-" in text else f"{text}-01-01")
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 < share < 1:
            return share
    except ValueError:
        pass
    raise ValueError("should be a date such as 2011-01-01, or a share such as 0.8")


def answer_texts(question: Question) -> list[str]:
    """An option's words, not its letter."""
    options = question.choices
    return [options[ord(a) - ord("A")] if options else a for a in question.answers]


def keys_of(question: Question) -> Keys:
    return _stem_and_keys(question)[1]


def learnt_keys(questions: Iterable[Question], others: Sequence[Keys] = ()) -> list[Keys]:
    """For those that a model may learn from, in their order. A key that gives nothing away is "".

    `others`, from the same file, help to tell a formula from a question.
    """
    found = list(map(_stem_and_keys, questions))
    answers = Counter(stem for stem, _ in {(stem, keys.answered) for stem, keys in found})
    every = (*(keys for _, keys in found), *others)
    uses = Counter(words for words, _ in {(keys.words, keys.answered) for keys in every})
    return [
        Keys(
            keys.question,
            keys.answered if answers[stem] == 1 else "",
            keys.words if uses[keys.words] < _FORMULA_FROM else "",
        )
        for stem, keys in found
    ]


def without_repeats(questions: Sequence[Question], *, of: Iterable[Question]) -> list[Question]:
    asked = list(map(keys_of, questions))
    seen = {key for keys in learnt_keys(of, asked) for key in keys}
    return [q for q, keys in zip(questions, asked, strict=True) if seen.isdisjoint(keys)]


def _stem_and_keys(question: Question) -> tuple[str, Keys]:
    stem = f"{normalised(question.context)}\x1f{normalised(question.text)}"
    # The same words about another picture, or after other turns, ask something else.
    beside = "".join(
        [normalised(other_turns(question)), *(p.hash or p.url for p in pictures_of(question))]
    )
    stem += beside
    asked = "\x1f".join([stem, *sorted(map(normalised, question.choices))])
    answered = f"{stem}\x1e{normalised(next(iter(answer_texts(question)), ''))}"
    # So that "U.S." is "US", and "1,000" is "1000".
    words = _SPACE_NOT_IN_A_NUMBER.sub("", normalised(_THOUSANDS.sub("", question.text)))
    return stem, Keys(_digest(asked), _digest(answered), _digest(words + beside))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def split_questions(questions: list[Question], split: Split, seed: int) -> Sides:
    """Both sides keep the file's order, and neither is empty."""
    if isinstance(split, datetime.date):
        earlier, later = _by_date(questions, split)
    else:
        earlier, later = _by_share(questions, split, seed)
    if not (test := without_repeats(later, of=earlier)):
        raise InputError(f"--split {split} leaves nothing to test: every question is a repeat.")
    return Sides(earlier, test, len(later) - len(test))


def _by_date(
    questions: list[Question], first_day: datetime.date
) -> tuple[list[Question], list[Question]]:
    dates = [question.date for question in questions if question.date]
    if not dates:
        raise InputError(
            f"--split {first_day} needs a date column. Name one with --columns date=…, "
            "or split by share, as in --split 0.8."
        )
    if not min(dates) < first_day <= max(dates):
        raise InputError(
            f"--split {first_day} leaves one side empty. "
            f"The questions run from {min(dates)} to {max(dates)}."
        )
    if undated := len(questions) - len(dates):
        logger.warning("Left out %s with no date.", count_of(undated, "question"))
    earlier = [question for question in questions if question.date and question.date < first_day]
    return earlier, [q for q in questions if q.date and q.date >= first_day]


def _by_share(
    questions: list[Question], share: float, seed: int
) -> tuple[list[Question], list[Question]]:
    size = round(share * len(questions))
    if not 0 < size < len(questions):
        raise InputError(
            f"--split {share} leaves one side empty, with {count_of(len(questions), 'question')}."
        )
    shuffled = sorted((q.id for q in questions), key=lambda id_: derive_seed(seed, f"split/{id_}"))
    kept = set(shuffled[:size])
    return [q for q in questions if q.id in kept], [q for q in questions if q.id not in kept]


def normalised(text: str) -> str:
    typed = _BEYOND_ASCII.sub(lambda found: _as_typed(found[0]), text)
    plain = _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", typed).casefold())
    words = _PUNCTUATION.sub(" ", plain.replace("&", " and "))
    return " ".join(_SIGN.sub(r" \g<0> ", words).split()) or text


@functools.lru_cache(maxsize=4096)
def _as_typed(character: str) -> str:
    """Any script's punctuation is a space, and what cannot be seen is nothing."""
    kind = unicodedata.category(character)
    if character in _APOSTROPHES or kind == "Cf":
        return ""
    if character in _DASHES:
        return "-"
    is_wide_ascii = unicodedata.normalize("NFKD", character).isascii()
    return " " if kind.startswith("P") and not is_wide_ascii else character
