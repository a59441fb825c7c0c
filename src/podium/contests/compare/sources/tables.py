"""Plain tables of scores: long, with a row for each answer, or wide, with a column per model."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from podium.contests.compare.log import NO_DETAIL, Log, score_of
from podium.contests.compare.records import Detail, Item
from podium.contests.compare.sources import votes
from podium.contests.compare.sources.places import Places, cell_reader, given_places
from podium.errors import InputError
from podium.questions.answer_columns import skipped_warnings
from podium.questions.cells import Cell, text_of
from podium.questions.columns import NAMES, layout_error, named_column, plain_name
from podium.questions.intake import caution
from podium.questions.sheets import Row, Sheet, read_sheet
from podium.records import Usage
from podium.text import listed_briefly, shorten, well_formed

# Names as `plain_name` spells them, the surest first.
_NAMES = {
    "id": "id questionid itemid taskid sampleid docid caseid testid exampleid instanceid promptid "
    "problemid qid uid item case sample example",
    "model": "model modelname modelid contestant system provider candidate",
    "score": "score passed correct iscorrect pass success accuracy acc exactmatch grade rating "
    "reward value result",
    "question": " ".join(NAMES["question"]),
    "answer": "answers answer target expected reference gold",
    "response": "response output reply completion prediction",
    "context": "context passage",
    "category": "category subject topic",
    "group": "group groupid",
    "task": "task benchmark dataset",
    "metric": "metric scorer",
    "repeat": "repeat epoch trial attempt",
    "error": "error",
    "cost": "cost costusd",
    "latency": "latency latencys latencyms",
    "input_tokens": "inputtokens prompttokens tokensin",
    "output_tokens": "outputtokens completiontokens tokensout",
}
ROLES = tuple(dict.fromkeys([*_NAMES, *votes.ROLES]))
_OF_AN_ITEM = ("id", "question", "answer", "context", "category", "group", "task")
_OF_A_CALL = ("input_tokens", "output_tokens", "cost", "latency")
_INDEXES = ("index", "idx", "row", "no", "unnamed0", "")
_NO_ERROR = ("none", "null", "nan", "na", "n/a", "-")
_SUMMARY = re.compile(r"(grand )?total|average|avg|mean|sum|overall", re.IGNORECASE)
_SUFFIX = re.compile(r"\.(csv|tsv|txt|jsonl?|parquet|xlsx)(\.gz)?$", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[$-]?(0,\d+|\d+,(\d\d?|\d{4,}))\s*%?")
_SAMPLED, _LAST_ROWS = 2000, 5
Number = Callable[[Row], float | None]


class How(NamedTuple):
    columns: Mapping[str, str]
    sheet: str | None
    # On a declared scale, 90% is 90.
    has_scale: bool


def read(source: object, how: How) -> list[Log]:
    table = read_sheet(source, sheet=how.sheet, is_header=_is_header)
    if not table.rows:
        raise InputError(f"{table.name} has a header and nothing under it.")
    for note in table.notes:
        caution(f"{table.name}: {note}")
    for warning in skipped_warnings(table):
        caution(warning)
    if cast := votes.read(table, how.columns):
        return [Log(well_formed(table.name), "", votes=cast)]
    numbers = [_number_in(table, at, how) for at in range(len(table.columns))]
    of_scores = list(_columns_of_scores(table, numbers))
    places = _places(table, how.columns, of_scores)
    taken = {at for role, own in places.items() if role != "score" for at in own}
    numeric = {at: numbers[at] for at in [*places.get("score", ()), *of_scores] if at not in taken}
    unread = [
        name
        for at, name in enumerate(table.columns)
        if at not in {*numeric, *taken} and plain_name(name) not in _INDEXES
    ]
    if "model" in places or "score" in places:
        if not places.keys() & {"id", "question"} and "model" in places:
            raise layout_error(table, "does not say which item a score is for", "--columns id=NAME")
        if "score" not in places and (len(numeric) != 1 or unread):
            raise layout_error(table, "has no column known as the score", "--columns score=NAME")
        return _long(table, places, numeric, numbers)
    if not numeric:
        raise layout_error(table, "has no scores", "--columns id=NAME,model=NAME,score=NAME")
    if unread:
        caution(f"These columns of {table.name} hold no scores: {listed_briefly(unread)}.")
    for role, (at, *_) in places.items():
        if at in of_scores and role != "id" and role not in how.columns:
            caution(
                f"{table.columns[at]} is not taken for a model. If it is one, add --columns "
                f"{role}=none."
            )
    return _wide(table, places, numeric)


def _is_header(cells: Sequence[str]) -> bool:
    usual = {*_NAMES["id"].split()[:8], "model", "score", "question", "winner"}
    return sum(map(bool, cells)) > 1 and not usual.isdisjoint(map(plain_name, cells))


def _places(
    table: Sheet, given: Mapping[str, str], of_scores: Sequence[int]
) -> dict[str, tuple[int, ...]]:
    places = given_places(table, given)
    for role, names in _NAMES.items():
        taken = {at for own in places.values() for at in own}
        # Without a check by text, or an id to pair by, the column is still no model.
        is_sought = role not in given or (role not in places and role in ("id", "question"))
        if is_sought and (found := named_column(table, names.split(), taken)):
            places[role] = found
    # A wide table's model may be called "candidate".
    if (
        "model" not in given
        and "score" not in places
        and places.get("model", (-1,))[0] in of_scores
    ):
        del places["model"]
    if not places.keys() & {"id", "question"}:
        # pandas numbers a long table's rows, and not its items.
        indexes = _INDEXES[:-2] if "model" in places else _INDEXES
        if "task" in places and "task" not in given:
            places["id"] = places.pop("task")
        elif found := named_column(table, indexes, set()):
            places["id"] = found
    return places


def _number_in(table: Sheet, at: int, how: How) -> Number:
    """One cell may show that a column's commas are decimal ones."""
    cells = (text_of(row.cells[at]) for row in _sample(table))
    comma = "." if table.delimiter == ";" or any(map(_DECIMAL_COMMA.fullmatch, cells)) else ""
    around = "$% " if how.has_scale else "$ "

    def number(row: Row) -> float | None:
        cell = row.cells[at]
        return score_of(cell.strip(around).replace(",", comma)) if isinstance(cell, str) else None

    return number


