"""What a duel, or a table of votes, comes to. These fields are also the keys of `--json`."""

import abc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from podium.engine.spend import Tokens
from podium.report import figures
from podium.report.result import Headline, data_frame
from podium.report.shared_tables import pairs_table
from podium.report.tables import Table, table_of
from podium.scoring.decision import Decision
from podium.scoring.labels.correction import Corrected
from podium.scoring.labels.items import Item, item_id
from podium.scoring.labels.result import LabelledResult
from podium.scoring.scoreboard import board_headline
from podium.stats.intervals import Interval
from podium.stats.pairs import Pair

if TYPE_CHECKING:
    import pandas


class Meeting(NamedTuple):
    """Two contestants' replies to one prompt, and the verdict."""

    question: str
    row: int
    category: str
    text: str
    a: str
    b: str
    # None where there is none to show.
    responses: tuple[str | None, str | None]
    # a's: 1 for a win and 0.5 for a tie. None if there is no verdict.
    points: float | None
    # "rule" if it needed no judge.
    method: str
    reason: str = ""
    pictures: Sequence[str] = ()


@dataclass(frozen=True)
class BoutStanding:
    name: str
    # Verdicts: wins + ties + losses.
    n: int
    wins: int
    ties: int
    losses: int
    failed: int
    # A tie counts half.
    win_rate: float | None
    win_rate_ci: Interval
    # The win rate if every pair without a verdict were lost, and if every one were won.
    bounds: Interval
    # On the Elo scale, with a mean of 1,500, and its interval.
    rating: float | None
    ci: Interval | None
    rating_at_equal_length: float | None
    # Characters in a reply, on average.
    length: float | None
    corrected: Corrected | None
    no_answer_causes: dict[str, int]
    latency: float | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    local: bool = False

    def as_rate(self) -> "_Rate":
        return _Rate(
            self.name, self.n, self.win_rate, self.win_rate_ci, self.bounds, self.corrected
        )


@dataclass(frozen=True)
class _Rate:
    name: str
    n: int
    accuracy: float | None
    ci: Interval
    bounds: Interval
    corrected: Corrected | None


@dataclass(frozen=True, repr=False)
class BoutsResult(LabelledResult):
    source: str
    prompts: int
    contestants: list[BoutStanding]
    # Their names, the leader first.
    ranking: list[str]
    # The gaps are in win rate.
    pairs: list[Pair]
    winner: str | None
    # Why these verdicts can name no winner, if they cannot.
    withheld: str | None
    # With --baseline.
    decision: Decision | None

    @abc.abstractmethod
    def meetings(self) -> Iterator[Meeting]:
        """Read from the run."""

    def in_order(self) -> list[BoutStanding]:
        return sorted(self.contestants, key=lambda one: self.ranking.index(one.name))

    def headline(self) -> Headline:
        rates = [one.as_rate() for one in self.contestants]
        return board_headline(
            rates, self.pairs, self.winner, self.withheld, is_partial=True, measure="win rate"
        )

    def to_pandas(
        self, table: Literal["contestants", "pairs", "answers"] = "contestants"
    ) -> "pandas.DataFrame":
        """A row for each contestant, each pair, or each side of each verdict."""
        return data_frame(self, table, ("contestants", "pairs"), self.answer_rows)

    def answer_rows(self) -> list[dict[str, Any]]:
        """A row for each side of each verdict."""
        return [
            {
                "contestant": name,
                "opponent": opponent,
                "question_id": one.question,
                "row": one.row,
                "category": one.category,
                "context": "",
                "question": one.text,
                "choices": (),
                "answers": (),
                **({"pictures": one.pictures} if one.pictures else {}),
                "response": response,
                "outcome": outcome_of(points),
                "score": points,
                "method": one.method,
                "reason": one.reason,
            }
            for one in self.meetings()
            for name, opponent, response, points in (
                (one.a, one.b, one.responses[0], one.points),
                (one.b, one.a, one.responses[1], None if one.points is None else 1 - one.points),
            )
        ]

    def items_to_label(self) -> Iterator[Item]:
        seen: set[str] = set()
        for one in self.meetings():
            responses = tuple(text or "" for text in one.responses)
            name = item_id(one.question, one.a, one.b, responses)
            while name in seen:
                name = item_id(name)
            seen.add(name)
            if one.points is not None:
                kind = "" if one.method == "rule" else "pair"
                yield Item(
                    name,
                    one.question,
                    (one.a, one.b),
                    one.points,
                    kind,
                    one.text,
                    (),
                    responses,
                    pictures=tuple(one.pictures),
                )

    def _tables(self, note: str, test: str) -> list[Table]:
        """`note` says what the win rates are against, and `test` how a gap is tested."""
        seats = self.in_order()
        columns: dict[str, Callable[[BoutStanding], str]] = {
            "Contestant": lambda s: s.name,
            "Win rate": lambda s: figures.percent(s.win_rate),
            "95% interval": lambda s: figures.percent_range(s.win_rate_ci) if s.n else "-",
            "Rating": lambda s: _rating(s.rating),
            "Its interval": lambda s: "-".join(map(_rating, s.ci or [None])),
            "At equal length": lambda s: _rating(s.rating_at_equal_length),
            "Won": lambda s: f"{s.wins:,}",
            "Tied": lambda s: f"{s.ties:,}",
            "Lost": lambda s: f"{s.losses:,}",
            "Failed": lambda s: f"{s.failed:,}",
        }
        if all(seat.rating_at_equal_length is None for seat in seats):
            del columns["At equal length"]
        if not any(seat.failed for seat in seats):
            del columns["Failed"]
        scores = table_of("Who is best?", seats, columns, [note, *figures.no_answer_notes(seats)])
        tables = self.with_labels(scores, [seat.as_rate() for seat in seats])
        tables += [self.decision.table()] if self.decision else []
        if self.pairs:
            pairs = pairs_table(self.pairs, test, figures.points)
            tables.append(replace(pairs, notes=[*pairs.notes, *filter(None, [self.withheld])]))
        return tables


def outcome_of(points: float | None) -> str:
    if points is None:
        return "failed"
    return "tie" if points == 0.5 else "win" if points > 0.5 else "loss"


def _rating(value: float | None) -> str:
    return figures.MISSING if value is None else f"{value:.0f}"
