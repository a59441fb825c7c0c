"""The statistics of any set of game logs. Each is a ratio of sums, so games can be resampled."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from podium.contests.jeopardy import gaps
from podium.contests.jeopardy.log import GameLog, Kind, Response, Turn
from podium.engine.spend import Tokens
from podium.report.cautions import with_cause
from podium.report.figures import money
from podium.report.result import total_of
from podium.scoring.scoreboard import UNGRADABLE
from podium.stats.calibration import BINS, ConfidenceBin, bin_of
from podium.stats.intervals import Interval
from podium.stats.pairs import Pair
from podium.stats.resampling import Array, resampled_interval
from podium.stats.standings import describe_p
from podium.text import count_of, listed

Sums = Callable[[str], Array]


def count_game(log: GameLog, player: str) -> Counter[str]:
    sums: Counter[str] = Counter()
    sums.update({"games": 1, "score": log.scores[player], "least": log.scores[player]})
    if player in log.winners:
        sums.update({"wins": 1 / len(log.winners)})
    for turn in log.turns:
        response = next(one for one in turn.responses if one.player == player)
        sums.update({"least": -_at_risk(turn, response)})
        for name, amount in (*_answer_sums(turn, response), *_wager_sums(turn, player)):
            sums.update({name: amount})
    return sums


def _answer_sums(turn: Turn, response: Response) -> Iterator[tuple[str, float]]:
    right = response.correct
    if right is None:
        return
    yield from (("n", 1), ("correct", right), (f"method {response.method}", 1))
    if response.no_answer:
        yield f"no answer {response.no_answer}", 1
    # Final has no face value, and nobody buzzes in it.
    if turn.value:
        yield from (("board", 1), ("sealed", turn.value if right else -turn.value))
        yield from (("buzzes", response.buzz), ("right buzzes", response.buzz and right))
    if response.confidence is not None and not response.no_answer:
        belief, side, place = (
            response.confidence / 100,
            "right" if right else "wrong",
            bin_of(response.confidence),
        )
        yield from (("rated", 1), ("squared error", (belief - right) ** 2))
        yield from ((f"rated {side}", 1), (f"belief {side}", belief))
        yield from ((f"bin {place} n", 1), (f"bin {place} belief", belief))
        yield f"bin {place} right", right


def _at_risk(turn: Turn, response: Response) -> int:
    """What a failed call spared the player from losing."""
    wager = next((one for one in turn.wagers if one.player == response.player), None)
    if wager and wager.how == "failed":
        return wager.highest
    stake = wager.amount if wager else 0 if turn.wagers else turn.value
    return stake if response.correct is None else 0


def _wager_sums(turn: Turn, player: str) -> Iterator[tuple[str, float]]:
    for wager in turn.wagers:
        if wager.player == player and wager.how != "failed":
            yield from (("wagers", 1), (f"wagers {wager.how}", 1))
            yield "wager share", wager.amount / max(1, wager.highest)
            for event in turn.events:
                if event.player == player:
                    yield from (("wagers settled", 1), ("wagers won", event.correct))
                    yield "wager net", event.change


def _calibration_gap(sums: Sums) -> Array:
    """Summed over the bins, each bin's gap is already weighted by its count."""
    gaps = [np.abs(sums(f"bin {n} belief") - sums(f"bin {n} right")) for n in range(BINS)]
    return np.asarray(np.sum(gaps, axis=0))


_RATIOS = {
    "win_rate": ("wins", "games"),
    "accuracy": ("correct", "n"),
    "buzz_rate": ("buzzes", "board"),
    "buzz_accuracy": ("right buzzes", "buzzes"),
    "mean_score": ("score", "games"),
    "least_score": ("least", "games"),
    "sealed_score": ("sealed", "games"),
    "brier_score": ("squared error", "rated"),
    "confidence_when_right": ("belief right", "rated right"),
    "confidence_when_wrong": ("belief wrong", "rated wrong"),
    "wager_share": ("wager share", "wagers"),
    "wager_win_rate": ("wagers won", "wagers settled"),
}


