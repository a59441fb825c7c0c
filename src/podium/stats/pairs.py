"""The gap between two contestants: how large it is, and whether it is real.

A gap is real only if it would be so however the unscored answers had gone.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from podium.stats import paired
from podium.stats.gaps import Estimated, Gap, Leads
from podium.stats.intervals import LEVEL, Interval
from podium.stats.tally import NO_GROUPS, Groups, Tally

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

# Standard errors by which the gap on the shared questions may differ from that on all.
_BY_CHANCE, _FEWEST_SHARED = 3, 10


@dataclass(frozen=True)
class CorrectedGap:
    """A pair's figures by the user's labels. These fields are also keys of `--json`."""

    diff: float | None
    ci: Interval
    p: float
    p_uncorrected: float
    labels: int


@dataclass(frozen=True)
class Pair:
    """`diff` is a minus b, on the `n` questions that both were scored on.

    `ci` and `p` also allow for every way that the `unscored` answers could have gone.
    """

    a: str
    b: str
    n: int
    diff: float | None
    ci: Interval
    # Holm-corrected for the number of pairs.
    p: float
    p_uncorrected: float
    unscored: int = 0
    # If not, each was scored on questions of its own, and `n` is the smaller number of them.
    paired: bool = True
    corrected: CorrectedGap | None = None

    @property
    def significant(self) -> bool:
        return self.p < LEVEL

    def at_best_known(self) -> Pair:
        """With the corrected figures, if there are any, in place of the grader's."""
        if (own := self.corrected) is None:
            return self
        known = replace(self, diff=own.diff, ci=own.ci, p=own.p, p_uncorrected=own.p_uncorrected)
        return replace(known, corrected=None)

    def reversed(self) -> Pair:
        low, high = self.ci
        own = self.corrected
        own = own and replace(own, diff=own.diff and -own.diff, ci=(-own.ci[1], -own.ci[0]))
        turned = replace(self, a=self.b, b=self.a, diff=self.diff and -self.diff, ci=(-high, -low))
        return replace(turned, corrected=own)

    def leader_first(self) -> Pair:
        return self.reversed() if (self.diff or 0) < 0 else self


class Meeting(NamedTuple):
    """One side's leads where both were scored, and the least and the most that they could be."""

    seen: Gap
    least: Gap
    most: Gap
    unscored: int = 0

    def test(self, seed: int) -> tuple[Interval, float]:
        (low, high), p = self.seen.interval(), self.seen.p(seed)
        if not self.unscored:
            return (low, high), p
        side = 1 if (self.seen.mean or 0) > 0 else -1
        at_worst = (self.least if side > 0 else self.most).p_ahead(seed, side)
        widest = min(low, self.least.interval()[0]), max(high, self.most.interval()[1])
        return widest, max(p, at_worst)


class _Entry(NamedTuple):
    """A contestant's scores by question, with NaN where it has none."""

    seen: NDArray[float64]
    least: NDArray[float64]
    most: NDArray[float64]
    unscored: NDArray[float64]
    is_partial: bool


