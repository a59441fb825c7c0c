"""The forms in which a cell gives a key: plain, listed, boxed, marked or as an object."""

import json
import re
from collections.abc import Mapping

from podium.questions.boxes import last_boxes
from podium.questions.cells import Cell, text_of, unpack
from podium.questions.choices import LETTERS, by_letter, marked_options, options_in
from podium.questions.columns import Layout
from podium.questions.intake import intake

_ANSWER_PARTS = ("value", "text", "answer", "aliases", "input_text")
# Where SQuAD and CoQA say that an answer stands.
_PLACE_PARTS = re.compile(r"(answer|span)_(start|end)|span_text|turn_id|bad_turn")


def marked_key(layout: Layout, cells: tuple[Cell, ...]) -> Cell:
    """The key; or, if it is a list such as [1, 0, 0] beside options, the two together."""
    key = unpack(cells[layout.places["answer"][0]])
    if not (choices := [cells[at] for at in layout.places.get("choices", ())]):
        return key
    marks = tuple(re.findall(r"[\w.]+", key)) if isinstance(key, str) else key
    if isinstance(marks, tuple) and all(isinstance(mark, str) for mark in marks):
        return {"choices": options_in(choices)[0], "labels": marks} if len(marks) > 1 else ""
    return key


def holds_marked_options(layout: Layout) -> bool:
    places = layout.places.get("answer", ())[:1]
    rows = [row for row in layout.sample_rows() for at in places if text_of(row.cells[at])]
    keys = (marked_key(layout, row.cells) for row in rows)
    # Any other object of ones and zeros may be a task's real key.
    lists = (key for key in keys if isinstance(key, tuple) or "labels" in key)
    return sum(len(key) > 1 and bool(marked_options(key)) for key in lists) > 0.9 * len(rows)


def holds_objects(layout: Layout) -> bool:
    """Whether the keys are mostly JSON objects, and not a data set's wrapping of an answer."""

    def is_object(cell: Cell) -> bool:
        if isinstance(cell, tuple):
            return any(map(is_object, cell))
        if isinstance(cell, str):
            return False
        is_wrapping = all(name in _ANSWER_PARTS or _PLACE_PARTS.fullmatch(name) for name in cell)
        return not (is_wrapping or "aliases" in map(str.lower, cell))

    keys = layout.sample("answer")
    return sum(is_object(unpack(cell)) for cell in keys) > 0.5 * len(keys)


def is_json(text: str) -> bool:
    try:
        return json.loads(text) is not None
    except ValueError:
        return False


def accepted_answers(cell: Cell) -> list[str]:
    """The answers in a list, in TriviaQA's {value, aliases} or in SQuAD's {text}."""
    if isinstance(cell, str):
        return [cell.strip()]
    if isinstance(cell, Mapping):
        parts = {name.lower(): own for name, own in cell.items()}
        if intake().is_format_1:
            parts.pop("input_text", None)
        cell = tuple(parts[part] for part in _ANSWER_PARTS if part in parts)
    return [answer for item in cell for answer in accepted_answers(item)]


def spells_answers(text: str) -> bool:
    # A list of numbers, such as [0, 1], is more likely one answer than two.
    cell = unpack(text)
    return (
        not isinstance(cell, str) and ("'" in text or '"' in text) and any(accepted_answers(cell))
    )


def after_hashes(text: str) -> str:
    """What follows '####' on the last line of a worked solution."""
    _, mark, final = text.rpartition("####")
    return final.strip() if mark and final.strip() and "\n" not in final.strip() else text


def boxed_answer(text: str) -> str:
    return last_boxes(text)[1] if "box" in text else ""


def is_boxed_solution(text: str) -> bool:
    return bool(boxed := boxed_answer(text)) and text.strip("$") != f"\\boxed{{{boxed}}}"


def is_letter(text: str) -> bool:
    return len(text) < 12 and by_letter(text, tuple(LETTERS)) is not None
