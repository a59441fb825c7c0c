"""The baselines. Their moves are free and follow from the seed, so they are not calls."""

from collections.abc import Callable, Mapping

from podium.contests.tictactoe.rules import Cell, Position
from podium.contests.tictactoe.search import lookahead_values, perfect_values
from podium.errors import Cause, FatalError
from podium.models.base import ModelInfo
from podium.records import Reply, Request

# The moves that a bot likes equally well.
Strategy = Callable[[Position], list[Cell]]


def _perfect(position: Position) -> list[Cell]:
    """Of equal moves it takes a win at once, and blocks even when all is lost."""
    urgent = position.rules.cells(position.wins or position.threats)
    return urgent or _best(perfect_values(position))


def _lookahead(position: Position) -> list[Cell]:
    return _best(lookahead_values(position))


def _best(values: Mapping[Cell, int]) -> list[Cell]:
    best = max(values.values())
    return [cell for cell, value in values.items() if value == best]


STRATEGIES: dict[str, Strategy] = {
    "random": Position.legal_moves,
    "perfect": _perfect,
    "lookahead": _lookahead,
}


def strategy_of(model: ModelInfo) -> Strategy | None:
    return STRATEGIES[model.name] if model.provider == "bot" else None


def refuse_prompt(request: Request) -> Reply:
    """What these bots do when called as models."""
    raise FatalError(Cause.SETUP, "This bot plays on a board, and reads no prompts.")
