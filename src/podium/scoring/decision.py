"""Which contestant to use: the cheapest that is no worse than a baseline."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from podium.engine.cost import Price
from podium.errors import InputError
from podium.models.base import ModelInfo
from podium.records import Record
from podium.report import figures
from podium.report.tables import Table, table_of
from podium.scoring.scoreboard import Scoreboard, by_labels
from podium.stats.baseline import Verdict, level_for, verdicts_on
from podium.stats.intervals import Interval
from podium.stats.standings import Standings, rounded_up
from podium.text import listed_briefly, suggest

DEFAULT_MARGIN = 0.02
_CALLS = 1000


class Baseline(Record, frozen=True):
    name: str
    margin: float

    @classmethod
    def among(
        cls, names: Sequence[str], name: str | None, margin: float | None
    ) -> "Baseline | None":
        if name is None:
            if margin is not None:
                raise InputError("--margin goes with --baseline.")
            return None
        # Other tools' names begin with a provider.
        tails = [one for one in names if one.endswith((f"/{name}", f":{name}"))]
        name = tails[0] if len(tails) == 1 and name not in names else name
        if name not in names:
            raise InputError(f"--baseline: no contestant is called {name}. {suggest(name, names)}")
        if len(names) < 2:
            raise InputError(f"--baseline needs another contestant to set against {name}.")
        return cls(name, DEFAULT_MARGIN if margin is None else margin)


def in_points(margin: float) -> str:
    points = f"{margin * 100:g}"
    return f"{points} point{'' if points == '1' else 's'}"


def known_price(model: ModelInfo, price: Price | None) -> Price | None:
    """A Python function is billed nothing here, but it may call a model that is."""
    return None if model.provider == "python" else price


class Upkeep(NamedTuple):
    """Dollars and median seconds for a call. None if unknown."""

    cost: float | None = None
    latency: float | None = None


@dataclass(frozen=True)
class Challenger:
    """These fields are also keys of `--json`. `diff` is its score minus the baseline's."""

    name: str
    verdict: Verdict
    n: int
    diff: float | None
    ci: Interval
    # About how many more questions would settle it, if the gap holds and they can.
    more_needed: int | None
    unscored: int
    paired: bool
    cost_per_1000: float | None
    latency: float | None


