"""Finds answers that exist already: in a file, in memory, in a run, or by simulation."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from podium.contests.rank import simulation
from podium.contests.rank.collecting import Collected, collect, collected_answers
from podium.contests.rank.settings import RankSettings
from podium.contests.rank.setup import Choices, Limits, Origin, RankSetup
from podium.engine.folder import is_folder
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.errors import InputError
from podium.questions.answer_columns import (
    AnswerColumns,
    AnswerRow,
    answer_columns_of,
    read_answer_columns,
)
from podium.questions.intake import tell
from podium.records import Question, Reply, SavedAnswer
from podium.runs.registry import kinds_that_ask_questions, spec_of

_OPTION = re.compile(r"\n[A-Z]\. ")


class Source(NamedTuple):
    answers: AnswerColumns
    origin: Origin
    # What the source itself knows of the true order, and in a few words how.
    truth: dict[str, float] = {}
    truth_source: str = ""
    # The questions, if the answers were taken from replies to them.
    questions: list[Question] = []
    limits: Limits = Limits()


def read_source(source: Any, settings: RankSettings) -> Source:
    is_path = isinstance(source, str | Path)
    if settings.simulate or (is_path and is_folder(source)):
        if settings.columns or settings.sheet:
            raise InputError("--columns and --sheet are for files, not for runs or --simulate.")
        return _simulated(settings) if settings.simulate else _read_run(Path(source))
    if is_path:
        answers = read_answer_columns(source, settings.columns, settings.sheet)
    elif hasattr(source, "items"):
        answers = answer_columns_of(source, settings.columns)
        _check_indexes(source, settings.labels)
    else:
        raise InputError(
            "Answers are a file's or a run's path, a pandas frame, or a dict with a list for "
            f"each model; not {type(source).__name__}."
        )
    tell(answers.notes)
    return Source(answers, "table", limits=Limits(groups=answers.groups))


def _check_indexes(answers: Any, labels: Any) -> None:
    """Labels go by position, where pandas would line them up by index."""
    indexes = [column.index for _, column in answers.items() if hasattr(column, "iloc")]
    if indexes and hasattr(labels, "iloc") and not labels.index.equals(indexes[0]):
        raise InputError(
            "The labels and the answers have different indexes, so their rows may not match. "
            "Line them up with labels.reindex(answers.index), or give a list."
        )


def _simulated(settings: RankSettings) -> Source:
    answers, truth = simulation.simulate(settings.scenario(), settings.seed)
    rows = [AnswerRow(number, tuple(row)) for number, row in enumerate(answers.rows, 1)]
    made = AnswerColumns("a simulation", answers.models, rows)
    return Source(made, "simulation", truth, "The simulated accuracies")


def _read_run(run: Path) -> Source:
    with read_journal(run) as journal:
        manifest = journal.required_manifest()
        spec = spec_of(manifest.contest)
        if spec.asks_questions and (saved := spec.saved_run(journal)):
            return _read_graded(journal, manifest, saved.answers)
        if spec.settings is not RankSettings:
            kinds = kinds_that_ask_questions()
            raise InputError(f"{run} is a {spec.name} run; only a {kinds}'s can be ranked.")
        setup = manifest.read_setup(RankSetup)
        if setup.origin == "prompts":
            return _from_replies(journal, collected_answers(journal, manifest), setup.choices)
        rows, earlier = journal.inputs(AnswerRow), setup.choices
        answers = AnswerColumns(
            str(run), list(setup.models), rows, earlier.labels, warnings=list(setup.notes)
        )
        origin: Origin = "replies" if setup.origin == "replies" else "table"
        asked = [_with_options(row) for row in rows] if origin == "replies" else []
        return Source(answers, origin, earlier.truth, earlier.truth_source, asked, earlier.limits)


def _with_options(row: AnswerRow) -> Question:
    """The run keeps a question as one text, and a label may name one of its options."""
    start = row.prompt.rfind("\nA. ")
    is_lettered = start >= 0 and all(len(answer) <= 1 for answer in row.answers)
    options = _OPTION.split(row.prompt[start:])[1:] if is_lettered else []
    return Question("", row.prompt, (), choices=tuple(options), row=row.number)


def _read_graded(journal: JournalReader, manifest: Manifest, stored: list[SavedAnswer]) -> Source:
    """The run's verdicts play no part in the ranking. They are what it is compared with."""
    if any(one.question.tools for one in stored):
        raise InputError(
            f"{journal.folder} has tools, and a ranking compares text. Use podium compare."
        )
    firsts = (one for one in stored if not one.repeat)
    replies = {(a.question.id, a.contestant): Reply(a.response, ending=a.ending) for a in firsts}
    asked = {question for question, _ in replies}
    # A quiz that was decided early leaves questions that nobody was asked.
    questions = [question for question in journal.inputs(Question) if question.id in asked]
    collected = collect(questions, [seat.name for seat in manifest.contestants], replies)
    if len(replies) < len(stored):
        collected.notes.append("Only each model's first reply to a question is ranked.")
    graded = defaultdict(list)
    for answer in stored:
        if answer.earlier and answer.earlier.value is not None:
            graded[answer.contestant].append(answer.earlier.value)
    truth = {name: fmean(outcomes) for name, outcomes in graded.items()}
    known = truth if truth.keys() >= set(collected.models) else {}
    return _from_replies(
        journal, collected, Choices(truth=known, truth_source=f"The {manifest.contest}'s grades")
    )


def _from_replies(journal: JournalReader, collected: Collected, earlier: Choices) -> Source:
    if not collected.rows:
        raise InputError(
            f"{journal.folder} has no question that every model answered. "
            "Finish it with podium resume."
        )
    answers = AnswerColumns(
        str(journal.folder), collected.models, collected.rows, earlier.labels, [], collected.notes
    )
    asked = journal.inputs(Question)
    return Source(answers, "replies", earlier.truth, earlier.truth_source, asked, collected.limits)
