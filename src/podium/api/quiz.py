"""`podium.quiz`: wires files, models and a judge into the quiz."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

import msgspec
from pydantic import BeforeValidator, Field

from podium.api.inputs import choose_grading, describe_questions, load_questions, read_prompt
from podium.api.lineup import Lineup, Models, ModelSpec
from podium.api.notices import show_notices
from podium.api.session import Session, log_warnings, new_manifest
from podium.api.settings import (
    JudgeSettings,
    QuestionOptions,
    QuestionSettings,
    RunSettings,
    SeatSettings,
    UserPath,
)
from podium.api.validation import dotted
from podium.contests.quiz.answers import stored_answers
from podium.contests.quiz.play import Quiz
from podium.contests.quiz.result import QuizResult
from podium.contests.quiz.setup import QuizSetup
from podium.contests.quiz.summary import summarize
from podium.engine.contestant import Contestant
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.spend import spend_by_seat
from podium.questions import prompts, selection
from podium.questions.prompts import Style
from podium.questions.reader import QuestionFile
from podium.records import Question

logger = logging.getLogger("podium")

DEFAULT_QUESTIONS = 500
DEFAULT_STARTER_QUESTIONS = 40


def _how_many(value: Any) -> Any:
    text = str(value).strip().lower()
    if value is None or text == "all":
        return value and "all"
    if not text.isdecimal() or len(text) > 18 or int(text) < 1:
        raise ValueError("should be a whole number from 1, or all")
    return int(text)


class QuizSettings(RunSettings, QuestionSettings, SeatSettings, JudgeSettings):
    n: Annotated[int | Literal["all"] | None, BeforeValidator(_how_many)] = None
    style: Style | None = None
    prompt: UserPath | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1


class QuizOptions(QuestionOptions, total=False):
    """The keywords of `podium.quiz`: the flags of `podium quiz`, with underscores."""

    n: int | Literal["all"] | None
    style: Style | None
    prompt: str | Path | None
    repeats: int


def quiz(
    file: str | Path | None = None,
    models: Models = (),
    *,
    judge: ModelSpec | None = None,
    **options: Unpack[QuizOptions],
) -> QuizResult:
    """Ask every model the same questions from `file`, or from the starter pack.

    A model is a name such as "openai/MODEL", a function `(category, clue) -> str`, or a dict
    like a contestant in podium.yaml. Give a list of them, or a dict of them by seat name.
    """
    show_notices()
    settings = QuizSettings.parse(options, dotted)
    return log_warnings(prepare_quiz(file, models, judge, settings).play())


def prepare_quiz(
    file: str | Path | None, models: Models, judge: ModelSpec | None, settings: QuizSettings
) -> Session[QuizResult]:
    lineup = Lineup(settings.config, "quiz")
    read = load_questions(file, settings, settings.seed)
    seats, judge_seat = lineup.seat_all(models, judge, settings.defaults)
    grading = choose_grading(settings, lineup, judge_seat, read.questions)
    style = settings.style or read.style
    if settings.prompt:
        wording = prompts.from_template(read_prompt(settings.prompt), read.questions)
    else:
        wording = prompts.built_in(style, read.questions, long_references=grading.long_references)
    n = _sample_size(settings.n, read, is_starter=file is None)
    setup = QuizSetup(read.name, len(read.questions), style, wording, grading, settings.repeats)
    manifest = new_manifest(
        "quiz",
        seats,
        lineup,
        settings,
        settings={
            **describe_questions(read, settings),
            "style": style,
            "prompt": hashlib.sha256(msgspec.json.encode(wording)).hexdigest()[:12],
            "repeats": settings.repeats,
            **msgspec.structs.asdict(grading),
        },
        sizes={"n": n},
        setup=msgspec.to_builtins(setup),
    )
    return _session(selection.sample(read.questions, n, settings.seed), seats, manifest, settings)


def reopen_quiz(
    journal: JournalReader, seats: list[Contestant], manifest: Manifest, settings: RunSettings
) -> Session[QuizResult]:
    return _session(journal.inputs(Question), seats, manifest, settings)


def _session(
    questions: list[Question], seats: list[Contestant], manifest: Manifest, settings: RunSettings
) -> Session[QuizResult]:
    contest = Quiz(questions, seats, manifest.read_setup(QuizSetup))
    return Session(contest, seats, manifest, settings, _summarize, _publish)


def _summarize(journal: JournalReader, manifest: Manifest) -> QuizResult:
    spends = spend_by_seat(journal, manifest)
    return summarize(journal.folder, manifest, stored_answers(journal), spends)


def _publish(result: QuizResult, journal: JournalReader, with_pages: bool) -> QuizResult:
    if not with_pages:
        return result
    from podium.contests.quiz.page import write_report

    return replace(result, report=write_report(result, journal.required_manifest()))


def _sample_size(n: int | Literal["all"] | None, read: QuestionFile, *, is_starter: bool) -> int:
    available = len(read.questions)
    if n == "all":
        return available
    size = min(available, n or (DEFAULT_STARTER_QUESTIONS if is_starter else DEFAULT_QUESTIONS))
    if size < available and n is None:
        logger.info(
            f"Asking {size:,} of the {available:,} questions in {read.name}; "
            "-n N or -n all asks more."
        )
    elif size != n:
        logger.info(f"Asking all the questions in {read.name}: {available:,}.")
    return size
