"""Players and results for tic-tac-toe's tests."""

import itertools
import json
import random
import re

from podium.stats.ratings import Encounter

STRENGTHS = {"a": 1750, "b": 1550, "c": 1450, "d": 1250}


def simulated_encounters(games, seed):
    """A round robin in which each game is won with the chance that Elo's formula gives."""
    rng = random.Random(seed)
    for a, b in itertools.combinations(STRENGTHS, 2):
        chance = 1 / (1 + 10 ** ((STRENGTHS[b] - STRENGTHS[a]) / 400))
        for _ in range(games // 2):
            won = (rng.random() < chance) + (rng.random() < chance)
            yield Encounter(a, b, won, 2 - won)


def board_in(prompt):
    return [row.split() for row in re.findall(r"^[XOE](?: [XOE])+$", prompt, re.MULTILINE)]


def first_empty(category, clue):
    """Reads the board from the prompt, as a model must."""
    board = board_in(clue)
    row = next(number for number, cells in enumerate(board) if "E" in cells)
    return "Thinking. " + json.dumps({"ROW": row + 1, "COLUMN": board[row].index("E") + 1})


def nonsense(category, clue):
    return "Colourless green ideas."
