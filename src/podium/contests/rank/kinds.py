"""Tells discrete answers, which agree when they are equal, from free text."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from podium.stats.rouge import words

Rows = Sequence[Sequence[str]]
_MOSTLY = 0.8
# Spaces end the words of a phrase. Its parts, such as a number's or Chinese characters, are more.
_VALUE_PARTS, _PHRASE_WORDS, _PHRASE_PARTS = 4, 3, 8
_QUANTITY = re.compile(r"[-+$€£]?\d[\d.,/]* \S{1,20}")
# From this share of rewordings, equality misses too much of the agreement between phrases.
_MOST_REWORDED = 0.15
_SAMPLED_ROWS = 1000


class Rewordings(NamedTuple):
    # Of the pairs of answers that are equal or reworded.
    share: float
    example: tuple[str, str] | None


def is_discrete(rows: Rows) -> bool:
    cells = Counter(cell for row in rows for cell in row if cell)
    most = _MOSTLY * cells.total()
    if sum(n for cell, n in cells.items() if _is_value(cell)) >= most or come_from_a_list(rows):
        return True
    phrases = sum(n for cell, n in cells.items() if is_phrase(cell))
    return phrases >= most and rewordings(rows).share < _MOST_REWORDED


def come_from_a_list(rows: Rows) -> bool:
    """As options and labels do, which recur in other rows."""
    rows_with = Counter(cell for row in rows for cell in set(row) if cell)
    return sum(n for n in rows_with.values() if n > 1) >= _MOSTLY * rows_with.total()


def is_phrase(cell: str) -> bool:
    """A value, a name or a short title."""
    is_short = len(cell.split(maxsplit=_PHRASE_WORDS)) <= _PHRASE_WORDS
    return is_short and len(words(cell[:200])) <= _PHRASE_PARTS


def rewordings(rows: Rows) -> Rewordings:
    """How often one answer has all the words of another, as John Kennedy has of Kennedy."""
    equal, reworded, example = 0, 0, None
    for row in rows[:: len(rows) // _SAMPLED_ROWS + 1]:
        counts = Counter(filter(None, row))
        held = {cell: set(words(cell)) for cell in sorted(counts, key=lambda c: (len(c), c))}
        equal += sum(n * (n - 1) // 2 for n in counts.values())
        for short, long in itertools.combinations(held, 2):
            # 5 is no rewording of -5 or 1.5.
            are_figures = " " not in long and any(map(str.isdigit, long))
            if held[short] and held[short] <= held[long] and not are_figures:
                reworded += counts[short] * counts[long]
                example = example or (short, long)
    return Rewordings(reworded / max(1, equal + reworded), example)


def _is_value(cell: str) -> bool:
    """A letter, a word, -1,200.5 or 12 km, but no sentence in an unspaced script."""
    is_single = len(cell.split(maxsplit=1)) == 1 or bool(_QUANTITY.fullmatch(cell))
    return is_single and len(words(cell[:200])) <= _VALUE_PARTS
