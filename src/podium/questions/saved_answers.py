"""Reads a file of questions with replies to them, and perhaps with labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from podium.errors import InputError
from podium.questions.cells import Cell, as_json, text_of
from podium.questions.columns import ROLES, find_column, layout_error, named_column
from podium.questions.nesting import with_nested_fields
from podium.questions.reader import COPIES_NOTE, QuestionFile, Skipped, open_sheet, questions_in
from podium.questions.sheets import Row, Sheet
from podium.questions.task import QUIZ, Task, holds_its_own_replies
from podium.questions.tools import calls_in
from podium.records import Method, SavedAnswer, Score
from podium.text import count_of, shorten, without_formula_guard

_NAMES = {
    "response": "response modelresponse modelanswer modeloutput prediction predictedanswer "
    "predicted reply generation generatedanswer completion output contestantanswer",
    "calls": "toolcalls calls",
    "correct": "correct iscorrect humanlabel humanverdict",
    "contestant": "contestant model modelname",
}
SAVED_ROLES = (*ROLES, *_NAMES)
# An audit sheet's own columns.
VERDICT_COLUMN, METHOD_COLUMN = "podium_verdict", "podium_method"
_OR_IGNORE = "; or ignore the labels with --columns correct=none"
_METHODS: dict[str, Method] = {method: method for method in get_args(Method)}
_LABELS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "right", "correct", "✓", "✔"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "wrong", "incorrect", "✗", "✘"], False),
    # What Excel writes for true and false in German, French, Spanish and Italian.
    **dict.fromkeys(["wahr", "vrai", "verdadero", "vero"], True),
    **dict.fromkeys(["falsch", "faux", "falso"], False),
}


@dataclass(frozen=True)
class AnswerFile:
    name: str
    answers: list[SavedAnswer]
    skipped: list[Skipped]
    notes: list[str]
    read: QuestionFile


def read_saved_answers(
    source: str | Path,
    *,
    columns: Mapping[str, object] | None = None,
    sheet: str | None = None,
    task: Task = QUIZ,
) -> AnswerFile:
    given = {role: str(name) for role, name in (columns or {}).items()}
    for_questions = {role: name for role, name in given.items() if role not in _NAMES}
    table = with_nested_fields(open_sheet(source, columns=for_questions, sheet=sheet), given)
    places = _find_columns(table, given)
    if "verdict" in places:
        table = replace(table, rows=[_unguarded(row) for row in table.rows])
    # With their names gone, the reply and the label cannot be taken for the answer key.
    names = ("" if at in places.values() else name for at, name in enumerate(table.columns))
    read = questions_in(
        replace(table, columns=tuple(names), header=None),
        columns=for_questions,
        keep_media=True,
        task=task,
    )
    rows = {row.number: row.cells for row in table.rows}
    answers, skipped = [], list(read.skipped)
    for question in read.questions:
        cells = {role: text_of(rows[question.row][at]) for role, at in places.items()}
        cell = rows[question.row][places.get("response", places.get("calls", 0))]
        calls = (
            calls_in(rows[question.row][places["calls"]] if "calls" in places else cell)
            if read.shape == "tool"
            else ()
        )
        is_data = read.shape and not isinstance(cell, str) and "role" not in cell
        response = as_json(cell) if is_data else _reply_text(cell)
        response = "" if calls else response or ("No call." if read.shape == "tool" else response)
        if response is None:
            skipped.append(Skipped(question.row, "its response is a list or an object, not text"))
            continue
        where = f"{table.name}, row {question.row:,}"
        verdict = read_label(cells.get("verdict", ""), f"{where}, {VERDICT_COLUMN}")
        method = _METHODS.get(cells.get("method", ""), "model")
        answers.append(
            SavedAnswer(
                question,
                response,
                cells.get("contestant", ""),
                label=read_label(cells.get("correct", ""), where, _OR_IGNORE),
                earlier=None if verdict is None else Score(verdict, method),
                calls=calls,
            )
        )
    # Many replies to one question are what this file is for.
    notes = [note for note in read.notes if not note.startswith(COPIES_NOTE)]
    if not answers:
        raise InputError(f"{table.name} has no response that is text. Use --columns response=NAME.")
    if len(skipped) > len(read.skipped):
        row, reason = skipped[len(read.skipped)]
        rows_left = count_of(len(skipped) - len(read.skipped), "row")
        notes.append(f"Left out {rows_left}, such as row {row:,}: {reason}.")
    return AnswerFile(table.name, answers, sorted(skipped), notes, read)


def _reply_text(cell: Cell) -> str | None:
    """Text, also from a chat message or a list of one. Nothing else in a message is graded."""
    if isinstance(cell, tuple) and len(cell) <= 1:
        return _reply_text(cell[0]) if cell else ""
    if isinstance(cell, Mapping) and (key := "content" if "content" in cell else "text") in cell:
        return _reply_text(cell[key])
    return cell.strip() if isinstance(cell, str) else None


def _find_columns(table: Sheet, given: Mapping[str, str]) -> dict[str, int]:
    places = {
        role: find_column(table, name)
        for role, name in given.items()
        if (role in _NAMES or "+" not in name) and name.lower() != "none"
    }
    usual = {role: names.split() for role, names in _NAMES.items() if role not in given}
    usual |= {"verdict": ["podiumverdict"], "method": ["podiummethod"]}
    for role, names in usual.items():
        if found := named_column(table, names, set(places.values())):
            places[role] = found[0]
    if "response" not in places and "answer" not in given and holds_its_own_replies(table.columns):
        places["response"] = named_column(table, ["answer"], set())[0]
    if places.keys().isdisjoint({"response", "calls"}):
        problem = "has no column that is recognised as the response"
        raise layout_error(table, problem, "--columns response=NAME")
    return {role: at for role, at in places.items() if role not in ROLES}


def _unguarded(row: Row) -> Row:
    cells = (without_formula_guard(cell) if isinstance(cell, str) else cell for cell in row.cells)
    return Row(row.number, tuple(cells))


def read_label(text: str, where: str, advice: str = "") -> bool | None:
    if text and text.lower().rstrip(".") not in _LABELS:
        raise InputError(
            f"{where}: the label {shorten(text, 40)!r} is neither true nor false. Write true, "
            f"false or nothing{advice}."
        )
    return _LABELS.get(text.lower().rstrip("."))
