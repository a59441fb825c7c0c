"""A contest with `--until-decided`: its rounds, how it went, and what stopping saved."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from podium.engine.cost import mean_cost
from podium.records import Question, content_id
from podium.report import figures
from podium.report.tables import Table, table_of
from podium.scoring.decision import Baseline, in_points
from podium.seeds import derive_seed
from podium.stats.baseline import BaselineRace
from podium.stats.pairs import Pair
from podium.stats.race import Race, RaceEnding
from podium.stats.standings import Standings
from podium.stats.tally import Tally, groups_of
from podium.text import count_of, listed, listed_briefly


class Course:
    def __init__(
        self,
        names: Sequence[str],
        questions: Sequence[Question],
        margin: float,
        baseline: Baseline | None,
    ) -> None:
        self._groups = groups_of(questions)
        # What each contestant's replies so far have cost.
        self.paid = {name: list[float | None]() for name in names}
        start = names, len(questions), margin, self._groups.largest
        self.race = (
            BaselineRace(*start, baseline.name, lambda name: mean_cost(self.paid[name]))
            if baseline
            else Race(*start)
        )
        # In the order of asking. A group is bet on once, so its questions come together.
        self.questions = list(questions)
        if self._groups:
            self.questions.sort(key=lambda question: derive_seed(0, self._group(question)))

    def rounds(self, scores_at: Callable[[int], Mapping[str, Tally] | None]) -> Iterator[range]:
        """Ends early at a round with an unfinished trial, as deciding without it would be luck."""
        counted: set[str] = set()
        group: list[Mapping[str, Tally]] = []
        for positions in self.race.rounds():
            yield positions
            asked = list(map(scores_at, positions))
            if None in asked:
                return
            for position, scores in zip(positions, filter(None, asked), strict=True):
                question = self.questions[position]
                # A second copy of a question is no further evidence.
                is_new = (content := content_id(question.id)) not in counted
                counted.add(content)
                if is_new and any(
                    tally.scored or tally.open_questions for tally in scores.values()
                ):
                    group.append(scores)
                following = map(self._group, self.questions[position + 1 : position + 2])
                if group and self._group(question) not in following:
                    self._record(group)
                    group = []

    def _group(self, question: Question) -> str:
        return self._groups.of(content_id(question.id))

    def _record(self, group: Sequence[Mapping[str, Tally]]) -> None:
        sums = {}
        for name in self.race.running:
            least, most = zip(*(scores[name].bounds for scores in group), strict=True)
            sums[name] = sum(least), sum(most)
        self.race.record(sums, len(group))


@dataclass(frozen=True)
class RaceOutcome:
    """These fields are also keys of `--json`."""

    # None while the run is incomplete.
    ending: RaceEnding | None
    margin: float
    # Those that were not dropped, the leader first.
    left: list[str]
    # Of those, the ones with no scored answer, which cannot be compared with anyone.
    unscored: list[str]
    # By contestant: its questions, and for one that was dropped, who most clearly beat it.
    asked: dict[str, int]
    beaten_by: dict[str, str]
    # Of those left, the ones that unscored answers alone may be keeping in the race.
    doubtful: list[str]
    # By contestant: answers that an earlier line-up paid for, and this race does not count.
    unused: dict[str, int]
    # Contestants' calls, against asking everyone all of -n.
    calls: int
    calls_saved: int
    # At each seat's cost per answer so far, judging included. None if a price is unknown.
    cost_saved: float | None

    @property
    def winner(self) -> str | None:
        return self.left[0] if self.ending == "winner" else None

    def standings(self, tested: Standings, finding: str) -> Standings:
        """Ranked by how long each lasted, since their scores are on different questions."""
        ranking = sorted(tested.ranking, key=lambda n: (n not in self.left, -self.asked[n]))
        return Standings(tested.pairs, ranking, self.winner, finding, self.tied)

    def finding(self, unit: str = "question") -> str:
        after = f"after {count_of(self.asked[self.left[0]], unit)}"
        left, points = listed_briefly(self.left), in_points(self.margin)
        undecided = f"{left} are still tied {after}; it would take more to part them."
        if self.doubtful:
            undecided = f"No winner {after}: unscored answers could decide it."
        if self.unscored:
            undecided = f"No winner {after}: no answer of {listed(self.unscored)} was scored."
        return {
            "winner": f"{left} is best: every rival had fallen surely behind {after}.",
            "within_margin": f"{left} are tied: {after}, they are surely within {points} "
            "of each other.",
            "out_of_questions": undecided,
        }.get(self.ending or "", f"{left} are still in the race.")

    def savings(self) -> str:
        """A sentence to add to the finding, if there is anything to say."""
        if not (self.ending and self.calls_saved):
            return ""
        dollars = f" and about {figures.dollars(self.cost_saved)}" if self.cost_saved else ""
        most = self.calls + self.calls_saved
        return f" Stopping early saved {self.calls_saved:,} of {most:,} calls{dollars}."

    @property
    def tied(self) -> tuple[str, ...]:
        is_tie = self.ending and len(self.left) > 1 and not (self.doubtful or self.unscored)
        return tuple(self.left) if is_tie else ()

    def table(self, names: Sequence[str], pairs: Sequence[Pair]) -> Table:
        both_ways = {(p.a, p.b): p for p in (*pairs, *(pair.reversed() for pair in pairs))}
        rivals = dict.fromkeys(self.left[1:], self.left[0]) | self.beaten_by
        gaps = {name: both_ways[name, rival] for name, rival in rivals.items()}
        gaps = {name: pair for name, pair in gaps.items() if pair.n}

        is_tie = len(self.left) - len(self.unscored) > 1 and not self.doubtful
        tied = "tied" if is_tie else "still in"

        def fate(name: str) -> str:
            if name in self.beaten_by:
                return f"dropped, behind {rivals[name]}"
            if self.ending is None:
                return "still in"
            return (
                "best" if name == self.winner else "not scored" if name in self.unscored else tied
            )

        notes = [
            "All the intervals stay valid under stopping, and so are wider than usual. "
            "A drop weighs the evidence of all the rivals together."
        ]
        if unused := sum(self.unused.values()):
            notes.append(
                f"Left out: {count_of(unused, 'later answer')} of dropped contestants, "
                "from before this run's line-up or size changed."
            )
        return table_of(
            "How did the race go?",
            names,
            {
                "Contestant": str,
                "Result": fate,
                "Questions": lambda name: f"{self.asked[name]:,}",
                "Gap": lambda name: figures.points(gaps[name].diff) if name in gaps else "",
                "95% interval": lambda name: (
                    " to ".join(map(figures.points, gaps[name].ci)) if name in gaps else ""
                ),
            },
            notes,
            text_columns=2,
        )


def doubtful_in(race: Race, with_failures: Sequence[str]) -> list[str]:
    pairs = itertools.permutations(race.running, 2)
    touched = (pair for pair in pairs if not set(pair).isdisjoint(with_failures))
    return list(dict.fromkeys(name for rival, name in touched if race.could_be_ahead(rival, name)))
