"""Guards against a file whose questions or keys lean on something that nobody is shown."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from podium.errors import InputError
from podium.questions.cells import Cell, text_of, unpack
from podium.questions.columns import Layout, plain_name
from podium.questions.intake import intake
from podium.questions.pictures import is_picture
from podium.questions.split import answer_texts
from podium.questions.task import Task
from podium.records import Question, content_id
from podium.text import listed, shorten

# Four words, or as much in a script without spaces.
_RUNNING = re.compile(r"[^\W\d_]{2}\S*+(?:\s++\S++){3}|[\u0e00-\u0e7f\u3040-\u9fff]{8}")
_OPENING = 300
# Fewer are slips, as any large file has.
_CLASHING_SHARE = 0.1
_WORKING = re.compile(r"explanation|rationale|solution|reasoning|^exp$")
_LETTER_KEY = re.compile(r"\(?[A-J]\)?|\(?[a-e]\)?")
_INDEX_KEY = re.compile(r"\d(\.0)?")
_INDEX_NAME = re.compile(r"(idx|index|option|choice)$|^cop$")


def guard(layout: Layout, questions: Sequence[Question], named: Collection[int]) -> None:
    """`named` are the columns that a prompt names."""
    table, free = layout.table, _unused(layout, named)
    _warn_of_pictures(layout, questions, free)
    unsent = [at for at in free if table.columns[at] not in layout.checks and _is_prose(layout, at)]
    keyed = [at for at in unsent if _holds_key(layout, at, questions)]
    unsent.sort(key=keyed.__contains__)
    # A passage holds its answer too, but these do nothing else.
    spoilers = [at for at in keyed if _is_working(layout, at) or _holds(layout, at, "question")]
    clashes, suspects = _clashes(questions), sorted(unsent, key=spoilers.__contains__)
    is_unclear = sum(map(len, clashes)) > _CLASHING_SHARE * len(questions)
    if unsent and not (is_unclear or named):
        clashes, suspects = _shared_stems(questions), [at for at in unsent if at not in spoilers]
    elif not is_unclear:
        clashes = []
    for at in suspects if clashes else []:
        told = [
            rows for rows in clashes if len({text_of(table.row(q.row).cells[at]) for q in rows}) > 1
        ]
        if 2 * len(told) > len(clashes):
            first, send = told[0][0], f"Send that with {_flag(layout, at)}, or go"
            if at in spoilers:
                send = "That gives the key away, so mend the questions, or go"
            raise InputError(
                f"In {table.name}, {shorten(first.text, 60)!r} comes again with another key, so it "
                f"makes no sense without the column {_name(layout, at)!r}. "
                f"{send} on without it with {layout.flag(context='none')}."
            )
    if unsent:
        names = listed([_name(layout, at) for at in unsent[:10]])
        advice = f"If the questions need it, add {_flag(layout, unsent[0])}."
        if unsent[0] in keyed:
            advice = "It holds the key, so make it the context only if it is a passage to read."
        layout.warnings.append(f"Text that the models are not shown: {names}. {advice}")
    elif is_unclear:
        layout.warnings.append(
            "Rows with the same input have different keys, so another column may be needed. "
            "Name the columns to send in a --prompt, as {column}."
        )


def _warn_of_pictures(layout: Layout, questions: Sequence[Question], free: Sequence[int]) -> None:
    bare = [layout.table.row(q.row) for q in islice((q for q in questions if not q.pictures), 100)]
    for at in free:
        if any(is_picture(row.cells[at], or_its_name=True) for row in bare):
            flag = layout.flag(image=layout.spelled(at)) + " --images" * (
                not intake().album.is_open
            )
            layout.warnings.append(
                f"Pictures that the models are not shown: {_name(layout, at)}. "
                f"If the questions need them, add {flag}."
            )
            return


def warn_of_raw_keys(
    layout: Layout, questions: Sequence[Question], named: Sequence[int], task: Task, shape: str
) -> None:
    if not (task.sends_all or "choices" in layout.given or layout.jeopardy):
        _lost_options(layout, questions, named)
    if any(q.choices[0].startswith('{"') for q in questions if q.choices):
        _objects(layout, "choices", "")
    # A task that wants JSON says so.
    key = layout.name("answer").lower()
    asked = (*task.templates, questions[0].text, questions[0].context, key)
    # A benchmark's "answer" may be an object that holds the answer; "expected" is what is wanted.
    is_meant = task.shape or (task.reading == "eval" and "answer" not in key)
    if shape == "json" and not (is_meant or any("json" in text.lower() for text in asked)):
        _objects(layout, "answer", " If the models are to write JSON, add --score json.")


def _lost_options(layout: Layout, questions: Sequence[Question], named: Sequence[int]) -> None:
    """Keys that point at options, where none are sent."""
    keys = [q.answers[0] for q in questions if q.answers and not q.choices]
    is_letters = 2 * sum(bool(_LETTER_KEY.fullmatch(key)) for key in keys) > len(keys)
    if not keys or not (is_letters or all(map(_INDEX_KEY.fullmatch, keys))):
        return
    series = defaultdict(list)
    for at in (free := _unused(layout, named)):
        if stem := re.fullmatch(r"(.+)\d|(.+[\W_])[a-zA-Z]", layout.table.columns[at]):
            series[stem[1] or stem[2]].append(at)
    found = [own for own in series.values() if len(own) > 1]
    found += [[at] for at in free if layout.share_in(at, _is_a_list) > 0.9]
    if found or (
        not named and (is_letters or _INDEX_NAME.search(plain_name(layout.name("answer"))))
    ):
        flag = layout.flag(choices=layout.spelled(*found[0]) if found else "NAME")
        layout.warnings.append(
            f"The keys in {layout.name('answer')!r} look like the letters or numbers of options, "
            f"but no options were found. Name them with {flag}, or write choices=none there."
        )


def _objects(layout: Layout, role: str, otherwise: str) -> None:
    """For keys or options that are used as the JSON that they are."""
    cells = map(unpack, layout.sample(role))
    items = (item for cell in cells for item in (cell if isinstance(cell, tuple) else [cell]))
    if fields := next((list(item) for item in items if isinstance(item, Mapping)), None):
        layout.warnings.append(
            f"The column {layout.name(role)!r} holds objects, which are used whole, as JSON. To "
            f"use one field ({shorten(', '.join(fields), 80)}), add "
            f"{layout.flag(**{role: f'{layout.name(role)}.FIELD'})}.{otherwise}"
        )


def _is_a_list(text: str) -> bool:
    return not isinstance(cell := unpack(text), str) and len(cell) > 1


def _unused(layout: Layout, named: Collection[int]) -> list[int]:
    table = layout.table
    used = {*named, *layout.withheld, *(at for own in layout.places.values() for at in own)}
    sources = {name for at in used for name in table.derived.get(table.columns[at], ())}
    return [at for at, name in enumerate(table.columns) if at not in used and name not in sources]


def _name(layout: Layout, at: int) -> str:
    return shorten(layout.table.columns[at], 60) or str(at + 1)


def _flag(layout: Layout, at: int) -> str:
    return layout.flag(context=layout.spelled(*layout.places.get("context", ()), at))


def _is_working(layout: Layout, at: int) -> bool:
    return bool(_WORKING.search(plain_name(layout.table.columns[at])))


def _holds(layout: Layout, at: int, role: str) -> bool:
    own, rows = layout.places[role][0], layout.sample_rows()
    return 2 * sum(text_of(row.cells[own]) in text_of(row.cells[at]) for row in rows) > len(rows)


def _holds_key(layout: Layout, at: int, questions: Sequence[Question]) -> bool:
    def holds(q: Question) -> bool:
        text = " ".join(_texts(layout.table.row(q.row).cells[at])).casefold()
        key = answer_texts(q)[0].casefold()
        # A digit or a short word turns up inside others.
        return key in (text if len(key) > 2 else re.findall(r"\w+", text))

    sample = [q for q in questions[:: len(questions) // 100 + 1] if q.answers]
    return _is_working(layout, at) or 2 * sum(map(holds, sample)) > len(sample)


def _is_prose(layout: Layout, at: int) -> bool:
    """Running text that varies by row, and is no part of what is sent."""
    sent = [own for role in ("question", "context") for own in layout.places.get(role, ())]
    rows = [row for row in layout.sample_rows() if text_of(row.cells[at])]
    texts = [
        text
        for row in rows
        if _RUNNING.search(
            text := max(_texts(unpack(row.cells[at])), key=len, default="")[:_OPENING]
        )
        and not any(text.strip() in text_of(row.cells[own]) for own in sent)
    ]
    return 2 * len(texts) >= len(rows) and len(set(texts)) > 1


def _texts(cell: Cell) -> Iterator[str]:
    if isinstance(cell, str):
        yield cell
    else:
        for item in cell.values() if isinstance(cell, Mapping) else cell:
            yield from _texts(item)


def _clashes(questions: Sequence[Question]) -> list[list[Question]]:
    """The copies of each question that has more than one key."""
    repeated = {content_id(q.id) for q in questions if q.id != content_id(q.id)}
    copies = defaultdict(list)
    for question in questions if repeated else []:
        if content_id(question.id) in repeated:
            copies[content_id(question.id)].append(question)
    return [own for own in copies.values() if len({q.answers for q in own}) > 1]


def _shared_stems(questions: Sequence[Question]) -> list[list[Question]]:
    """Questions that differ only in their options, if most do: any exam has a few."""
    alike = defaultdict(list)
    for q in questions:
        alike[q.category, q.text, q.context].append(q)
    found = [own for own in alike.values() if len({q.choices for q in own}) > 1]
    return found if 2 * sum(map(len, found)) > len(questions) else []