class Field:
    """Contestants' scores, lined up on the questions that anyone was scored on."""

    # What it would take more of to settle a tie, if not questions.
    short_of = ""

    def __init__(
        self, tallies: Mapping[str, Tally], groups: Groups = NO_GROUPS, stopped_early: bool = False
    ) -> None:
        self.questions = sorted(scored_questions(list(tallies.values())))
        self._places, self._largest = groups.numbered(self.questions), groups.largest
        self._stopped_early = stopped_early
        self._entries = {name: self._entry(tally) for name, tally in tallies.items()}

    def unscored(self, name: str) -> int:
        return int(self._entries[name].unscored.sum())

    def surely_right(self, name: str) -> float:
        least = self._entries[name].least
        return float(least[least >= 0].sum())

    def lacking(self, name: str) -> list[str]:
        """The questions that were not due to it, though a rival that it is paired with has them."""
        due = self._entries[name].most >= 0
        found = due & ~due
        for rival in self._entries.values():
            if _are_paired(self._entries[name], rival):
                found |= (rival.seen >= 0) & ~due
        return list(itertools.compress(self.questions, found.tolist()))

    def meet(self, a: str, b: str, *, always_paired: bool = False) -> Meeting:
        """On the questions that were due to both, unless those are few."""
        ours, theirs = self._entries[a], self._entries[b]
        due = ours.most >= 0, theirs.most >= 0
        both, is_partial = due[0] & due[1], ours.is_partial or theirs.is_partial
        is_paired = always_paired or self._stopped_early or _are_paired(ours, theirs)

        def known(values: NDArray[float64]) -> Leads:
            kept = values >= -1
            places = None if self._places is None else self._places[kept]
            return Leads(values[kept], places, self._largest, self._stopped_early, is_partial)

        def gap(first: NDArray[float64], second: NDArray[float64]) -> Gap:
            if is_paired:
                return known(first - second)
            return Estimated.unpaired(known(first), known(second))

        seen, lacking = gap(ours.seen, theirs.seen), ours.unscored + theirs.unscored
        if not (unscored := int((lacking[both] if is_paired else lacking).sum())):
            return Meeting(seen, seen, seen)
        return Meeting(seen, gap(ours.least, theirs.most), gap(ours.most, theirs.least), unscored)

    def _entry(self, tally: Tally) -> _Entry:
        import numpy as np

        def lined_up(values: Mapping[str, float]) -> NDArray[float64]:
            if not values:
                return np.zeros(len(self.questions))
            return np.fromiter(map(values.get, self.questions, itertools.repeat(0)), float)

        right, scored = lined_up(tally.right), lined_up(tally.scored)
        unscored = lined_up(tally.unscored)
        with np.errstate(invalid="ignore"):
            least, most = ((right + end * unscored) / (scored + unscored) for end in (0, 1))
            return _Entry(right / scored, least, most, unscored, tally.is_partial)


def _are_paired(ours: _Entry, theirs: _Entry) -> bool:
    """If they share most questions, or the shared ones show the rest to be no fair sample."""
    due = ours.most >= 0, theirs.most >= 0
    if 2 * (due[0] & due[1]).sum() > (fewer := min(own.sum() for own in due)) or not fewer:
        return True
    shared, first, second = (
        own[own >= -1] for own in (ours.seen - theirs.seen, ours.seen, theirs.seen)
    )
    if len(shared) < _FEWEST_SHARED:
        return False
    variance = sum((own.var() + 1 / len(own)) / len(own) for own in (shared, first, second))
    return bool(abs(shared.mean() - first.mean() + second.mean()) > _BY_CHANCE * variance**0.5)


def with_lacking_unscored(tallies: Mapping[str, Tally]) -> dict[str, Tally]:
    """An answer that a file lacks, though a rival on the same questions has it, may be hard."""
    every = len(scored_questions(list(tallies.values())))
    if all(len(tally.scored) == every for tally in tallies.values()):
        return dict(tallies)
    field, found = Field(tallies), dict(tallies)
    for name in tallies:
        lacking = field.lacking(name)
        if lacking:
            found[name] = replace(tallies[name], unscored=tallies[name].unscored + Counter(lacking))
    return found


def scored_questions(tallies: Sequence[Tally]) -> set[str]:
    """A question that nobody was scored on says nothing about who is ahead."""
    return set().union(*(own for tally in tallies for own in (tally.scored, tally.open_questions)))


def pair_of(a: str, b: str, met: Meeting, seed: int) -> Pair:
    """Not yet corrected for other pairs."""
    (ci, p), seen = met.test(seed), met.seen
    return Pair(a, b, seen.n, seen.mean, ci, p, p, met.unscored, seen.is_paired)


def corrected(pairs: Sequence[Pair]) -> list[Pair]:
    p_values = paired.holm([pair.p_uncorrected for pair in pairs])
    return [replace(pair, p=p) for pair, p in zip(pairs, p_values, strict=True)]


def fewest_to_prove(pairs: int) -> int:
    """With a smaller n, no paired gap could be called real even if all were clean sweeps."""
    return next(n for n in itertools.count(1) if pairs * 2 ** (1 - n) < LEVEL)


def compare_pairs(meetings: Mapping[tuple[str, str], Meeting], seed: int) -> list[Pair]:
    return corrected([pair_of(a, b, met, seed) for (a, b), met in meetings.items()])
