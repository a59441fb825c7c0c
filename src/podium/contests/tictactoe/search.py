"""What a position is worth to the player to move: 1 is a win, 0 a draw and -1 a loss."""

from functools import cache

from podium.contests.tictactoe.rules import Cell, Position, each_bit

# Two moves for each side.
LOOKAHEAD = 4


@cache
def perfect_values(position: Position) -> dict[Cell, int]:
    """What each legal move leads to if both sides are perfect from then on. For 3x3 only."""
    return {
        cell: 1 if position.is_won_by(cell) else -perfect_value(position.after(cell))
        for cell in position.legal_moves()
    }


def perfect_value(position: Position) -> int:
    return max(perfect_values(position).values(), default=0)


def lookahead_values(position: Position) -> dict[Cell, int]:
    """The same for the moves worth trying, where 0 only means that no end is in sight."""
    if wins := position.wins:
        return dict.fromkeys(position.rules.cells(wins), 1)
    return {
        cell: -lookahead_value(position.after(cell), LOOKAHEAD - 1)
        for cell in position.rules.cells(_worth_trying(position))
    }


def lookahead_value(
    position: Position, depth: int = LOOKAHEAD, low: int = -1, high: int = 1
) -> int:
    """Negamax with alpha-beta pruning."""
    if position.wins:
        return 1
    if depth == 1 or not position.playable:
        return 0
    moves = _worth_trying(position)
    if depth <= 3 and not position.rules.gravity and not position.threats:
        # So near the horizon, a quiet move neither wins nor loses.
        low, moves = max(low, 0), position.rules.threatening(position.mine, position.playable)
    for bit in each_bit(moves):
        low = max(low, -lookahead_value(position.with_bit(bit), depth - 1, -high, -low))
        if low >= high:
            break
    return low


def _worth_trying(position: Position) -> int:
    """A threat must be met, and no move further than two cells from every mark can make one."""
    rules, playable = position.rules, position.playable
    if (threats := position.threats) or rules.gravity:
        return threats or playable
    return playable & rules.around(rules.around(position.mine | position.theirs)) or playable
