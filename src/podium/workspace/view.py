"""Serves runs' pages to a browser on this machine."""

import datetime
import html
import os
import posixpath
import re
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from podium.engine.folder import REPORT_NAME, SERIES_NAME, is_run
from podium.engine.reader import read_journal
from podium.engine.schema import JOURNAL_NAME
from podium.errors import PodiumError
from podium.report.page import render
from podium.text import count_of
from podium.workspace.loopback import HTML, LoopbackHandler, LoopbackServer
from podium.workspace.stored import open_run, rewrite_pages, runs_in

_TYPES = {
    ".html": HTML,
    ".json": "application/json",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_FINDING = re.compile(rb'<meta name="description" content="([^"]*)">')
_HEAD_BYTES = 16_384


class Entry(NamedTuple):
    name: str
    link: str
    contest: str
    changed: datetime.datetime
    summary: str


class Viewer(LoopbackServer):
    """A file's address is /N/PATH: the number of a root, and its path below that."""

    def __init__(self, roots: Sequence[Path], port: int) -> None:
        self.roots = [root.resolve() for root in roots]
        self._writing = threading.Lock()
        super().__init__(port, _Handler)

    def entries(self) -> list[Entry]:
        """Newest first."""
        found = {}
        for number, root in enumerate(self.roots):
            for run in runs_in(root):
                has_scorecard = run != root and (run.parent / SERIES_NAME).is_file()
                for folder in (run.parent, run) if has_scorecard else (run,):
                    if folder not in found and (is_run(folder) or (folder / REPORT_NAME).is_file()):
                        found[folder] = _entry(number, root, folder)
        return sorted(found.values(), key=lambda entry: entry.changed, reverse=True)

    def index(self) -> str:
        entries = self.entries()
        heading = count_of(len(entries), "run")
        return render(
            "podium.workspace", "runs.html", kind="runs", heading=heading, entries=entries
        )

    def find(self, address: str) -> Path | None:
        """Only a page, log or chart that really lies in a run folder, links resolved."""
        number, _, rest = os.fsdecode(unquote_to_bytes(address[1:])).partition("/")
        root = {str(place): root for place, root in enumerate(self.roots)}.get(number)
        if root is None:
            return None
        path = (root / rest).resolve()
        if not path.is_relative_to(root) or path.suffix not in _TYPES:
            return None
        if any(part.startswith(".") for part in path.relative_to(root).parts):
            return None
        if path.name == REPORT_NAME and is_run(path.parent):
            with self._writing:
                if not path.exists():
                    rewrite_pages(open_run(path.parent), redact=None)
        is_scorecard = path.name == REPORT_NAME and (path.parent / SERIES_NAME).is_file()
        in_a_run = any(is_run(folder) for folder in path.parents if folder.is_relative_to(root))
        return path if (in_a_run or is_scorecard) and path.is_file() else None

    def with_way_back(self, address: str, page: bytes) -> bytes:
        """Added as it is served, since only here is there a list to go back to."""
        links = {"All runs": "/"}
        above = posixpath.normpath(f"{address}/../../{REPORT_NAME}")
        if (found := self.find(above)) and (found.parent / SERIES_NAME).is_file():
            links["Scorecard"] = above
        shown = " ".join(f'<a href="{html.escape(to)}">{name}</a>' for name, to in links.items())
        nav = f'<main><nav id="served" class="back" aria-label="Back">{shown}</nav>'
        return page.replace(b"<main>", nav.encode(), 1)


class _Handler(LoopbackHandler):
    server: Viewer

    def do_GET(self) -> None:  # noqa: N802
        try:
            self._answer(self.path.partition("?")[0])
        except ConnectionError:
            pass  # The browser has moved on.
        except PodiumError as error:
            self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, explain=str(error))
        except (OSError, ValueError, RuntimeError):
            self.send_error(HTTPStatus.NOT_FOUND)

    def _answer(self, address: str) -> None:
        if address == "/":
            self.send(HTML, self.server.index().encode())
        elif (path := self.server.find(address)) and path.name == REPORT_NAME:
            self.send(HTML, self.server.with_way_back(address, path.read_bytes()))
        elif path:
            with path.open("rb") as file:
                self.begin(_TYPES[path.suffix], os.fstat(file.fileno()).st_size)
                shutil.copyfileobj(file, self.wfile)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)


def _entry(number: int, root: Path, folder: Path) -> Entry:
    inside = folder.relative_to(root)
    link = quote(os.fsencode(f"/{number}/{(inside / REPORT_NAME).as_posix()}"))
    contest, summary, dated = "scorecard", "", folder / REPORT_NAME
    if is_run(folder):
        dated = folder / JOURNAL_NAME
        try:
            with read_journal(folder) as journal:
                manifest = journal.required_manifest()
            contest, summary = manifest.contest, ", ".join(s.name for s in manifest.contestants)
        except PodiumError as error:
            contest, summary = "unreadable", str(error)
    with suppress(OSError), (folder / REPORT_NAME).open("rb") as report:
        if contest != "unreadable" and (found := _FINDING.search(report.read(_HEAD_BYTES))):
            summary = html.unescape(found[1].decode(errors="replace"))
    changed = datetime.datetime.fromtimestamp(dated.stat().st_mtime)
    return Entry(inside.as_posix() if inside.parts else root.name, link, contest, changed, summary)
