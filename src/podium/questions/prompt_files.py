"""Reads prompts that have no answers: a table, or a text file with one on each line."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

from msgspec.structs import replace

from podium.errors import InputError
from podium.questions import limits
from podium.questions.answer_columns import ID_NAMES, answer_text, skipped_warnings
from podium.questions.cells import Cell, unpack
from podium.questions.columns import (
    NAMES,
    column_series,
    given_columns,
    layout_error,
    named_column,
    plain_name,
)
from podium.questions.encoding import read_text
from podium.questions.formats.grid import Skipped
from podium.questions.nesting import with_nested_fields
from podium.questions.sheets import Row, Sheet, read_sheet
from podium.records import Question
from podium.text import listed, short_names

PROMPT_ROLES = ("prompt", "question", "context", "choices", "category", "group")
# Without these, a prompt is not the one that its author meant.
_PART_OF_A_PROMPT = re.compile(r"system(?:prompt|message)?|(?:image|picture|audio|video)(?:s|url)?")


class PromptFile(NamedTuple):
    name: str
    questions: list[Question]
    notes: list[str]
    warnings: list[str]


def read_prompts(
    source: str | Path | Sequence[str],
    columns: Mapping[str, Any] | None = None,
    sheet: str | None = None,
) -> PromptFile:
    given = {"question" if r == "prompt" else r: str(name) for r, name in (columns or {}).items()}
    if unknown := sorted(set(given) - set(PROMPT_ROLES)):
        raise InputError(
            f"Prompts have no {unknown[0]} to name: use prompt, context, choices, "
            "category or group."
        )
    table = with_nested_fields(_open(source, given, sheet), given)
    places = _find_columns(table, given)
    questions = []
    for row in table.rows:
        text, context, category, group = (
            "\n\n".join(filter(None, (answer_text(row.cells[at]) for at in places[role])))
            for role in ("question", "context", "category", "group")
        )
        choices = _choices([row.cells[at] for at in places["choices"]])
        if not text:
            table.skipped.append(Skipped(row.number, "it has no prompt"))
        elif choices is None:
            table.skipped.append(Skipped(row.number, "its options are not a list of 2 to 26"))
        else:
            # A group of its own keeps a prompt from being grouped by its context.
            group = str(row.number) if "group" in given and not places["group"] else group
            parts: dict[str, Any] = {"choices": choices, "context": context, "group": group}
            questions.append(Question("", text, (), category, row=row.number, **parts))
    if not questions:
        raise InputError(" ".join([f"{table.name} has no prompts.", *skipped_warnings(table)]))
    notes, warnings = list(table.notes), skipped_warnings(table)
    if unsent := _unsent(table, places):
        is_missed = any(_PART_OF_A_PROMPT.fullmatch(plain_name(name)) for name in unsent)
        names = short_names(tuple(unsent), 40).values()
        (warnings if is_missed else notes).append(
            f"Not sent to the models: {listed([*map(repr, names)])}. "
            "--columns context=NAME sends a column, and --system TEXT a system prompt."
        )
    return PromptFile(table.name, _with_ids(questions), notes, warnings)


def _open(source: str | Path | Sequence[str], given: Mapping[str, str], sheet: str | None) -> Sheet:
    if not isinstance(source, str | Path):
        return _of_lines("the given prompts", enumerate(source))
    if str(source).lower().endswith(".txt") and not given and sheet is None:
        lines = answer_text("." + read_text(Path(source)))[1:].split("\n")
        limits.check_size(str(source), len(lines), limits.MAX_ROWS, "rows")
        return _of_lines(str(source), (line for line in enumerate(lines, 1) if line[1].strip()))
    wanted = {plain_name(given["question"])} if "question" in given else set(NAMES["question"])
    return read_sheet(
        source, sheet=sheet, is_header=lambda cells: not wanted.isdisjoint(map(plain_name, cells))
    )


def _of_lines(name: str, lines: Iterable[tuple[int, str]]) -> Sheet:
    return Sheet(name, ("prompt",), [Row(number, (line,)) for number, line in lines], [], [])


def _find_columns(table: Sheet, given: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
    places = given_columns(table, given)
    for role in ("question", "context", "category", "group", "choices"):
        taken = {at for found in places.values() for at in found}
        if role not in places:
            places[role] = named_column(table, NAMES[role], taken)
            if role == "choices" and not places[role]:
                places[role] = column_series(table, taken)
    if not places["question"]:
        problem = "has no column that is recognised as the prompt"
        raise layout_error(table, problem, "--columns prompt=NAME")
    if "question" not in given and plain_name(table.columns[places["question"][0]]) == "input":
        # Alpaca's layout: the input is what the instruction is about, and is often empty.
        taken = {at for found in places.values() for at in found}
        places["question"] = named_column(table, ["instruction"], taken) + places["question"]
    return places


def _unsent(table: Sheet, places: Mapping[str, tuple[int, ...]]) -> list[str]:
    sent = {at for found in places.values() for at in found}
    return [
        name
        for at, name in enumerate(table.columns)
        if at not in sent
        and plain_name(name) not in ("", *ID_NAMES)
        and any(row.cells[at] for row in table.rows)
    ]


def _choices(cells: Sequence[Cell]) -> tuple[str, ...] | None:
    """None if there are options that cannot be lettered."""
    options: Cell = unpack(cells[0]) if len(cells) == 1 else tuple(cells)
    if isinstance(options, Mapping):
        options = options["text"] if "text" in options else tuple(options.values())
    if not isinstance(options, tuple):
        return None if answer_text(options) else ()
    texts = list(map(answer_text, options))
    while texts and not texts[-1]:
        texts.pop()
    return tuple(texts) if len(texts) != 1 and len(texts) <= len(ascii_uppercase) else None


def _with_ids(questions: Sequence[Question]) -> list[Question]:
    """Ids come from the content, so that sorting the file changes no sample."""
    seen: Counter[str] = Counter()
    named = []
    for question in questions:
        content = "\x1f".join(
            (question.category, question.text, question.context, *question.choices)
        )
        digest = hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
        seen[digest] += 1
        named.append(replace(question, id=digest + f"-{seen[digest]}" * (seen[digest] > 1)))
    return named
