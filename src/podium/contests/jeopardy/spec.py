"""Jeopardy's settings, and how questions, players and a judge become games."""

import itertools
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from pydantic import AfterValidator, Field

from podium.contests.jeopardy.board import Board, Dealer, clue_id
from podium.contests.jeopardy.logs import REPLAY_SUFFIX, log_path, write_games
from podium.contests.jeopardy.play import Jeopardy
from podium.contests.jeopardy.result import JeopardyResult, summarize
from podium.contests.jeopardy.setup import JeopardySetup
from podium.contests.jeopardy.simulated import PERSONAS
from podium.engine.reader import JournalReader
from podium.errors import InputError
from podium.questions import hle
from podium.questions.intake import intake
from podium.questions.prompts import has_several_right
from podium.questions.reader import QuestionFile
from podium.questions.task import Task
from podium.runs.inputs import choose_grading, describe_questions, load_questions
from podium.runs.spec import ContestSpec, Prepared, Stage
from podium.seats.lineup import Lineup
from podium.seats.tuned import leave_out_trained
from podium.settings.base import Group, setting, switch
from podium.settings.config import YamlFile
from podium.settings.shared import (
    FREE,
    GROWS,
    JudgeSettings,
    Models,
    ModelSpec,
    PictureSettings,
    QuestionSettings,
    RunSettings,
    SeatSettings,
)
from podium.text import count_of

MOST_PLAYERS = 8
DEFAULT_VOTES = 3
logger = logging.getLogger("podium")


class JeopardySettings(RunSettings, JudgeSettings, PictureSettings, SeatSettings, QuestionSettings):
    games: int = setting(
        1, "N", "Play this many seeds together.", ge=1, le=1000, on_continuing=GROWS
    )
    short: bool = switch("Leave out the second round.")
    mock: bool = switch("Simulated players, offline.", on_continuing=FREE)
    ties: Literal["latency", "seeded"] = setting(
        "latency", "latency|seeded", "Who goes first at equal confidence.", group=Group.RULES
    )
    clue_timeout: float = setting(
        600.0, "SECONDS", "A player that takes longer passes.", gt=0, group=Group.RULES
    )
    # 0.7 means 70, as it does in a player's reply.
    buzz_threshold: Annotated[
        float, Field(ge=0, le=100), AfterValidator(lambda n: round(n * 100, 6) if n < 1 else n)
    ] = setting(80.0, "0-100", "An hf/ seat buzzes above this confidence.", group=Group.RULES)
    stated_confidence: bool = switch("hf/ seats answer in JSON like the rest.", group=Group.RULES)


class Spec(ContestSpec[JeopardySettings, JeopardyResult]):
    """Play games of Jeopardy on `file`, on "hle", or on the starter pack.

    `models` and `judge` are given as for `podium.quiz`.
    """

    can_batch = False
    settings, input_type, bots = JeopardySettings, Board, PERSONAS
    summarize = staticmethod(summarize)

    def prepare(
        self, settings: JeopardySettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        if settings.config is None:
            _mention_unused_config()
        models, judge = settings.models, settings.judge
        if settings.mock:
            if judge not in (None, "none"):
                raise InputError("--mock calls no model, so it takes no --judge.")
            models, judge = _simulated(lineup, models), "none"
        seats, judge_seat = lineup.seat_all(models, judge, settings.defaults)
        players = [seat.name for seat in seats if seat is not judge_seat]
        if len(players) > MOST_PLAYERS:
            raise InputError(f"A game has room for {MOST_PLAYERS} players, not {len(players)}.")
        intake().album.is_open = bool(settings.images)
        read = load_questions(settings, Task(shows_rationale=True))
        clues = [question for question in read.questions if not has_several_right(question)]
        if several := len(read.questions) - len(clues):
            logger.info("Left out %s with several right options.", count_of(several, "question"))
        dealer = Dealer(leave_out_trained(clues, seats), short=settings.short)
        if left_out := sum(not question.category for question in read.questions):
            logger.info("Left out %s without a category.", count_of(left_out, "question"))
        if read.name == hle.NAME and not settings.redact:
            logger.warning(
                "The exam's text must stay private, and the logs and replays will hold it. "
                "Add --redact before you share them."
            )
        dealt = (dealer.deal(settings.seed + game) for game in range(settings.games))
        boards = [_with_rationales(board, read) for board in dealt]
        grading = choose_grading(settings, lineup, judge_seat, read.questions, DEFAULT_VOTES)
        rules = settings.model_dump(include=set(JeopardySetup.__struct_fields__))
        # Logs and replays are shared, so they do not say where on this machine the file is.
        source = Path(read.name).name if Path(read.name).exists() else read.name
        resolved = describe_questions(read, settings) | msgspec.structs.asdict(grading)
        # Another player would change every game, so here the line-up cannot grow.
        resolved["players"] = players
        return Prepared(seats, boards, JeopardySetup(source, grading, **rules), resolved)

    def build(self, stage: Stage) -> Jeopardy:
        return Jeopardy(stage.inputs, stage.seats, stage.manifest.read_setup(JeopardySetup))

    def write_files(
        self, result: JeopardyResult, journal: JournalReader, *, pages: bool, redact: bool
    ) -> JeopardyResult:
        write_games(journal, with_replays=pages, redact=redact)
        games = [
            replace(g, replay=log_path(result.run, g.seed, REPLAY_SUFFIX)) for g in result.games
        ]
        return replace(result, games=games) if pages else result


def _mention_unused_config() -> None:
    """JeopardyBench keeps its seats there. So many tools use the name that it is never assumed."""
    with suppress(InputError, OSError):
        values = YamlFile(path).values if (path := Path("config.yaml")).is_file() else None
        if isinstance(values, dict) and values.get("contestants"):
            logger.warning(
                "config.yaml lists contestants, but is not read: Podium's own file is podium.yaml. "
                "To use it, add --config config.yaml."
            )


def _with_rationales(board: Board, read: QuestionFile) -> Board:
    found = {clue_id(clue): why for clue, _ in board.clues() if (why := read.rationale_of(clue))}
    return msgspec.structs.replace(board, rationales=found)


def _simulated(lineup: Lineup, models: Models) -> list[ModelSpec]:
    """Stand-ins for the named seats, or the bots under their own names."""
    names = lineup.seat_names(models) or list(PERSONAS)
    personas = zip(names, itertools.cycle(PERSONAS))
    return [{"name": name, "model": f"bot/{persona}"} for name, persona in personas]
