"""What the games prove: which of them are independent, and whose lead is real."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from podium.contests.tictactoe.game import Game
from podium.contests.tictactoe.rules import Cell
from podium.contests.tictactoe.score import PlayerScore, Results, best_first
from podium.contests.tictactoe.setup import Fixture
from podium.seeds import derive_seed
from podium.stats import paired
from podium.stats.ratings import Encounter
from podium.stats.standings import Pair, describe_p
from podium.text import listed

Pairing = tuple[str, str]


class _Played(NamedTuple):
    x: str
    # Equal for games with the same moves and the same replies.
    course: int
    # For the first of the pairing.
    points: float


class Evidence:
    """The games of a leg share an opening, so they are one observation."""

    def __init__(self) -> None:
        self._legs: defaultdict[tuple[Pairing, tuple[Cell, ...]], dict[int, set[_Played]]]
        self._legs = defaultdict(dict)

    def add(self, fixture: Fixture, game: Game) -> None:
        course = hash(tuple((t.cell, *(a.reply for a in t.attempts)) for t in game.turns))
        points = float(fixture.player(game.winner) == fixture.pairing[0]) if game.winner else 0.5
        leg = self._legs[fixture.pairing, game.opening].setdefault(fixture.leg, set())
        leg.add(_Played(fixture.x, course, points))

    def encounters(self) -> list[Encounter]:
        """If an opening always led to the same games, word for word, they count once."""
        found = []
        for (pairing, _), by_number in self._legs.items():
            legs = list(by_number.values())
            distinct = set().union(*legs)
            is_copied = len(distinct) == len({game.x for game in distinct})
            for leg in [distinct] if is_copied else legs:
                points = sum(game.points for game in leg)
                found.append(Encounter(*pairing, points, len(leg) - points))
        return found


def compare(pairings: Sequence[Pairing], encounters: Sequence[Encounter], seed: int) -> list[Pair]:
    """Each pairing's share of wins less its share of losses, with a sign-flip test by leg."""
    gaps: dict[Pairing, list[float]] = {pairing: [] for pairing in pairings}
    for a, b, ours, theirs in encounters:
        gaps[a, b].append((ours - theirs) / (ours + theirs))
    raw = [paired.sign_flip_test(legs, derive_seed(seed, "flips")) for legs in gaps.values()]
    return [
        Pair(a, b, len(legs), fmean(legs) if legs else None, paired.difference_interval(legs), *ps)
        for ((a, b), legs), *ps in zip(gaps.items(), paired.holm(raw), raw, strict=True)
    ]


class Conclusion(NamedTuple):
    winner: str | None
    tied_with_leader: list[str]
    finding: str


def conclude(
    scores: list[PlayerScore],
    pairs: Sequence[Pair],
    cross: Mapping[str, Mapping[str, Results]],
    *,
    fixed_seats: bool,
) -> Conclusion:
    """The leader has the highest rating. It wins if it also beat each rival beyond doubt."""
    leader, *others = (score.name for score in best_first(scores))
    against = {p.b if p.a == leader else p.a: p for p in pairs if leader in (p.a, p.b)}
    tied = [
        name
        for name in others
        if not against[name].significant or cross[leader][name].wins < cross[leader][name].losses
    ]
    if not any(score.games for score in scores):
        return Conclusion(None, tied, "No game was finished.")
    if unmet := [name for name in others if not against[name].n]:
        return Conclusion(None, tied, f"No winner: {leader} finished no game with {listed(unmet)}.")
    rival = (tied or others)[0]
    results, p = cross[leader][rival], describe_p(against[rival].p)
    record = f"won {results.wins:,}, drew {results.draws:,} and lost {results.losses:,}"
    if fixed_seats:
        finding = f"{leader} {record} against {rival}. With fixed seats, no winner is named."
    elif not tied:
        finding = f"{leader} is best: it {record} against {rival}, and the gap is real ({p})."
    elif against[rival].significant:
        finding = f"No winner: {leader} has the highest rating, but {record} against {rival}."
    elif results.wins > results.losses:
        finding = f"{leader} {record} against {rival}, which is too little to be sure ({p})."
    else:
        finding = f"{listed([leader, *tied])} are tied: {leader} {record} against {rival}."
    return Conclusion(None if tied or fixed_seats else leader, tied, finding)
