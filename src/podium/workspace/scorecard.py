"""Several runs side by side: a row for each contestant, and a column for each contest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from podium.engine.manifest import Manifest
from podium.engine.reader import read_journal
from podium.engine.spend import spend_by_seat
from podium.report import figures
from podium.report.bill import Charge, charges_of
from podium.report.result import Headline, Placing, RunResult, total_of
from podium.report.tables import Table
from podium.text import count_of, listed
from podium.workspace.changes import Change, changes_finding, changes_table

_ROUNDING = 1e-9
NOTE = (
    "Only a real gap separates two places, so a range such as 1-2 is a tie. "
    "The contests are not added up."
)


class Column(NamedTuple):
    name: str
    manifest: Manifest
    result: RunResult
    headline: Headline
    charges: list[Charge]

    @classmethod
    def of(cls, name: str, result: RunResult) -> "Column":
        with read_journal(result.run) as journal:
            manifest = journal.required_manifest()
            spends = spend_by_seat(journal, manifest)
        headline = result.headline()
        # Saved answers that were graded need not say whose they are.
        placings = {seat or "(unnamed)": one for seat, one in headline.placings.items()}
        headline = replace(headline, placings=placings)
        return cls(name, manifest, result, headline, charges_of(result, spends))

    @property
    def winner(self) -> str | None:
        placings = self.headline.placings
        alone = [name for name, placing in placings.items() if placing.worst_place == 1]
        return alone[0] if alone and len(placings) > 1 else None


@dataclass(frozen=True)
class Scorecard:
    columns: Sequence[Column]
    # From the first run to the second, if they are two quizzes on the same questions.
    changes: Sequence[Change] = ()
    # The folder, if the runs were played together.
    run: Path | None = None
    report: Path | None = None
    notices: Sequence[str] = ()
    # Contests that were due, and have no run yet.
    unplayed: Sequence[str] = ()

    @property
    def complete(self) -> bool:
        return not self.unplayed and all(column.result.complete for column in self.columns)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for c in self.columns for name in c.headline.placings))

    @property
    def cost(self) -> float | None:
        return total_of(column.result.cost for column in self.columns)

    @property
    def charges(self) -> list[Charge]:
        return [charge for column in self.columns for charge in column.charges]

    @property
    def finding(self) -> str:
        if self.changes:
            return changes_finding(self.changes, self.columns[0].name, self.columns[1].name)
        named, unnamed = defaultdict(list), defaultdict(list)
        for column in self.columns:
            scored = [name for name, p in column.headline.placings.items() if p.value is not None]
            if column.winner:
                named[f"{column.winner} is best at"].append(column.name)
            elif len(scored) == 1:
                unnamed[f"only {scored[0]} was scored in"].append(column.name)
            else:
                how = "nobody is clearly best at" if scored else "nothing was scored in"
                unnamed[how].append(column.name)
        text = "; ".join(f"{how} {listed(where)}" for how, where in (named | unnamed).items())
        return f"{text if named else text[:1].upper() + text[1:]}."

    @property
    def warnings(self) -> list[str]:
        own = [f"{c.name}: {warning}" for c in self.columns for warning in c.result.warnings]
        return [*own, *self.shared_warnings]

    @property
    def shared_warnings(self) -> list[str]:
        models = defaultdict(set)
        for seat in (seat for c in self.columns for seat in c.manifest.contestants):
            if seat.model.provider != "bot":
                models[seat.name].add(seat.model.full_name)
        mixed = [
            f"{name} is not the same model in every run: {listed(sorted(held))}."
            for name, held in models.items()
            if len(held) > 1
        ]
        unplayed = [f"Not played yet: {listed(list(self.unplayed))}."] if self.unplayed else []
        return [*mixed, *unplayed, *self.notices]

    def cost_of(self, name: str) -> float | None:
        own = (one for one in self.charges if (one.role, one.name) == ("contestant", name))
        return total_of(one.cost for one in own)

    def describe(self) -> str:
        shared = self.cost and self.cost - (total_of(map(self.cost_of, self.names)) or 0)
        rest = ""
        if shared and shared > _ROUNDING:
            rest = f", of which {figures.dollars(shared)} went on judging or embedding"
        rest += f"; {self.paid}" if self.paid else ""
        return f"{self.size}. Cost in all: {figures.dollars(self.cost)}{rest}."

    @property
    def size(self) -> str:
        return f"{count_of(len(self.names), 'contestant')} in {count_of(len(self.columns), 'run')}"

    @property
    def paid(self) -> str:
        """Empty unless reuse made it less than the cost."""
        results = [column.result for column in self.columns]
        reused = sum(r.reused.replies for r in results if r.reused)
        paid = total_of(r.reused.paid if r.reused else r.cost for r in results)
        said = f"{figures.dollars(paid)} was paid, with {reused:,} reused"
        return said if self.cost and reused else ""

    def tables(self) -> list[Table]:
        def cell(column: Column, name: str) -> str:
            placing = column.headline.placings.get(name)
            if placing is None or placing.value is None:
                return figures.MISSING
            place = f" #{places(placing)}" if len(column.headline.placings) > 1 else ""
            return column.headline.write(placing.value) + place

        rows = [
            [name, *(cell(c, name) for c in self.columns), figures.dollars(self.cost_of(name))]
            for name in self.names
        ]
        measures = "; ".join(f"{c.name}: {c.headline.measure}" for c in self.columns)
        headers = ["Contestant", *(column.name for column in self.columns), "Cost"]
        card = Table("Scorecard", headers, rows, [f"{measures}.", NOTE])
        if not self.changes:
            return [card]
        return [card, changes_table(self.changes, self.columns[0].name, self.columns[1].name)]

    def heatmaps(self) -> list[Any]:
        return []

    def files(self) -> dict[str, Path]:
        if self.report:
            return {"Scorecard": self.report}
        return {"Runs": self.run} if self.run else {}

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        contests = [
            {"name": c.name, "contest": c.manifest.contest, "measure": c.headline.measure}
            | {key: getattr(c.result, key) for key in ("run", "complete", "finding", "cost")}
            | {"winner": c.winner}
            for c in self.columns
        ]
        contestants = [
            {
                "name": name,
                "cost": self.cost_of(name),
                "results": {c.name: c.headline.placings.get(name) for c in self.columns},
            }
            for name in self.names
        ]
        keys = ("run", "complete", "finding", "warnings", "cost", "report", "changes", "unplayed")
        whole = {key: getattr(self, key) for key in keys}
        whole |= {"contests": contests, "contestants": contestants}
        return dict(msgspec.to_builtins(whole, enc_hook=str))


def places(placing: Placing) -> str:
    return "-".join(map(str, dict.fromkeys([placing.best_place, placing.worst_place])))
