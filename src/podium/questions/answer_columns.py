"""Reads answers with a row for each prompt and a column for each model."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from podium.errors import InputError
from podium.questions.cells import Cell, text_of, to_cell
from podium.questions.columns import NAMES, find_column, layout_error, named_column, plain_name
from podium.questions.sheets import Row, Sheet, read_sheet
from podium.records import Record
from podium.stats.tally import find_groups
from podium.text import count_of, listed, shorten

ANSWER_ROLES = ("id", "prompt", "question", "label", "models", "group")
ID_NAMES = (
    "id", "questionid", "promptid", "itemid", "exampleid", "sampleid", "instanceid", "taskid",
    "rowid", "docid", "qid", "uid", "uuid", "idx", "index", "no", "nr", "number",
)  # fmt: skip
# Such a column would vote as a model, and a key would rank itself first.
KEY_NAMES = (
    "label", "gold", "goldanswer", "goldlabel", "correctanswer", "rightanswer", "answerkey",
    "groundtruth", "truth", "reference", "referenceanswer", "expected", "expectedanswer",
    "expectedoutput", "target", "answer", "answers", "solution", "correct", "key",
    "trueanswer", "truelabel", "correctlabel", "correctoption", "correctchoice", "correctresponse",
    "finalanswer", "bestanswer", "ideal", "gt", "ytrue",
)  # fmt: skip
_NO_MODELS = {
    *ID_NAMES,
    *KEY_NAMES,
    *(name for role in NAMES if role != "answer" for name in NAMES[role]),
    "row",
    "note",
    "notes",
    "remarks",
    "comment",
    "comments",
} - {"q"}
_UNNAMED = re.compile(r"|#|Unnamed: \d+|__index_level_\d+__")


class AnswerRow(Record, frozen=True):
    # Where a person finds it: the file's row, or the position from 0 in Python's lists.
    number: int
    answers: tuple[str, ...]
    prompt: str = ""
    id: str = ""
    # As they were given, if `answers` were taken from them.
    replies: tuple[str, ...] = ()


@dataclass(frozen=True)
class AnswerColumns:
    name: str
    models: list[str]
    rows: list[AnswerRow]
    # By the row's number.
    labels: dict[int, str] = field(default_factory=dict)
    # How the file was read, and what was lost in reading it.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The numbers of the rows in each group.
    groups: tuple[tuple[int, ...], ...] = ()


def answer_text(cell: Cell) -> str:
    """One spelling, however the file was saved."""
    text = text_of(cell).replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def column_texts(values: Iterable[Any]) -> list[str]:
    """A list, an array or a pandas column as text. What is missing is empty."""
    if hasattr(values, "isna"):
        values = values.astype(object).where(~values.isna(), None)  # type: ignore[attr-defined]
    plain = (value.tolist() if hasattr(value, "tolist") else value for value in values)
    return [answer_text(to_cell(value)) for value in plain]


def read_answer_columns(
    source: str | Path, columns: Mapping[str, Any] | None = None, sheet: str | None = None
) -> AnswerColumns:
    return answers_in(read_sheet(source, sheet=sheet), columns or {})


def answer_columns_of(data: Any, columns: Mapping[str, Any] | None = None) -> AnswerColumns:
    """From a dict of lists, or a pandas frame."""
    names, lists = [], []
    for name, values in data.items():
        if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
            raise InputError(f"The answers of {name} should be a list, with one for each prompt.")
        names.append(answer_text(to_cell(name)))
        lists.append(column_texts(values))
    if len(set(map(len, lists))) > 1:
        sizes = [f"{name} has {len(values):,}" for name, values in zip(names, lists, strict=True)]
        raise InputError(f"Every model needs an answer for each prompt, but {listed(sizes)}.")
    indexes = [values.index for _, values in data.items() if hasattr(values, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "The models' pandas columns have different indexes, so their rows may not match. "
            "Line them up with pandas.DataFrame(answers), or give lists."
        )
    rows = [Row(number, cells) for number, cells in enumerate(zip(*lists, strict=True))]
    return answers_in(Sheet("the given answers", tuple(names), rows, [], []), columns or {})


def skipped_warnings(table: Sheet) -> list[str]:
    return [
        f"Left out {count_of(len(table.skipped), 'row')} of {table.name}, "
        f"such as row {row:,}: {reason}."
        for row, reason in table.skipped[:1]
    ]


def answers_in(table: Sheet, columns: Mapping[str, Any]) -> AnswerColumns:
    given = {"prompt" if role == "question" else role: name for role, name in columns.items()}
    if unknown := sorted(set(given) - set(ANSWER_ROLES)):
        raise InputError(
            f"Answers have no {unknown[0]} column to name: use id, prompt, label, group or models."
        )
    models = _named_models(table, given["models"]) if "models" in given else []
    roles = _roles(table, {r: str(name) for r, name in given.items() if r != "models"}, set(models))
    free = [at for at in range(len(table.columns)) if at not in roles.values()]
    models = models or [at for at in free if _could_be_model(table, at)]
    names = [table.columns[at] for at in models]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{table.name} has more than one column named {shorten(twice[0], 60)!r}. "
            "Its first row must give each model a name of its own."
        )
    if "models" not in given:
        _refuse_row_for_each_model(table, names)

    def cell(row: Row, role: str) -> str:
        return answer_text(row.cells[roles[role]]) if role in roles else ""

    rows = [
        AnswerRow(
            row.number,
            tuple([answer_text(row.cells[at]) for at in models]),
            cell(row, "prompt"),
            cell(row, "id"),
        )
        for row in table.rows
    ]
    labels = {row.number: label for row in table.rows if (label := cell(row, "label"))}
    aside = [at for at in free if at not in models and any(r.cells[at] for r in table.rows)]
    notes = [*table.notes, *_column_notes(table, roles, [] if "models" in given else aside)]
    found = find_groups((str(row.number), cell(row, "group"), "") for row in table.rows)
    groups = tuple(tuple(map(int, members)) for members in found.members())
    return AnswerColumns(table.name, names, rows, labels, notes, skipped_warnings(table), groups)


def _named_models(table: Sheet, names: str | Sequence[object]) -> list[int]:
    if isinstance(names, str):
        names = [names] if names in table.columns else names.split("+")
    return [find_column(table, str(name).strip()) for name in names]


def _roles(table: Sheet, given: Mapping[str, str], taken: set[int]) -> dict[str, int]:
    roles = {
        role: find_column(table, name) for role, name in given.items() if name.lower() != "none"
    }
    # Models may well be called p, q and r.
    letters = {at for at, name in enumerate(table.columns) if len(name) == 1}
    taken = taken | (letters if len(letters) > 1 else set())
    for role, names in (
        ("id", ID_NAMES),
        ("prompt", NAMES["question"]),
        ("group", (*NAMES["group"], *NAMES["context"])),
    ):
        if role not in given and (found := named_column(table, names, {*taken, *roles.values()})):
            roles[role] = found[0]
    return roles


def _could_be_model(table: Sheet, place: int) -> bool:
    name = table.columns[place]
    # A remark in brackets can be all that tells two models apart, so "Answer (gpt)" is one.
    is_known = plain_name(name) in _NO_MODELS and "(" not in name
    return not is_known and not _UNNAMED.fullmatch(name)


def _refuse_row_for_each_model(table: Sheet, names: Sequence[str]) -> None:
    if {"model", "modelname", "contestant"} & set(map(plain_name, names)):
        problem = "seems to have a row for each model, and ranking needs a column for each"
        raise layout_error(table, problem, "--columns models=NAME+NAME+NAME")


def _column_notes(table: Sheet, roles: Mapping[str, int], aside: Sequence[int]) -> list[str]:
    def shown(place: int) -> str:
        return repr(table.columns[place]) if table.columns[place] else f"column {place + 1}"

    notes = []
    if roles:
        notes.append(f"Read {listed([f'{shown(at)} as the {r}' for r, at in roles.items()])}.")
    if aside:
        keys = [table.columns[at] for at in aside if plain_name(table.columns[at]) in KEY_NAMES]
        hint = f"; --columns label={keys[0]} uses right answers" if keys else ""
        notes.append(
            f"Not taken for models: {listed(list(map(shown, aside)))}. "
            f"--columns models=NAME+NAME+NAME says which are{hint}."
        )
    return notes
