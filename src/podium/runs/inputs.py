"""Reads the questions and the grading that a contest's settings name."""

import datetime
import hashlib
import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from podium.engine.manifest import Manifest
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.questions import selection
from podium.questions.encoding import read_text
from podium.questions.intake import caution, intake, taking_in, tell
from podium.questions.reader import QuestionFile
from podium.questions.split import Sides, Split, split_questions
from podium.questions.task import QUIZ, Task
from podium.records import Question
from podium.scoring.cascade import Grading, have_long_references
from podium.seats.lineup import Lineup
from podium.settings.base import Settings
from podium.settings.shared import JudgeSettings, QuestionSettings, intake_for
from podium.text import count_of

logger = logging.getLogger("podium")
S = TypeVar("S", bound=Settings)


def load_questions(settings: QuestionSettings, task: Task = QUIZ) -> QuestionFile:
    """The file's questions that pass the filters."""
    read = settings.read(task)
    tell(read.notes, read.warnings)
    if intake().is_format_1:
        _caution_if_misread(settings, read)
    questions = read.questions
    if settings.category:
        questions = selection.in_categories(questions, settings.category)
    if settings.since or settings.until:
        if read.date_problem:
            raise InputError(read.date_problem)
        questions = selection.between_dates(questions, settings.since, settings.until)
    return replace(read, questions=questions)


def _caution_if_misread(settings: QuestionSettings, as_released: QuestionFile) -> None:
    """What a run of the first release has read wrongly, it cannot be graded again for."""
    try:
        with taking_in(intake_for(settings)):
            now = selection.fingerprint(settings.read().questions)
    except InputError:
        now = ""
    if now != selection.fingerprint(as_released.questions):
        caution(
            "An earlier version misread this file, so these scores may be wrong. "
            "A new run reads it rightly, and podium questions shows how."
        )


def describe_questions(read: QuestionFile, settings: QuestionSettings) -> dict[str, Any]:
    """What must stay the same for a run to go on with these questions."""
    categories = sorted({q.category for q in read.questions}) if settings.category else []
    return {"category": categories, "questions": selection.fingerprint(read.questions)}


def choose_grading(
    settings: JudgeSettings,
    lineup: Lineup,
    judge: Seat | None,
    questions: list[Question],
    default_votes: int = 1,
) -> Grading:
    if judge is None:
        for name in ("judge_all", "judge_prompt", "votes"):
            if getattr(settings, name):
                raise InputError(f"--{name.replace('_', '-')} needs a judge: add --judge MODEL.")
    long_references = have_long_references(questions)
    if long_references and judge is None:
        logger.warning(
            "These references are explanations, which cannot be graded by matching words. "
            "Without --judge MODEL the verdicts are rough estimates, and no winner is named."
        )
    return Grading(
        votes=settings.votes or lineup.votes_for(judge) or (default_votes if judge else 1),
        judge_all=settings.judge_all,
        judge_prompt=read_prompt(settings.judge_prompt) if settings.judge_prompt else "",
        require_question_form=settings.require_question_form,
        long_references=long_references,
    )


def read_prompt(path: Path) -> str:
    """The same text however the file was saved."""
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text:
        raise InputError(f"{path} is empty.")
    return text


def with_own_templates(
    seats: Sequence[Seat], lineup: Lineup, check: Callable[[str], str], *, in_place_of_flag: bool
) -> tuple[list[Seat], dict[str, str]]:
    """The seats, marked so that a continued run notices a change; and their templates by name."""
    templates, variants = {}, {}
    for name, path in lineup.own_prompts(in_place_of_flag=in_place_of_flag).items():
        try:
            templates[name] = check(read_prompt(path))
        except InputError as error:
            raise InputError(f"{name}'s prompt {path.name}: {error}") from None
        digest = hashlib.sha256(templates[name].encode()).hexdigest()[:12]
        variants[name] = {"prompt": path.stem, "wording": digest}
    return [replace(s, variant=s.variant | variants.get(s.name, {})) for s in seats], templates


def with_system_read(settings: S, earlier: Manifest | None = None) -> S:
    """A system prompt that is a file's name means its text, unless a run has sent that name."""
    name = getattr(settings, "system", None)
    if not name or not (os.path.isfile(name) or re.fullmatch(r"\S+\.(txt|md|prompt)", name)):  # noqa: PTH113 - It never raises.
        return settings
    if earlier and any(seat.system == name for seat in earlier.contestants):
        logger.warning(
            f"This run sends the name {name} as its system prompt. A new run reads the file."
        )
        return settings
    logger.info(f"The system prompt is read from {name}.")
    return settings.model_copy(update={"system": read_prompt(Path(name))})


def sides_of(read: QuestionFile, split: Split | None, seed: int) -> Sides:
    """Without a split, every question is on the test side."""
    if split is None:
        return Sides([], read.questions, 0)
    if isinstance(split, datetime.date) and read.date_problem:
        raise InputError(read.date_problem)
    sides = split_questions(read.questions, split, seed)
    if sides.repeats:
        logger.info(
            "Left out of the test side: %s that the earlier side has too.",
            count_of(sides.repeats, "question"),
        )
    return sides
