"""What a quiz returns. These fields are also the keys of `--json`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from podium.contests.quiz.factors import Factors
from podium.contests.quiz.play import Rounds
from podium.contests.quiz.records import Columns, QuizSetup, SplitRecord, Tuning, stored_answers
from podium.contests.quiz.retrieved import RetrievalGain, gains_table, holds_answer, stored_hits
from podium.contests.quiz.standing import QuizStanding, scores_table
from podium.engine.reader import read_journal
from podium.questions.reader import STARTER_NAME
from podium.records import Question
from podium.report.figures import in_order
from podium.report.result import Headline, JudgeSpend, data_frame
from podium.report.shared_tables import SpendRow, accuracy_pairs_table, spend_table
from podium.report.tables import Table
from podium.scoring.decision import Decision
from podium.scoring.labels.result import LabelledResult
from podium.scoring.metrics import metric_tables, without_text
from podium.scoring.racing import RaceOutcome
from podium.scoring.rows import answer_row
from podium.scoring.scoreboard import LISTS, board_headline, shown_pairs
from podium.stats.pairs import Pair
from podium.text import count_of, listed

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class QuizResult(LabelledResult):
    source: str
    questions: int
    repeats: int
    # Some question was asked more than once, by repeats or because the file has copies of it.
    repeated: bool
    # How many independent groups the questions form. None if each stands alone.
    groups: int | None
    # In the order in which they were seated.
    contestants: list[QuizStanding]
    # Their names, the leader first.
    ranking: list[str]
    pairs: list[Pair]
    # None unless one contestant is significantly ahead of every other.
    winner: str | None
    split: SplitRecord | None
    # For each seat that retrieves.
    retrieval: list[RetrievalGain]
    embedder: JudgeSpend | None
    tuning: Tuning | None
    # With --until-decided.
    race: RaceOutcome | None
    # The scorer that decides, and those that are shown among the metrics.
    scorer: str
    other_scorers: list[str]
    columns: Columns
    # Some score is neither 0 nor 1.
    partial: bool
    shots: int
    # Why these scores can name no winner, if they cannot.
    withheld: str | None
    # If a model has several seats, by prompt or by parameter.
    factors: Factors | None
    # With --baseline.
    decision: Decision | None

    def describe(self) -> str:
        repeats = f", each asked {self.repeats} times" if self.repeats > 1 else ""
        said = f"{count_of(self.questions, 'question')} from {self.source}{repeats}."
        if split := self.split:
            left_out = f", less {count_of(split.repeats, 'repeat')}" if split.repeats else ""
            said += (
                f" Split at {split.at}: {split.earlier:,} held back, "
                f"{split.test + split.repeats:,} to test on{left_out}."
            )
        if self.tuning and self.tuning.left_out:
            said += f" Left out: {count_of(self.tuning.left_out, 'question')} used in tuning."
        if self.shots:
            said += f" {count_of(self.shots, 'example')} shown, and not tested."
        if self.columns.sent and self.source != STARTER_NAME:
            said += f" {self.columns.describe()}"
        beside = f", with {listed(self.other_scorers)} beside it" if self.other_scorers else ""
        return f"{said} Scored by {self.scorer}{beside}."

    def redacted(self) -> Self:
        seats = [replace(one, **vars(without_text(one))) for one in self.contestants]
        return replace(super().redacted(), contestants=seats)

    def in_order(self) -> list[QuizStanding]:
        return in_order(self.contestants, self.ranking)

    def headline(self) -> Headline:
        beaten = self.race.beaten_by if self.race and not self.labels.is_enough else ()
        return board_headline(
            self.contestants,
            self.pairs,
            self.winner,
            self.withheld,
            beaten,
            is_partial=self.partial,
        )

    def tables(self) -> list[Table]:
        scores = self.in_order()
        spends = [
            SpendRow(s.name, s.tokens, s.cost, s.local, s.latency, s.timing, s.cost_per_correct)
            for s in scores
        ]
        if spend := self.embedder:
            name = f"{spend.name} (embedder)"
            spends.append(SpendRow(name, spend.tokens, spend.cost, spend.local))
        for seat in self.tuning.seats if self.tuning else ():
            spends.append(
                SpendRow(f"{seat.version} (tuning, earlier)", None, seat.cost, seat.local)
            )
        gains = [gains_table(self.retrieval)] if self.retrieval and self.withheld != LISTS else []
        pairs = (
            [accuracy_pairs_table(self.pairs, self.repeated, self.groups, self.partial)]
            if shown_pairs(self.pairs, self.withheld)
            else []
        )
        if self.race and not self.labels.is_enough:
            pairs = [self.race.table([one.name for one in scores], self.pairs)]
        if self.decision:
            pairs = [self.decision.table(), *pairs * (not self.race)]
        grid = [self.factors.table({s.name: s.score for s in scores})] if self.factors else []
        details = metric_tables({score.name: score for score in scores})
        first = self.with_labels(scores_table(scores, is_partial=self.partial), scores)
        return [*first, *grid, *gains, *pairs, *details, spend_table(spends, self.judge)]

    def to_pandas(
        self, table: Literal["contestants", "pairs", "retrieval", "answers"] = "contestants"
    ) -> "pandas.DataFrame":
        """A row for each contestant, each pair, each seat that retrieves, or each answer."""
        return data_frame(self, table, ("contestants", "pairs", "retrieval"), self.answer_rows)

    def answer_rows(self) -> list[dict[str, Any]]:
        rows = []
        with read_journal(self.run) as journal:
            questions = {question.id: question for question in journal.inputs(Question)}
            setup = journal.required_manifest().read_setup(QuizSetup)
            asked = list(questions.values())
            if self.race:
                asked = Rounds([], asked, setup).questions
            places = {question.id: place for place, question in enumerate(asked)}
            for slot, trial in stored_answers(journal):
                if self.race and places[slot.question] >= self.race.asked[slot.contestant]:
                    continue
                question, answer = questions[slot.question], trial.record
                reply, verdict = (answer.reply, answer.verdict) if answer else (None, None)
                row = answer_row(question, slot.contestant, reply, verdict, trial.failure)
                row["repeat"], row["latency"] = slot.repeat, reply and reply.latency
                row["call"] = f"{slot.key}/answer"
                if setup.retrieval:
                    hits = stored_hits(journal, setup, slot)
                    row["retrieved"] = [hit.text for hit in hits]
                    row["answer_in_context"] = holds_answer(hits, question) if hits else None
                rows.append(row)
        seats = {score.name: place for place, score in enumerate(self.contestants)}
        return sorted(rows, key=lambda row: (row["row"], seats[row["contestant"]], row["repeat"]))
