"""Read a question file."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace as changed

from podium.errors import InputError
from podium.questions import hle
from podium.questions.cells import text_of
from podium.questions.choices import (
    LETTERS,
    AmbiguousKeyError,
    BadRowError,
    by_letter,
    by_text,
    find_key,
)
from podium.questions.columns import NAMES, ROLES, Layout, is_question_header, plain_name
from podium.questions.drafts import NEEDS_MEDIA, Draft, Drafter
from podium.questions.ids import question_ids
from podium.questions.intake import intake
from podium.questions.key_cells import holds_marked_options, holds_objects
from podium.questions.layout import find_layout
from podium.questions.nesting import with_nested_fields, with_nested_questions
from podium.questions.sheets import Sheet, Skipped, read_sheet
from podium.questions.task import QUIZ, Task, is_in
from podium.questions.tools import NO_CALL, names_a_tool
from podium.questions.unsent import guard, warn_of_raw_keys
from podium.questions.values import (
    AmbiguousDatesError,
    DateOrder,
    is_missing,
    read_dates,
    read_value,
)
from podium.records import Question, content_id
from podium.seeds import derive_rng
from podium.text import count_of, listed, shorten, well_formed

__all__ = [
    "COPIES_NOTE",
    "DateOrder",
    "QuestionFile",
    "Skipped",
    "open_sheet",
    "questions_in",
    "read_questions",
]

STARTER = Path(__file__).with_name("starter.csv")
STARTER_NAME = "the starter pack"
COPIES_NOTE = "An earlier question comes again in"
_SHOWN = 5
_COMPUTED = ("date", "value")
_RATIONALES = ("rationale", "explanation")


@dataclass(frozen=True)
class QuestionFile:
    name: str
    questions: list[Question]
    skipped: list[Skipped]
    style: Literal["jeopardy", "plain", "choice"]
    # The header of the column that plays each role.
    columns: dict[str, str]
    # What the user should be told about how the file was read.
    notes: list[str]
    # Why no question has a date although the file has dates. Raise it where dates are used.
    date_problem: str | None = None
    layout: Layout | None = None
    # "json" or "set", if the keys were read as such.
    shape: str = ""

    @property
    def warnings(self) -> list[str]:
        return self.layout.warnings if self.layout else []

    def rationale_of(self, question: Question) -> str:
        """Empty unless the task shows rationales, and the file has them."""
        assert self.layout, "It comes from a table."
        cells = self.layout.table.row(question.row).cells
        return "".join(text_of(cells[at]) for at in self.layout.places.get("rationale", ()))

    def with_fields(self, questions: Sequence[Question]) -> list[Question]:
        assert self.layout, "It comes from a table."
        media, table = self.layout.name("media"), self.layout.table
        rows = (table.cells(question.row).items() for question in questions)
        kept = ({name: cell for name, cell in row if name and name != media} for row in rows)
        return [changed(q, fields=own) for q, own in zip(questions, kept, strict=True)]


def read_questions(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    keep_media: bool = False,
    seed: int = 0,
    date_order: DateOrder | None = None,
    task: Task = QUIZ,
) -> QuestionFile:
    """Read a file, an hf:// address, `hle`, or the starter pack if `source` is None."""
    if (album := intake().album).is_open:
        is_file = isinstance(source, str | Path)
        album.folder = (
            Path(source).expanduser().absolute().parent.resolve()
            if is_file
            else Path.cwd().resolve()
        )
    table = open_sheet(
        STARTER if source is None else source, columns=columns, sheet=sheet, task=task
    )
    if source is None:
        table = replace(table, name=STARTER_NAME)
    return questions_in(
        table, columns=columns, keep_media=keep_media, seed=seed, date_order=date_order, task=task
    )


def open_sheet(
    source: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    task: Task = QUIZ,
) -> Sheet:
    """A question file's table, in which `cells(question.row)` has a question's other cells."""
    if isinstance(source, str | Path) and hle.is_named_by(source):
        if sheet is not None:
            raise InputError(f"{hle.NAME} has no sheets. Leave out --sheet.")
        return hle.read_exam(with_rationale=task.shows_rationale)
    given = _as_text(columns)
    table = read_sheet(source, sheet=sheet, is_header=partial(is_question_header, given=given))
    if intake().is_format_1:
        return with_nested_fields(table, given)
    # Dates and values are computed with, so their formats do not matter.
    plain = {*NAMES["date"], *NAMES["value"], *(plain_name(given.get(r, "")) for r in _COMPUTED)}
    plain -= {"", *(plain_name(name) for role, name in given.items() if role not in _COMPUTED)}
    numbered = enumerate(map(plain_name, table.columns))
    table = table.as_shown({at for at, name in numbered if {name, str(at + 1)} & plain})
    if "header" in given:
        if given["header"].lower() != "none":
            raise InputError("In --columns, header can only be none: the first row is a question.")
        table = table.without_header()
    return with_nested_fields(with_nested_questions(table, given.get("question", "")), given)