def _sample(table: Sheet) -> list[Row]:
    return table.rows[:: len(table.rows) // _SAMPLED + 1]


def _columns_of_scores(table: Sheet, numbers: Sequence[Number]) -> Iterator[int]:
    for at, name in enumerate(table.columns):
        found = [numbers[at](row) is not None for row in _sample(table) if row.cells[at]]
        if plain_name(name) not in _INDEXES and 2 * sum(found) >= (len(found) or 1):
            yield at


def _items(table: Sheet, places: Places) -> Iterator[tuple[Row, Item, str]]:
    """With each one's task. Without an id, an item goes by its text, or else by its place."""
    own = [at for role in _OF_AN_ITEM for at in places.get(role, ())]
    readers = [cell_reader(places, role) for role in _OF_AN_ITEM]
    known: dict[str | tuple[str, ...], tuple[Item, str]] = {}
    for place, row in enumerate(table.rows, 1):
        cells = row.cells
        key = text_of(cells[own[0]]) if len(own) == 1 else tuple(text_of(cells[at]) for at in own)
        if (found := known.get(key)) is None:
            name, text, answer, context, category, group, task = (read(row) for read in readers)
            if not name and "id" in places:
                raise InputError(f"{table.name}, row {row.number:,}: the id is empty.")
            if _SUMMARY.fullmatch(name or text) and len(table.rows) - place < _LAST_ROWS:
                caution(f"Left out row {row.number:,} of {table.name}, which sums up the others.")
                continue
            item = Item(name, text, (answer,) * bool(answer), (), context, category, group)
            if name or text:
                found = known[key] = item, task
            else:
                found = Item(str(place), category=category, group=group), task
        yield row, *found


def _unscored(cell: Cell) -> Detail:
    return Detail("", shorten(text_of(cell), 200), "not a score" if text_of(cell) else "no score")


def _wide(table: Sheet, places: Places, models: Mapping[int, Number]) -> list[Log]:
    if len({table.columns[at] for at in models}) < len(models):
        raise InputError(f"Two columns of {table.name} have one name. Rename one.")
    logs: dict[tuple[int, str], Log] = {}
    for row, item, task in _items(table, places):
        for at, number in models.items():
            if (log := logs.get((at, task))) is None:
                log = logs[at, task] = _log(table, places, table.columns[at], task)
            score = number(row)
            log.add(
                item, {"score": score}, _unscored(row.cells[at]) if score is None else NO_DETAIL
            )
    return list(logs.values())


def _long(
    table: Sheet, places: Places, metrics: Mapping[int, Number], numbers: Sequence[Number]
) -> list[Log]:
    model_in, metric_in, reply_in, error_in = (
        cell_reader(places, role) for role in ("model", "metric", "response", "error")
    )
    has_details = bool(places.keys() & {"response", "error", "metric"})
    of_a_call = {role: places[role][0] for role in _OF_A_CALL if role in places}
    named, first = [(table.columns[at], own) for at, own in metrics.items()], next(iter(metrics))
    logs: dict[tuple[str, str, str], Log] = {}
    for row, item, task in _items(table, places):
        model = model_in(row) if "model" in places else _SUFFIX.sub("", Path(table.name).name)
        scores = {name: number(row) for name, number in named}
        score, metric = scores[named[0][0]], metric_in(row) if has_details else ""
        detail = _unscored(row.cells[first]) if score is None else NO_DETAIL
        if has_details:
            scores = {metric: score} if metric else scores
            detail = Detail(reply_in(row), detail.reason, detail.cause)
            if (error := error_in(row)) and score_of(error) != 0 and error.lower() not in _NO_ERROR:
                scores, detail = dict.fromkeys(scores), Detail(reply_in(row), error, "error")
        if (log := logs.get((model, task, metric))) is None:
            if not model:
                raise InputError(f"{table.name}, row {row.number:,}: the model is empty.")
            log = logs[model, task, metric] = _log(table, places, model, task)
        log.add(item, scores, detail)
        if of_a_call:
            amounts = {r: _amount(table, row, at, numbers[at]) for r, at in of_a_call.items()}
            sent, written, cost, latency = map(amounts.get, _OF_A_CALL)
            usage = None if sent is None or written is None else Usage(round(sent), round(written))
            if usage or cost is not None or not detail.cause:
                log.pay(usage, cost, latency)
    return list(logs.values())


def _amount(table: Sheet, row: Row, at: int, number: Number) -> float | None:
    amount, text, name = number(row), text_of(row.cells[at]), table.columns[at]
    if amount is None and text.lower() in ("", *_NO_ERROR):
        return None
    if amount is None or not 0 <= amount <= 1e15 or ("token" in name.lower() and amount % 1):
        raise InputError(
            f"{table.name}, row {row.number:,}: {name} cannot be {shorten(text, 40)!r}."
        )
    return amount / 1000 if name.lower().rstrip(") ").endswith("ms") else amount


def _log(table: Sheet, places: Places, model: str, task: str) -> Log:
    named = well_formed(table.name), well_formed(model), task
    return Log(*named, listed_as=model, may_lack=True, numbers_repeats="repeat" in places)
