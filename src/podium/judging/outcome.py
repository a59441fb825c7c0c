"""What graded answers allow a contest to claim."""

from collections.abc import Iterator, Mapping

from podium.judging.judges import Grading
from podium.stats.standings import Standings, compare
from podium.stats.tally import Tally
from podium.text import count_of

UNGRADABLE = "No winner: these references are too long to grade without a judge model."


def graded_standings(
    tallies: Mapping[str, Tally], seed: int, grading: Grading, *, has_judge: bool
) -> Standings:
    standings = compare({name: tally.shares() for name, tally in tallies.items()}, seed)
    if grading.long_references and not has_judge:
        return Standings(standings.pairs, None, UNGRADABLE)
    missing = sum(tally.undecided.total() for tally in tallies.values())
    if missing and _could_change(standings.winner, tallies, seed):
        verdicts = count_of(missing, "verdict is", "verdicts are")
        return Standings(
            standings.pairs, None, f"No winner: {verdicts} missing, and could decide it."
        )
    return standings


def missing_verdict_warnings(tallies: Mapping[str, Tally]) -> Iterator[str]:
    """A judge sees the doubtful replies, so leaving its failures out flatters a contestant."""
    for name, tally in tallies.items():
        if tally.undecided:
            low, high = (tally.supposing(correct).accuracy for correct in (False, True))
            whose = f"{name}'s" if name else "The"
            yield (
                f"{whose} accuracy is probably overstated: counting "
                f"{count_of(tally.undecided.total(), 'missing verdict')}, it is between "
                f"{low:.1%} and {high:.1%}. `podium judge RUN --judge MODEL` tries another judge."
            )


def _could_change(winner: str | None, tallies: Mapping[str, Tally], seed: int) -> bool:
    def wins(name: str, *, is_lucky: bool) -> bool:
        scores = {n: t.supposing((n == name) == is_lucky).shares() for n, t in tallies.items()}
        return compare(scores, seed).winner == name

    if winner:
        return not wins(winner, is_lucky=False)
    return any(wins(name, is_lucky=True) for name in tallies)
