"""What a player is told."""

import json
import re
from collections.abc import Sequence

from podium.contests.tictactoe.game import Attempt
from podium.contests.tictactoe.rules import OTHER, Cell, Position, Rules
from podium.errors import InputError
from podium.records import Message, Record, Request

# What every prompt shares comes first, so that it can be cached.
_TEMPLATE = "{rules}\n\nYou are {mark}, and it is your turn. The board:\n\n{board}"
_FREE = "Think step by step, then end your reply with your move as JSON: {format}"
_CONSTRAINED = "Reply with only your move as JSON: {format}"
_PLACEHOLDERS = ("board", "mark", "opponent", "rules", "legal_moves", "format")
# Doubled braces are text, and so are JSON's.
_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]+\})\}|\{([A-Za-z_]+)\}")


class Wording(Record, frozen=True):
    # The user's own, in place of Podium's.
    template: str = ""
    legal_moves: bool = False

    def request(
        self, position: Position, refused: Sequence[Attempt] = (), *, constrained: bool = False
    ) -> Request:
        """A retry is the same prompt with what was wrong, so bad replies never fill a context."""
        rules, legal = position.rules, position.legal_moves()
        parts = [self.template or _TEMPLATE]
        if self.legal_moves and "legal_moves" not in _placeholders(self.template):
            parts.append("Your legal moves: {legal_moves}.")
        if refused:
            faults = (f"- {what_was_wrong(attempt, rules)}" for attempt in refused)
            parts.append("\n".join(["Your earlier replies on this turn were refused:", *faults]))
        if not self.template:
            parts.append(_CONSTRAINED if constrained else _FREE)
        elif refused:
            parts.append("Try again, and give your move as JSON: {format}")
        values = {
            "board": position.drawn(),
            "mark": position.mark,
            "opponent": OTHER[position.mark],
            "rules": _rules_text(rules),
            "legal_moves": "; ".join(cell_name(cell, rules) for cell in legal),
            "format": _format(rules),
        }
        text = _PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], "\n\n".join(parts))
        return Request(
            (Message("user", text),),
            allowed=tuple(_as_json(cell, rules) for cell in legal) if constrained else (),
            fields={"category": rules.name, "clue": text},
        )


def check_template(template: str) -> str:
    used = _placeholders(template)
    if unknown := sorted(used.difference(_PLACEHOLDERS)):
        known = ", ".join(f"{{{name}}}" for name in _PLACEHOLDERS)
        raise InputError(
            f"The prompt cannot use {{{unknown[0]}}}. It may hold {known}; "
            "doubled braces keep a word as text."
        )
    if missing := [name for name in ("board", "mark") if name not in used]:
        raise InputError(f"The prompt needs {{{missing[0]}}}, or the player cannot know it.")
    return template


def cell_name(cell: Cell, rules: Rules) -> str:
    return f"column {cell[1]}" if rules.gravity else f"row {cell[0]}, column {cell[1]}"


def what_was_wrong(attempt: Attempt, rules: Rules) -> str:
    if attempt.parsed is None:
        if attempt.ending == "cut_off":
            return "The reply was cut off at the length limit."
        return "No move could be read from the reply."
    named = cell_name((attempt.parsed.row or 0, attempt.parsed.column), rules).capitalize()
    if attempt.fault == "off_board":
        return f"{named} is off the board."
    return f"{named} is {'full' if rules.gravity else 'already taken'}."


def _placeholders(template: str) -> set[str]:
    return {name for _, name in _PLACEHOLDER.findall(template) if name}


def _rules_text(rules: Rules) -> str:
    turn = (
        "drop their mark into a column that is not full, where it falls to the lowest empty cell"
        if rules.gravity
        else "put their mark in an empty cell"
    )
    game = "tic-tac-toe" if rules.is_classic else "a game"
    return (
        f"You are playing {game} on a board of {rules.rows} rows and {rules.columns} columns. "
        f"Two players, X and O, take turns to {turn}. The first to get {rules.connect} of their "
        "marks in a line, across, down or diagonally, wins. A full board with no such line is a "
        "draw. The board is shown one row to a line, with E for an empty cell. Row 1 is at the "
        "top, and column 1 is at the left."
    )


def _format(rules: Rules) -> str:
    """It holds no real move, which a weak model would copy."""
    column = f'"COLUMN": <1 to {rules.columns}>'
    return f"{{{column}}}" if rules.gravity else f'{{"ROW": <1 to {rules.rows}>, {column}}}'


def _as_json(cell: Cell, rules: Rules) -> str:
    return json.dumps({"COLUMN": cell[1]} if rules.gravity else {"ROW": cell[0], "COLUMN": cell[1]})
