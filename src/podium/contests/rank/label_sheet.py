"""The rows most worth labelling, as a sheet for a person to fill in."""

from collections.abc import Sequence
from pathlib import Path

from podium.questions.answer_columns import AnswerRow
from podium.report.spreadsheet import unused_path, write_csv


def write_label_sheet(rows: Sequence[AnswerRow], numbers: Sequence[int], folder: Path) -> Path:
    """Never over an earlier sheet, which may hold someone's labels."""
    by_number = {row.number: row for row in rows}
    chosen = [by_number[number] for number in numbers]
    # Sorted, and without names or counts, so that nothing sways the label.
    given = [sorted(set(row.answers) - {""}) for row in chosen]
    width = max(map(len, given))
    lines = [
        {
            "row": row.number,
            **({"id": row.id} if any(row.id for row in chosen) else {}),
            **({"prompt": row.prompt} if any(row.prompt for row in chosen) else {}),
            "label": "",
            **{f"given {at + 1}": "".join(answers[at : at + 1]) for at in range(width)},
        }
        for row, answers in zip(chosen, given, strict=True)
    ]
    path = unused_path(folder, "labels")
    write_csv(path, lines)
    return path
