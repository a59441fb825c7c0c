"""Recognises references that are explanations, which no word matching can grade."""

import re
from collections.abc import Sequence

from podium.records import Question

_LONG_WORDS = 15
# Above this share of long references, estimates are too weak to name a winner.
_LONG_SHARE = 0.25
_UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_BRACKETED = re.compile(r"\([^()]*\)")


def has_long_reference(question: Question) -> bool:
    return not question.choices and all(map(_is_long, question.answers))


def have_long_references(questions: Sequence[Question]) -> bool:
    return sum(map(has_long_reference, questions)) >= _LONG_SHARE * max(1, len(questions))


def _is_long(reference: str) -> bool:
    if len(reference) < 2 * _LONG_WORDS - 1:
        return False
    # Brackets hold remarks and alternatives; scripts without spaces take two letters a word.
    spaced, letters = _UNSPACED_LETTER.subn(" ", _BRACKETED.sub(" ", reference))
    return len(spaced.split()) + letters / 2 >= _LONG_WORDS
