"""ROUGE-2 without stemming, in any script."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence, Set

import numpy as np

from podium.stats.resampling import Array

# These are written without spaces, so each character stands for a word.
_UNSPACED_SCRIPTS = (
    "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA",
    "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN",
)  # fmt: skip


class _Spacing(dict[int, str]):
    """A table for `str.translate` that leaves only words, with spaces between them."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        name, category = unicodedata.name(char, ""), unicodedata.category(char)
        # Marks belong to their word: without them, Hindi and Tamil fall apart.
        is_word = (category[0] in "LM" or category == "Nd") and not name.startswith("VARIATION")
        self[code] = (
            " " if not is_word else f" {char} " if name.startswith(_UNSPACED_SCRIPTS) else char
        )
        return self[code]


_SPACING = _Spacing()


def words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).lower().translate(_SPACING).split()


def bigrams(text: str) -> set[tuple[str, str, int]]:
    """Repeats are numbered, so that intersecting two sets clips the counts as ROUGE does."""
    counts = Counter(itertools.pairwise(words(text)))
    return {(*pair, repeat) for pair, count in counts.items() for repeat in range(count)}


def f_measure(first: Set[Hashable], second: Set[Hashable]) -> float:
    return 2 * len(first & second) / max(1, len(first) + len(second))


def overlap_matrix(texts: Sequence[str]) -> Array:
    """ROUGE-2, but ROUGE-1 where a text is one word, and so has no bigram to share."""
    matrix = rouge2_matrix(texts)
    lone = np.flatnonzero(matrix.diagonal() == 0)
    # A text of symbols alone is its own word.
    said = [words(text) or text.split() for text in texts] if len(lone) else []
    for at in lone:
        matrix[at] = matrix[:, at] = [
            2 * (Counter(said[at]) & Counter(other)).total() / max(1, len(said[at]) + len(other))
            for other in said
        ]
    return matrix


def rouge2_matrix(texts: Sequence[str]) -> Array:
    """Every pair's F-measure, reading each text once."""
    places: dict[Hashable, int] = {}
    held = [[places.setdefault(gram, len(places)) for gram in bigrams(text)] for text in texts]
    holds = np.zeros((len(texts), len(places)), np.float32)
    for row, columns in zip(holds, held, strict=True):
        row[columns] = 1
    shared = (holds @ holds.T).astype(np.float64)
    sizes = shared.diagonal()
    return np.asarray(2 * shared / np.maximum(1, sizes[:, None] + sizes))
