"""How well stated confidence matches being right."""

from dataclasses import dataclass

BINS = 10


@dataclass(frozen=True)
class ConfidenceBin:
    n: int
    # The mean confidence and the accuracy of its answers, from 0 to 1.
    confidence: float
    accuracy: float


def bin_of(percent: float) -> int:
    """Equal widths, each with its lower edge; the last has 100 too."""
    return min(BINS - 1, int(percent * BINS // 100))
