"""What a ranking run stores: its rows, what was asked for, and what was found."""

from typing import Literal

import numpy as np

from podium.contests.rank.methods import RankMethod
from podium.contests.rank.similarity import Measure
from podium.questions.prompts import Prompts
from podium.records import Record

Origin = Literal["table", "replies", "prompts", "simulation"]


class Limits(Record, frozen=True):
    """What makes the rows weaker evidence than their number says."""

    # Prompts that were left out for everyone, because only some models answered them.
    left_out: int = 0
    # Models that were left out, for lack of replies.
    absent: tuple[str, ...] = ()
    # The numbers of the rows in each group of prompts, such as those on one passage.
    groups: tuple[tuple[int, ...], ...] = ()


class Choices(Record, frozen=True):
    """How to rank. These may change between two commands on one run, since they ask nothing."""

    # None: chosen by the kind of answers.
    method: RankMethod | None = None
    # A built-in measure, or the name of the user's function.
    evaluator: str | None = None
    noise: float = 0.0
    bootstrap: int | None = None
    suggest: int | None = None
    # A row's number, and its right answer.
    labelled: tuple[tuple[int, str], ...] = ()
    # Higher is better.
    truth: dict[str, float] = {}
    truth_source: str = ""
    top_k: int | None = None
    limits: Limits = Limits()

    @property
    def labels(self) -> dict[int, str]:
        return dict(self.labelled)


class Place(Record, frozen=True):
    name: str
    # None for `greedy`, which only orders.
    score: float | None
    # Both None without a bootstrap.
    rank_range: tuple[int, int] | None
    first_share: float | None
    agreement: float
    empty: int


class Recovery(Record, frozen=True):
    """How well a ranking matches the true one."""

    source: str
    kendall_tau: float | None
    rbo: float
    map_at_k: float
    k: int
    best_found: bool


class Analysis(Record, frozen=True):
    method: RankMethod
    measure: Measure
    is_discrete: bool
    rows: int
    labelled: int
    resamples: int
    # Best first. `agreement` has its rows and columns in the same order.
    places: list[Place]
    agreement: list[list[float]]
    tied_with_leader: list[str]
    winner: str | None
    # Row numbers.
    suggestions: list[int]
    recovery: Recovery | None
    warnings: list[str]


class Scenario(Record, frozen=True):
    """The models and the questions of a simulation."""

    models: int = 8
    # Of the best model.
    accuracy: float = 0.8
    prompts: int = 200
    options: int = 4
    noise: float = 0.0
    # Accuracies as shares of the best, from the worst up. The models are spread evenly along them.
    shares: tuple[float, ...] = (0.4, 1.0)

    @property
    def accuracies(self) -> list[float]:
        places = np.linspace(0, len(self.shares) - 1, self.models)
        shares = np.interp(places, np.arange(len(self.shares)), self.shares)
        return [self.accuracy * float(share) for share in shares]


class Sweep(Record, frozen=True):
    """Mean recovery by each method, at each value of one setting of the simulation."""

    setting: str
    values: list[float]
    kendall_tau: dict[str, list[float]]
    rbo: dict[str, list[float]]
    best_found: dict[str, list[float]]


class RankSetup(Record, frozen=True):
    source: str
    choices: Choices
    # The columns of the stored rows. Empty if the run collects its own answers.
    models: tuple[str, ...] = ()
    origin: Origin = "table"
    prompts: Prompts | None = None
    # What was left out on the way in.
    notes: tuple[str, ...] = ()
    scenario: Scenario = Scenario()
    sweeps: tuple[Sweep, ...] = ()
    trials: int = 0
    # Kept so that a report needs neither the user's evaluator nor another bootstrap.
    analysis: Analysis | None = None
    # The file of suggested rows, in the run's folder.
    label_sheet: str | None = None
