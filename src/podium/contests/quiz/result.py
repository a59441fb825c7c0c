"""What a quiz returns. These fields are also the keys of `--json`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from podium.contests.quiz.answers import stored_answers
from podium.contests.quiz.score import QuizScore
from podium.contests.quiz.table import scores_table
from podium.engine.reader import read_journal
from podium.judging.judges import no_answer_cause
from podium.records import Question
from podium.report.figures import best_first
from podium.report.result import RunResult, data_frame
from podium.report.shared_tables import SpendRow, accuracy_pairs_table, spend_table
from podium.report.tables import Table
from podium.stats.standings import Pair
from podium.text import count_of

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class QuizResult(RunResult):
    source: str
    questions: int
    repeats: int
    # Some question was asked more than once, by repeats or because the file has copies of it.
    repeated: bool
    # In the order in which they were seated.
    contestants: list[QuizScore]
    pairs: list[Pair]
    # None unless one contestant is significantly ahead of every other.
    winner: str | None

    def describe(self) -> str:
        repeats = f", each asked {self.repeats} times" if self.repeats > 1 else ""
        return f"{count_of(self.questions, 'question')} from {self.source}{repeats}."

    def tables(self) -> list[Table]:
        scores = best_first(self.contestants)
        spends = [
            SpendRow(s.name, s.tokens, s.cost, s.local, s.latency, s.timing, s.cost_per_correct)
            for s in scores
        ]
        pairs = [accuracy_pairs_table(self.pairs, repeated=self.repeated)] if self.pairs else []
        return [scores_table(scores), *pairs, spend_table(spends, self.judge)]

    def to_pandas(
        self, table: Literal["contestants", "pairs", "answers"] = "contestants"
    ) -> "pandas.DataFrame":
        """A row for each contestant, each pair, or each answer."""
        return data_frame(self, table, ("contestants", "pairs"), self._answers)

    def _answers(self) -> list[dict[str, Any]]:
        rows = []
        with read_journal(self.run) as journal:
            questions = {question.id: question for question in journal.inputs(Question)}
            for slot, trial in stored_answers(journal):
                question, answer = questions[slot.question], trial.record
                verdict = answer and answer.verdict
                rows.append(
                    {
                        "contestant": slot.contestant,
                        "row": question.row,
                        "repeat": slot.repeat,
                        "category": question.category,
                        "question": question.text,
                        "answers": list(question.answers),
                        "response": answer and answer.reply.text,
                        "outcome": answer.outcome if answer else "failed",
                        "cause": trial.failure.cause
                        if trial.failure
                        else answer and no_answer_cause(answer.reply),
                        "method": verdict and verdict.method,
                        "reason": verdict and verdict.reason,
                        "latency": answer and answer.reply.latency,
                    }
                )
        return sorted(rows, key=lambda row: (row["row"], row["contestant"], row["repeat"]))
