"""Replies that exist already: in a run, or in a table with a row or a column for each model."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from podium.contests.duel.records import Row
from podium.engine.manifest import Manifest
from podium.engine.reader import read_journal
from podium.engine.spend import spend_by_seat
from podium.errors import InputError
from podium.models.reasoning import with_reasoning_apart
from podium.questions.answer_columns import KEY_NAMES, AnswerRow, answer_text, answers_in
from podium.questions.columns import NAMES, layout_error, plain_name
from podium.questions.intake import caution, intake, tell
from podium.questions.saved_answers import read_saved_answers
from podium.questions.sheets import Sheet
from podium.questions.task import Task
from podium.records import Question, Reply, SavedAnswer, content_id
from podium.runs.registry import spec_of
from podium.scoring.decision import known_price
from podium.seeds import derive_seed
from podium.text import count_of, listed, shell_command

logger = logging.getLogger("podium")


class Given(NamedTuple):
    name: str
    contestants: list[str]
    rows: list[Row]
    # If they come from a run: that, and what a reply cost in it.
    run: Manifest | None = None
    costs: dict[str, float] = {}


def from_run(folder: Path) -> Given:
    with read_journal(folder) as journal:
        manifest = journal.required_manifest()
        saved, spends = (
            spec_of(manifest.contest).saved_run(journal),
            spend_by_seat(journal, manifest),
        )
    intake().album.borrow_from(folder)
    if saved is None:
        raise InputError(f"{folder} is a {manifest.contest} run, which has no replies to compare.")
    if not saved.answers:
        raise InputError(
            f"{folder} holds no replies yet: {shell_command('podium', 'resume', str(folder))}"
        )
    priced = (
        (s.name, spends[s.role, s.name])
        for s in manifest.contestants
        if known_price(s.model, s.price)
    )
    costs = {
        name: own.cost / own.calls for name, own in priced if own.calls and own.cost is not None
    }
    shown = saved.scoring.shown if saved.scoring else ()
    answers = (replace(one, question=_with_columns(one.question, shown)) for one in saved.answers)
    return _by_question(str(folder), answers)._replace(run=manifest, costs=costs)


def _with_columns(question: Question, names: Iterable[str]) -> Question:
    """The judge needs every column that the run's prompt sent."""
    lines = (
        f"{name}: {question.fields[name]}"
        for name in names
        if question.fields.get(name) not in (None, question.text)
    )
    return replace(question, context="\n".join(filter(None, [question.context, *lines])), fields={})


def has_a_row_for_each_reply(table: Sheet, columns: dict[str, Any]) -> bool:
    named = {*map(plain_name, table.columns), *columns}
    return bool(named & {"model", "modelname", "contestant"})


def from_long_table(file: Any, columns: dict[str, Any], sheet: str | None) -> Given:
    task = Task("eval", needs_key=False, sends_all=True)
    found = read_saved_answers(file, columns=columns, sheet=sheet, task=task)
    tell(found.notes)
    if nameless := [one.question.row for one in found.answers if not one.contestant]:
        raise InputError(f"{found.name}, row {nameless[0]:,}: the model is empty.")
    return _by_question(found.name, found.answers)


def from_wide_table(table: Sheet, columns: dict[str, Any]) -> Given:
    if "modela" in map(plain_name, table.columns):
        raise InputError(
            f"{table.name} has two models in each row. Give a row for each reply, or a column for "
            "each model; or, if it has a winner column, use podium compare."
        )
    found = answers_in(table, columns)
    if len(found.models) < 2 or not all(row.prompt for row in found.rows):
        problem = "has no prompts with replies of two models, and -m names none to ask"
        raise layout_error(table, problem, "--columns question=NAME,models=NAME+NAME")
    tell(table.notes, found.warnings)
    groups = {number: str(members[0]) for members in found.groups for number in members}
    free = {at for at, name in enumerate(table.columns) if name not in found.models}
    about = [
        at
        for at in sorted(free)
        if plain_name(table.columns[at]) in (*NAMES["question"], *NAMES["context"])
    ]
    keys = [at for at in sorted(free) if plain_name(table.columns[at]) in KEY_NAMES][:1]

    def question(row: AnswerRow) -> Question:
        """The judge needs all that the models were given."""
        cells = table.row(row.number).cells
        context = "\n".join(
            text for at in about if (text := answer_text(cells[at])) and text != row.prompt
        )
        key = tuple(filter(None, (answer_text(cells[at]) for at in keys)))
        name = f"{derive_seed(0, context + row.prompt):016x}"
        return Question(
            name, row.prompt, key, context=context, row=row.number, group=groups.get(row.number, "")
        )

    logger.info(
        f"Read {listed(found.models)} as the models, of which --columns models=NAME+NAME "
        "names others."
    )
    answers = (
        SavedAnswer(question(row), text, name)
        for row in found.rows
        for name, text in zip(found.models, row.answers, strict=True)
    )
    return _by_question(found.name, answers)


def _by_question(name: str, answers: Iterable[SavedAnswer]) -> Given:
    rows: dict[str, Row] = {}
    contestants, again = dict[str, None](), 0
    for one in answers:
        key, reply = content_id(one.question.id), Reply(one.response, ending=one.ending)
        row = rows.setdefault(key, Row(replace(one.question, id=key), {}))
        again += one.contestant in row.replies
        row.replies.setdefault(one.contestant, replace(with_reasoning_apart(reply), reasoning=""))
        contestants[one.contestant] = None
    if again:
        caution(
            "Only a model's first reply to a prompt is judged, which leaves out "
            f"{count_of(again, 'reply', 'replies')}."
        )
    return Given(name, list(contestants), list(rows.values()))
