"""What a grading returns. These fields are also the keys of `--json`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from podium.contests.grading.play import reply_of, trial_key
from podium.engine.reader import read_journal
from podium.records import SavedAnswer, Score
from podium.report import figures
from podium.report.result import Headline
from podium.report.shared_tables import accuracy_pairs_table, spend_table
from podium.report.tables import Table, table_of
from podium.scoring.decision import Decision
from podium.scoring.labels.correction import Corrected
from podium.scoring.labels.result import LabelledResult
from podium.scoring.metrics import Metrics, metric_tables, without_text
from podium.scoring.rows import answer_row
from podium.scoring.scoreboard import board_headline, shown_pairs
from podium.stats.agreement import Confusion, Share
from podium.stats.intervals import Interval
from podium.stats.pairs import Pair
from podium.text import count_of, shorten

_DISAGREEMENTS_SHOWN = 15
_MOST_IN_DETAIL = 10


@dataclass(frozen=True)
class RowVerdict:
    row: int
    # None if it is undecided, or the row could not be read.
    correct: bool | None
    # rule, estimate or model. None if the row was not graded.
    method: str | None
    reason: str = ""
    extracted: str = ""
    score: int | None = None
    contestant: str = ""
    question_form: bool | None = None
    earlier: bool | None = None
    # From 0 to 1. `correct` is true only for 1.
    value: float | None = None


@dataclass(frozen=True)
class Disagreement:
    """A verdict that differs from the row's label or, without labels, from its earlier verdict."""

    row: int
    contestant: str
    question: str
    answers: list[str]
    response: str
    correct: bool
    method: str
    reason: str


@dataclass(frozen=True)
class GradedStanding(Metrics):
    name: str
    n: int
    correct: int
    no_answer: int
    failed: int
    # The mean score, under two names.
    accuracy: float | None
    score: float | None
    ci: Interval
    # The accuracy if every unscored answer were wrong, and if every one were right.
    bounds: Interval
    earlier_accuracy: float | None
    no_answer_causes: dict[str, int]
    corrected: Corrected | None


