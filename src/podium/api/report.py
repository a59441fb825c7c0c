"""`podium report`: one run's page, or a scorecard of several."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from podium.api.checks import grading_caveats, what_changed
from podium.api.stored import StoredRun, columns_of, is_run, read_series, rewrite_pages
from podium.engine.folder import REPORT_NAME, write_whole
from podium.errors import InputError
from podium.report.changes import Changes
from podium.report.result import RunResult
from podium.report.scorecard import Scorecard
from podium.report.scorecard_page import write_scorecard

_DEFAULT_PAGE = Path("scorecard.html")


def report_on(
    runs: Sequence[StoredRun], named: Sequence[Path], out: Path | None, *, redact: bool | None
) -> RunResult | Scorecard:
    """`named` are the folders that the runs were found in."""
    page = out if out is None or out.suffix.lower() in (".html", ".htm") else out / REPORT_NAME
    if page and page.name == REPORT_NAME and is_run(page.parent):
        raise InputError(f"{page} is that run's own report. Choose another --out.")
    series = read_series(named[0]) if len(named) == 1 else None
    if any(run.result.run.parent != named[0] for run in runs):
        series = None  # A baseline has joined them.
    if len(runs) == 1 and not series:
        result = rewrite_pages(runs[0], redact=redact)
        if page and result.report:
            write_whole(page, result.report.read_text(encoding="utf-8"))
        return replace(result, report=page or result.report)
    for run in runs:
        if redact is not None or not (run.result.run / REPORT_NAME).is_file():
            rewrite_pages(run, redact=redact)
    page = page or (named[0] / REPORT_NAME if series else _DEFAULT_PAGE)
    redact = any(run.is_redacted(redact) for run in runs)
    if redact:
        runs = [run._replace(result=run.result.redacted()) for run in runs]
    card, changes = Scorecard(columns_of(runs), report=page), Changes([], [])
    if series:
        columns = [column._replace(name=column.result.run.name) for column in card.columns]
        unplayed = [name for name in series.contests if not is_run(named[0] / name)]
        card = replace(card, columns=columns, run=named[0], unplayed=unplayed)
    elif [run.manifest.contest for run in runs] == ["quiz", "quiz"]:
        changes = what_changed(*runs)
        card = replace(card, changes=changes.changes, notices=_caveats(changes, *runs))
    write_scorecard(card, page, changes.flips, redact=redact)
    return card


def _caveats(changes: Changes, before: StoredRun, after: StoredRun) -> list[str]:
    if not changes.changes:
        return ["No contestant has the same questions in both runs, so nothing is paired."]
    return grading_caveats(before.manifest, after.manifest)
