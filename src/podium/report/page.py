"""Writes a run's report: one HTML file that needs no network."""

from pathlib import Path
from typing import Any

import jinja2

from podium.engine.folder import REPORT_NAME, writing_to
from podium.engine.manifest import Manifest
from podium.report.result import RunResult
from podium.text import printable

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c7b800", "#8a8a8a")


def seat_colors(manifest: Manifest) -> dict[str, str]:
    return {
        seat.name: seat.color or PALETTE[index % len(PALETTE)]
        for index, seat in enumerate(manifest.contestants)
    }


def write_page(package: str, result: RunResult, manifest: Manifest, **values: Any) -> Path:
    """Render the `page.html` of a contest's package, which extends the shared `base.html`."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package, ""), jinja2.PackageLoader("podium.report", "templates")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(result=result, manifest=manifest, **values)
    path = result.run / REPORT_NAME
    unfinished = path.with_suffix(".tmp")
    with writing_to(path):
        try:
            unfinished.write_text(printable(page), encoding="utf-8")
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    return path
