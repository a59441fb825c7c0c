"""Where scores, whole or partial, become means, intervals, paired tests and a finding."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from podium.records import Question
from podium.report.figures import percent, percent_range
from podium.report.result import Headline, accuracy_headline
from podium.scoring.cascade import Grading
from podium.scoring.fields import is_a_list
from podium.scoring.labels.correction import NO_CORRECTION, Corrected, Correction
from podium.scoring.labels.result import Correctable, at_best_known
from podium.scoring.panel import ONE_ANSWER, Scoring
from podium.stats.correction import NO_SHIFT, CorrectedField, labels_of
from podium.stats.gaps import Leads
from podium.stats.intervals import Interval
from podium.stats.pairs import CorrectedGap, Field, Pair
from podium.stats.standings import Standings, basis, compare
from podium.stats.tally import NO_GROUPS, Groups, Tally

_MOST_LOOKED_AT = 500
# Every pair is tested, so the time grows with the square of this.
MOST_COMPARED = 200
BY_LABELS = "By your labels, "
UNGRADABLE = "No winner: these references are too long to grade without a judge model."
LISTS = (
    "No winner: the replies are lists, but a list in the key was read as alternatives, of which "
    "any one is right. If every item is wanted, add --score set."
)


def why_withheld(
    scoring: Scoring,
    grading: Grading,
    has_judge: bool,
    replies: Iterable[tuple[str, Question, str]],
) -> str:
    """`replies` has each contestant, question and reply."""
    if scoring.scorers[0] not in ONE_ANSWER:
        return ""
    lists: defaultdict[str, list[bool]] = defaultdict(list)
    for name, question, text in replies:
        if (
            len(question.answers) > 1
            and not question.choices
            and len(lists[name]) < _MOST_LOOKED_AT
        ):
            lists[name].append(is_a_list(text, question.answers))
    if any(2 * sum(own) > len(own) for own in lists.values()):
        return LISTS
    return (
        UNGRADABLE
        if scoring.scorers[0] == "answer" and grading.long_references and not has_judge
        else ""
    )


def shown_pairs(pairs: Sequence[Pair], withheld: str | None) -> Sequence[Pair]:
    """A gap between scores that are known to be misread would only mislead."""
    return [] if withheld == LISTS else pairs


def board_headline(
    seats: Sequence[Correctable],
    pairs: Sequence[Pair],
    winner: str | None,
    withheld: str | None,
    beaten: Collection[str] = (),
    *,
    is_partial: bool,
    measure: str = "",
) -> Headline:
    measure = measure or ("score" if is_partial else "accuracy")
    found = accuracy_headline(
        measure, seats, [] if withheld else pairs, winner, () if withheld else beaten
    )
    # No check passes on scores that are known to be misread.
    return (
        replace(found, bounds=dict.fromkeys(found.placings, (0.0, 1.0)))
        if withheld == LISTS
        else at_best_known(found, seats)
    )


def by_labels(finding: str) -> str:
    """A contestant's name keeps its capital."""
    first, space, rest = finding.partition(" ")
    is_ours = first in ("No", "Use", "Keep", "Undecided:")
    return f"{BY_LABELS}{first.lower() if is_ours else first}{space}{rest}"


class Estimate(NamedTuple):
    mean: float | None
    ci: Interval
    standard_error: float | None
    # The mean if every unscored answer had scored nothing, and if each had scored in full.
    bounds: Interval


@dataclass(frozen=True)
class Scoreboard:
    tallies: Mapping[str, Tally]
    seed: int
    groups: Groups = NO_GROUPS
    unit: str = "question"
    # The results decided when to stop asking, so ordinary intervals and tests do not hold.
    stopped_early: bool = False
    # Why these scores can name no winner, if they cannot.
    withheld: str = ""
    correction: Correction = NO_CORRECTION
    # If gaps are not simply those between the tallies.
    own_field: Field | None = None
    own_corrected_field: Field | None = None

    def __post_init__(self) -> None:
        if self.correction.shifts:
            # The grader is no longer taken at its word.
            object.__setattr__(self, "withheld", "")

    @cached_property
    def field(self) -> Field:
        """By the user's labels, once there are enough."""
        if shifts := self.correction.shifts:
            return self.own_corrected_field or CorrectedField(self._shifted.field, shifts)
        return self.own_field or Field(self.tallies, self.groups, self.stopped_early)

    @cached_property
    def _shifted(self) -> "Scoreboard":
        shifts = self.correction.shifts
        tallies = {n: shifts.get(n, NO_SHIFT).applied_to(t) for n, t in self.tallies.items()}
        return replace(self, tallies=tallies, correction=NO_CORRECTION)

    def corrected(self, name: str) -> Corrected | None:
        if not self.correction.shifts:
            return None
        shift, (mean, ci, _, (low, high)) = (
            self.correction.shifts.get(name, NO_SHIFT),
            self._shifted.estimate(name),
        )
        bounds = max(0.0, low - shift.slack[0]), min(1.0, high + shift.slack[1])
        ci = ci if mean is None else shift.around(mean, ci)
        return Corrected(mean, ci, shift.labels, shift.agreeing, bounds)

    def estimate(self, name: str) -> Estimate:
        tally = self.tallies[name]
        if not self.stopped_early:
            return Estimate(tally.accuracy, *tally.uncertainty(self.groups), tally.bounds)
        centred = {question: 2 * share - 1 for question, share in tally.shares().items()}
        low, high = Leads.of(centred, self.groups, stopped_early=True).interval()
        return Estimate(tally.accuracy, ((low + 1) / 2, (high + 1) / 2), None, tally.bounds)

    def standings(self, alone: Callable[[], str] = str) -> Standings:
        """`alone` gives the finding if there is nobody to compare with."""
        if len(self.tallies) < 2:
            finding = self.withheld if self.withheld == LISTS else alone() + self.basis()
            for own in filter(None, map(self.corrected, self.tallies)):
                score, likely = percent(own.score), percent_range(own.ci)
                finding = f"{BY_LABELS}the score is {score}, and likely within {likely}."
            return Standings([], list(self.tallies), None, finding)
        found = compare(self.tallies, self.seed, self.groups, self.unit, field=self.field)
        if shifts := self.correction.shifts:
            graders = replace(self, correction=NO_CORRECTION).standings().pairs
            pairs = []
            for was, now in zip(graders, found.pairs, strict=True):
                labels = labels_of(*(shifts.get(name, NO_SHIFT) for name in (now.a, now.b)))
                gap = CorrectedGap(now.diff, now.ci, now.p, now.p_uncorrected, labels)
                pairs.append(replace(was, corrected=gap))
            return replace(found, pairs=pairs, finding=by_labels(found.finding))
        return (
            replace(found, winner=None, finding=self.withheld, tied=()) if self.withheld else found
        )

    def basis(self) -> str:
        return basis(self.tallies, self.groups, self.unit)

    @property
    def is_partial(self) -> bool:
        return any(tally.is_partial for tally in self.tallies.values())

    @property
    def has_repeats(self) -> bool:
        return any(tally.has_repeats for tally in self.tallies.values())
