"""Which column is a task's input and which its key, where names alone would mislead."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal

from podium.errors import InputError
from podium.questions.cells import NUMBER, text_of, unpack
from podium.questions.code_columns import settle_code
from podium.questions.columns import NAMES, Layout, layout_error, plain_name
from podium.questions.selection import folded
from podium.records import Record, Tool
from podium.text import listed

# Beside one of the first, a column of the second holds some system's reply.
_SURE_KEYS = re.compile(r"groundtruths?|(expected|reference|gold)(answer|output)")
_LIKELY_KEYS = re.compile(rf"{_SURE_KEYS.pattern}|expected|references?|ideal|gold|targets?")
_REPLIES = ("answer", "response", "output", "completion")
_LABELS = re.compile(r"(gold|true)?(label|class|category|intent|sentiment|tag|emotion)(text|name)?")
_ID = re.compile(r"(.*[\W_])?(id|idx|uuid|index)|.*[a-z](?-i:Id|ID)|unnamed: 0|", re.IGNORECASE)
_PASSAGES = ("contexts", "retrievedcontexts")
# promptfoo's name for a row's own checks.
CHECKS_COLUMN = re.compile(r"__expected\d*")
# Such a check only gives the answer.
ASSERTED_KEY = re.compile(
    r"(?s)(?:(?:equals|i?contains):\s*|(?![a-z-]+(?:\(.*\))?:|(?:is|contains)-))(.+)"
)


class Task(Record, frozen=True):
    """What is known of a file before it is read."""

    # "quiz" goes by names, and warns of doubts. "eval" needs no usual names, and never guesses.
    reading: Literal["quiz", "eval"] = "quiz"
    needs_key: bool = True
    # The scorer that the user chose, if it decides how a key is read.
    shape: Literal["", "json", "set", "tool"] = ""
    templates: tuple[str, ...] = ()
    # A seat takes the whole row, or nothing is sent at all.
    sends_all: bool = False
    runs_code: bool = False
    # For every row that has none of its own.
    tools: tuple[Tool, ...] = ()
    # The user chose a scorer of text, so a key is no call even beside tools.
    has_text_keys: bool = False
    # People are shown why a key is right, so a column that says so is in use.
    shows_rationale: bool = False


QUIZ = Task()


def is_named_as_labels(header: str) -> bool:
    return bool(_LABELS.fullmatch(plain_name(header)))


def holds_its_own_replies(columns: Sequence[str]) -> bool:
    """As a ragas file does, under `answer`."""
    names = list(map(plain_name, columns))
    return "answer" in names and any(map(_SURE_KEYS.fullmatch, names))


def settle_roles(layout: Layout, given: Mapping[str, str], task: Task) -> None:
    table, places = layout.table, layout.places
    named = [at for at, name in enumerate(table.columns) if is_in(task.templates, name)]
    layout.checks = [name for name in table.columns if CHECKS_COLUMN.fullmatch(name)]
    if task.reading == "quiz" and layout.checks == [layout.name("answer")]:
        layout.has_asserted_keys = layout.share("answer", ASSERTED_KEY.fullmatch) == 1
        layout.checks *= not layout.has_asserted_keys
    layout.needs_key = task.needs_key and not layout.checks
    settle_code(layout, runs_code=task.runs_code, named=named)
    if "question" not in given and not places.get("question"):
        places["question"] = tuple(named[:1])
    if "answer" not in given and table.rows and not layout.has_asserted_keys:
        _settle_key(layout, task, named)
    if task.reading == "eval" and table.rows:
        _find_unnamed(layout, given, task, named)
    if (
        "context" not in given
        and not places.get("context")
        and (layout.replies or task.reading == "eval")
    ):
        places["context"] = _free(layout, lambda name: plain_name(name) in _PASSAGES)[:1]
    if not places.get("answer"):
        return
    key = places["answer"][0]
    twins = {at for at in range(len(table.columns)) if at != key and _gives_away(layout, at, key)}
    in_words = [
        at
        for at in sorted(twins)
        if is_named_as_labels(table.columns[at]) and not layout.share_in(at, NUMBER.fullmatch)
    ]
    if (
        "answer" not in given
        and in_words
        and layout.share_in(key, NUMBER.fullmatch) == 1
        and is_named_as_labels(table.columns[key])
    ):
        # A model can give a label's name, but cannot know its number.
        places["answer"] = (in_words[0],)
    for role in ("category", "context"):
        if role not in given and twins.intersection(places.get(role, ())).difference(named):
            layout.notes.append(
                f"The column {layout.name(role)!r} repeats the key, so it is not sent."
            )
            places[role] = ()
    layout.withheld |= {*places["answer"], *twins.difference(places["question"])}
    sources = table.derived.get(table.columns[key], ())
    layout.withheld |= {at for at, name in enumerate(table.columns) if name in sources}
    if key in named and table.columns[key] not in ("question", "clue"):
        layout.warnings.append(f"The prompt names {{{table.columns[key]}}}, which is the key.")


def is_in(templates: tuple[str, ...], column: str) -> bool:
    return any(
        re.search(rf"(?<!\{{)\{{{re.escape(column)}\}}", text) for text in templates if column
    )


def _free(
    layout: Layout, is_wanted: Callable[[str], object], but: Collection[str] = ()
) -> tuple[int, ...]:
    """The wanted columns that play no role, or only one of `but`."""
    taken = {at for role, own in layout.places.items() if role not in but for at in own}
    taken.update(layout.empty)
    columns = enumerate(layout.table.columns)
    return tuple(at for at, name in columns if at not in taken and is_wanted(name))


def _settle_key(layout: Layout, task: Task, named: list[int]) -> None:
    places, columns = layout.places, layout.table.columns
    if places.get("choices") or places.get("wrong options") or not places.get("answer"):
        return
    usual = (*NAMES["answer"], "groundtruths")
    others = _free(
        layout,
        lambda name: plain_name(name) in usual and not CHECKS_COLUMN.fullmatch(name),
        ["answer"],
    )
    is_odd_name = plain_name(layout.name("answer")) not in NAMES["answer"]
    others = tuple(
        dict.fromkeys([*places["answer"] * (is_odd_name or places["answer"][0] in others), *others])
    )
    keys = [
        at
        for at in others
        if not _is_an_id(layout, at) and not (at in named and task.reading == "eval")
    ]
    keys = [at for at in keys if at == keys[0] or not _gives_away(layout, at, keys[0])]
    layout.withheld |= set(others).difference(named) - {
        at for at in others if _is_an_id(layout, at)
    }
    names = {at: plain_name(columns[at]) for at in keys}
    trusted = _LIKELY_KEYS if "answer" not in names.values() else _SURE_KEYS
    # A key that nobody filled in still shows what the column beside it is.
    present = [*names.values(), *(plain_name(columns[at]) for at in layout.empty)]
    is_log = layout.known.has_replies
    if any(map(trusted.fullmatch, present)) or (is_log and "answer" not in present):
        layout.replies = tuple(at for at in keys if names[at] in _REPLIES)
        keys = [at for at in keys if at not in layout.replies]
    elif is_log and [*names.values()] == ["answer"]:
        layout.warnings.append(
            f"The key is taken from {columns[keys[0]]!r}, where ragas keeps a system's reply. "
            f"If it holds right answers, {layout.flag(answer=layout.spelled(keys[0]))} says so."
        )
    # A worked solution beside a final answer is no rival.
    keys = [at for at in keys if len(keys) == 1 or names[at] != "solution"]
    keys = [at for at in keys if at == keys[0] or not _spells_out(layout, at, keys[0])]
    if task.reading == "eval" and len(keys) == 1 and names[keys[0]] in _REPLIES[1:]:
        keys += [at for at in _free(layout, is_named_as_labels, ["category"]) if at not in named]
    places["answer"] = tuple(keys[:1])
    if len(keys) < 2:
        return
    if task.reading == "quiz":
        flag = layout.flag(answer=layout.spelled(keys[1]))
        layout.warnings.append(
            f"The key is taken from {columns[keys[0]]!r}, though {columns[keys[1]]!r} could be it. "
            f"If it is, add {flag}."
        )
    elif layout.needs_key:
        raise _rival_keys(layout, keys)
    else:
        places["answer"] = ()


def _find_unnamed(layout: Layout, given: Mapping[str, str], task: Task, named: list[int]) -> None:
    """A column takes a role that no name gives it only if no other column could."""
    places, columns = layout.places, layout.table.columns

    def left() -> list[int]:
        free = _free(layout, lambda name: not name.startswith("__"), {"category"} - given.keys())
        return [at for at in free if at not in named and not _is_an_id(layout, at)]

    if "question" not in given and not places.get("question"):
        prose = [
            at for at in left() if layout.share_in(at, lambda text: len(text.split()) > 2) > 0.5
        ]
        # Text and then objects is extraction. The other way round, either could be the input.
        prose[1:] = [at for at in prose[1:] if layout.share_in(at, _is_an_object) <= 0.5]
        places["question"] = tuple(prose) if len(prose) == 1 else ()
    if places.get("answer") or "answer" in given or layout.replies or not places.get("question"):
        return
    if not layout.needs_key:
        # A category may be the key, or only about the row: it is neither scored by nor given away.
        layout.withheld |= {at for at in left() if is_named_as_labels(columns[at])}
        objects = [at for at in left() if layout.share_in(at, _is_an_object) > 0.5]
        layout.withheld |= set(objects)
        places["answer"] = tuple(objects) if len(objects) == 1 and task.shape == "json" else ()
        return
    keys = [at for at in left() if is_named_as_labels(columns[at])] or left()
    keys = [at for at in keys if at == keys[0] or not _gives_away(layout, at, keys[0])]
    if len(keys) > 1:
        # A key's values tend to come again, and a running number's never do.
        keys.sort(key=lambda at: len({text_of(row.cells[at]) for row in layout.sample_rows()}))
        raise _rival_keys(layout, keys)
    # A header that is among its own values is a row of data, and a list of ids is no key either.
    if keys and not (
        layout.share_in(keys[0], columns[keys[0]].__eq__)
        or re.search(r"(^|_)ids?(_|$)", columns[keys[0]])
    ):
        places["answer"] = tuple(keys)
        places["category"] = tuple(at for at in places.get("category", ()) if at not in keys)


def _is_an_object(text: str) -> bool:
    return isinstance(unpack(text), Mapping)


def _rival_keys(layout: Layout, keys: list[int]) -> InputError:
    names = [layout.table.columns[at] for at in keys[:5]]
    problem = f"has more than one column that could be the key: {listed(names)}"
    flags = " or ".join(layout.flag(answer=layout.spelled(at)) for at in keys[:5])
    return layout_error(layout.table, problem, flags)


def _is_an_id(layout: Layout, at: int) -> bool:
    name = layout.table.columns[at]
    if plain_name(name) != "key":
        return (
            bool(_ID.fullmatch(name))
            and plain_name(name) not in NAMES["answer"]
            and not is_named_as_labels(name.removesuffix("_id"))
        )
    # An answer key comes after its question, or repeats itself.
    values = [text_of(row.cells[at]) for row in layout.table.rows]
    return at < max(layout.places.get("question", ()), default=0) and len(set(values)) == len(
        values
    )


def _spells_out(layout: Layout, at: int, key: int) -> bool:
    """As "The answer is 9." does, in every row."""
    pairs = ((text_of(row.cells[at]), text_of(row.cells[key])) for row in layout.sample_rows())
    found = [len(own) > len(right) + 8 and right in own for own, right in pairs]
    return sum(found) > 0.9 * len(found)


def _gives_away(layout: Layout, at: int, key: int) -> bool:
    rows = layout.sample_rows()
    pairs = [(folded(text_of(row.cells[at])), folded(text_of(row.cells[key]))) for row in rows]
    # The same words, or other names for the same few labels.
    kinds = [len(set(own)) for own in (pairs, *zip(*pairs, strict=True))]
    is_renamed = len(set(kinds)) == 1 and 1 < kinds[0] <= len(rows) / 3
    return is_renamed or sum(bool(own) and own == right for own, right in pairs) > 0.9 * len(rows)
