"""What the games prove: which of them are independent, and whose lead is real."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from podium.contests.tictactoe.game import Game
from podium.contests.tictactoe.rules import Cell
from podium.contests.tictactoe.setup import Fixture
from podium.contests.tictactoe.standing import PlayerStanding, Results, best_first
from podium.stats import paired
from podium.stats.gaps import Leads
from podium.stats.intervals import LEVEL
from podium.stats.pairs import Meeting, Pair, fewest_to_prove
from podium.stats.ratings import Encounter
from podium.stats.standings import describe_p
from podium.text import count_of, listed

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
        # For each game of a leg: the first player's points, or None if a call failed.
        self._points: defaultdict[tuple[Pairing, int], list[float | None]] = defaultdict(list)

    def add_failed(self, fixture: Fixture) -> None:
        self._points[fixture.pairing, fixture.leg].append(None)

    def meeting(self, pairing: Pairing, gaps: Sequence[float]) -> Meeting:
        """A call may fail just when a game is being lost, so such a game counts either way."""
        broken = [
            own for (whose, _), own in self._points.items() if whose == pairing and None in own
        ]

        def leads(filled: Sequence[float]) -> Leads:
            return Leads.of({str(leg): gap for leg, gap in enumerate([*gaps, *filled])})

        least, most = (
            leads([2 * fmean(end if p is None else p for p in own) - 1 for own in broken])
            for end in (0, 1)
        )
        return Meeting(leads([]), least, most, sum(own.count(None) for own in broken))

    def add(self, fixture: Fixture, game: Game) -> None:
        course = hash(tuple((t.cell, *(a.reply for a in t.attempts)) for t in game.turns))
        points = float(fixture.player(game.winner) == fixture.pairing[0]) if game.winner else 0.5
        leg = self._legs[fixture.pairing, game.opening].setdefault(fixture.leg, set())
        leg.add(_Played(fixture.x, course, points))
        self._points[fixture.pairing, fixture.leg].append(points)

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


def gaps_by_leg(
    pairings: Sequence[Pairing], encounters: Sequence[Encounter], *, fixed_seats: bool
) -> dict[Pairing, list[float]]:
    """The share of wins less the share of losses.

    A game that lacks its return game is left out, or moving first would pass for skill.
    """
    gaps: dict[Pairing, list[float]] = {pairing: [] for pairing in pairings}
    for a, b, ours, theirs in encounters:
        if fixed_seats or ours + theirs == 2:
            gaps[a, b].append((ours - theirs) / (ours + theirs))
    return gaps


class Conclusion(NamedTuple):
    winner: str | None
    tied_with_leader: list[str]
    finding: str


def copies_left_out(
    encounters: Sequence[Encounter], cross: Mapping[str, Mapping[str, Results]]
) -> dict[Pairing, int]:
    counted = Counter[Pairing]()
    for one in encounters:
        counted[one.a, one.b] += round(one.a_points + one.b_points)
    return {(a, b): cross[a][b].games - count for (a, b), count in sorted(counted.items())}


def conclude(
    scores: list[PlayerStanding],
    pairs: Sequence[Pair],
    cross: Mapping[str, Mapping[str, Results]],
    gaps: Mapping[Pairing, Sequence[float]],
    copies: Mapping[Pairing, int],
    *,
    fixed_seats: bool,
) -> Conclusion:
    """The leader has the highest rating. It wins if it also beat each rival beyond doubt."""
    leader, *others = (score.name for score in best_first(scores))
    against = {p.b: p for pair in pairs for p in (pair, pair.reversed()) if p.a == leader}
    tied = [n for n in others if not against[n].significant or (against[n].diff or 0) < 0]
    if not any(score.games for score in scores):
        return Conclusion(None, tied, "No game was finished.")
    if unmet := [name for name in others if not cross[leader][name].games]:
        return Conclusion(None, tied, f"No winner: {leader} finished no game with {listed(unmet)}.")
    # The rival that stands most in the way of a winner.
    rival = min(tied, key=lambda name: against[name].diff or 0) if tied else others[0]
    pair, results, p = against[rival], cross[leader][rival], describe_p(against[rival].p)
    pairing = (leader, rival) if (leader, rival) in gaps else (rival, leader)
    record = f"won {results.wins:,}, drew {results.draws:,} and lost {results.losses:,}"
    played = f"{leader} {record} against {rival}"
    if fixed_seats:
        finding = f"{played}. With fixed seats, no winner is named."
    elif not tied:
        finding = f"{leader} is best: it {record} against {rival}, and the gap is real ({p})."
        if failed_games := sum(against[name].unscored for name in others):
            finding += f" That holds however {count_of(failed_games, 'failed game')} had gone."
    elif pair.n and pair.unscored and not pair.significant:
        failed = count_of(pair.unscored, "game")
        finding = f"No winner: {played}, and {failed} with a failed call could have gone any way."
    elif not pair.n:
        finding = f"{played}. No winner is named without games in both seats."
    elif results.wins < results.losses or pair.significant:
        finding = f"No winner: {leader} has the highest rating, but {record} against {rival}."
    elif (pair.diff or 0) <= 0:
        finding = f"{listed([leader, *tied])} are tied: {leader} {record} against {rival}."
    elif (repeats := copies[pairing]) and pair.n < fewest_to_prove(len(pairs)):
        finding = (
            f"{played}, but that is {count_of(results.games - repeats, 'game')} played over and "
            "over, which proves little. Seeded openings or a --temperature would vary them."
        )
    else:
        legs = paired.questions_to_settle(gaps[pairing], LEVEL / len(pairs)) or 0
        finding = (
            f"{leader} leads: it {record} against {rival}. In {count_of(pair.n, 'pair')} of games "
            f"that could still be luck ({p}); about {2 * max(legs, pair.n + 1):,} games "
            "between them would settle it if the gap holds."
        )
    return Conclusion(None if tied or fixed_seats else leader, tied, finding)
