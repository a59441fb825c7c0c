"""The statistics of any set of game logs. These fields are also the keys of `--json`."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from podium.contests.jeopardy import measures
from podium.contests.jeopardy.log import GameLog, Kind, Player
from podium.engine.spend import Tokens
from podium.report.figures import money
from podium.report.result import total_of
from podium.seeds import derive_seed
from podium.stats import paired
from podium.stats.calibration import BINS, ConfidenceBin
from podium.stats.intervals import Interval
from podium.stats.resampling import Array, resampled_interval, resampling_weights
from podium.stats.standings import Pair, describe_p
from podium.text import count_of, listed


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
    winner: str | None
    finding: str


def game_stats(logs: Sequence[GameLog]) -> GameStats:
    seats: defaultdict[tuple[str, str], list[tuple[GameLog, Player]]] = defaultdict(list)
    for log in logs:
        for player in log.players:
            seats[player.name, player.model].append((log, player))
    # Logs from different runs may give one name to different models.
    uses = Counter(name for name, _ in seats)
    named = {n if uses[n] == 1 else f"{n} ({model})": games for (n, model), games in seats.items()}
    contestants = [_seat_stats(name, games) for name, games in named.items()]
    scores = {
        name: {id(log): log.scores[player.name] for log, player in games if log.complete}
        for name, games in named.items()
    }
    pairs = _pairs(scores)
    return GameStats(contestants, pairs, *_conclusion(logs, contestants, pairs))


def _seat_stats(name: str, games: list[tuple[GameLog, Player]]) -> SeatStats:
    counts = [measures.count_game(log, player.name) for log, player in games if log.complete]
    players = [player for _, player in games]
    total: Counter[str] = Counter()
    for count in counts:
        total.update(count)
    exact = measures.figures(lambda key: np.array(total[key], dtype=float))
    causes = {key[10:]: n for key, n in sorted(total.items()) if key.startswith("no answer ")}
    tokens = [player.tokens for player in players if player.tokens]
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
        tokens=Tokens(*(sum(getattr(t, part) for t in tokens) for part in vars(Tokens())))
        if tokens
        else None,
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


def _weights(games: int) -> Array:
    return resampling_weights(games, derive_seed(0, "games"))


def _intervals(counts: list[Counter[str]]) -> dict[str, Interval]:
    if len(counts) < 2:
        return {}
    weights = _weights(len(counts))
    resampled = measures.figures(lambda key: weights @ np.array([c[key] for c in counts], float))
    intervals = {key: resampled_interval(values, len(counts)) for key, values in resampled.items()}
    return {key: interval for key, interval in intervals.items() if interval}


def _pairs(scores: dict[str, dict[int, int]]) -> list[Pair]:
    gaps = {
        (a, b): [
            float(score - scores[b][game]) for game, score in scores[a].items() if game in scores[b]
        ]
        for a, b in itertools.combinations(scores, 2)
    }
    gaps = {names: found for names, found in gaps.items() if len(found) > 1}
    raw = [paired.sign_flip_test(found, derive_seed(0, "flips")) for found in gaps.values()]
    pairs = []
    for ((a, b), found), p, uncorrected in zip(gaps.items(), paired.holm(raw), raw, strict=True):
        n, mean = len(found), sum(found) / len(found)
        interval = resampled_interval(_weights(n) @ np.array(found) / n, n) or (mean, mean)
        pairs.append(Pair(a, b, n, mean, interval, p, uncorrected))
    return pairs


def _conclusion(
    logs: Sequence[GameLog], seats: list[SeatStats], pairs: list[Pair]
) -> tuple[str | None, str]:
    """The seat whose mean score is significantly above every other's, and the finding."""
    played = [log for log in logs if log.complete]
    if not played:
        return None, "No game has reached its end."
    label = "Simulated players: " if all(seat.kind == "simulated" for seat in seats) else ""
    if len(played) == 1:
        winners = played[0].winners
        verb = "wins" if len(winners) == 1 else "share the win"
        best = money(max(played[0].scores.values()))
        return None, f"{label}{listed(winners)} {verb} with {best}, but one game proves little."
    leader = max((seat for seat in seats if seat.games), key=lambda seat: seat.mean_score or 0)
    summary = (
        f"{label}{leader.name} has the best mean score, {money(leader.mean_score)}, and won "
        f"{leader.wins:.3g} of {count_of(leader.games, 'game')}"
    )
    rivals = {p.b if p.a == leader.name else p.a: p for p in pairs if leader.name in (p.a, p.b)}
    beaten = {n for n, p in rivals.items() if p.significant and ((p.diff or 0) > 0) == (p.b == n)}
    unbeaten = [seat.name for seat in seats if seat is not leader and seat.name not in beaten]
    if unbeaten:
        return None, f"{summary}, but more games are needed to tell it from {listed(unbeaten)}."
    if not rivals:
        return None, f"{summary}."
    return (
        leader.name,
        f"{summary}; its lead is real ({describe_p(max(p.p for p in rivals.values()))}).",
    )
