"""The grid of models, prompts and parameters, and which of them matters most."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from podium.engine.manifest import SeatRecord
from podium.report import figures
from podium.report.tables import Table
from podium.scoring.scoreboard import Scoreboard
from podium.stats.gaps import Leads
from podium.stats.intervals import LEVEL
from podium.text import listed

_WIDEST_HEADERS = 40


@dataclass(frozen=True)
class Factors:
    """These fields are also keys of `--json`."""

    # For each seat: its model, its prompt and its parameters, as far as they differ.
    levels: dict[str, dict[str, str]]
    # From each one's worst level to its best, averaged over the others, if the grid is full.
    effects: dict[str, float]
    # None unless that is shown.
    matters_most: str | None

    def table(self, scores: Mapping[str, float | None]) -> Table:
        cells: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for seat, (model, *rest) in ((seat, own.values()) for seat, own in self.levels.items()):
            cells[model][", ".join(filter(None, rest)) or "as it is"] = figures.percent(
                scores[seat]
            )
        headers = list(dict.fromkeys(header for row in cells.values() for header in row))
        rows = [
            [model, *(row.get(h, figures.MISSING) for h in headers)] for model, row in cells.items()
        ]
        moves = listed(
            [f"the {name} by {effect * 100:.1f} points" for name, effect in self.effects.items()]
        )
        most = (
            f"The {self.matters_most} matters most."
            if self.matters_most
            else "It is too close to say which matters most."
        )
        notes = (
            [f"On average, the score moves with {moves}. {most}"] if len(self.effects) > 1 else []
        )
        grid = [["Model", *headers], *rows]
        if sum(map(len, headers)) > _WIDEST_HEADERS + sum(map(len, cells)):
            grid = [list(column) for column in zip(["Variant", *headers], *rows, strict=True)]
        return Table("The grid", grid[0], grid[1:], notes)


def factors_of(seats: Sequence[SeatRecord], board: Scoreboard) -> Factors | None:
    levels = {
        seat.name: {
            "model": seat.variant.get("of", seat.name),
            "prompt": seat.variant.get("prompt", ""),
        }
        | {name: f"{name}={value}" for name, value in seat.variant.get("params", {}).items()}
        for seat in seats
        if not seat.retrieval
    }
    if len({own["model"] for own in levels.values()}) == len(levels):
        return None
    names = dict.fromkeys(name for own in levels.values() for name in own)
    sizes = {
        name: size
        for name in names
        if (size := len({own.get(name) for own in levels.values()})) > 1
    }
    shares = {seat: board.tallies[seat].shares() for seat in levels}
    asked = [q for q in next(iter(shares.values())) if all(q in own for own in shares.values())]
    # Effects come from the grader's scores, which a race biases and labels overrule.
    is_fair = not (board.stopped_early or board.correction.shifts)
    if math.prod(sizes.values()) != len(levels) or not (is_fair and asked):
        return Factors(levels, {}, None)

    def leads(name: str) -> list[float]:
        members = defaultdict(list)
        for seat, own in levels.items():
            members[own.get(name)].append(shares[seat])
        means = sorted(
            ([fmean(s[q] for s in own) for q in asked] for own in members.values()), key=math.fsum
        )
        return [best - worst for best, worst in zip(means[-1], means[0], strict=True)]

    gaps = {name: leads(name) for name in sizes}
    first, *others = sorted(gaps, key=lambda name: -math.fsum(gaps[name]))

    def outweighs(other: str) -> bool:
        halves = {q: (a - b) / 2 for q, a, b in zip(asked, gaps[first], gaps[other], strict=True)}
        # The largest gap was picked after looking, from every pair of levels.
        picks = sum(math.comb(size, 2) for size in sizes.values())
        return Leads.of(halves, board.groups, is_partial=True).p_ahead(board.seed) < LEVEL / picks

    is_whole = not (board.withheld or any(board.tallies[seat].unscored for seat in levels))
    is_shown = others and is_whole and all(map(outweighs, others))
    return Factors(
        levels, {name: fmean(own) for name, own in gaps.items()}, first if is_shown else None
    )
