"""What a ranking returns. These fields are also the keys of `--json`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from podium.contests.rank import tables
from podium.contests.rank.collecting import answer_rows, stored_answer_rows
from podium.contests.rank.methods import RankMethod
from podium.contests.rank.setup import Origin, Recovery, Scenario, Sweep
from podium.contests.rank.similarity import Measure
from podium.contests.rank.tables import RankStanding
from podium.engine.reader import read_journal
from podium.questions.answer_columns import AnswerColumns
from podium.report import figures
from podium.report.result import Headline, Placing, RunResult, data_frame
from podium.report.shared_tables import SpendRow, spend_table
from podium.report.tables import Table
from podium.text import count_of

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class RankResult(RunResult):
    # None if the answers were given in memory, and no `out` was named.
    run: Path | None  # type: ignore[assignment]
    source: str
    origin: Origin
    # Best first. Empty, with no method, until three models have answered some prompt.
    ranking: list[str]
    method: RankMethod | None
    # What the triplet methods judged by.
    evaluator: str | None
    noise: float
    # How answers were compared for `agreement`.
    similarity: Measure
    rows: int
    labelled: int
    resamples: int
    # Best first, and then any that could not be ranked.
    contestants: list[RankStanding]
    # Its rows and columns are in the order of `ranking`.
    agreement: list[list[float]]
    tied_with_leader: list[str]
    # None unless the leader is clearly ahead, on data that gives no cause for a warning.
    winner: str | None
    # The numbers of the rows most worth labelling, and the sheet to label them in.
    suggestions: list[int]
    label_sheet: Path | None
    truth: Recovery | None
    simulation: list[Sweep]
    trials: int
    _scenario: Scenario = field(default_factory=Scenario)
    _given: AnswerColumns | None = field(default=None, compare=False)

    def describe(self) -> str:
        what = f"{count_of(len(self.contestants), 'model')} on {count_of(self.rows, 'row')}"
        how = [
            self.method and f"ranked by the {self.method} method",
            self.evaluator and f"with the {self.evaluator} evaluator",
            self.noise and f"and noise {self.noise:g}",
        ]
        method = " ".join(map(str, filter(None, how)))
        key = f"with {count_of(self.labelled, 'label')}" if self.labelled else "with no answer key"
        return ", ".join(filter(None, [f"{what} from {self.source}", key, method])) + "."

    def tables(self) -> list[Table]:
        shown = [tables.ranking_table(self.contestants, self.method, self.resamples)]
        if self.truth:
            shown.append(tables.truth_table(self.truth))
        if self.simulation:
            shown.append(tables.simulation_table(self.simulation, self._scenario, self.trials))
        if self.origin == "prompts":
            spends = [SpendRow(s.name, s.tokens, s.cost, s.local) for s in self.contestants]
            shown.append(spend_table(spends, None))
        return shown

    def headline(self) -> Headline:
        size, placings = len(self.contestants), {}
        for score in self.contestants:
            best, worst = score.rank_range or (1, size)
            if self.winner is None and worst == 1:
                # There was a reason not to trust the figures.
                placings = {s.name: Placing(s.score, None, 1, size) for s in self.contestants}
                break
            placings[score.name] = Placing(score.score, None, best, worst)
        return Headline(
            tables.SCORE_NAMES[self.method or "greedy"].lower(), placings, figures.percent
        )

    def files(self) -> dict[str, Path]:
        return super().files() | ({"To label": self.label_sheet} if self.label_sheet else {})

    def to_dict(self) -> dict[str, Any]:
        values = RunResult.to_dict(replace(self, _given=None))
        values.pop("_given", None)
        values.pop("_scenario", None)
        if self.simulation:
            accuracies = [round(accuracy, 6) for accuracy in self._scenario.accuracies]
            values["scenario"] = {"options": self._scenario.options, "accuracies": accuracies}
        return values

    def to_pandas(
        self, table: Literal["contestants", "answers"] = "contestants"
    ) -> "pandas.DataFrame":
        """A row for each model, or for each answer."""
        return data_frame(self, table, ("contestants",), self.answer_rows)

    def __repr__(self) -> str:
        return f"<RankResult of {self.run or self.source}: {self.finding}>"

    def answer_rows(self) -> list[dict[str, Any]]:
        if self.run is None:
            given = self._given
            return list(answer_rows(given.models, given.rows, given.labels)) if given else []
        with read_journal(self.run) as journal:
            return list(stored_answer_rows(journal))
