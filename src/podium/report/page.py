"""Writes a run's report: one HTML file that needs no network."""

from pathlib import Path
from typing import Any

import jinja2

from podium.engine.folder import REPORT_NAME, write_whole
from podium.engine.manifest import Manifest
from podium.report.result import RunResult
from podium.text import printable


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
    write_whole(path, printable(page))
    return path
