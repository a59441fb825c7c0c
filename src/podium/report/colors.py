"""Each contestant's colour, the same in every chart and replay of a run."""

from podium.engine.manifest import Manifest

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c7b800", "#8a8a8a")


def seat_colors(manifest: Manifest) -> dict[str, str]:
    return {
        seat.name: seat.color or PALETTE[index % len(PALETTE)]
        for index, seat in enumerate(manifest.contestants)
    }