@dataclass(frozen=True, repr=False)
class GradingResult(LabelledResult):
    source: str
    # One for each row of a file, in order. For a run, by question and then by contestant.
    verdicts: list[RowVerdict]
    methods: dict[str, int]
    contestants: list[GradedStanding]
    # Their names, the leader first.
    ranking: list[str]
    pairs: list[Pair]
    winner: str | None
    repeated: bool
    # How many independent groups the questions form. None if each stands alone.
    groups: int | None
    # The figures against the labels are None where there are none.
    agreement: float | None
    agreement_ci: Interval | None
    kappa: float | None
    confusion: Confusion | None
    false_accepts: Share | None
    false_rejects: Share | None
    agreement_by_method: dict[str, Share]
    disagreements: list[Disagreement]
    scorer: str
    # Some score is neither 0 nor 1.
    partial: bool
    # Why these scores can name no winner, if they cannot.
    withheld: str | None
    # With --baseline.
    decision: Decision | None

    def describe(self) -> str:
        return (
            f"{count_of(len(self.verdicts), 'answer')} from {self.source}. Scored by {self.scorer}."
        )

    def tables(self, most_rows: int = _DISAGREEMENTS_SHOWN) -> list[Table]:
        tables = self.with_labels(
            self._scores_table(), figures.in_order(self.contestants, self.ranking)
        )
        tables += [self.decision.table()] if self.decision else []
        if shown_pairs(self.pairs, self.withheld):
            tables.append(
                accuracy_pairs_table(self.pairs, self.repeated, self.groups, self.partial)
            )
        best = figures.in_order(self.contestants, self.ranking)[:_MOST_IN_DETAIL]
        tables += metric_tables({one.name or "All answers": one for one in best})
        if self.confusion:
            tables += [self._confusion_table(self.confusion), self._errors_table(self.confusion)]
        if self.disagreements:
            tables.append(self._disagreements_table(most_rows))
        return [*tables, spend_table([], self.judge)] if self.judge else tables

    def headline(self) -> Headline:
        return board_headline(
            self.contestants, self.pairs, self.winner, self.withheld, is_partial=self.partial
        )

    def answer_rows(self) -> list[dict[str, Any]]:
        with read_journal(self.run) as journal:
            verdicts = {trial.key: trial.record for trial in journal.trials(Score)}
            answers = journal.inputs(SavedAnswer)
        return [
            answer_row(one.question, one.contestant, reply_of(one), verdicts.get(trial_key(place)))
            | {"repeat": one.repeat, "label": one.label}
            for place, one in enumerate(answers)
        ]

    def redacted(self) -> Self:
        return replace(
            super().redacted(),
            contestants=[replace(one, **vars(without_text(one))) for one in self.contestants],
            verdicts=[replace(one, reason="", extracted="") for one in self.verdicts],
            disagreements=[
                replace(one, question="", answers=[], response="", reason="")
                for one in self.disagreements
            ],
        )

    def _scores_table(self) -> Table:
        measure, right, wrong = figures.score_headers(self.partial)
        columns: dict[str, Callable[[GradedStanding], str]] = {
            "Contestant": lambda s: s.name or "All answers",
            measure: lambda s: figures.percent(s.accuracy),
            "95% interval": lambda s: figures.percent_range(s.ci) if s.n else figures.MISSING,
            **figures.bounds_column(self.contestants),
            right: lambda s: f"{s.correct:,}",
            wrong: lambda s: f"{s.n - s.correct - s.no_answer:,}",
            "No answer": lambda s: f"{s.no_answer:,}",
            "Failed": lambda s: f"{s.failed:,}",
        }
        if any(s.earlier_accuracy not in (None, s.accuracy) for s in self.contestants):
            columns["Before"] = lambda s: figures.percent(s.earlier_accuracy)
        scores = figures.in_order(self.contestants, self.ranking)
        return table_of("Grades", scores, columns, figures.method_notes(self.methods))

    def _confusion_table(self, seen: Confusion) -> Table:
        rows = [
            ["Judged right", f"{seen.true_positive:,}", f"{seen.false_positive:,}"],
            ["Judged wrong", f"{seen.false_negative:,}", f"{seen.true_negative:,}"],
        ]
        kappa = "undefined" if self.kappa is None else f"{self.kappa:.3f}"
        headers = ["Verdict", "Labelled right", "Labelled wrong"]
        return Table("Against the labels", headers, rows, [f"Cohen's kappa: {kappa}."])

    def _errors_table(self, seen: Confusion) -> Table:
        shares = {
            "Wrong replies judged right": seen.false_accepts,
            "Right replies judged wrong": seen.false_rejects,
            "Agreement": seen.agreement,
        }
        if len(self.agreement_by_method) > 1:
            shares |= {f"Agreement by {m}": s for m, s in self.agreement_by_method.items()}
        columns: dict[str, Callable[[str], str]] = {
            "Measure": str,
            "Rate": lambda name: figures.percent(shares[name].rate),
            "95% interval": lambda name: figures.percent_range(shares[name].ci),
            "Rows": lambda name: f"{shares[name].count:,} of {shares[name].n:,}",
        }
        return table_of("How often is the judge wrong?", list(shares), columns)

    def _disagreements_table(self, most_rows: int) -> Table:
        width = 40 if most_rows == _DISAGREEMENTS_SHOWN else 400
        hidden = len(self.disagreements) - most_rows
        return table_of(
            "Disagreements with the labels" if self.confusion else "Verdicts that changed",
            self.disagreements[:most_rows],
            {
                "Row": lambda d: f"{d.row} {d.contestant}".strip(),
                "Question": lambda d: shorten(d.question, width),
                "Reference": lambda d: shorten(" | ".join(d.answers), width),
                "Reply": lambda d: shorten(d.response, width),
                "Judged": lambda d: f"{'right' if d.correct else 'wrong'} ({d.method})",
            },
            [f"{hidden:,} more; --json lists them all."] if hidden > 0 else [],
            text_columns=5,
        )
