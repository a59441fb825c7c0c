"""What a run cost, in all and for each seat, as a page's first screen gives it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from podium.engine.spend import Spend
from podium.report import figures
from podium.report.result import RunResult, total_of
from podium.text import count_of, short_names

# What fits under the finding on a small phone.
_MOST_LINES, _NAME_WIDTH = 7, 36
_CONTESTANT = "contestant"


class Charge(NamedTuple):
    name: str
    cost: float | None
    local: bool = False
    role: str = _CONTESTANT

    @property
    def label(self) -> str:
        return self.name if self.role == _CONTESTANT else f"{self.name} ({self.role})"


class Line(NamedTuple):
    label: str
    short: str
    cost: str


@dataclass(frozen=True)
class Bill:
    total: str
    note: str
    shown: list[Line]
    # The rest of a crowd, behind `fold`.
    folded: list[Line]
    fold: str


def charges_of(result: RunResult, spends: Mapping[tuple[str, str], Spend]) -> list[Charge]:
    """`spends` are the journal's. Calls that were made elsewhere are in the headline."""
    headline = result.headline()
    elsewhere = headline.spends or {}
    if result.cost is None and not (spends or elsewhere):  # As with a table of votes.
        elsewhere = dict.fromkeys(headline.placings, Spend(cost=None))
    spends = {**spends, **{(_CONTESTANT, name): one for name, one in elsewhere.items()}}
    return [Charge(name, one.cost, one.local, role) for (role, name), one in spends.items()]


def bill_of(charges: Iterable[Charge], cost: float | None) -> Bill:
    """The dearest first, with each seat's charges added up. `cost` is the whole, if it is known."""
    by_seat: dict[tuple[str, str], Charge] = {}
    for one in charges:
        if earlier := by_seat.get((one.role, one.name)):
            one = earlier._replace(
                cost=total_of([earlier.cost, one.cost]), local=earlier.local and one.local
            )
        by_seat[one.role, one.name] = one
    seats = sorted(by_seat.values(), key=lambda one: (one.cost is None, -(one.cost or 0)))
    shown = seats
    if len(seats) > _MOST_LINES:
        # A judge or an embedder is easily forgotten, so the dearest of each role has a line.
        firsts = {one.role: one for one in reversed(seats)}.values()
        kept = [*dict.fromkeys([*firsts, *seats])][: _MOST_LINES - 1]
        shown = [one for one in seats if one in kept]
    folded = [one for one in seats if one not in shown]
    names = tuple(dict.fromkeys(one.name for one in seats))

    def line(one: Charge) -> Line:
        room = _NAME_WIDTH - len(one.label) + len(one.name)
        short = one._replace(name=short_names(names, room)[one.name])
        return Line(one.label, short.label, figures.dollars(one.cost, local=one.local))

    if unknown := sum(one.cost is None for one in seats):
        note = f"No price or no token counts for {count_of(unknown, 'seat')}."
    else:
        note = "" if seats else "Podium called no model in this run."
    return Bill(
        _sum(seats) if cost is None else figures.dollars(cost),
        note,
        [*map(line, shown)],
        [*map(line, folded)],
        f"{count_of(len(folded), 'more seat')}: {_sum(folded)}",
    )


def _sum(charges: list[Charge]) -> str:
    """What is unknown never counts as free."""
    costs = [one.cost for one in charges]
    known = sum(filter(None, costs))
    if costs and None not in costs:
        return figures.dollars(known)
    return f"more than {figures.dollars(known)}" if known else figures.dollars(None)
