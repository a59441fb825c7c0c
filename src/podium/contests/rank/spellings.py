"""Finds models that give the others' answer, but write it another way."""

import re
from collections import Counter

from podium.contests.rank.answers import Answers

_WRAPPING = " :;!?*`\"'()[]$"
_NUMBER = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d+(?:\.\d+)?")
_TELLING_SHARE, _FEWEST_ROWS = 0.05, 3


def odd_spellers(answers: Answers) -> dict[str, tuple[str, str]]:
    """Those that often do, each with one such answer and its more usual spelling."""
    gists = {cell: _gist(cell) for cell in {cell for row in answers.rows for cell in row}}
    if len(set(gists.values())) == len(gists):
        return {}
    found: dict[str, list[tuple[str, str]]] = {model: [] for model in sorted(answers.models)}
    for row in answers.rows:
        counts = Counter(row)
        # The last spelling of each gist stays: the most common, and then the shortest.
        usual = {gists[c]: c for c in sorted(counts, key=lambda c: (counts[c], -len(c), c))}
        for model, cell in zip(answers.models, row, strict=True):
            if gists[cell] and cell != usual[gists[cell]]:
                found[model].append((cell, usual[gists[cell]]))
    often = max(_FEWEST_ROWS, _TELLING_SHARE * len(answers.rows))
    return {model: pairs[0] for model, pairs in found.items() if len(pairs) >= often}


def _gist(cell: str) -> str:
    """Without case and wrapping. A text with one number, after any working, is that number."""
    parts = [part.strip(_WRAPPING) for part in cell.rpartition("=")[2].split()]
    numbers = [n for part in parts if _NUMBER.fullmatch(n := part.rstrip(_WRAPPING + ".,"))]
    if len(numbers) != 1:
        return cell.casefold().strip(_WRAPPING).rstrip(_WRAPPING + ".")
    number = numbers[0].replace(",", "")
    return number.rstrip("0").rstrip(".") if "." in number else number
