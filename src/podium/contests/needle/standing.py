"""One contestant's figures over the grid. These fields are also its keys in `--json`."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from podium.contests.needle.cells import Run, mean_of
from podium.contests.needle.setup import NeedleSetup
from podium.engine.manifest import SeatRecord
from podium.engine.spend import Spend, Tokens
from podium.scoring.labels.correction import Corrected
from podium.stats.intervals import Interval, independent_difference
from podium.stats.tally import NO_GROUPS, Groups, Tally, groups_of


@dataclass(frozen=True)
class Slice:
    """The cells of one length, or of one depth."""

    at: float
    n: int
    accuracy: float | None
    ci: Interval


@dataclass(frozen=True)
class NeedleStanding:
    name: str
    model: str
    # Scored replies, and their mean lenient score.
    n: int
    accuracy: float | None
    ci: Interval
    # The score if every failed, untested or pending cell were missed, and if each were found.
    bounds: Interval
    strict: float | None
    judge_score: float | None
    # The longest length up to which every length keeps the threshold. None if the first fails.
    effective_length: int | None
    # Accuracy in the outer thirds of the depths, less that in the middle third.
    lost_in_the_middle: float | None
    lost_in_the_middle_ci: Interval | None
    by_length: list[Slice]
    by_depth: list[Slice]
    # Replies that gave the answer and went on until the token limit. They are scored.
    ran_on: int
    no_answer: int
    no_answer_causes: dict[str, int]
    failed: int
    not_tested: int
    pending: int
    # How its lengths were measured: tokenizer, calibrated or estimated.
    counted: str | None
    knows_answer: bool | None
    latency: float | None
    timing: str
    tokens: Tokens | None
    cost: float | None
    local: bool
    corrected: Corrected | None = None
    # The accuracy that its effective length must keep. None if that is relative to a score
    # that was not measured, or is no better than a guess.
    needed: float | None = None
    # For the task qa: how many questions it got right without their passage; and its accuracy on
    # those that any contestant did, which the other scores leave out.
    known: int | None = None
    accuracy_apart: float | None = None

    def falls_short(self, part: Slice) -> bool:
        if part.accuracy is None or self.needed is None:
            return False
        return part.accuracy < self.needed - 1e-9


def groups_in(setup: NeedleSetup) -> Groups:
    return groups_of(one.question for one in setup.qa.asked.values()) if setup.qa else NO_GROUPS


def tally_of(runs: Iterable[Run], setup: NeedleSetup) -> Tally:
    tally = Tally()
    for run in (run for run in runs if not run.is_apart):
        tally.add(setup.unit_of(run.cell), run.score("lenient"))
    return tally


def score_seat(
    seat: SeatRecord, played: list[Run], setup: NeedleSetup, spend: Spend, knows_answer: bool | None
) -> NeedleStanding:
    runs, groups = [run for run in played if not run.is_apart], groups_in(setup)

    def part(at: float, belongs: Callable[[Run], bool]) -> Slice:
        tally = tally_of(filter(belongs, runs), setup)
        return Slice(at, tally.scored.total(), tally.accuracy, tally.uncertainty(groups)[0])

    def slices(axis: str, values: Iterable[float]) -> list[Slice]:
        def at_value(at: float) -> Slice:
            return part(at, lambda run: getattr(run.cell, axis) == at)

        return list(map(at_value, values))

    whole, by_length = part(0, lambda run: True), slices("length", setup.lengths)
    middle, edges = part(0, _is_in_middle), part(0, lambda run: not _is_in_middle(run))
    gap = None
    if middle.accuracy is not None and edges.accuracy is not None:
        gap = independent_difference(edges.accuracy, edges.ci, middle.accuracy, middle.ci)
    needed = _needed(by_length[0], runs, setup)
    statuses = Counter(run.status for run in runs)
    causes = Counter(cause for run in runs if (cause := run.no_answer))
    attempts = [run.attempt for run in played if run.attempt]
    latencies = [a.reply.latency for a in attempts if a.reply and a.reply.latency is not None]
    return NeedleStanding(
        name=seat.name,
        model=seat.model.full_name,
        n=whole.n,
        accuracy=whole.accuracy,
        ci=whole.ci,
        bounds=tally_of(runs, setup).bounds,
        strict=mean_of([run.score("strict") for run in runs]),
        judge_score=mean_of([run.judge_score for run in runs]),
        effective_length=None if needed is None else _effective_length(runs, setup, needed),
        lost_in_the_middle=gap[0] if gap else None,
        lost_in_the_middle_ci=gap[1] if gap else None,
        by_length=by_length,
        by_depth=slices("depth", setup.depths),
        ran_on=sum(r.attempt.ran_on for r in runs if r.attempt and r.status == "scored"),
        no_answer=causes.total(),
        no_answer_causes=dict(sorted(causes.items())),
        failed=statuses["failed"],
        not_tested=statuses["not_tested"],
        pending=statuses["pending"],
        counted=attempts[0].counted if attempts else None,
        knows_answer=knows_answer,
        latency=statistics.median(latencies) if latencies else None,
        timing=seat.model.timing,
        tokens=spend.tokens,
        cost=spend.cost,
        local=spend.local,
        needed=needed,
        known=len({run.cell.item for run in played if run.is_known}) if setup.qa else None,
        accuracy_apart=mean_of([run.score("lenient") for run in played if run.is_apart]),
    )


def _is_in_middle(run: Run) -> bool:
    return 100 / 3 < run.cell.depth < 200 / 3


def _needed(base: Slice, runs: list[Run], setup: NeedleSetup) -> float | None:
    if not setup.relative:
        return setup.threshold
    # Any share of nothing is kept at every length, and so is a guess's.
    if not base.accuracy or (setup.chance and base.ci[0] <= setup.chance):
        return None
    _, most = tally_of((run for run in runs if run.cell.length == base.at), setup).bounds
    return setup.threshold * most


def _effective_length(runs: list[Run], setup: NeedleSetup, needed: float) -> int | None:
    """A length counts only if it keeps the threshold however its unscored cells had gone."""
    longest = None
    for length in setup.lengths:
        least, _ = tally_of((run for run in runs if run.cell.length == length), setup).bounds
        if least < needed - 1e-9:
            break
        longest = length
    return longest