@dataclass(frozen=True)
class Decision:
    """These fields are also keys of `--json`."""

    baseline: str
    margin: float
    # The baseline itself if nothing could take its place, and None while that is open.
    recommended: str | None
    no_worse: list[str]
    worse: list[str]
    undecided: list[str]
    # Dollars per 1,000 calls.
    saving: float | None
    baseline_cost_per_1000: float | None
    baseline_latency: float | None
    # The cheapest first.
    challengers: list[Challenger]

    def finding(self) -> str:
        chosen = next((one for one in self.challengers if one.name == self.recommended), None)
        if chosen:
            said = f"Use {chosen.name}: it is no worse than {self._bar}{self._gain(chosen)}."
        elif self.recommended:
            rest = "is surely worse by more than " + self._points
            rest = rest if len(self.worse) == len(self.challengers) else f"saves nothing, or {rest}"
            said = f"Keep {self.baseline}: every other contestant {rest}."
        elif unpriced := [c.name for c in self.challengers if c.cost_per_1000 is None]:
            good = [name for name in self.no_worse if name in unpriced]
            is_or_are = "is" if len(good) == 1 else "are"
            said = (
                f"{listed_briefly(good)} {is_or_are} no worse than {self._bar}, "
                "but without a price nothing can be called cheapest."
            ) * bool(good)
        else:
            said = ""
        ceiling = chosen.cost_per_1000 if chosen else self.baseline_cost_per_1000
        open_ones = [c for c in self.challengers if _is_open(c, ceiling, is_chosen=bool(chosen))]
        if open_ones and (chosen or not self.recommended):
            said += " " + self._doubt(open_ones[0], is_cheaper=bool(chosen))
        if not all(one.paired for one in self.challengers):
            said += " They answered different questions, so the test is unpaired."
        return said.strip()

    def table(self) -> Table:
        columns: dict[str, Callable[[Challenger], str]] = {
            "Contestant": lambda c: c.name,
            "Verdict": lambda c: c.verdict.replace("_", " "),
            "Gap": lambda c: figures.points(c.diff),
            "95% interval": lambda c: " to ".join(map(figures.points, c.ci)),
            "n": lambda c: f"{c.n:,}",
            "More needed": lambda c: f"{c.more_needed:,}" if c.more_needed else "",
            "1,000 calls": lambda c: figures.dollars(c.cost_per_1000),
        }
        if not any(one.more_needed for one in self.challengers):
            del columns["More needed"]
        if all(one.cost_per_1000 is None for one in self.challengers):
            del columns["1,000 calls"]
        note = (
            f"No worse: surely less than {self._points} behind. Worse: surely more. "
            "Each side is a one-sided test; the intervals allow for the number of contestants."
        )
        title = f"Who can replace {self.baseline}?"
        return table_of(title, self.challengers, columns, [note], text_columns=2)

    @property
    def _points(self) -> str:
        return in_points(self.margin)

    @property
    def _bar(self) -> str:
        return f"{self.baseline}, within {self._points}"

    def _gain(self, chosen: Challenger) -> str:
        cost, usual = figures.dollars(chosen.cost_per_1000), self.baseline_cost_per_1000
        said = f", and costs {cost} per 1,000 calls"
        if self.saving:
            saving = figures.dollars(self.saving)
            said = f", and saves {saving} per 1,000 calls ({cost} against {figures.dollars(usual)})"
        elif usual is None:
            said += f", though {self.baseline} has no price to set that against"
        if chosen.latency is not None:
            said += f". Its median latency is {figures.seconds(chosen.latency)}"
            if self.baseline_latency is not None:
                said += f" against {figures.seconds(self.baseline_latency)}"
        return said

    def _doubt(self, one: Challenger, *, is_cheaper: bool) -> str:
        said = f"Undecided: {one.name} may or may not be within {self._points} of {self.baseline}"
        if is_cheaper:
            said = f"{one.name} is cheaper still, but undecided"
        if one.more_needed:
            return f"{said}; about {one.more_needed:,} more rows would settle it if the gap holds."
        why = "unscored answers could decide it" if one.unscored else "it takes more rows or labels"
        return f"{said}; {why}."


def decide(
    board: Scoreboard,
    baseline: Baseline,
    upkeep: Mapping[str, Upkeep],
    raced: Mapping[str, Verdict] | None = None,
) -> Decision:
    """`raced` has the verdicts that a race stopped on."""
    field, margin = board.field, baseline.margin
    costs = {name: upkeep.get(name, Upkeep()).cost for name in board.tallies}

    def dearness(name: str) -> tuple[float, float, bool]:
        """Of two that cost the same, as local models do, the quicker is the cheaper."""
        cost, latency = (math.inf if one is None else one for one in upkeep.get(name, Upkeep()))
        return cost, latency, name != baseline.name

    by_score = sorted(board.tallies, key=lambda name: -(board.tallies[name].accuracy or 0))
    names = sorted((name for name in by_score if name != baseline.name), key=dearness)
    meetings = {name: field.meet(name, baseline.name) for name in names}
    verdicts = (
        dict(raced) if raced and not board.correction.shifts else verdicts_on(meetings, margin)
    )
    if board.withheld:
        verdicts = dict.fromkeys(names, "undecided")
    if _scores_nothing(board, baseline.name, margin):
        verdicts |= {name: "undecided" for name in names if _scores_nothing(board, name, margin)}
    challengers = []
    for name, met in meetings.items():
        level = level_for(len(names))
        ends = met.least.furthest(1, level, -margin), met.most.furthest(-1, level, -margin)
        # Unscored answers come with more rows too, so the gap must clear the margin at its worst.
        gaps = [met.least] * ((met.least.mean or 0) > -margin)
        gaps += [met.most] * ((met.most.mean or 0) < -margin)
        more = gaps[0].more_to_pass(-margin, 2 * level) if gaps else None
        more = None if board.correction.shifts else more
        challengers.append(
            Challenger(
                name,
                verdicts[name],
                met.seen.n,
                met.seen.mean,
                ends,
                rounded_up(more) if more and verdicts[name] == "undecided" else None,
                met.unscored,
                met.seen.is_paired,
                _per_1000(costs[name]),
                upkeep.get(name, Upkeep()).latency,
            )
        )

    def having(verdict: Verdict) -> list[str]:
        return [name for name in names if verdicts[name] == verdict]

    usual = _per_1000(costs[baseline.name])
    priced = (name for name in (baseline.name, *having("no_worse")) if costs[name] is not None)
    chosen: str | None = min(priced, key=dearness, default=baseline.name)
    if chosen == baseline.name and any(
        one.verdict != "worse"
        and _is_within(one.cost_per_1000, usual)
        and not _is_slower(one, usual)
        for one in challengers
    ):
        chosen = None
    cost = _per_1000(costs[chosen]) if chosen else None
    return Decision(
        baseline.name,
        margin,
        chosen,
        having("no_worse"),
        having("worse"),
        having("undecided"),
        None if usual is None or cost is None else usual - cost,
        usual,
        upkeep.get(baseline.name, Upkeep()).latency,
        challengers,
    )


