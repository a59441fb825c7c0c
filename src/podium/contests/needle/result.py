"""What a needle run returns. These fields are also the keys of `--json`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from podium.contests.needle.cells import CellResult, Run, axis_labels, stored_runs
from podium.contests.needle.setup import NeedleSetup
from podium.contests.needle.standing import NeedleStanding
from podium.contests.needle.tasks import Task
from podium.engine.reader import read_journal
from podium.report import figures
from podium.report.result import Headline, data_frame
from podium.report.shared_tables import SpendRow, pairs_table, spend_table
from podium.report.tables import Heatmap, Table, table_of
from podium.scoring.labels.items import Item, items_in
from podium.scoring.labels.result import LabelledResult
from podium.scoring.scoreboard import board_headline, shown_pairs
from podium.stats.pairs import Pair
from podium.text import count_of, listed

if TYPE_CHECKING:
    import pandas

_COUNTED_NOTES = {
    "calibrated": "Lengths for {} are calibrated from the service's counts; --tokenizer is exact.",
    "estimated": "Lengths for {} are estimated at four bytes a token; --tokenizer is exact.",
}
APART = "(Counted apart: a contestant got it right without the passage.)"
_SCORES = {
    "found": "Found (lenient): the reply has the answer's key phrase, whatever its case, "
    "punctuation, accents and word endings.",
    "strict": "Strict: the reply has the whole answer word for word, case and spacing aside.",
    "judge_score": "Judge: a model's score, from 1 (unrelated) to 10 (fully accurate).",
}


@dataclass(frozen=True)
class QaSummary:
    scorer: str
    questions: int
    # Those that some contestant got right without their passage.
    counted_apart: int
    # How many of the others' replies were scored by rule, by estimate and by a model.
    methods: dict[str, int]


@dataclass(frozen=True, repr=False)
class NeedleResult(LabelledResult):
    source: str
    task: str
    lengths: list[int]
    depths: list[float]
    repeats: int
    threshold: float
    contestants: list[NeedleStanding]
    # Their names, the leader first.
    ranking: list[str]
    cells: list[CellResult]
    pairs: list[Pair]
    winner: str | None
    # The threshold is a share of each contestant's own score at the shortest length.
    relative: bool = False
    # What guessing finds, where the task makes that known.
    chance: float = 0.0
    qa: QaSummary | None = None
    # Why these scores can name no winner, if they cannot.
    withheld: str | None = None

    def describe(self) -> str:
        grid = f"{count_of(len(self.lengths), 'length')} by {count_of(len(self.depths), 'depth')}"
        repeats = f", {self.repeats} times each" if self.repeats > 1 else ""
        played = f"{grid}{repeats}, in {self.source}. Task: {self.task}"
        if self.qa is None:
            return f"{played}."
        asked = count_of(self.qa.questions, "question")
        return f"{played}, with {asked} in each cell. Scored by {self.qa.scorer}."

    def heatmaps(self, score: str = "found") -> list[Heatmap]:
        """`score` names a field of the cells."""
        found = {(c.contestant, c.length, c.depth): c for c in self.cells}

        def value(cell: CellResult) -> float | str:
            why = "no score" if cell.status == "scored" else cell.status.replace("_", " ")
            return why if (own := getattr(cell, score)) is None else float(own)

        return [
            Heatmap(
                f"{seat.name}: percent found, by depth and by length in tokens",
                *axis_labels(self.lengths, self.depths),
                [
                    [value(found[seat.name, n, depth]) for n in self.lengths]
                    for depth in self.depths
                ],
            )
            for seat in self.contestants
        ]

    def explained_scores(self) -> dict[str, str]:
        """By the field of the cells that holds each."""
        if self.qa:
            return {"found": f"Found: the mean score, by --score {self.qa.scorer}."}
        return {n: text for n, text in _SCORES.items() if self.judge or n != "judge_score"}

    def tables(self) -> list[Table]:
        seats = figures.in_order(self.contestants, self.ranking)
        shown = self.with_labels(self._scores_table(seats), seats)
        shown += [_known_table(seats, self.qa)] if self.qa else []
        shown.append(self._reach_table(seats))
        if shown_pairs(self.pairs, self.withheld):
            unit = "questions, each with all its cells," if self.qa else "cells"
            note = f"Points on the n {unit} scored for both; p by a sign-flip test, Holm-corrected."
            pairs = pairs_table(self.pairs, note, figures.points)
            shown.append(replace(pairs, notes=[*pairs.notes, *filter(None, [self.withheld])]))
        spends = [SpendRow(s.name, s.tokens, s.cost, s.local, s.latency, s.timing) for s in seats]
        return [*shown, spend_table(spends, self.judge)]

    def to_pandas(
        self, table: Literal["cells", "contestants", "pairs", "answers"] = "cells"
    ) -> "pandas.DataFrame":
        """A row for each cell, each contestant, each pair, or each reply."""
        return data_frame(self, table, ("cells", "contestants", "pairs"), self.answer_rows)

    def headline(self) -> Headline:
        verdict = self.pairs, self.winner, self.withheld
        return board_headline(self.contestants, *verdict, is_partial=False, measure="found")

    def answer_rows(self) -> list[dict[str, Any]]:
        with read_journal(self.run) as journal:
            manifest = journal.required_manifest()
            runs = stored_runs(journal, manifest)
        setup = manifest.read_setup(NeedleSetup)
        return [
            _answer_row(run, setup.task_for(run.cell, manifest.seed))
            | {"unit": setup.unit_of(run.cell)}
            for run in runs
        ]

    def items_to_label(self) -> Iterable[Item]:
        counted = (row for row in self.answer_rows() if not row.get("counted_apart"))
        return items_in(row | {"score": row["found"]} for row in counted)

    def _scores_table(self, seats: list[NeedleStanding]) -> Table:
        columns: dict[str, Callable[[NeedleStanding], str]] = {
            "Contestant": lambda s: s.name,
            "Found": lambda s: figures.percent(s.accuracy),
            "95% interval": lambda s: figures.percent_range(s.ci) if s.n else figures.MISSING,
            **figures.bounds_column(seats),
            "Strict": lambda s: figures.percent(s.strict),
            "Judge of 10": lambda s: figures.score_of_ten(s.judge_score),
            "No answer": lambda s: f"{s.no_answer:,}",
            "Failed": lambda s: f"{s.failed:,}",
            "Not tested": lambda s: f"{s.not_tested:,}",
            "Not asked": lambda s: f"{s.pending:,}",
        }
        explained = self.explained_scores()
        for header, score in (("Strict", "strict"), ("Judge of 10", "judge_score")):
            if score not in explained:
                del columns[header]
        if not any(seat.pending for seat in seats):
            del columns["Not asked"]
        notes = [*explained.values(), *figures.method_notes(self.qa.methods if self.qa else {})]
        notes += [f"A guess finds {self.chance:.0%}."] if self.chance else []
        return table_of("How often was it found?", seats, columns, [*notes, *_notes(seats)])

    def _reach_table(self, seats: list[NeedleStanding]) -> Table:
        def effective(seat: NeedleStanding) -> str:
            if seat.effective_length is None:
                is_under = not self.relative and seat.falls_short(seat.by_length[0])
                return f"under {self.lengths[0]:,}" if is_under else figures.MISSING
            longer = [one for one in seat.by_length if one.at > seat.effective_length]
            is_open = not (longer and seat.falls_short(longer[0]))
            return f"{seat.effective_length:,}{' or more' if is_open else ''}"

        def base(seat: NeedleStanding) -> str:
            return figures.percent(seat.by_length[0].accuracy)

        columns: dict[str, Callable[[NeedleStanding], str]] = {
            "Contestant": lambda s: s.name,
            **({f"Found at {self.lengths[0]:,}": base} if self.relative else {}),
            "Effective length": effective,
            "Lost in the middle": lambda s: figures.points(s.lost_in_the_middle),
            "95% interval": lambda s: (
                " to ".join(map(figures.points, s.lost_in_the_middle_ci or ())) or figures.MISSING
            ),
        }
        own = f" of its own score at {self.lengths[0]:,} tokens" * self.relative
        kept = f"{self.threshold:.0%} or more{own}"
        notes = [
            f"Effective length: the longest up to which it finds {kept}.",
            "Lost in the middle: points found in the outer thirds, less the middle third.",
        ]
        if names := [seat.name for seat in seats if seat.needed is None]:
            why = "not measured, or no better than a guess"
            notes.insert(1, f"None for {listed(names)}: that score is {why}.")
        return table_of("How much context can it use?", seats, columns, notes)


def _known_table(seats: list[NeedleStanding], qa: QaSummary) -> Table:
    columns: dict[str, Callable[[NeedleStanding], str]] = {
        "Contestant": lambda s: s.name,
        "Right without the passage": lambda s: f"{s.known:,} of {qa.questions:,}",
        "Found, on those counted apart": lambda s: figures.percent(s.accuracy_apart),
    }
    note = (
        f"Counted apart: {qa.counted_apart:,} of {count_of(qa.questions, 'question')}, which some "
        "contestant got right without the passage. Every other score leaves them out for all "
        "contestants, so that they are compared on the same questions."
    )
    return table_of("What did it know already?", seats, columns, [note])


def _answer_row(run: Run, task: Task) -> dict[str, Any]:
    cell, attempt, found = run.cell, run.attempt, run.score("lenient")
    verdict, graded = (attempt.verdict, attempt.graded) if attempt else (None, None)
    if found is None:
        outcome = "failed" if run.status == "failed" else None
    else:
        outcome = "no_answer" if run.no_answer else "right" if found == 1 else "wrong"
    reasons = [
        attempt and attempt.not_tested,
        found is not None and 0 < found < 1 and f"{found:.0%} of the answer",
        verdict and run.judge_score and f"The judge gave {run.judge_score}. {verdict.reason}",
        graded and graded.reason,
        run.is_apart and APART,
    ]
    apart = {"known": run.is_known, "counted_apart": run.is_apart} if cell.item else {}
    return {
        "length": cell.length,
        "depth": cell.depth,
        "repeat": cell.repeat,
        "contestant": cell.contestant,
        "question_id": cell.place.replace("/", "-"),
        "category": f"{cell.length:,} tokens, depth {cell.depth:g}%",
        "context": "\n".join(sentence for sentence, _ in task.needles),
        "question": task.question,
        "answers": list(task.answers),
        "response": attempt and attempt.reply and attempt.reply.text,
        "status": run.status,
        "outcome": outcome,
        "cause": run.no_answer or (run.failure and run.failure.cause),
        "method": None if found is None else graded.method if graded else "rule",
        "reason": " ".join(reason for reason in reasons if isinstance(reason, str)).strip(),
        "found": found,
        "strict": run.score("strict"),
        "judge_score": run.judge_score,
        "tokens": attempt and attempt.tokens,
        "actual_depth": attempt and attempt.actual_depth,
        "call": f"{cell.key}/answer",
        **apart,
    }


def _notes(seats: list[NeedleStanding]) -> Iterator[str]:
    yield from figures.no_answer_notes(seats)
    if ran_on := [f"{seat.ran_on:,} from {seat.name}" for seat in seats if seat.ran_on]:
        yield f"Cut off after giving the answer, and so scored: {listed(ran_on)}."
    if len({tuple(one.n > 0 for one in seat.by_length) for seat in seats if seat.n}) > 1:
        yield "These rates cover different lengths. Compare contestants by the gaps below."
    for method, note in _COUNTED_NOTES.items():
        if names := [seat.name for seat in seats if seat.counted == method]:
            yield note.format(listed(names))
