"""Collects answers, a trial for each prompt and contestant, and lays them out as a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from podium.contests.rank.answers import FEWEST_MODELS
from podium.contests.rank.replies import comparable
from podium.contests.rank.setup import Limits, RankSetup
from podium.contests.rank.triplets import Evaluator
from podium.engine.contest import ExpectedCall, Job, Lane
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, StoredTrial
from podium.engine.seat import Seat
from podium.engine.trial import Trial
from podium.questions.answer_columns import AnswerRow
from podium.questions.prompts import Prompts, in_full
from podium.records import Question, Reply
from podium.scoring.cascade import no_answer_cause
from podium.stats.tally import find_groups
from podium.text import count_of, listed


class Collect:
    """With no seats, the run stores answers that exist already, and asks nothing."""

    def __init__(
        self,
        questions: Sequence[Question],
        seats: Sequence[Seat],
        prompts: Prompts,
        evaluator: Evaluator | None,
    ) -> None:
        self.inputs, self.evaluator = questions, evaluator
        self._seats = seats
        self._prompts = prompts

    def lanes(self) -> list[Lane]:
        return [Lane(seat.name, len(self.inputs), [seat], self._jobs(seat)) for seat in self._seats]

    def score(self, record: Reply) -> None:
        """There is no key to score by."""

    async def play(self, question: Question, seat: Seat, trial: Trial) -> Reply:
        reply = await trial.ask("answer", seat, self._prompts.request(question))
        # The journal has the reasoning already, and it can be long.
        return replace(reply, reasoning="")

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for seat in self._seats:
            for question in self.inputs:
                yield ExpectedCall(_key(question, seat), seat, self._prompts.request(question))

    def _jobs(self, seat: Seat) -> Iterator[Job]:
        for question in self.inputs:
            size = len(question.text) + len(question.context)
            yield Job(_key(question, seat), partial(self.play, question, seat), size)


def stored_replies(journal: JournalReader) -> dict[tuple[str, str], StoredTrial[Reply]]:
    """By question id and contestant."""
    parts = ((trial.key.split("/", 3), trial) for trial in journal.trials(Reply))
    return {(question, seat): trial for (_, question, _, seat), trial in parts}


def _key(question: Question, seat: Seat) -> str:
    return f"rank/{question.id}/seat/{seat.name}"


class Collected(NamedTuple):
    models: list[str]
    rows: list[AnswerRow]
    notes: list[str]
    limits: Limits


def collect(
    questions: Sequence[Question], models: Sequence[str], replies: Mapping[tuple[str, str], Reply]
) -> Collected:
    """`replies` are by question id and model, and lack the calls that failed.

    A failure is not the model's fault, so its row is left out for everyone. A model that failed
    on most of the rows that others answered is left out instead.
    """
    answered = Counter(model for _, model in replies)
    most = max(answered.values(), default=0)
    kept = [model for model in models if 2 * answered[model] > most]
    rows = [
        AnswerRow(
            question.row,
            tuple(comparable(question, replies[question.id, model]) for model in kept),
            in_full(question),
            replies=tuple(replies[question.id, model].text for model in kept),
        )
        for question in sorted(questions, key=lambda question: question.row)
        if all((question.id, model) in replies for model in kept)
    ]
    notes = []
    if absent := [model for model in models if model not in kept]:
        notes.append(f"Not ranked, for lack of replies: {listed(absent)}.")
    if len(kept) >= FEWEST_MODELS and len(rows) < len(questions):
        notes.append(
            f"Left out {count_of(len(questions) - len(rows), 'prompt')} for every model, "
            "because some model's call failed or has not been made."
        )
    asked = len({question for question, _ in replies})
    limits = Limits(asked - len(rows), tuple(absent), rows_by_group(questions))
    return Collected(kept, rows, notes, limits)


def rows_by_group(questions: Sequence[Question]) -> tuple[tuple[int, ...], ...]:
    found = find_groups((str(q.row), q.group, q.context) for q in questions)
    return tuple(tuple(map(int, members)) for members in found.members())


def collected_answers(journal: JournalReader, manifest: Manifest) -> Collected:
    """The answers of a run that asked the models itself."""
    replies = {key: trial.record for key, trial in stored_replies(journal).items() if trial.record}
    return collect(journal.inputs(Question), [s.name for s in manifest.contestants], replies)


def answer_rows(
    models: Sequence[str], rows: Sequence[AnswerRow], labels: Mapping[int, str]
) -> Iterator[dict[str, Any]]:
    """`compared` is the response as the methods saw it."""
    return (
        {
            "contestant": model,
            "question_id": row.id or str(row.number),
            "row": row.number,
            "question": row.prompt,
            "response": reply,
            "compared": answer,
            "label": labels.get(row.number),
            "outcome": "answered" if answer else "no_answer",
            "cause": None if answer else "has no answer to compare" if reply else "empty",
        }
        for row in rows
        for model, answer, reply in zip(
            models, row.answers, row.replies or row.answers, strict=True
        )
    )


def stored_answer_rows(journal: JournalReader) -> Iterable[dict[str, Any]]:
    """In the order of the rows."""
    setup = journal.required_manifest().read_setup(RankSetup)
    if setup.origin != "prompts":
        return answer_rows(setup.models, journal.inputs(AnswerRow), setup.choices.labels)
    questions = {question.id: question for question in journal.inputs(Question)}
    labels = setup.choices.labels
    rows: list[dict[str, Any]] = []
    for (question_id, seat), trial in stored_replies(journal).items():
        question, reply = questions[question_id], trial.record
        compared = reply and comparable(question, reply)
        cause = trial.failure.cause if trial.failure else reply and no_answer_cause(reply)
        rows.append(
            {
                "contestant": seat,
                "question_id": question_id,
                "row": question.row,
                "question": in_full(question),
                "response": reply and reply.text,
                "compared": compared,
                "label": labels.get(question.row),
                "outcome": "answered" if compared else "no_answer" if reply else "failed",
                "cause": cause or (None if compared else _why_empty(question)),
                "call": f"{trial.key}/answer",
            }
        )
    return sorted(rows, key=lambda row: (row["row"], row["contestant"]))


def _why_empty(question: Question) -> str:
    return "picks no single option" if question.choices else "declines to answer"
