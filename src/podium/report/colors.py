"""Each contestant's colour, the same in every chart and replay of a run."""

import itertools
from collections.abc import Iterable

from podium.engine.manifest import Manifest

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c7b800", "#8a8a8a")
# Viridis, from 0 to 1: its lightness rises steadily, so it reads without colour vision too.
HEAT_SCALE = (
    "#440154",
    "#482475",
    "#414487",
    "#355f8d",
    "#2a788e",
    "#21918c",
    "#22a884",
    "#44bf70",
    "#7ad151",
    "#bddf26",
    "#fde725",
)


def colors_of(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, itertools.cycle(PALETTE)))


def seat_colors(manifest: Manifest) -> dict[str, str]:
    seats = manifest.contestants
    return colors_of(seat.name for seat in seats) | {s.name: s.color for s in seats if s.color}
