"""Writes a report: one HTML file that needs no network."""

import itertools
import re
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from podium.engine.folder import REPORT_NAME, SERIES_NAME
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.engine.schema import JOURNAL_NAME
from podium.engine.spend import Spend, spend_by_seat
from podium.questions.pictures import FOLDER_NAME, as_data_urls
from podium.report.answers import REDACTED
from podium.report.bill import Bill, bill_of, charges_of
from podium.report.evidence import Evidence
from podium.report.result import RunResult, lede
from podium.report.scripts import policy_hash, shared_scripts
from podium.text import printable, shell_command

_PUBLIC_PARAMS = ("type", "effort", "reasoning_effort", "verbosity", "service_tier", "think")
_MOST_PICTURE_BYTES = 10_000_000
_ONE_PIECE = re.compile(r"\(p (?:=|&lt;) [\d.]+\)|(?<!\S)--?[a-z][a-z-]{0,24}")


def charts(result: RunResult, manifest: Manifest) -> dict[str, Any]:
    """With `render_report`, the page of a contest that has none of its own."""
    return {}


def render_report(result: RunResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest = journal.required_manifest()
    return render_page("podium.report", result, manifest, journal=journal, redact=redact, charts={})


def render_page(
    package: str,
    result: RunResult,
    manifest: Manifest,
    *,
    redact: bool = False,
    journal: JournalReader | None = None,
    **values: Any,
) -> str:
    """Render a contest's `page.html`, which extends `base.html`, with any `page.js`."""
    spends = spend_by_seat(journal, manifest) if journal else _stored_spends(result.run, manifest)
    is_in_series = (result.run.resolve().parent / SERIES_NAME).is_file()
    return render(
        package,
        "page.html",
        kind=manifest.contest,
        heading=result.finding,
        is_complete=result.complete,
        result=result,
        about=lede(result),
        manifest=manifest,
        redact=redact,
        pictures=None if redact else _pictures(result.run),
        command=shown_command(manifest, redact=redact),
        shown_params=_without_text if redact else dict,
        spends=spends,
        bill=bill_of(charges_of(result, spends), result.cost),
        scorecard=f"../{REPORT_NAME}" if is_in_series else "",
        **values,
    )


def _pictures(run: Path) -> dict[str, str] | None:
    """A few go into the page, so that it can be sent on. More are shown from the run's folder."""
    if not (files := sorted((run / FOLDER_NAME).glob("*"))):
        return None
    is_small = sum(file.lstat().st_size for file in files) <= _MOST_PICTURE_BYTES
    return as_data_urls(run, (f"{FOLDER_NAME}/{file.name}" for file in files if is_small))


def _stored_spends(run: Path, manifest: Manifest) -> dict[tuple[str, str], Spend]:
    if not (run / JOURNAL_NAME).is_file():
        return {}
    with read_journal(run) as journal:
        return spend_by_seat(journal, manifest)


def _without_text(value: Any, key: str = "") -> Any:
    """A seat's parameters can hold instructions, examples or a predicted reply."""
    if isinstance(value, dict):
        return {name: _without_text(inner, name) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_text, value))
    return REDACTED if isinstance(value, str) and key not in _PUBLIC_PARAMS else value


def shown_command(manifest: Manifest, *, redact: bool) -> str:
    steps = itertools.pairwise(["", *manifest.command])
    return shell_command(
        *(REDACTED if redact and flag in manifest.private_flags else word for flag, word in steps)
    )


def render(
    package: str,
    template: str,
    *,
    evidence: Evidence | None = None,
    bill: Bill | None = None,
    **values: Any,
) -> str:
    """The template extends `frame.html`, which needs the page's `kind` and `heading`.

    A page with a `bill` is a report or a scorecard: a file, which can be sent on without others.
    """
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package, ""), jinja2.PackageLoader("podium.report", "templates")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["unbroken"] = _unbroken
    script = _script(package, with_evidence=evidence is not None, with_links=bill is not None)
    page = environment.get_template(template).render(
        script=Markup(script),
        script_hash=policy_hash(script),
        evidence=evidence,
        bill=bill,
        **values,
    )
    return printable(page)


def _unbroken(text: str) -> Markup:
    """A line does not end inside a flag or a p-value."""
    return Markup(_ONE_PIECE.sub(r'<span class="whole">\g<0></span>', str(escape(text))))


def _script(package: str, *, with_evidence: bool, with_links: bool) -> str:
    """Each part has a scope of its own."""
    own = resources.files(package) / "page.js"
    texts = [
        own.is_file() and own.read_text(encoding="utf-8"),
        with_evidence and shared_scripts("replies.js", "evidence.js"),
        with_links and shared_scripts("missing.js", "links.js"),
    ]
    dom, parts = shared_scripts("dom.js"), [f"{{\n{text}}}" for text in texts if text]
    return "\n".join(['"use strict";', dom, *parts]) if parts else ""
