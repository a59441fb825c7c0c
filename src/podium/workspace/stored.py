"""Finds stored runs, and works their results out again from the journal alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from podium.engine.folder import (
    DEEPEST_RUN,
    REDACTED_MARK,
    SERIES_NAME,
    is_folder,
    is_run,
    stays_redacted,
    write_whole,
)
from podium.engine.manifest import Manifest
from podium.engine.reader import read_journal
from podium.errors import InputError
from podium.records import Record
from podium.report.result import RunResult
from podium.runs.registry import spec_of
from podium.runs.session import publish, result_of
from podium.runs.spec import ContestSpec
from podium.workspace.scorecard import Column

SERIES_FORMAT = 1


class Series(Record, frozen=True):
    """Marks a folder whose runs were played together, and says how it was last started."""

    format: int
    contests: tuple[str, ...] = ()
    config: str | None = None
    models: tuple[str, ...] = ()
    judge: str | None = None
    seed: int = 0
    concurrency: int | None = None
    budget: float | None = None
    redact: bool = False
    reuse: tuple[str, ...] = ()
    batch: bool = False

    def save(self, folder: Path) -> None:
        write_whole(folder / SERIES_NAME, msgspec.json.format(msgspec.json.encode(self)).decode())


class StoredRun(NamedTuple):
    manifest: Manifest
    result: RunResult

    @classmethod
    def of(cls, result: RunResult) -> "StoredRun":
        with read_journal(result.run) as journal:
            return cls(journal.required_manifest(), result)

    @property
    def spec(self) -> ContestSpec[Any, RunResult]:
        return spec_of(self.manifest.contest)

    def is_redacted(self, asked: bool | None = None) -> bool:
        """Unless asked otherwise, a run that was once redacted stays so."""
        return stays_redacted(self.result.run, self.manifest) if asked is None else asked


def read_series(folder: Path) -> Series | None:
    path = folder / SERIES_NAME
    if not is_folder(folder) or not path.is_file():
        return None
    try:
        stored = msgspec.json.decode(path.read_bytes())
        if stored["format"] > SERIES_FORMAT:
            raise InputError(f"{folder} was written by a newer version of Podium. Upgrade Podium.")
        return msgspec.convert(stored, Series)
    except (msgspec.DecodeError, LookupError, TypeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged ({error}).") from None


def open_run(folder: Path) -> StoredRun:
    with read_journal(folder) as journal:
        manifest = journal.required_manifest()
        return StoredRun(manifest, result_of(spec_of(manifest.contest), journal, manifest))


def rewrite_pages(run: StoredRun, *, redact: bool | None) -> RunResult:
    if redact is False:
        write_whole(run.result.run / REDACTED_MARK, None)
    with read_journal(run.result.run) as journal:
        return publish(run.spec, run.result, journal, pages=True, redact=run.is_redacted(redact))


def page_of(run: StoredRun, *, redact: bool) -> tuple[RunResult, str]:
    """The report's text. Nothing is written to the run."""
    result = run.result.redacted() if redact else run.result
    with read_journal(run.result.run) as journal:
        return result, run.spec.page().render_report(result, journal, redact=redact)


def runs_in(folder: Path, depth: int = DEEPEST_RUN) -> Iterator[Path]:
    """The folder itself if it is a run, or else those below it. Links are not followed."""
    # One folder that cannot be read must not hide the others.
    series = None
    with suppress(InputError, OSError):
        series = read_series(folder)
    with suppress(OSError):
        if is_run(folder):
            yield folder
        elif series:
            yield from filter(is_run, (folder / name for name in series.contests))
        elif depth:
            for child in sorted(folder.iterdir()):
                if child.is_dir() and not child.is_symlink() and not child.name.startswith("."):
                    yield from runs_in(child, depth - 1)


def named_runs(folders: Sequence[Path]) -> list[Path]:
    """Each run once, in the order given."""
    found: dict[Path, Path] = {}
    for folder in folders:
        read_series(folder)  # A folder that is asked for by name says why it cannot be read.
        if not is_folder(folder) or not (inside := list(runs_in(folder))):
            raise InputError(f"{folder} is not a run folder, and holds none.")
        found |= {run.resolve(): run for run in inside}
    return list(found.values())


def columns_of(runs: Sequence[StoredRun]) -> list[Column]:
    """Named by the contest, or by the folder where that would not tell them apart."""
    names = [run.manifest.contest for run in runs]
    for describe in (lambda path: path.resolve().name, Path.as_posix):
        counts = Counter(names)
        names = [
            name if counts[name] == 1 else describe(run.result.run)
            for name, run in zip(names, runs, strict=True)
        ]
    return [Column.of(name, run.result) for name, run in zip(names, runs, strict=True)]
