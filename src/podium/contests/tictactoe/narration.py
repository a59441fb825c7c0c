"""A game in words, the same in the terminal and on the page."""

from podium.contests.tictactoe.game import Game, Step
from podium.contests.tictactoe.prompts import cell_name
from podium.contests.tictactoe.rules import OTHER
from podium.contests.tictactoe.setup import Fixture


def what_was_played(step: Step) -> str:
    cell = step.turn.cell
    return f"plays {cell_name(cell, step.before.rules)}" if cell else "makes no legal move"


def how_good(step: Step) -> str:
    """Such as "Blunder: threw away a draw, missed a block. Better: row 1, column 3."."""
    if step.grade is None or not (words := str(step.grade)):
        return ""
    verdict = f"Blunder: {words}." if step.grade.is_blunder else f"{words.capitalize()}."
    better = "; ".join(cell_name(cell, step.before.rules) for cell in step.grade.better)
    return f"{verdict} Better: {better}." if better else verdict


def how_it_ended(fixture: Fixture, game: Game) -> str:
    if game.winner is None:
        return "Drawn at the round limit" if game.ending == "round_limit" else "Drawn"
    if game.ending == "forfeit":
        return f"{fixture.player(OTHER[game.winner])} forfeits"
    return f"{fixture.player(game.winner)} wins"