def questions_in(
    table: Sheet,
    *,
    columns: Mapping[str, str] | None = None,
    keep_media: bool = False,
    seed: int = 0,
    date_order: DateOrder | None = None,
    task: Task = QUIZ,
) -> QuestionFile:
    if date_order not in (None, "day-first", "month-first"):
        raise InputError(f"--date-order is day-first or month-first, not {date_order!r}.")
    layout = find_layout(table, _as_text(columns), task)
    table, is_format_1 = layout.table, intake().is_format_1
    if task.shows_rationale:
        taken = {at for own in layout.places.values() for at in own}
        free = {plain_name(name): at for at, name in enumerate(table.columns) if at not in taken}
        layout.places["rationale"] = tuple(free[name] for name in _RATIONALES if name in free)[:1]
    layout.is_marked = layout.is_marked or (not is_format_1 and holds_marked_options(layout))
    shape = "json" * (not (is_format_1 or layout.is_marked) and holds_objects(layout))
    # Where no key is needed, a shape is only a hint.
    shape = "tool" if _expects_calls(layout, task) else shape
    shape = (task.needs_key and task.shape) or shape
    in_ids = {
        at
        for role in ("question", "category", "context", "choices")
        for at in layout.places.get(role, ())
    }
    # These placeholders stand for a role, whichever column has their name.
    usual = {"question", "clue", *filter(layout.places.get, ("category", "context", "choices"))}
    named = [
        at
        for at, name in enumerate(table.columns)
        if is_in(task.templates, name) and at not in in_ids and name not in usual
    ]
    # A prompt that has no place for options is sent a question with its own still in it.
    keeps_options = any("{choices}" not in template for template in task.templates)
    drafter = Drafter(
        layout, keep_media, shape, named, keeps_options=keeps_options, tools=task.tools
    )
    drafts, skipped = [], list(table.skipped)
    for row in layout.table.rows:
        try:
            drafts.append(drafter.draft(row))
        except BadRowError as error:
            skipped.append(Skipped(row.number, str(error)))
    drafts = _with_right_options(drafts, layout, skipped)
    skipped.sort()
    if not drafts:
        why = " ".join(_skip_notes(skipped)) or "It has a header and nothing under it."
        raise InputError(f"{table.name} has no usable question. {why}")
    values = _values(drafts, layout)
    dates, date_problem = _dates(drafts, layout, date_order)
    questions = [
        _question(draft, digest, values.get(draft.value), dates.get(draft.date), seed)
        for draft, digest in zip(drafts, question_ids(drafts), strict=True)
    ]
    if _as_text(columns).get("group", "").lower() == "none" and not layout.places["group"]:
        # A group of its own keeps a question from being grouped by its context.
        questions = [changed(q, group=content_id(q.id)) for q in questions]
    _describe(questions, layout, shape)
    is_waived = task.sends_all or _as_text(columns).get("context", "").lower() == "none"
    if not is_format_1 and (task.reading == "eval" or not is_waived):
        guard(layout, questions, range(len(table.columns)) if is_waived else named)
    if not is_format_1:
        warn_of_raw_keys(layout, questions, named, task, shape)
    intake().has_parts |= any(q.pictures or q.tools or q.turns for q in questions)
    all_choices = all(question.choices for question in questions)
    used = {role: layout.name(role) for role in (*ROLES, "wrong options", "media")}
    if layout.is_marked and not used["choices"]:
        used["choices"] = used["answer"]
    if layout.category_in_clue:
        used["category"] = used["question"]
    return QuestionFile(
        name=well_formed(table.name),
        questions=questions,
        skipped=skipped,
        style="choice" if all_choices else "jeopardy" if layout.jeopardy else "plain",
        columns={role: header for role, header in used.items() if header},
        notes=[*table.notes, *layout.notes, *_skip_notes(skipped)],
        date_problem=date_problem,
        layout=layout,
        shape=shape,
    )


def _describe(questions: Sequence[Question], layout: Layout, shape: str) -> None:
    if copies := [q.row for q in questions if q.id != content_id(q.id)]:
        layout.notes.append(
            f"{COPIES_NOTE} {_rows(copies)}. "
            "Every copy is kept, but the statistics count a question once."
        )
    if several := [q.row for q in questions if q.choices and len(q.answers) > 1]:
        layout.notes.append(f"Several options are right in {_rows(several)}, and all are needed.")
    if shape == "tool" and (silent := sum(q.answers == (NO_CALL,) for q in questions)):
        layout.notes.append(f"No call is expected in {count_of(silent, 'row')}.")


def _expects_calls(layout: Layout, task: Task) -> bool:
    keys, own = layout.places.get("answer"), layout.places.get("tools", ())
    if task.has_text_keys or not (keys and (task.tools or own)):
        return False
    # A rubric or a check needs no key, and the one that is there may be a text.
    return task.needs_key or any(
        names_a_tool(row.cells[keys[0]], [row.cells[at] for at in own], task.tools)
        for row in layout.sample_rows()
    )


