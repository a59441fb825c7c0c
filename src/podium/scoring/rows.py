"""A graded answer as a flat row, with the columns that every report shares."""

from collections.abc import Iterable, Iterator
from typing import Any

from podium.questions.pictures import place_of
from podium.questions.prompts import other_turns, pictures_of
from podium.questions.tools import shown_key, with_calls_as_text
from podium.records import Failure, Question, Reply, Score
from podium.scoring.answer.final_answer import final_answer
from podium.scoring.cascade import no_answer_cause

# Up to these sizes, a page shows a reply whole, and a final answer on its own.
_SHORT_REPLY, _FEW_LINES, _LONGEST_FINAL = 400, 10, 200


def parts_of(question: Question) -> dict[str, Any]:
    """Only those that it has."""
    if not (question.turns or question.pictures):
        return {}
    return {
        "conversation": other_turns(question),
        "pictures": [*map(place_of, pictures_of(question))],
    }


def with_final_answers(rows: Iterable[dict[str, Any]], scorer: str) -> Iterator[dict[str, Any]]:
    """For a page: what a long reply marks as its answer, if that is what the scorer reads."""
    for row in rows:
        said = row["response"] or "" if scorer in ("answer", "math") else ""
        if len(said) > _SHORT_REPLY or said.count("\n") >= _FEW_LINES:
            final = final_answer(said)
            if final.marked and len(final.raw) <= _LONGEST_FINAL:
                row = row | {"final": final.text}
        yield row


def answer_row(
    question: Question,
    contestant: str,
    reply: Reply | None,
    verdict: Score | None,
    failure: Failure | None = None,
) -> dict[str, Any]:
    silence = (no_answer_cause(reply) if reply else None) or (
        verdict.no_answer if verdict else None
    )
    graded = {True: "right", False: "wrong", None: "failed"}[verdict.correct if verdict else None]
    return {
        "contestant": contestant,
        "question_id": question.id,
        "row": question.row,
        "category": question.category,
        **({"group": question.group} if question.group else {}),
        "context": question.context,
        "question": question.text,
        "choices": list(question.choices),
        "answers": list(question.answers),
        **parts_of(question),
        **({"expected_calls": [*map(shown_key, question.answers)]} if question.tools else {}),
        "response": reply and with_calls_as_text(reply),
        "outcome": "no_answer" if silence else graded,
        "score": 0.0 if silence else verdict and verdict.value,
        "cause": failure.cause if failure else silence or None,
        "method": verdict and verdict.method,
        "reason": failure.message if failure else verdict and verdict.reason,
    }
