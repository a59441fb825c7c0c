"""Compares every pair of contestants, and says in one sentence what that shows."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from podium.seeds import derive_seed
from podium.stats import paired, sequential
from podium.stats.intervals import LEVEL, Interval
from podium.text import count_of, listed

# Each contestant's score from 0 to 1, by question.
Scores = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Pair:
    """`a` against `b`, on the `n` questions that both were scored on. `diff` is a minus b."""

    a: str
    b: str
    n: int
    diff: float | None
    ci: Interval
    # Holm-corrected for the number of pairs.
    p: float
    p_uncorrected: float

    @property
    def significant(self) -> bool:
        return self.p < LEVEL

    def reversed(self) -> "Pair":
        diff, (low, high) = self.diff and -self.diff, self.ci
        return Pair(self.b, self.a, self.n, diff, (-high, -low), self.p, self.p_uncorrected)

    def leader_first(self) -> "Pair":
        return self.reversed() if (self.diff or 0) < 0 else self


@dataclass(frozen=True)
class Standings:
    pairs: list[Pair]
    # Significantly ahead of every other contestant.
    winner: str | None
    finding: str


def compare(
    scores: Scores, seed: int, unit: str = "question", *, stopped_early: bool = False
) -> Standings:
    """Needs at least two contestants. Pairs keep the contestants' order."""
    differences = {(a, b): _differences(scores, a, b) for a, b in itertools.combinations(scores, 2)}
    pairs = compare_pairs(differences, seed, stopped_early=stopped_early)
    leader = _leader(scores, pairs)
    rivals = {p.b if p.a == leader else p.a: p for p in pairs if leader in (p.a, p.b)}
    if all(pair.significant and _lead(pair, leader) > 0 for pair in rivals.values()):
        return Standings(pairs, leader, _win(leader, rivals))
    return Standings(pairs, None, _no_win(leader, rivals, scores, len(pairs), unit))


def compare_pairs(
    differences: Mapping[tuple[str, str], Sequence[float]], seed: int, *, stopped_early: bool
) -> list[Pair]:
    """If the results decided when to stop asking, only the anytime-valid methods hold."""

    def test(gaps: Sequence[float]) -> tuple[Interval, float]:
        if stopped_early:
            return sequential.mean_interval(Counter(gaps)), sequential.p_value(Counter(gaps))
        p = paired.sign_flip_test(gaps, derive_seed(seed, "flips"))
        return paired.difference_interval(gaps), p

    tested = list(map(test, differences.values()))
    corrected = paired.holm([p for _, p in tested])
    return [
        Pair(a, b, len(gaps), math.fsum(gaps) / len(gaps) if gaps else None, ci, p, uncorrected)
        for ((a, b), gaps), (ci, uncorrected), p in zip(
            differences.items(), tested, corrected, strict=True
        )
    ]


def _differences(scores: Scores, a: str, b: str) -> list[float]:
    theirs = scores[b]
    return [score - theirs[key] for key, score in scores[a].items() if key in theirs]


def _lead(pair: Pair, name: str) -> float:
    return round((pair.diff or 0.0) * (1 if pair.a == name else -1), 12)


def _leader(scores: Scores, pairs: list[Pair]) -> str:
    """By paired results, since failed calls leave raw accuracies on different questions."""

    def strength(name: str) -> tuple[bool, int, float]:
        leads = [_lead(pair, name) for pair in pairs if name in (pair.a, pair.b)]
        return bool(scores[name]), sum(lead > 0 for lead in leads), sum(leads)

    return max(scores, key=strength)


def _win(leader: str, rivals: dict[str, Pair]) -> str:
    second, pair = min(rivals.items(), key=lambda item: _lead(item[1], leader))
    return (
        f"{leader} is best: it leads {second} by {_lead(pair, leader) * 100:.1f} points, "
        f"and the gap is real ({describe_p(pair.p)})."
    )


def _no_win(
    leader: str, rivals: dict[str, Pair], scores: Scores, comparisons: int, unit: str
) -> str:
    if unmatched := [name for name, pair in rivals.items() if not pair.n]:
        return (
            f"No winner: {leader} cannot be compared with {listed(unmatched)}, "
            f"because no {unit} was scored for both."
        )
    if ahead := [n for n, p in rivals.items() if p.significant and _lead(p, leader) < 0]:
        return (
            f"No winner: {leader} leads most pairs but trails {listed(ahead)}, "
            f"because failed calls left the pairs with different {unit}s."
        )
    tied = {name: pair for name, pair in rivals.items() if not pair.significant}
    closest, pair = min(tied.items(), key=lambda item: _lead(item[1], leader))
    if _lead(pair, leader) <= 0:
        return (
            f"{listed([leader, *tied])} are tied after {count_of(pair.n, unit)}; "
            f"a gap of up to {max(map(abs, pair.ci)) * 100:.1f} points is still possible."
        )
    more = max(
        (paired.questions_to_settle(_differences(scores, leader, name), LEVEL / comparisons) or 0)
        - rival.n
        for name, rival in tied.items()
    )
    whom = "the two" if list(tied) == [closest] else listed([leader, *tied])
    return (
        f"{leader} leads {closest} by {_lead(pair, leader) * 100:.1f} points, but {whom} are "
        f"statistically tied ({describe_p(pair.p)}); about {_rounded_up(more):,} more {unit}s "
        "would settle it if the gap holds."
    )


def describe_p(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def _rounded_up(count: int) -> int:
    """Two significant figures at most, since it is an estimate."""
    step: int = 10 ** max(1, len(str(max(count, 1))) - 2)
    return max(1, math.ceil(count / step)) * step
