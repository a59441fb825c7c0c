"""`podium.resume`: finishes a stored run."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from podium.api.lineup import Lineup
from podium.api.notices import show_notices
from podium.api.session import Session, log_warnings, new_manifest
from podium.api.settings import RunSettings
from podium.api.validation import dotted
from podium.api.wiring import wiring_of
from podium.engine.contestant import Contestant
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.errors import InputError
from podium.report.result import RunResult

Reopen = Callable[[JournalReader, list[Contestant], Manifest, RunSettings], Session[Any]]
_CONTESTS = ("quiz", "jeopardy", "needle", "tictactoe", "rank", "judge")


def resume(
    run: str | Path,
    *,
    config: str | Path | None = None,
    concurrency: int | None = None,
    cluster: str | None = None,
    budget: float | None = None,
    report: bool = True,
) -> RunResult:
    """Ask what is missing or failed in a run, and return its contest's result."""
    show_notices()
    values = {"config": config, "concurrency": concurrency, "budget": budget, "report": report}
    settings = RunSettings.parse({"out": run, "cluster": cluster, **values}, dotted)
    return log_warnings(prepare_resume(settings).play())


def prepare_resume(given: RunSettings) -> Session[RunResult]:
    """The run in `given.out`. Its concurrency and budget hold unless new ones are given."""
    with read_journal(given.out or Path()) as journal:
        stored = journal.required_manifest()
        if stored.contest not in _CONTESTS:
            raise InputError(f"This version of Podium cannot resume a {stored.contest} run.")
        settings = given.model_copy(
            update={
                "seed": stored.seed,
                "concurrency": given.concurrency or stored.concurrency,
                "redact": given.redact or stored.redact,
                "budget": stored.budget if given.budget is None else given.budget,
            }
        )
        earlier = Path(stored.config) if stored.config and Path(stored.config).is_file() else None
        lineup = Lineup(given.config or earlier, stored.contest, given.cluster)
        seats = lineup.reseat(stored)
        parts = {name: getattr(stored, name) for name in ("settings", "sizes", "setup")}
        manifest = new_manifest(stored.contest, seats, lineup, settings, **parts)
        manifest = msgspec.structs.replace(manifest, command=stored.command)
        if stored.contest in ("tictactoe", "rank"):
            wiring = importlib.import_module(f"podium.api.{stored.contest}")
            return getattr(wiring, f"reopen_{stored.contest}")(journal, seats, manifest, settings)
        return wiring_of(stored.contest).reopen(journal, seats, manifest, settings)
