"""`podium.resume`: finishes a stored run."""

from pathlib import Path

import msgspec

from podium.api.lineup import Lineup
from podium.api.notices import show_notices
from podium.api.session import Session, log_warnings, new_manifest
from podium.api.settings import RunSettings
from podium.api.validation import dotted
from podium.api.wiring import wiring_of
from podium.engine.reader import read_journal
from podium.report.result import RunResult


def resume(
    run: str | Path,
    *,
    config: str | Path | None = None,
    concurrency: int | None = None,
    cluster: str | None = None,
    budget: float | None = None,
    report: bool = True,
    redact: bool = False,
) -> RunResult:
    """Ask what is missing or failed in a run, and return its contest's result."""
    show_notices()
    values = {"config": config, "concurrency": concurrency, "budget": budget, "report": report}
    settings = RunSettings.parse(
        {"out": run, "cluster": cluster, "redact": redact, **values}, dotted
    )
    return log_warnings(prepare_resume(settings).play())


def prepare_resume(given: RunSettings) -> Session[RunResult]:
    """The run in `given.out`. Its concurrency and budget hold unless new ones are given."""
    with read_journal(given.out or Path()) as journal:
        stored = journal.required_manifest()
        wiring = wiring_of(stored.contest)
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
        return wiring.reopen(journal, seats, manifest, settings)
