"""Writes a run's report: one HTML file that needs no network."""

import base64
import hashlib
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from podium.engine.folder import REPORT_NAME, write_whole
from podium.engine.manifest import Manifest
from podium.report.result import RunResult
from podium.text import printable


def write_page(package: str, result: RunResult, manifest: Manifest, **values: Any) -> Path:
    """Render a contest's `page.html`, which extends `base.html`, with any `page.js`."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package, ""), jinja2.PackageLoader("podium.report", "templates")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    source = resources.files(package) / "page.js"
    script = source.read_text(encoding="utf-8") if source.is_file() else ""
    page = environment.get_template("page.html").render(
        result=result,
        manifest=manifest,
        script=Markup(script),
        # The page's policy lets this one script run, and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )
    path = result.run / REPORT_NAME
    write_whole(path, printable(page))
    return path
