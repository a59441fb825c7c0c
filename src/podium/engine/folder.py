"""A run's folder, held by one process at a time."""

import datetime
import errno
import itertools
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock

from podium.engine.journal import Journal
from podium.engine.manifest import Manifest
from podium.engine.schema import JOURNAL_NAME
from podium.errors import InputError, PodiumError, StorageError

REPORT_NAME = "report.html"
# Marks a folder whose runs were played together.
SERIES_NAME = "contests.json"
# With this file in a run, no later command has to repeat --redact.
REDACTED_MARK = ".redacted"
# How many folders down a run is looked for.
DEEPEST_RUN = 4
_LOCK_NAME = ".lock"


def stays_redacted(folder: Path, manifest: Manifest) -> bool:
    return manifest.redact or (folder / REDACTED_MARK).exists()


def new_folder(contest: str) -> Path:
    """Claim a fresh folder under `runs/`, named by the contest and the time."""
    stem = f"{contest}-{datetime.datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        if not folder.exists():
            with writing_to(folder), suppress(FileExistsError):
                folder.mkdir(parents=True)
                return folder
            if not folder.parent.is_dir():
                break
    raise InputError("Cannot make a run folder, because runs is a file here. Give --out.")


@contextmanager
def hold_folder(folder: Path, marker: str) -> Iterator[None]:
    """Hold a folder for writing. The system frees the lock if the process is killed.

    A report in it is the user's own, or another kind of run's, unless the `marker` file is there.
    """
    lock = filelock.FileLock(folder / _LOCK_NAME, blocking=False)
    with writing_to(folder):
        if folder.is_file():
            raise InputError(f"{folder} is a file, and a run is a folder. Choose another --out.")
        if (folder / REPORT_NAME).exists() and not (folder / marker).exists():
            raise InputError(f"A run would overwrite {folder / REPORT_NAME}. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"{folder} is in use by another Podium process. Wait for it to end, "
                "or choose another --out."
            ) from None
    try:
        yield
    finally:
        lock.release()
        if not (folder / marker).exists():
            # A mistyped model name should not leave an empty run behind.
            with suppress(OSError):
                (folder / _LOCK_NAME).unlink(missing_ok=True)
                folder.rmdir()


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    never_began = False
    with hold_folder(folder, JOURNAL_NAME):
        try:
            with closing(Journal(folder)) as journal:
                try:
                    yield journal
                except InputError:
                    never_began = journal.manifest() is None
                    raise
        finally:
            if never_began:
                (folder / JOURNAL_NAME).unlink()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's errors into ones that say what to do."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", None))
        kind: type[PodiumError] = StorageError if is_full else InputError
        cause = "the disk is full" if is_full else error.strerror or str(error)
        raise kind(f"Cannot write to {path}: {cause}.") from error


def write_whole(path: Path, text: str | bytes | None) -> None:
    """Replace a file in one step, so that nobody sees half of it. None removes it."""
    unfinished = path.with_name(f".{path.name}.tmp")
    with writing_to(path):
        if text is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            unfinished.write_bytes(text.encode() if isinstance(text, str) else text)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def keep_out_of_git(folder: Path) -> None:
    """A run holds questions that may be private. A folder with other files is the user's own."""
    if all(path.name.startswith((JOURNAL_NAME, _LOCK_NAME)) for path in folder.iterdir()):
        write_whole(folder / ".gitignore", "*\n")


def is_run(path: str | Path) -> bool:
    return is_folder(path) and (Path(path) / JOURNAL_NAME).is_file()


def is_folder(path: str | Path) -> bool:
    try:
        return Path(path).is_dir()
    except OSError:
        return False  # Opening it says what is wrong with the name.
