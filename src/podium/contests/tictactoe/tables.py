"""A match's tables, for the terminal and the page."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

from podium.contests.tictactoe.standing import PlayerStanding, Results
from podium.report import figures
from podium.report.shared_tables import SpendRow, pairs_table, spend_table
from podium.report.tables import Table, table_of
from podium.stats.pairs import Pair

Columns = dict[str, Callable[[PlayerStanding], str]]


def rating(value: float | None) -> str:
    return figures.MISSING if value is None else f"{value:.0f}"


def standings(scores: Sequence[PlayerStanding]) -> Table:
    columns: Columns = {
        "Contestant": lambda s: s.name,
        "W-D-L": lambda s: str(Results(s.wins, s.draws, s.losses)),
        "As X": lambda s: str(s.as_x),
        "As O": lambda s: str(s.as_o),
        "Failed": lambda s: f"{s.failed:,}",
        "Rating": lambda s: rating(s.rating),
        "95% interval": lambda s: (
            " to ".join(map(rating, s.rating_ci)) if s.rating_ci else figures.MISSING
        ),
    }
    if not any(score.failed for score in scores):
        del columns["Failed"]
    note = "Wins, draws and losses; X moves first. Ratings are on the Elo scale, around 1500."
    return table_of("Who won?", scores, columns, [note])


def cross_table(
    scores: Sequence[PlayerStanding], cross: Mapping[str, Mapping[str, Results]]
) -> Table:
    """Opponents go by number, since names make wide headings."""
    names = [score.name for score in scores]
    return Table(
        "Head to head",
        ["Contestant", *(f"v {place}" for place in range(1, len(names) + 1))],
        [
            [f"{place}. {name}", *(str(cross[name].get(other, figures.MISSING)) for other in names)]
            for place, name in enumerate(names, 1)
        ],
        ["Each row's wins, draws and losses against the contestant with that number."],
    )


def gaps(pairs: Sequence[Pair], *, fixed_seats: bool) -> Table:
    unit = "games" if fixed_seats else "pairs of games with the seats swapped"
    note = (
        f"Percent of games won less percent lost, over n {unit}; p by a sign-flip test, "
        "Holm-corrected."
    )
    if fixed_seats:
        note += " The seats were fixed, so a gap includes the advantage of moving first."
    return pairs_table(pairs, note, figures.points)


def move_quality(scores: Sequence[PlayerStanding], *, solved: bool) -> Table:
    columns: Columns = {"Contestant": lambda s: s.name, "Legal moves": lambda s: f"{s.moves:,}"}
    note = "This game is not solved here, so only wins and blocks in one move are graded."
    if solved:
        columns |= {
            "Optimal": lambda s: figures.percent(s.optimal_rate),
            "When critical": lambda s: figures.percent(s.critical_optimal_rate),
            "Threw win": lambda s: f"{s.threw_win:,}",
            "Threw draw": lambda s: f"{s.threw_draw:,}",
        }
        note = "Graded against perfect play. A move is critical if a blunder was possible."
    columns |= {
        "Missed wins": lambda s: f"{s.missed_wins:,}/{s.win_chances:,}",
        "Missed blocks": lambda s: f"{s.missed_blocks:,}/{s.block_chances:,}",
    }
    return table_of("How good were the moves?", scores, columns, [note])


def illegal_moves(scores: Sequence[PlayerStanding]) -> Table:
    columns: Columns = {
        "Contestant": lambda s: s.name,
        "Replies": lambda s: f"{s.replies:,}",
        "Illegal": lambda s: figures.percent(s.illegal / s.replies if s.replies else None),
        "Unreadable": lambda s: f"{s.illegal_kinds['unreadable']:,}",
        "Off board": lambda s: f"{s.illegal_kinds['off_board']:,}",
        "Cell taken": lambda s: f"{s.illegal_kinds['taken']:,}",
        "Forfeits": lambda s: f"{s.forfeits:,}",
    }
    notes = [
        f"{s.name}: {s.cut_off:,} of the unreadable replies ran into the length limit."
        for s in scores
        if s.cut_off
    ]
    if any(score.constrained for score in scores):
        notes.append("A constrained model cannot make an illegal move.")
    return table_of("Who followed the rules?", scores, columns, notes)


def spending(scores: Sequence[PlayerStanding]) -> Table:
    """The usual table, with the figures for a move after each name."""
    rows = [SpendRow(s.name, s.tokens, s.cost, s.local, timing=s.timing) for s in scores]
    usual = spend_table(rows, None)
    per_move = [
        [
            figures.seconds(s.seconds_per_move),
            figures.MISSING if s.tokens_per_move is None else f"{s.tokens_per_move:,.0f}",
        ]
        for s in scores
    ]
    return dataclasses.replace(
        usual,
        headers=[usual.headers[0], "Time a move", "Tokens a move", *usual.headers[1:]],
        rows=[[row[0], *own, *row[1:]] for row, own in zip(usual.rows, per_move, strict=True)],
        notes=["A move's median time and mean output tokens include its retries.", *usual.notes],
    )
