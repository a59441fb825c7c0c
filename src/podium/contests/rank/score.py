"""One model's part of a ranking. These fields are also keys of `--json`."""

from dataclasses import dataclass

from podium.engine.spend import Tokens


@dataclass(frozen=True)
class RankScore:
    name: str
    # From 1. None if the model has too few replies to be ranked.
    rank: int | None = None
    score: float | None = None
    # The best and the worst rank that resampling makes plausible.
    rank_range: tuple[int, int] | None = None
    # The share of the resamples in which it came first.
    first_share: float | None = None
    # Its mean agreement with the others.
    agreement: float | None = None
    true_score: float | None = None
    true_rank: int | None = None
    no_answer: int = 0
    failed: int = 0
    tokens: Tokens | None = None
    cost: float | None = 0.0
    local: bool = False