def _as_text(columns: Mapping[str, str] | None) -> dict[str, str]:
    return {role: str(name).strip() for role, name in (columns or {}).items()}


def _with_right_options(drafts: list[Draft], layout: Layout, skipped: list[Skipped]) -> list[Draft]:
    if layout.is_marked and len(drafts) > 2 and all(draft.right[:1] == (0,) for draft in drafts):
        layout.notes.append("The right option always comes first, so the options are shuffled.")
        for draft in drafts:
            draft.shuffle = True
    unsettled = [draft for draft in drafts if draft.options and draft.answers and not draft.right]
    if not unsettled:
        return drafts
    try:
        keys = [(part, draft.options) for draft in unsettled for part in draft.answers]
        way, key = find_key(keys, layout.known.counts_from)
    except AmbiguousKeyError as error:
        raise InputError(
            f"The answers in the column {layout.name('answer')!r} of {layout.table.name} {error}. "
            "Write them as letters, with A for the first option."
        ) from None
    numbered = key not in (by_letter, by_text)
    if numbered and layout.known.counts_from is None:
        layout.notes.append(f"The answers were read as {way}.")
    readers = (key, by_letter) if numbered else (key, by_letter, by_text)
    for draft in unsettled:
        for reader in readers:
            if None not in (places := [reader(part, draft.options) for part in draft.answers]):
                draft.right = tuple(sorted({place for place in places if place is not None}))
                break
        else:
            skipped.append(Skipped(draft.row, "its answer is not one of its options"))
    return [draft for draft in drafts if draft.right or not (draft.options and draft.answers)]


def _values(drafts: list[Draft], layout: Layout) -> dict[str, int | None]:
    texts = {draft.value for draft in drafts}
    values = {text: read_value(text) for text in texts if not is_missing(text)}
    if unread := [draft for draft in drafts if values.get(draft.value, 0) is None]:
        layout.notes.append(_unread_note("value", layout, unread, unread[0].value))
    # The per-season dumps give Final Jeopardy! the value 0.
    return {text: value for text, value in values.items() if value or not layout.jeopardy}


def _dates(
    drafts: list[Draft], layout: Layout, order: DateOrder | None
) -> tuple[dict[str, datetime.date | None], str | None]:
    dated = [draft for draft in drafts if draft.date and not is_missing(draft.date)]
    column = f"The column {layout.name('date')!r} of {layout.table.name}"
    flag = "--date-order day-first or --date-order month-first"
    try:
        dates = read_dates((draft.date for draft in dated), order)
    except AmbiguousDatesError as error:
        return {}, f"{column} {error}. Say which with {flag}."
    unread = [draft for draft in dated if dates[draft.date] is None]
    if 2 * len(unread) > len(dated):
        return {}, (
            f"{column} does not read as dates: row {unread[0].row:,} has "
            f"{shorten(unread[0].date, 40)!r}. Write them as 2024-12-31, or check --date-order."
        )
    if unread:
        layout.notes.append(_unread_note("date", layout, unread, unread[0].date))
    return dates, None


def _question(
    draft: Draft, digest: str, value: int | None, date: datetime.date | None, seed: int
) -> Question:
    answers, options = draft.answers, draft.options
    if right := draft.right:
        if draft.shuffle:
            shuffled = sorted(options)
            derive_rng(seed, f"options/{digest}").shuffle(shuffled)
            right, options = tuple(shuffled.index(options[at]) for at in right), tuple(shuffled)
        answers = tuple(LETTERS[at] for at in sorted(right))
    asked = (digest, draft.text, answers, draft.category, value, date, options, draft.context)
    return Question(*asked, draft.row, draft.group, {}, draft.turns, draft.pictures, draft.tools)


def _unread_note(role: str, layout: Layout, drafts: list[Draft], example: str) -> str:
    return (
        f"No {role} could be read from the column {layout.name(role)!r} in "
        f"{_rows([draft.row for draft in drafts])}, as in {shorten(example, 40)!r}."
    )


def _skip_notes(skipped: list[Skipped]) -> list[str]:
    rows = defaultdict(list)
    for row, reason in skipped:
        rows[reason].append(row)
    notes = []
    if media := rows.pop(NEEDS_MEDIA, None):
        notes.append(
            f"Left out {count_of(len(media), 'question that needs', 'questions that need')} "
            "a picture or sound; --images sends pictures, and --keep-media asks without them."
        )
    if pictures := rows.pop(hle.NEEDS_PICTURE, None):
        notes.append(hle.picture_note(len(pictures)))
    reasons = list(rows)
    notes += [f"Left out {_rows(rows[reason])}: {reason}." for reason in reasons[:_SHOWN]]
    if others := sorted(row for reason in reasons[_SHOWN:] for row in rows[reason]):
        notes.append(f"Left out {_rows(others)} for other faults.")
    return notes


def _rows(numbers: list[int]) -> str:
    shown = [str(number) for number in numbers[:_SHOWN]]
    if len(numbers) > _SHOWN:
        shown.append(f"{len(numbers) - _SHOWN:,} more")
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(shown)}"
