"""Deals a game's board from a seed."""

import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from podium.errors import InputError
from podium.questions.selection import folded
from podium.records import Question, Record
from podium.seeds import derive_rng, derive_seed
from podium.text import count_of

COLUMNS, ROWS = 6, 5

# A column and a row, from the top left.
Cell = tuple[int, int]


class BoardRound(Record, frozen=True):
    # Each column's clues, cheapest first.
    columns: tuple[tuple[Question, ...], ...]
    values: tuple[int, ...]
    daily_doubles: tuple[Cell, ...]

    @property
    def categories(self) -> list[str]:
        return [column[0].category for column in self.columns]

    def cells(self) -> list[Cell]:
        return [(column, row) for column in range(COLUMNS) for row in range(ROWS)]


class Board(Record, frozen=True):
    seed: int
    rounds: tuple[BoardRound, ...]
    final: Question
    # Why each answer is right, by `clue_id`. Apart from the clues, so that no player is sent one.
    rationales: dict[str, str] = {}

    def clues(self) -> Iterator[tuple[Question, int]]:
        """Every clue with its face value, in the order of `clue_number`. Final's value is 0."""
        for played in self.rounds:
            for column, row in played.cells():
                yield played.columns[column][row], played.values[row]
        yield self.final, 0


def clue_number(round_index: int, cell: Cell) -> int:
    return (round_index * COLUMNS + cell[0]) * ROWS + cell[1]


def clue_id(clue: Question) -> str:
    """From what is asked alone, since some data sets ask one clue in several categories."""
    shown = (one.hash or one.url for one in clue.pictures)
    return text_id(json.dumps([folded(clue.text), clue.context, *sorted(clue.choices), *shown]))


def text_id(text: str) -> str:
    return text and hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


class Dealer:
    """Sorts the questions once, however many boards are dealt. Their order does not matter."""

    def __init__(self, questions: Sequence[Question], *, short: bool) -> None:
        self._rounds = 1 if short else 2
        pools: defaultdict[str, list[Question]] = defaultdict(list)
        seen: set[str] = set()
        for question in sorted(questions, key=lambda question: question.id):
            if question.category and (asked := clue_id(question)) not in seen:
                seen.add(asked)
                pools[folded(question.category)].append(question)
        self._pools = dict(pools)
        self._check_enough()

    def deal(self, seed: int) -> Board:
        names = sorted(self._pools, key=lambda name: derive_seed(seed, f"category/{name}"))
        full = [name for name in names if len(self._pools[name]) >= ROWS]
        needed = COLUMNS * self._rounds
        final = self._choose_final(seed, names, full)
        home = folded(final.category)
        # Final's category stays off the board unless the board cannot do without it.
        chosen = sorted(full, key=lambda name: name == home)[:needed]
        columns = [
            _five_by_difficulty(
                [clue for clue in self._pools[name] if clue is not final],
                derive_rng(seed, f"clues/{name}"),
            )
            for name in chosen
        ]
        rounds = (
            BoardRound(
                tuple(columns[COLUMNS * index : COLUMNS * (index + 1)]),
                tuple(200 * (index + 1) * (row + 1) for row in range(ROWS)),
                _daily_doubles(index + 1, derive_rng(seed, f"daily doubles/{index}")),
            )
            for index in range(self._rounds)
        )
        return Board(seed, tuple(rounds), final)

    def _choose_final(self, seed: int, names: list[str], full: list[str]) -> Question:
        """A category's hardest clue: one with an exact answer, in a category of its own."""
        has_spare_category = len(full) > COLUMNS * self._rounds

        def is_free(name: str) -> bool:
            return has_spare_category or len(self._pools[name]) < ROWS

        def merit(name: str) -> tuple[bool, bool]:
            return any(not clue.choices for clue in self._pools[name]), is_free(name)

        # From the end, so that a short game and a full one share their first round.
        able = (name for name in reversed(names) if is_free(name) or len(self._pools[name]) > ROWS)
        return max(
            self._pools[max(able, key=merit)],
            key=lambda clue: (not clue.choices, _difficulty(clue), derive_seed(seed, clue.id)),
        )

    def _check_enough(self) -> None:
        needed = COLUMNS * self._rounds
        full = sum(len(pool) >= ROWS for pool in self._pools.values())
        if not self._pools:
            raise InputError(
                "A game needs categories, and these questions have none. "
                "Name their column with --columns category=NAME."
            )
        if full < needed:
            instead = " --short needs 6." if full >= COLUMNS else ""
            found = count_of(full, "such category", "such categories")
            raise InputError(
                f"A game needs {needed} categories with at least {ROWS} usable clues each, and one "
                f"more clue for Final. This data has {found}.{instead}"
            )
        if sum(map(len, self._pools.values())) == needed * ROWS:
            raise InputError(
                f"The board takes all {needed * ROWS} clues, and Final needs one more. Add a clue."
            )


def _difficulty(clue: Question) -> float:
    # In the show's data, the clues without a value are Finals.
    return float("inf") if clue.value is None else clue.value


def _five_by_difficulty(pool: list[Question], rng: random.Random) -> tuple[Question, ...]:
    """One from each fifth of the category, from the easiest to the hardest."""
    ordered = sorted(rng.sample(pool, len(pool)), key=_difficulty)
    edges = [len(ordered) * row // ROWS for row in range(ROWS + 1)]
    return tuple(rng.choice(ordered[edges[row] : edges[row + 1]]) for row in range(ROWS))


def _daily_doubles(count: int, rng: random.Random) -> tuple[Cell, ...]:
    return tuple((column, rng.randrange(1, ROWS)) for column in rng.sample(range(COLUMNS), count))
