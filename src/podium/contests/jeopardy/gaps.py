"""Whether a gap in mean score is real.

A model that knows a clue knows it every time, so games that share clues are not independent. Where
they do, a gap must hold across the distinct clues as well as across the games.
"""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np

from podium.contests.jeopardy.log import GameLog, Player, Turn
from podium.seeds import derive_seed
from podium.stats import paired
from podium.stats.intervals import LEVEL, Interval
from podium.stats.resampling import Array, resampled_interval, resampling_weights
from podium.stats.standings import Pair

Appearances = list[tuple[GameLog, Player]]
# A game, and the names that two seats have in it.
_Meeting = tuple[GameLog, str, str]
# Plays of each clue, up to which games count as independent.
_FEW_REPEATS = 1.1


def game_weights(games: int) -> Array:
    return resampling_weights(games, derive_seed(0, "games"))


def score_gaps(seats: Mapping[str, Appearances]) -> list[Pair]:
    found = []
    for a, b in itertools.combinations(seats, 2):
        other = {id(log): player.name for log, player in seats[b] if log.complete}
        met = [(log, player.name, other[id(log)]) for log, player in seats[a] if id(log) in other]
        if len(met) > 1:
            found.append((a, b, len(met), *_gap(met)))
    corrected = paired.holm([row[-1] for row in found])
    return [Pair(*row[:-1], p, row[-1]) for row, p in zip(found, corrected, strict=True)]


def clue_use(logs: Sequence[GameLog]) -> tuple[int, int]:
    """How many clues were played, and how many of them were distinct."""
    played = [_identity(log, turn) for log in logs for turn in log.turns]
    return len(played), len(set(played))


def reuse_warnings(logs: Sequence[GameLog]) -> list[str]:
    plays, clues = clue_use(logs)
    if plays <= _FEW_REPEATS * clues:
        return []
    return [
        f"These games repeat clues: {plays:,} were played, and {clues:,} are distinct. The test of "
        "gaps allows for that, but a seat's own intervals hold for these clues only."
    ]


def _identity(log: GameLog, turn: Turn) -> str:
    return turn.clue_id or f"{log.seed}/{turn.category}/{turn.value}"


def _gap(met: list[_Meeting]) -> tuple[float, Interval, float]:
    gaps = np.array([log.scores[a] - log.scores[b] for log, a, b in met], float)
    n, mean = len(gaps), float(gaps.mean())
    low, high = resampled_interval(game_weights(n) @ gaps / n, n) or (mean, mean)
    p = paired.sign_flip_test(gaps.tolist(), derive_seed(0, "flips"))
    # Failures are nobody's fault, so the lead must outlast the worst that they could have hidden.
    doubts = [_doubt(log, *((a, b) if mean > 0 else (b, a))) for log, a, b in met]
    if any(doubts):
        least = gaps * np.sign(mean) - doubts
        is_ahead = least.sum() > 0
        p = max(
            p, paired.sign_flip_test(least.tolist(), derive_seed(0, "flips")) if is_ahead else 1
        )
    uses, money = _by_clue(met)
    if uses.sum() > _FEW_REPEATS * len(uses) and money.any():
        # The sign-flip test again, by its normal approximation: there are dozens of clues or more.
        p = max(p, math.erfc(abs(money.sum()) / math.sqrt(2 * money @ money)))
        spread = float(np.linalg.norm(money - uses * money.sum() / uses.sum())) / n
        margin = NormalDist().inv_cdf(1 - LEVEL / 2) * spread
        low, high = min(low, mean - margin), max(high, mean + margin)
    return mean, (low, high), p


def _doubt(log: GameLog, leader: str, rival: str) -> int:
    """How much less the lead would be, had the rival taken its failed clues and the leader lost."""
    total = 0
    for turn in log.turns:
        failed = {said.player for said in turn.responses if said.correct is None}
        if turn.wagers:
            total += sum(
                wager.highest if wager.how == "failed" else wager.amount * (wager.player in failed)
                for wager in turn.wagers
                if wager.player in (leader, rival)
            )
        else:
            total += turn.value * (2 * (rival in failed) + (leader in failed))
    return total


def _by_clue(met: list[_Meeting]) -> tuple[Array, Array]:
    """For each distinct clue: how often it was played, and what it added to the gap in all."""
    uses: Counter[str] = Counter()
    money: Counter[str] = Counter()
    for log, a, b in met:
        for turn in log.turns:
            clue = _identity(log, turn)
            uses[clue] += 1
            money[clue] += sum(e.change * ((e.player == a) - (e.player == b)) for e in turn.events)
    return np.array(list(uses.values()), float), np.array([money[clue] for clue in uses], float)
