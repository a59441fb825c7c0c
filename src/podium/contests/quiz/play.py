"""Plays the quiz: one trial for each question, contestant and repeat."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from podium.contests.quiz.answers import Answer, Slot
from podium.contests.quiz.setup import QuizSetup
from podium.engine.contest import ExpectedCall, Job, Lane
from podium.engine.contestant import Contestant
from podium.engine.trial import Trial
from podium.judging.judges import ModelJudge, cascade, no_answer_cause
from podium.records import Question


class Quiz:
    def __init__(
        self, questions: Sequence[Question], seats: Sequence[Contestant], setup: QuizSetup
    ) -> None:
        self.inputs = questions
        self._setup = setup
        self._contestants = [seat for seat in seats if seat.role == "contestant"]
        self._judges = [seat for seat in seats if seat.role == "judge"]
        self._judge = cascade(setup.grading, *self._judges)

    def lanes(self) -> list[Lane]:
        total = len(self.inputs) * self._setup.repeats
        return [Lane(c.name, total, [c, *self._judges], self._jobs(c)) for c in self._contestants]

    def score(self, record: Answer) -> float | None:
        return None if record.outcome == "failed" else float(record.outcome == "right")

    async def play(self, question: Question, contestant: Contestant, trial: Trial) -> Answer:
        reply = await trial.ask("answer", contestant, self._setup.prompts.request(question))
        # The journal has the reasoning already, and it can be long.
        answer = Answer(replace(reply, reasoning="") if reply.reasoning else reply)
        if no_answer_cause(reply):
            return answer
        return Answer(answer.reply, await self._judge(trial, question, reply.text))

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for contestant in self._contestants:
            for key, question in self._trials(contestant):
                yield ExpectedCall(key, contestant, self._setup.prompts.request(question))
                for seat in self._judges:
                    judge = ModelJudge(seat, self._setup.grading)
                    yield from judge.expected_calls(key, question, question.answers[0])

    def _jobs(self, contestant: Contestant) -> Iterator[Job]:
        for key, question in self._trials(contestant):
            size = len(question.text) + len(question.context)
            yield Job(key, partial(self.play, question, contestant), size)

    def _trials(self, contestant: Contestant) -> Iterator[tuple[str, Question]]:
        for question in self.inputs:
            for repeat in range(self._setup.repeats):
                yield Slot(question.id, repeat, contestant.name).key, question
