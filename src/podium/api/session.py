"""Takes a contest that is ready to play through its folder, to a result and a report."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from podium.api.display import show_progress
from podium.api.lineup import Lineup
from podium.api.loop import run_to_end
from podium.api.settings import RunSettings
from podium.engine.contest import Contest
from podium.engine.contestant import Contestant
from podium.engine.folder import REPORT_NAME, new_folder, open_journal, write_whole
from podium.engine.journal import Journal
from podium.engine.manifest import Manifest, SeatRecord
from podium.engine.plan import Plan, plan_calls
from podium.engine.progress import Progress
from podium.engine.reader import JournalReader
from podium.engine.run import Controls, Stops, run_contest
from podium.errors import StorageError
from podium.report.result import RunResult
from podium.text import shell_command
from podium.version import __version__

logger = logging.getLogger("podium")
R = TypeVar("R", bound=RunResult)


@dataclass(frozen=True)
class Session(Generic[R]):
    contest: Contest
    seats: Sequence[Contestant]
    manifest: Manifest
    settings: RunSettings
    summarize: Callable[[JournalReader, Manifest], R]
    # Writes the run's files, its pages only if asked to, and returns the result with their paths.
    publish: Callable[[R, JournalReader, bool], R]

    def plan(self) -> Plan:
        """What playing would ask. It calls nothing and writes nothing."""
        return plan_calls(self.contest, self.seats, self.manifest, self.settings.out)

    def play(self) -> R:
        folder = self.settings.out or new_folder(self.manifest.contest)
        progress = Progress()
        try:
            with open_journal(folder) as journal:
                stops = run_to_end(self._play(journal, progress))
                result = self._conclude(journal, stops)
        except KeyboardInterrupt:
            logger.info("Stopped; every reply is kept. %s", self._how_to_go_on(folder, progress))
            raise
        except StorageError as error:
            error.add_note(self._how_to_go_on(folder, progress))
            raise
        if result.complete:
            return result
        advice = self._how_to_go_on(folder, progress, over_budget=stops.over_budget)
        return replace(result, warnings=[*result.warnings, f"The run is incomplete. {advice}"])

    async def _play(self, journal: Journal, progress: Progress) -> Stops:
        controls = Controls(self.settings.concurrency, self.settings.budget)
        display = asyncio.create_task(show_progress(progress))
        try:
            return await run_contest(
                self.contest, self.seats, self.manifest, journal, controls, progress
            )
        finally:
            display.cancel()
            await asyncio.wait([display])

    def _conclude(self, journal: Journal, stops: Stops) -> R:
        result = self.summarize(journal, self.manifest)
        result = replace(result, warnings=[*stops.reasons, *result.warnings])
        if not self.settings.report:
            # An earlier report would now be out of date.
            write_whole(journal.folder / REPORT_NAME, None)
        return self.publish(result, journal, self.settings.report)

    def _how_to_go_on(self, folder: Path, progress: Progress, *, over_budget: bool = False) -> str:
        if not all(seat.source for seat in self.seats):
            return f"To go on, make the same call with out={str(folder)!r}."
        if progress.began is None:
            return "To go on, give the same command again."
        words = ["podium", "resume", str(folder)]
        if over_budget:
            words += ["--budget", _budget_to_finish(progress, self.settings.budget or 0)]
        return f"To go on: {shell_command(*words)}"


def new_manifest(
    contest: str,
    seats: Sequence[Contestant],
    lineup: Lineup,
    run: RunSettings,
    **parts: Any,
) -> Manifest:
    return Manifest(
        contest=contest,
        seed=run.seed,
        seats=tuple(map(SeatRecord.of, seats)),
        config=str(lineup.config_path.resolve()) if lineup.config_path else None,
        concurrency=run.concurrency,
        budget=run.budget,
        podium_version=__version__,
        **parts,
    )


def log_warnings(result: R) -> R:
    for warning in result.warnings:
        logger.warning(warning)
    return result


def _budget_to_finish(progress: Progress, budget: float) -> str:
    """At the cost so far, with room to spare."""
    done, total = (
        sum(getattr(lane, part) for lane in progress.lanes) for part in ("done", "total")
    )
    needed = max(1.3 * progress.spent * total / max(1, done), 1.2 * budget, 0.01)
    return f"{float(f'{needed:.2g}'):g}"
