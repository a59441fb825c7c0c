"""A random sample of verdicts, as a sheet for a person to label."""

import csv
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from podium.engine.folder import writing_to
from podium.questions.saved_answers import METHOD_COLUMN, VERDICT_COLUMN
from podium.records import SavedAnswer
from podium.seeds import derive_seed
from podium.text import printable, with_formula_guard


def sample_for_audit(answers: Sequence[SavedAnswer], n: int, seed: int) -> list[SavedAnswer]:
    """The first n of a seeded shuffle, so that a larger audit extends a smaller one."""
    order = sorted(range(len(answers)), key=lambda place: derive_seed(seed, f"audit/{place}"))
    return [answers[place] for place in order[:n]]


def write_audit(answers: Sequence[SavedAnswer], folder: Path) -> Path:
    """Never over an earlier sheet, which may hold someone's labels."""
    names = itertools.chain(["audit.csv"], (f"audit-{n}.csv" for n in itertools.count(2)))
    path = next(folder / name for name in names if not (folder / name).exists())
    rows = [_row(answer) for answer in answers]
    columns = [name for name in rows[0] if name == "correct" or any(row[name] for row in rows)]
    # The byte-order mark makes Excel read it as UTF-8.
    with writing_to(path), path.open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([with_formula_guard(printable(row[c])) for c in columns] for row in rows)
    return path


def _row(answer: SavedAnswer) -> dict[str, str]:
    """The contestant is left out, and the verdict comes last, so that neither sways the label."""
    question, verdict = answer.question, answer.earlier
    return {
        "category": question.category,
        "context": question.context,
        "question": question.text,
        "choices": json.dumps(question.choices, ensure_ascii=False) if question.choices else "",
        "answers": json.dumps(question.answers, ensure_ascii=False),
        "response": answer.response,
        "correct": "",
        VERDICT_COLUMN: "right" if verdict and verdict.correct else "wrong",
        METHOD_COLUMN: verdict.method if verdict else "",
    }
