"""What a comparison returns. These fields are also the keys of `--json`."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from podium.contests.compare.log import NO_DETAIL
from podium.contests.compare.records import Scored
from podium.engine.reader import read_journal
from podium.engine.spend import Spend, Tokens
from podium.report import figures
from podium.report.result import Headline, data_frame
from podium.report.shared_tables import SpendRow, accuracy_pairs_table, spend_table
from podium.report.tables import Table, table_of
from podium.scoring.decision import Decision
from podium.scoring.labels.correction import Corrected
from podium.scoring.labels.result import LabelledResult
from podium.scoring.scoreboard import board_headline, shown_pairs
from podium.stats.intervals import Interval
from podium.stats.pairs import Pair
from podium.text import count_of, listed_briefly

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class ComparedStanding:
    name: str
    source: str
    # Scored answers, and those of them with the best score.
    n: int
    correct: int
    failed: int
    # The mean score from 0 to 1, where 1 is best, under two names.
    accuracy: float | None
    score: float | None
    ci: Interval
    # The score if every unscored answer were the worst, and if every one were the best.
    bounds: Interval
    # The mean on the logs' own scale.
    mean: float | None
    # Those that the logs account for.
    calls: int
    tokens: Tokens | None
    cost: float | None
    local: bool
    latency: float | None
    corrected: Corrected | None


@dataclass(frozen=True, repr=False)
class CompareResult(LabelledResult):
    source: str
    items: int
    # The metric that was taken.
    scorer: str
    tasks: list[str]
    # Its worst and its best value.
    scale: tuple[float, float]
    repeated: bool
    groups: int | None
    partial: bool
    contestants: list[ComparedStanding]
    # Their names, the leader first.
    ranking: list[str]
    pairs: list[Pair]
    winner: str | None
    withheld: str | None
    # With --baseline.
    decision: Decision | None

    def describe(self) -> str:
        tasks = f" of {listed_briefly(self.tasks)}" if self.tasks else ""
        worst, best = self.scale
        scale = f", where {worst:g} counts as 0% and {best:g} as 100%" * (self.scale != (0, 1))
        items = count_of(self.items, "item")
        return f"{items}{tasks} from {self.source}. Metric: {self.scorer}{scale}."

    def in_order(self) -> list[ComparedStanding]:
        return figures.in_order(self.contestants, self.ranking)

    def headline(self) -> Headline:
        found = board_headline(
            self.contestants, self.pairs, self.winner, self.withheld, is_partial=self.partial
        )
        spends = {s.name: Spend(s.calls, s.tokens, s.cost, s.local) for s in self.contestants}
        return replace(found, spends=spends)

    def tables(self) -> list[Table]:
        tables = self.with_labels(self._scores_table(), self.in_order())
        tables += [self.decision.table()] if self.decision else []
        if shown_pairs(self.pairs, self.withheld):
            tables.append(
                accuracy_pairs_table(self.pairs, self.repeated, self.groups, self.partial)
            )
        spends = [SpendRow(s.name, s.tokens, s.cost, s.local, s.latency) for s in self.in_order()]
        is_known = any(s.tokens or s.cost is not None or s.latency for s in spends)
        return [*tables, spend_table(spends, None)] if is_known else tables

    def to_pandas(
        self, table: Literal["contestants", "pairs", "answers"] = "contestants"
    ) -> "pandas.DataFrame":
        """A row for each contestant, each pair, or each answer."""
        return data_frame(self, table, ("contestants", "pairs"), self.answer_rows)

    def answer_rows(self) -> list[dict[str, Any]]:
        return [row for rows in self.rows_by_item() for row in rows]

    def rows_by_item(self) -> Iterator[list[dict[str, Any]]]:
        with read_journal(self.run) as journal:
            items = journal.inputs(Scored)
        for number, one in enumerate(items, 1):
            item, rows, seen = one.item, [], Counter[int]()
            for place, (seat, score) in enumerate(zip(one.seats, one.scores, strict=True)):
                detail = one.details.get(place, NO_DETAIL)
                missed = "no_answer" if detail.cause else "wrong"
                rows.append(
                    {
                        "contestant": self.contestants[seat].name,
                        "question_id": item.id,
                        "row": number,
                        "category": item.category,
                        "group": item.group,
                        "context": item.context,
                        "question": item.text,
                        "choices": item.choices,
                        "answers": item.answers,
                        "response": detail.response,
                        "outcome": "failed" if score is None else "right" if score == 1 else missed,
                        "score": score,
                        "cause": detail.cause or None,
                        "reason": detail.reason,
                        "repeat": seen[seat],
                    }
                )
                seen[seat] += 1
            yield rows

    def _scores_table(self) -> Table:
        measure, right, _ = figures.score_headers(self.partial)
        columns: dict[str, Callable[[ComparedStanding], str]] = {
            "Contestant": lambda s: s.name,
            measure: lambda s: figures.percent(s.score),
            "95% interval": lambda s: figures.percent_range(s.ci) if s.n else figures.MISSING,
            **figures.bounds_column(self.contestants),
            "Mean": lambda s: figures.MISSING if s.mean is None else f"{s.mean:,.4g}",
            right: lambda s: f"{s.correct:,}",
            "Scored": lambda s: f"{s.n:,}",
            "Failed": lambda s: f"{s.failed:,}",
        }
        if self.scale == (0, 1):
            del columns["Mean"]
        return table_of("Who is best?", self.in_order(), columns)
