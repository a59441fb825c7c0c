"""What a match returns. These fields are also the keys of `--json`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from podium.contests.tictactoe import tables
from podium.contests.tictactoe.rules import Rules
from podium.contests.tictactoe.setup import move_rows
from podium.contests.tictactoe.standing import PlayerStanding, Results, best_first
from podium.engine.reader import read_journal
from podium.report.result import Headline, RunResult, data_frame, placings
from podium.report.tables import Table
from podium.stats.pairs import Pair
from podium.text import count_of, listed

if TYPE_CHECKING:
    import pandas

_POLICIES = {
    "retry": "A player may retry an illegal move three times.",
    "skip": "An illegal move loses the turn.",
    "forfeit": "An illegal move loses the game.",
}


@dataclass(frozen=True, repr=False)
class TicTacToeResult(RunResult):
    rows: int
    columns: int
    connect: int
    gravity: bool
    illegal_policy: str
    legal_moves: bool
    # The seats that have a prompt of their own.
    own_prompts: list[str]
    constrained: bool
    openings: str
    fixed_seats: bool
    # Those with a result, over all pairings.
    games: int
    # In the order in which they were seated.
    contestants: list[PlayerStanding]
    # By contestant, then by opponent.
    cross_table: dict[str, dict[str, Results]]
    pairs: list[Pair]
    # None unless the highest rated has significantly beaten every other.
    winner: str | None
    # Those that it has not.
    tied_with_leader: list[str]

    @property
    def _rules(self) -> Rules:
        return Rules(self.rows, self.columns, self.connect, self.gravity)

    def describe(self) -> str:
        start = "seeded openings" if self.openings == "seeded" else "an empty board"
        seats = ", with fixed seats" if self.fixed_seats else ""
        parts = [
            f"{count_of(self.games, 'game')} of {self._rules.name} from {start}{seats}.",
            _POLICIES[self.illegal_policy],
        ]
        if self.legal_moves:
            parts.append("The legal moves were listed.")
        if self.own_prompts:
            parts.append(f"With a prompt of its own: {listed(self.own_prompts)}.")
        if names := [score.name for score in self.contestants if score.constrained]:
            parts.append(f"Constrained: {listed(names)} chose among the legal moves by likelihood.")
        return " ".join(parts)

    def tables(self) -> list[Table]:
        scores = best_first(self.contestants)
        called = [score for score in scores if not score.model.startswith("bot/")]
        return [
            tables.standings(scores),
            *([tables.cross_table(scores, self.cross_table)] if len(scores) > 2 else []),
            tables.gaps(self.pairs, fixed_seats=self.fixed_seats),
            tables.move_quality(scores, solved=self._rules.is_classic),
            *([tables.illegal_moves(called), tables.spending(called)] if called else []),
        ]

    def headline(self) -> Headline:
        ratings = {score.name: (score.rating, score.rating_ci) for score in self.contestants}
        # With fixed seats, a gap may be nothing but the advantage of moving first.
        pairs = [] if self.fixed_seats else self.pairs
        return Headline("rating", placings(ratings, pairs, self.winner), tables.rating)

    def to_pandas(
        self, table: Literal["contestants", "pairs", "answers"] = "contestants"
    ) -> "pandas.DataFrame":
        """A row for each contestant, each pair, or each reply and move of a bot."""
        return data_frame(self, table, ("contestants", "pairs"), self.answer_rows)

    def answer_rows(self) -> list[dict[str, Any]]:
        with read_journal(self.run) as journal:
            return move_rows(journal)
