"""Warnings about data on which no method without labels can be trusted."""

import itertools

import numpy as np

from podium.contests.rank.answers import EMPTY, Answers
from podium.stats.resampling import Array
from podium.text import count_of, listed

FEWEST_ROWS = 20
_TWO_OPTIONS_SHARE = 0.98
# Twins are this much closer to each other than either usually is to the rest.
_TWIN_DISTANCE = 0.15
# An outsider agrees this much less than the typical model.
_OUTSIDER_AGREEMENT = 0.05
_LOW_AGREEMENT = 0.3

FREE_TEXT = (
    "These answers are free text, where consensus is not quality: a model that words things its "
    "own way ranks low even if it is the best. Read the order as closeness to the others; "
    "podium quiz with --judge measures quality."
)
TWO_OPTIONS = (
    "These questions seem to have two options, so all wrong answers agree. If the models are "
    "right less than half of the time, the order is upside down, and only labels can show that."
)


def has_two_options(answers: Answers) -> bool:
    codes = answers.codes
    counts = np.sort(np.bincount(codes[codes != EMPTY]))
    if len(counts) > 1 and counts[-2:].sum() >= _TWO_OPTIONS_SHARE * counts.sum():
        return True
    # Each row may have its own two, which shows once enough rows have split without a third.
    distinct = answers.distinct
    split = int((distinct > 1).sum())
    return split >= FEWEST_ROWS and bool((distinct == 2).sum() >= _TWO_OPTIONS_SHARE * split)


def about_the_data(answers: Answers, agreement: Array) -> list[str]:
    warnings = [
        f"{listed(group)} give nearly the same answers. If they are copies of one model, they "
        "vouch for each other and rank too high: keep one."
        for group in _twins(answers, agreement)
    ]
    with_others = (agreement.sum(axis=1) - 1) / (len(agreement) - 1)
    apart = with_others < _OUTSIDER_AGREEMENT * np.median(with_others)
    if not with_others.any():
        warnings.append("No two models ever agree, so their agreement cannot rank them.")
    elif answers.is_discrete and np.median(with_others) < _LOW_AGREEMENT:
        warnings.append(
            f"Two models agree on only {with_others.mean():.0%} of the rows, so most answers are "
            "probably wrong. Among weak models, the best one may not be the one that others echo."
        )
    if outsiders := sorted(itertools.compress(answers.models, apart)):
        warnings.append(
            f"Almost no answer of {listed(outsiders)} agrees with another model's. Check that "
            "each is a model, and that it writes its answers as the others do."
        )
    if answers.is_discrete and len(answers.labels) > 2 and not answers.matches_label.any():
        warnings.append(
            "No label matches any model's answer, so every model is wrong on the labelled rows. "
            "Check that the labels are written as the answers are."
        )
    if len(answers.rows) < FEWEST_ROWS:
        warnings.append(
            f"With only {count_of(len(answers.rows), 'row')}, the order is a guess and its "
            "ranges are too narrow."
        )
    return warnings


def _twins(answers: Answers, agreement: Array) -> list[list[str]]:
    codes = answers.codes
    differing = np.array([(codes != column[:, None]).mean(axis=0) for column in codes.T])
    distance = np.minimum(differing, 1 - agreement)
    # The upper quartile, so that a model with several copies still has strangers to go by.
    usual = np.quantile(distance, 0.75, axis=1, method="higher")
    is_twin = distance <= _TWIN_DISTANCE * np.minimum.outer(usual, usual)
    groups = {tuple(sorted(itertools.compress(answers.models, row))) for row in is_twin}
    return [
        list(group)
        for group in sorted(groups)
        if len(group) > 1 and not any(set(group) < set(other) for other in groups)
    ]
