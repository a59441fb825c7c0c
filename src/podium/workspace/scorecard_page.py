"""The scorecard's page."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, urlencode

from podium.engine.folder import REPORT_NAME, write_whole
from podium.report import figures
from podium.report.answers import AnswerRow
from podium.report.bill import bill_of
from podium.report.evidence import pack_evidence
from podium.report.grids import Cell, Grid
from podium.report.page import render, shown_command
from podium.workspace.scorecard import NOTE, Column, Scorecard, places


def write_scorecard(
    card: Scorecard, path: Path, flips: Sequence[AnswerRow], *, redact: bool
) -> None:
    rows = [
        (name, [*(_cell(c, name) for c in card.columns), Cell(figures.dollars(card.cost_of(name)))])
        for name in card.names
    ]
    headers = [f"{column.name}\n{column.headline.measure}" for column in card.columns]
    page = render(
        "podium.workspace",
        "scorecard.html",
        kind="scorecard",
        heading=card.finding,
        card=card,
        bill=bill_of(card.charges, card.cost),
        redact=redact,
        results={c.name: c.result.redacted() if redact else c.result for c in card.columns},
        is_complete=card.complete,
        scores=Grid("Scorecard", [*headers, "Cost"], rows, NOTE),
        changes=card.tables()[-1] if card.changes else None,
        links={c.name: _link(c.result.run / REPORT_NAME, path) for c in card.columns},
        commands={c.name: shown_command(c.manifest, redact=redact) for c in card.columns},
        evidence=pack_evidence(flips, None, redact=redact) if flips else None,
        evidence_title="The questions that flipped",
    )
    write_whole(path, page)


def _cell(column: Column, name: str) -> Cell:
    placing, write = column.headline.placings.get(name), column.headline.write
    if placing is None or placing.value is None:
        return Cell(figures.MISSING, hint="No result")
    interval = f"95% interval: {' to '.join(map(write, placing.ci))}" if placing.ci else ""
    if len(column.headline.placings) == 1:
        return Cell(write(placing.value), hint=interval)
    is_tied = placing.best_place != placing.worst_place
    shade = 1.0 if name == column.winner else 0.35 if placing.best_place == 1 else 0.0
    detail = f"{'tied' if is_tied else 'place'} {places(placing)}".replace("-", "–")
    return Cell(write(placing.value), shade, interval, "best" if shade == 1 else detail)


def _link(target: Path, page: Path) -> str | None:
    """Relative, so that the folders can be moved or sent on together."""
    if not target.is_file():
        return None
    try:
        there, back = _relative(target, page), _relative(page, target)
    except ValueError:  # Another drive.
        return target.resolve().as_uri()
    # A run knows of its own folder's scorecard, and has to be told of any other.
    return there if back == f"../{REPORT_NAME}" else f"{there}#{urlencode({'from': f'./{back}'})}"


def _relative(target: Path, page: Path) -> str:
    return quote(os.fsencode(Path(os.path.relpath(target, page.parent)).as_posix()))