def conclude(
    board: Scoreboard,
    standings: Standings,
    baseline: Baseline | None,
    upkeep: Mapping[str, Upkeep],
    raced: Mapping[str, Verdict] | None = None,
) -> tuple[str, Decision | None]:
    """The finding, with what the costs add to it."""
    if baseline is None:
        return standings.finding + _cheapest_of(standings.tied, upkeep), None
    decision = decide(board, baseline, upkeep, raced)
    finding = decision.finding() + board.basis()
    if not decision.recommended and _scores_nothing(board, baseline.name, baseline.margin):
        finding = (
            f"No recommendation: {baseline.name} scores {in_points(baseline.margin)} at most, so "
            "even a model that is never right would pass. Check the prompt, the key and the scorer."
        )
    return board.withheld or (by_labels(finding) if board.correction.shifts else finding), decision


def _scores_nothing(board: Scoreboard, name: str, margin: float) -> bool:
    corrected = board.corrected(name)
    score = corrected.score if corrected else board.tallies[name].accuracy
    return score is not None and score <= margin


def _cheapest_of(tied: Sequence[str], upkeep: Mapping[str, Upkeep]) -> str:
    costs = {name: cost for name in tied if (cost := upkeep.get(name, Upkeep()).cost) is not None}
    if len(set(costs.values())) < 2:
        return ""
    cheapest, dearest = min(costs, key=costs.__getitem__), max(costs, key=costs.__getitem__)
    low, high = (figures.dollars(_per_1000(costs[name])) for name in (cheapest, dearest))
    priced = "" if len(costs) == len(tied) else " that has a price"
    said = f" {cheapest} is the cheapest of them{priced}: {low} per 1,000 calls, against {high}"
    advice = "" if cheapest == tied[0] else f"; --baseline {tied[0]} tests whether it is no worse"
    return f"{said} for {dearest}{advice}."


def _per_1000(cost: float | None) -> float | None:
    return None if cost is None else cost * _CALLS


def _is_within(cost: float | None, ceiling: float | None) -> bool:
    return cost is None or ceiling is None or cost <= ceiling


def _is_slower(one: Challenger, usual: float | None) -> bool:
    """It is no worse at the same price, so it was passed over for its latency."""
    return one.verdict == "no_worse" and usual is not None and one.cost_per_1000 == usual


def _is_open(one: Challenger, ceiling: float | None, *, is_chosen: bool) -> bool:
    """Whether its verdict could change the recommendation."""
    cost = one.cost_per_1000
    if is_chosen and (cost is None or cost == ceiling):
        return False
    return one.verdict == "undecided" and _is_within(cost, ceiling)
