"""For `--task qa`: what contestants get without the passage, where counting apart cannot undo it.

Counting a lucky guess apart leaves a steady guesser only the questions that it gets wrong, while
an erratic one goes on being lucky. And an answer that is known in part is not counted apart.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from podium.contests.needle.cells import Run, mean_of
from podium.contests.needle.setup import NeedleSetup
from podium.scoring.scoreboard import Scoreboard
from podium.stats.pairs import Pair
from podium.stats.tally import Tally

# Less is what any wording earns from a scorer that counts shared words.
_NOTABLE = 0.1


def doubts_about(
    pairs: Sequence[Pair], theirs: Mapping[str, list[Run]], setup: NeedleSetup, board: Scoreboard
) -> dict[tuple[str, str], str]:
    """Why a real gap may not come from reading, by who leads and who trails."""
    runs = [run for own in theirs.values() for run in own]
    checks: dict[str, Callable[[Run], Iterator[float | None]]] = {}
    if setup.chance and any(run.is_apart for run in runs):
        checks["with the questions counted apart, so it may come from guessing"] = _every_score
    if any(run.without_passage for run in runs if not run.is_apart):
        checks["once what each scores without the passage is taken off"] = _gain
    doubts = {}
    for why, scores in checks.items():
        tallies = {name: Tally() for name in theirs}
        for run in runs:
            for score in scores(run):
                tallies[run.cell.contestant].add(setup.unit_of(run.cell), score)
        kept = _leads(Scoreboard(tallies, board.seed, board.groups).standings().pairs)
        for a, b in (lead for lead in _leads(pairs) if lead not in kept):
            doubts[a, b] = f"the lead of {a} over {b} does not hold {why}."
    return doubts


def partly_known(name: str, runs: list[Run]) -> Iterator[str]:
    score = mean_of([run.without_passage for run in runs if not run.is_apart])
    if score and score >= _NOTABLE:
        yield (
            f"{name} scores {score:.0%} without the passage on the questions that count, so its "
            "score does not all come from reading."
        )


def _every_score(run: Run) -> Iterator[float | None]:
    yield run.score("lenient")


def _gain(run: Run) -> Iterator[float | None]:
    """Moved into the range of a score."""
    if not run.is_apart:
        score, before = run.score("lenient"), run.without_passage
        yield None if score is None or before is None else (1 + score - before) / 2


def _leads(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    real = (pair for pair in pairs if pair.significant)
    return [(one.a, one.b) if (one.diff or 0) > 0 else (one.b, one.a) for one in real]