def figures(sums: Sums) -> dict[str, Array]:
    """NaN where there is nothing to divide by."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = {name: sums(top) / sums(bottom) for name, (top, bottom) in _RATIOS.items()}
        return ratios | {"calibration_error": _calibration_gap(sums) / sums("rated")}


# Plays of each clue, beyond which further games add little.
_MOSTLY_REPEATS = 3


@dataclass(frozen=True)
class SeatStats:
    """One seat, over the complete games. Rates run from 0 to 1, and are None if undefined."""

    name: str
    model: str
    kind: Kind
    games: int
    # A shared win is split.
    wins: float
    win_rate: float | None
    mean_score: float | None
    # The same, had it lost the money on each clue where its call failed.
    least_score: float | None
    sealed_score: float | None
    n: int
    correct: int
    accuracy: float | None
    buzz_rate: float | None
    buzz_accuracy: float | None
    calibration_error: float | None
    brier_score: float | None
    confidence_when_right: float | None
    confidence_when_wrong: float | None
    wagers: int
    # Of those with a verdict, the share that it answered rightly.
    wager_win_rate: float | None
    # The mean share of the most that it could have wagered, and the dollars won less those lost.
    wager_share: float | None
    wager_net: int
    wagers_clamped: int
    wagers_unreadable: int
    no_answer: int
    failed: int
    tokens: Tokens | None
    cost: float | None
    local: bool
    no_answer_causes: dict[str, int]
    methods: dict[str, int]
    # 95% intervals by figure, from resampling games. Empty with only one game.
    ci: dict[str, Interval]
    reliability: list[ConfidenceBin]


@dataclass(frozen=True)
class GameStats:
    contestants: list[SeatStats]
    # Gaps in mean score, over the games that both played.
    pairs: list[Pair]
    # The best mean score first, then those who cannot be told apart from it.
    leaders: list[str]
    winner: str | None
    finding: str
    warnings: list[str]


def game_stats(logs: Sequence[GameLog]) -> GameStats:
    seats = _seats(logs)
    contestants = [_seat_stats(name, games) for name, games in seats.items()]
    pairs = gaps.score_gaps(seats)
    warnings = gaps.reuse_warnings([log for log in logs if log.complete])
    leaders, winner, finding = _conclusion(logs, contestants, pairs)
    return GameStats(
        contestants, pairs, leaders, winner, with_cause(finding, contestants), warnings
    )


def best_first(seats: list[SeatStats]) -> list[SeatStats]:
    """A score made by failing on the hard clues must not head a table."""
    return sorted(seats, key=lambda seat: (seat.least_score is None, -(seat.least_score or 0)))


def _seats(logs: Sequence[GameLog]) -> dict[str, gaps.Appearances]:
    """Logs from different runs may give one name to different models, or ways of playing."""
    seats: defaultdict[tuple[str, str, str], gaps.Appearances] = defaultdict(list)
    for log in logs:
        for player in log.players:
            seats[player.name, player.model, player.kind].append((log, player))
    named = {}
    for (name, model, kind), games in seats.items():
        namesakes = [other for other in seats if other[0] == name]
        marks = [model] * any(m != model for _, m, _ in namesakes)
        marks += [kind] * any(m == model and k != kind for _, m, k in namesakes)
        named[f"{name} ({', '.join(marks)})" if marks else name] = games
    return named


def _seat_stats(name: str, games: gaps.Appearances) -> SeatStats:
    counts = [count_game(log, player.name) for log, player in games if log.complete]
    players = [player for _, player in games]
    total: Counter[str] = Counter()
    for count in counts:
        total.update(count)
    exact = figures(lambda key: np.array(total[key], dtype=float))
    causes = {key[10:]: n for key, n in sorted(total.items()) if key.startswith("no answer ")}
    return SeatStats(
        name=name,
        model=players[0].model,
        kind=players[0].kind,
        games=len(counts),
        wins=total["wins"],
        n=total["n"],
        correct=int(total["correct"]),
        wagers=total["wagers"],
        wager_net=total["wager net"],
        wagers_clamped=total["wagers clamped"],
        wagers_unreadable=total["wagers unreadable"],
        no_answer=sum(causes.values()),
        failed=sum(player.failed for player in players),
        tokens=Tokens.total(player.tokens for player in players),
        cost=total_of(player.cost for player in players),
        local=all(player.local for player in players),
        no_answer_causes=causes,
        methods={method: total[f"method {method}"] for method in ("rule", "estimate", "model")},
        ci=_intervals(counts),
        reliability=[
            ConfidenceBin(n, total[f"bin {place} belief"] / n, total[f"bin {place} right"] / n)
            for place in range(BINS)
            if (n := total[f"bin {place} n"])
        ],
        **{key: None if math.isnan(value) else float(value) for key, value in exact.items()},
    )


def _intervals(counts: list[Counter[str]]) -> dict[str, Interval]:
    if len(counts) < 2:
        return {}
    weights = gaps.game_weights(len(counts))
    resampled = figures(lambda key: weights @ np.array([c[key] for c in counts], float))
    intervals = {key: resampled_interval(values, len(counts)) for key, values in resampled.items()}
    return {key: interval for key, interval in intervals.items() if interval}


def _conclusion(
    logs: Sequence[GameLog], seats: list[SeatStats], pairs: list[Pair]
) -> tuple[list[str], str | None, str]:
    """The leaders, the one whose lead is real if there is one, and the finding."""
    played = [log for log in logs if log.complete]
    if not played:
        return [], None, "No game has reached its end."
    leader, *others = sorted(
        (s for s in seats if s.games), key=lambda seat: -(seat.mean_score or 0)
    )
    rivals = {p.b if p.a == leader.name else p.a: p for p in pairs if leader.name in (p.a, p.b)}
    beaten = {n for n, p in rivals.items() if p.significant and ((p.diff or 0) > 0) == (p.b == n)}
    unbeaten = [seat.name for seat in others if seat.name not in beaten]
    leaders = [leader.name, *unbeaten]
    if not all(log.gradable for log in played):
        return [seat.name for seat in (leader, *others)], None, UNGRADABLE
    label = "Simulated players: " if all(seat.kind == "simulated" for seat in seats) else ""
    failed = sum(map(gaps.failed_answers, played))
    if failed and unbeaten and _could_be_overtaken(played, [leader.name, *unbeaten]):
        answers, games = count_of(failed, "unscored answer"), count_of(len(played), "game")
        return leaders, None, f"{label}No winner: in {games}, {answers} could decide it."
    if len(played) == 1:
        winners = played[0].winners
        verb = "wins" if len(winners) == 1 else "share the win"
        best = money(max(played[0].scores.values()))
        finding = f"{label}{listed(winners)} {verb} with {best}, but one game proves little."
        return leaders, None, finding
    summary = (
        f"{label}{leader.name} has the best mean score, {money(leader.mean_score)}, and won "
        f"{round(leader.wins, 2):,g} of {count_of(leader.games, 'game')}"
    )
    if unbeaten:
        plays, clues = gaps.clue_use(played)
        needed = "other clues" if plays > _MOSTLY_REPEATS * clues else "more games"
        finding = f"{summary}, but {needed} are needed to tell it from {listed(unbeaten)}."
        return leaders, None, finding
    if not rivals:
        return leaders, None, f"{summary}."
    weakest = describe_p(max(pair.p for pair in rivals.values()))
    despite = f", however {count_of(failed, 'unscored answer')} had gone" if failed else ""
    return leaders, leader.name, f"{summary}; its lead is real ({weakest}){despite}."


def _could_be_overtaken(logs: Sequence[GameLog], leaders: list[str]) -> bool:
    """Whether the first of them owes its place to failed answers, for all that is known."""
    first, *rivals = leaders
    for rival in rivals:
        met = [log for log in logs if {first, rival} <= log.scores.keys()]
        doubt = sum(gaps.doubt(log, first, rival) for log in met)
        if doubt and doubt >= sum(log.scores[first] - log.scores[rival] for log in met):
            return True
    return False
