"""A match's settings, and how a board and its players become a round robin."""

import logging
import math
import re
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from podium.contests.tictactoe.bots import STRATEGIES, Opening, draw_openings, refuse_prompt
from podium.contests.tictactoe.play import TicTacToe
from podium.contests.tictactoe.prompts import Wording, check_template
from podium.contests.tictactoe.result import TicTacToeResult
from podium.contests.tictactoe.rules import Rules
from podium.contests.tictactoe.setup import Policy, TicTacToeSetup
from podium.contests.tictactoe.summary import summarize
from podium.contests.tictactoe.watch import TerminalWatcher
from podium.engine.reader import JournalReader
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.questions.intake import caution
from podium.runs.inputs import read_prompt, with_own_templates
from podium.runs.spec import ContestSpec, Prepared, Stage
from podium.seats.lineup import Lineup
from podium.settings.base import Group, setting, switch
from podium.settings.shared import GROWS, NO_EFFECT, RunSettings, SeatSettings, UserPath
from podium.stats.pairs import fewest_to_prove

logger = logging.getLogger("podium")

DEFAULT_GAMES = 20
MOST_GAMES = 200_000
MOST_PLAYERS = 20
SHORTEST_SIDE, LONGEST_SIDE = 3, 15
_USUAL_CONNECT = 4


def _read_board(value: Any) -> tuple[int, int]:
    text = "x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    size = re.fullmatch(r"\s*(\d{1,2})\s*[xX×]\s*(\d{1,2})\s*", text)
    if not size or not all(SHORTEST_SIDE <= int(side) <= LONGEST_SIDE for side in size.groups()):
        raise ValueError(
            f"should be rows and columns, as in 6x7, each from {SHORTEST_SIDE} to {LONGEST_SIDE}"
        )
    return int(size[1]), int(size[2])


_rule = partial(setting, group=Group.RULES)


class TicTacToeSettings(RunSettings, SeatSettings):
    games: int | None = setting(
        None,
        "N",
        "Games for each two contestants. Default: 20, or up to 26 among many.",
        ge=1,
        on_continuing=GROWS,
    )
    watch: bool = switch("Play one game, and show it live.", on_continuing=NO_EFFECT)
    illegal: Policy = _rule("retry", "POLICY", "After an illegal move: retry, skip or forfeit.")
    board: Annotated[tuple[int, int], BeforeValidator(_read_board)] = _rule(
        (3, 3), "RxC", "Rows and columns. Default: 3x3.", accepts="str | tuple[int, int]"
    )
    connect: int | None = _rule(
        None, "K", "Marks in a line to win. Default: the shorter side, up to 4.", ge=3
    )
    gravity: bool = _rule(False, "", "Marks fall down their column, as in Connect Four.")
    openings: Literal["seeded", "none"] = _rule(
        "seeded", "seeded|none", "Start from undecided positions, or from none."
    )
    fixed_seats: bool = _rule(False, "", "Whoever is named first always plays X.")
    legal_moves: bool = switch("List the free cells in the prompt.", group=Group.PROMPT)
    constrained: bool = switch("hf/ models choose a legal move by likelihood.", group=Group.PROMPT)
    prompt: UserPath | None = setting(
        None, "FILE", "Your own wording, with {board} and {mark}.", group=Group.PROMPT
    )


class Spec(ContestSpec[TicTacToeSettings, TicTacToeResult]):
    """Have every two contestants play each other, and grade each move.

    `models` is given as for `podium.quiz`. A function's clue is the whole prompt.
    """

    can_batch, takes_own_prompts = False, True
    settings, input_type, bots = (
        TicTacToeSettings,
        Opening,
        dict.fromkeys(STRATEGIES, refuse_prompt),
    )
    summarize = staticmethod(summarize)

    def prepare(
        self, settings: TicTacToeSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        template = check_template(read_prompt(settings.prompt)) if settings.prompt else ""
        rules = settings.model_dump(include=set(TicTacToeSetup.__struct_fields__))
        seats = lineup.contestants(settings.models, settings.defaults)
        seats, own = with_own_templates(
            seats, lineup, check_template, in_place_of_flag=bool(template)
        )
        for seat in seats:
            if seat.model.info.provider == "bot" and seat.name in own:
                del own[seat.name]
                caution(f"{seat.name} is a bot, so its `prompt` is not used.")
        wording = Wording(template, settings.legal_moves)
        setup = TicTacToeSetup(_rules(settings), wording, **rules, own_templates=own)
        _check_seats(seats, setup)
        games, board = _games(settings, len(seats)), "x".join(map(str, settings.board))
        resolved = {
            "board": board,
            "connect": setup.rules.connect,
            "prompt": template,
            "games": games,
        }
        watcher = TerminalWatcher() if settings.watch else None
        return Prepared(seats, _openings(setup, settings.seed, games), setup, resolved, watcher)

    def build(self, stage: Stage) -> TicTacToe:
        return TicTacToe(stage.inputs, stage.seats, stage.manifest, stage.carried)


def _rules(settings: TicTacToeSettings) -> Rules:
    rows, columns = settings.board
    connect = settings.connect or min(rows, columns, _USUAL_CONNECT)
    if connect > max(rows, columns):
        raise InputError(f"No line of {connect} fits on {rows}x{columns}. Lower --connect.")
    return Rules(rows, columns, connect, settings.gravity)


def _check_seats(seats: list[Seat], setup: TicTacToeSetup) -> None:
    models = [seat.model.info for seat in seats]
    if len(seats) < 2:
        raise InputError("A match needs two contestants. Add another, such as -m bot/random.")
    if len(seats) > MOST_PLAYERS:
        raise InputError(f"A match has room for {MOST_PLAYERS} contestants, not {len(seats)}.")
    if not setup.rules.is_classic and any(model.full_name == "bot/perfect" for model in models):
        raise InputError("bot/perfect plays only 3x3 without gravity. Use bot/lookahead here.")
    if setup.constrained and not any(map(setup.constrains, models)):
        raise InputError("--constrained needs an hf/ model. For others, try --legal-moves.")


def _games(settings: TicTacToeSettings, players: int) -> int:
    fewest = 2 * fewest_to_prove(math.comb(players, 2))
    games = settings.games or (1 if settings.watch else max(DEFAULT_GAMES, fewest))
    if (total := games * math.comb(players, 2)) > MOST_GAMES:
        raise InputError(f"A match may have {MOST_GAMES:,} games in all, not {total:,}.")
    if settings.watch and total > 1:
        raise InputError("--watch shows one game: name two contestants, and leave out --games.")
    if games % 2 and games > 1 and not settings.fixed_seats:
        logger.info("With an odd --games, whoever is named first plays X once more.")
    if 1 < games < fewest and not settings.fixed_seats:
        logger.info("Even a clean sweep names no winner with fewer than --games %d.", fewest)
    return games


def _openings(setup: TicTacToeSetup, seed: int, games: int) -> list[Opening]:
    if setup.openings == "none":
        return [Opening()]
    if found := draw_openings(setup.rules, seed, games if setup.fixed_seats else (games + 1) // 2):
        return found
    raise InputError(f"No opening leaves {setup.rules.name} undecided. Use --openings none.")
