"""The scorer `code`: runs the program in a reply against its row's tests."""

from podium.engine.trial import Trial
from podium.records import Question, Reply, Score
from podium.scoring.code.problem import problem_of
from podium.scoring.code.program import program_in
from podium.scoring.code.sandbox import Sandbox
from podium.scoring.scorer import Scorer, unscored


class CodeScorer(Scorer):
    def __init__(self, sandbox: str | None) -> None:
        self._sandbox = Sandbox(sandbox)

    async def __call__(self, trial: Trial, question: Question, reply: Reply) -> Score:
        problem = problem_of(question)
        program, helpers = program_in(reply.text, problem)
        job = problem._asdict() | {"program": program, "helpers": helpers}
        passed, why = await self._sandbox.run(job)
        return unscored(trial, why) if passed is None else Score(passed, "rule", reason=why)
