"""How well each answer agrees with its row's most common answer."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from podium.contests.rank.answers import Answers
from podium.contests.rank.kinds import is_phrase
from podium.stats.resampling import Array
from podium.stats.rouge import bigrams, f_measure, overlap_matrix, words

_MOST_BIGRAMS = 256


def with_common_answer(answers: Answers) -> Array:
    """Answers that tie for most common share the point, so that no column is favoured."""
    credit = np.zeros(answers.codes.shape)
    for place, row in enumerate(answers.rows):
        counts = Counter(filter(None, row))
        most = max(counts.values(), default=0)
        common = [cell for cell, count in counts.items() if count == most]
        credit[place] = [1 / len(common) if cell in common else 0 for cell in row]
    return np.where(answers.is_labelled[:, None], answers.matches_label, credit)


def with_common_bigrams(answers: Answers) -> Array:
    """Overlap with the row's label, its most common phrase or its most common bigrams."""
    credit = np.zeros(answers.codes.shape)
    for place, row in enumerate(answers.rows):
        label = answers.labels.get(place)
        if keys := [label] if label else _common_phrases(row):
            credit[place] = overlap_matrix([*keys, *row])[: len(keys), len(keys) :].mean(axis=0)
        else:
            held = list(map(_grams, row))
            common = _common(held)
            credit[place] = [f_measure(grams, common) for grams in held]
    return credit


def _common_phrases(row: Sequence[str]) -> list[str]:
    """Among short answers, pooled bigrams would favour a long one over a more common one."""
    given = list(filter(None, row))
    if 2 * sum(map(is_phrase, given)) <= len(given):
        return []
    counts = Counter(" ".join(words(cell)) or cell for cell in given)
    most = max(2, *counts.values())
    return sorted(phrase for phrase, count in counts.items() if count == most)


def _grams(text: str) -> set[Hashable]:
    """An answer of one word has no bigram, yet it can agree with another."""
    return set(bigrams(text) or words(text))


def _common(held: Sequence[set[Hashable]]) -> set[Hashable]:
    """Those that at least two models use. Any that tie with the last one kept are kept too."""
    counts = Counter(gram for grams in held for gram in grams)
    fewest = max([2, *(count for _, count in counts.most_common(_MOST_BIGRAMS)[-1:])])
    return {gram for gram, count in counts.items() if count >= fewest}
