"""Reads the lengths and depths of a grid."""

import math
import re
from collections.abc import Iterable

SHORTEST, LONGEST = 100, 2_000_000
MOST_BINS = 200
_NUMBER = re.compile(r"(\d{1,12}(?:\.\d{1,12})?) ?([km%]?)", re.IGNORECASE)
_UNITS = {"": 1, "%": 1, "k": 1_000, "m": 1_000_000}
# How far into the sigmoid's flat tails the ends lie.
_SIGMOID_REACH = 5

Axis = str | float | Iterable[float]


def read_lengths(given: Axis) -> list[int]:
    lengths = sorted({round(value) for value in _values(given, "log")})
    if lengths[0] < SHORTEST or lengths[-1] > LONGEST:
        raise ValueError(f"should be from {SHORTEST} to {LONGEST:,} tokens")
    return lengths


def read_depths(given: Axis) -> list[float]:
    depths = sorted({round(value, 3) for value in _values(given, "sigmoid")})
    if depths[0] < 0 or depths[-1] > 100:
        raise ValueError("should be percentages from 0 to 100")
    if len(depths) > 1 and depths[-1] <= 1:
        raise ValueError("are percentages, so write 0,50,100 and not 0,0.5,1")
    return depths


def _values(given: Axis, curve: str) -> list[float]:
    form = f"should be a list such as 500,1000,2000, or MIN:MAX:BINS, or MIN:MAX:BINS:{curve}"
    if not isinstance(given, str):
        given = ",".join(map(str, given)) if isinstance(given, Iterable) else str(given)
    if ":" not in given:
        values = [_number(part, form) for part in given.strip(" ,").split(",")]
        if len(values) > MOST_BINS:
            raise ValueError(f"should have at most {MOST_BINS} values")
        return values
    parts = [part.strip().lower() for part in given.split(":")]
    if len(parts) not in (3, 4) or parts[3:] not in ([], ["linear"], [curve]):
        raise ValueError(form)
    low, high, bins = (_number(part, form) for part in parts[:3])
    if low > high or bins != int(bins) or not 1 <= bins <= MOST_BINS:
        raise ValueError(f"should go from low to high, in 1 to {MOST_BINS} bins")
    shares = [step / max(1, bins - 1) for step in range(int(bins))]
    if parts[3:] == ["log"]:
        return [low * (high / max(low, 1)) ** share for share in shares]
    if parts[3:] == ["sigmoid"]:
        shares = list(map(_sigmoid, shares))
    return [low + (high - low) * share for share in shares]


def _number(text: str, form: str) -> float:
    match = _NUMBER.fullmatch(text.strip())
    if match is None:
        raise ValueError(form)
    return float(match[1]) * _UNITS[match[2].lower()]


def _sigmoid(share: float) -> float:
    """Close together near both ends, and exactly 0 and 1 at them."""
    return (math.tanh(_SIGMOID_REACH * (share - 0.5)) / math.tanh(_SIGMOID_REACH / 2) + 1) / 2
