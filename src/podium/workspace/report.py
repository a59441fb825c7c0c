"""`podium report`: one run's page, or a scorecard of several."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from podium.engine.folder import REPORT_NAME, SERIES_NAME, is_run, write_whole
from podium.errors import InputError
from podium.report.answers import AnswerRow
from podium.report.result import RunResult
from podium.text import listed
from podium.workspace.export import EXPORT_FOLDER, warn_of_earlier_exports
from podium.workspace.gates import what_changed
from podium.workspace.scorecard import Column, Scorecard
from podium.workspace.scorecard_page import write_scorecard
from podium.workspace.stored import (
    Series,
    StoredRun,
    columns_of,
    open_run,
    page_of,
    read_series,
    rewrite_pages,
    runs_in,
)

logger = logging.getLogger("podium")

_DEFAULT_PAGE = Path("scorecard.html")
_UNPAIRED = "No contestant has the same questions in both runs, so nothing is paired."


def report_on(
    runs: Sequence[StoredRun],
    named: Sequence[Path],
    out: Path | None,
    *,
    redact: bool | None,
    baseline: StoredRun | None = None,
) -> RunResult | Scorecard:
    """`named` are the folders that the runs were found in. A baseline's own pages are kept."""
    series = read_series(named[0]) if len(named) == 1 and not baseline else None
    page = _page(out, named[0] if series else None)
    is_alone = len(runs) == 1 and not (series or baseline)
    writable = [run for run in runs if os.access(run.result.run, os.W_OK)]
    if redact and (kept := [str(run.result.run) for run in runs if run not in writable]):
        logger.warning(f"Read-only, so the pages there are not redacted: {listed(kept)}.")
    if is_alone and not writable:
        return _read_only_report(runs[0], page, redact=runs[0].is_redacted(redact))
    results = [
        rewrite_pages(run, redact=redact)
        for run in writable
        if is_alone or redact is not None or not (run.result.run / REPORT_NAME).is_file()
    ]
    if redact:
        _redact_what_is_beside(writable, named[0] if series and not page else None)
    if is_alone:
        if page and results[0].report:
            write_whole(page, results[0].report.read_text(encoding="utf-8"))
        return replace(results[0], report=page or results[0].report)
    is_private = any(run.is_redacted(redact) for run in runs)
    if series:
        if os.access(named[0], os.W_OK):
            page = page or named[0] / REPORT_NAME
            if redact is not None:
                msgspec.structs.replace(series, redact=redact).save(named[0])
        return _series_card(runs, series, named[0], page, redact=is_private)
    if baseline:
        runs, is_private = [baseline, *runs], is_private or baseline.is_redacted()
    return _joined_card(runs, page or _DEFAULT_PAGE, redact=is_private)


def _read_only_report(run: StoredRun, page: Path | None, *, redact: bool) -> RunResult:
    if page is None:
        logger.info(f"{run.result.run} is read-only, so no page is written. --out FILE writes one.")
        return run.result.redacted() if redact else run.result
    result, text = page_of(run, redact=redact)
    write_whole(page, text)
    return replace(result, report=page)


def _page(out: Path | None, own_series: Path | None) -> Path | None:
    page = out if out is None or out.suffix.lower() in (".html", ".htm") else out / REPORT_NAME
    if page and page.name == REPORT_NAME:
        if own_series and page.parent.resolve() == own_series.resolve():
            return None
        if is_run(page.parent) or (page.parent / SERIES_NAME).is_file():
            raise InputError(f"{page} is that run's own report. Choose another --out.")
    return page


def _redact_what_is_beside(runs: Sequence[StoredRun], written_anyway: Path | None) -> None:
    """The scorecard of runs that were played together quotes their commands and warnings."""
    for run in runs:
        warn_of_earlier_exports(run.result.run / EXPORT_FOLDER)
    folders = {run.result.run.resolve().parent for run in runs}
    for folder in folders - {written_anyway and written_anyway.resolve()}:
        page = folder / REPORT_NAME
        if page.is_file() and (series := read_series(folder)):
            _series_card(list(map(open_run, runs_in(folder))), series, folder, page, redact=True)


def _series_card(
    runs: Sequence[StoredRun], series: Series, folder: Path, page: Path | None, *, redact: bool
) -> Scorecard:
    results = [run.result.redacted() if redact else run.result for run in runs]
    card = Scorecard(
        [Column.of(result.run.name, result) for result in results],
        run=folder,
        report=page,
        unplayed=[name for name in series.contests if not is_run(folder / name)],
    )
    if page:
        write_scorecard(card, page, [], redact=redact)
    return card


def _joined_card(runs: Sequence[StoredRun], page: Path, *, redact: bool) -> Scorecard:
    if redact:
        runs = [run._replace(result=run.result.redacted()) for run in runs]
    card = Scorecard(columns_of(runs), report=page)
    flips: list[AnswerRow] = []
    if len(runs) == 2 and all(run.spec.has_scores for run in runs):
        changes, flips, caveats = what_changed(*runs)
        card = replace(card, changes=changes, notices=caveats if changes else [_UNPAIRED])
    write_scorecard(card, page, flips, redact=redact)
    return card
