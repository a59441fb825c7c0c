"""Knows one answer again when a model or a label writes it another way."""

import re
from collections import Counter
from collections.abc import Sequence

_WRAPPING = " :;!?*`\"'()[]$"
_NUMBER = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d+(?:\.\d+)?")
_TELLING_SHARE, _FEWEST_ROWS = 0.05, 3


def odd_spellers(
    models: Sequence[str], rows: Sequence[Sequence[str]]
) -> dict[str, tuple[str, str]]:
    """Those that often do, each with one such answer and its more usual spelling."""
    gists = {cell: _gist(cell) for cell in {cell for row in rows for cell in row}}
    if len(set(gists.values())) == len(gists):
        return {}
    found: dict[str, list[tuple[str, str]]] = {model: [] for model in sorted(models)}
    for row in rows:
        counts = Counter(row)
        # The last spelling of each gist stays: the most common, and then the shortest.
        usual = {gists[c]: c for c in sorted(counts, key=lambda c: (counts[c], -len(c), c))}
        for model, cell in zip(models, row, strict=True):
            if gists[cell] and cell != usual[gists[cell]]:
                found[model].append((cell, usual[gists[cell]]))
    often = max(_FEWEST_ROWS, _TELLING_SHARE * len(rows))
    return {model: pairs[0] for model, pairs in found.items() if len(pairs) >= often}


def as_in_row(label: str, row: Sequence[str]) -> str:
    """People type labels, and spreadsheets rewrite them. An exact match still comes first."""
    for spell in (str, str.casefold, _bare):
        wanted = spell(label)
        if alike := Counter(cell for cell in sorted(row) if wanted and spell(cell) == wanted):
            return alike.most_common(1)[0][0]
    return label


def _bare(cell: str) -> str:
    """Without case and wrapping, and a number in one spelling."""
    text = cell.casefold().strip(_WRAPPING).rstrip(_WRAPPING + ".")
    if not _NUMBER.fullmatch(text):
        return text
    number = text.replace(",", "")
    return number.rstrip("0").rstrip(".") if "." in number else number


def _gist(cell: str) -> str:
    """The same, but a text with one number, after any working, is that number."""
    parts = [part.strip(_WRAPPING) for part in cell.rpartition("=")[2].split()]
    numbers = [n for part in parts if _NUMBER.fullmatch(n := part.rstrip(_WRAPPING + ".,"))]
    return _bare(numbers[0] if len(numbers) == 1 else cell)
