"""The journal's file format, and the checks that a file is one."""

import os
import sqlite3
from pathlib import Path
from urllib.parse import quote

from podium.errors import InputError, PodiumError, StorageError

FORMAT_VERSION = 1
JOURNAL_NAME = "journal.sqlite"
_APPLICATION_ID = int.from_bytes(b"Podm")

_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE inputs (position INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE calls (
    key TEXT NOT NULL,
    hash TEXT NOT NULL,
    role TEXT NOT NULL,
    seat TEXT NOT NULL,
    request TEXT NOT NULL,
    reply TEXT,
    failure TEXT,
    cost REAL,
    unusable INTEGER NOT NULL DEFAULT 0,
    time REAL NOT NULL,
    UNIQUE (key, hash)
);
CREATE TABLE pieces (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE trials (
    key TEXT NOT NULL UNIQUE,
    finished INTEGER NOT NULL,
    score REAL,
    record TEXT,
    failure TEXT
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class NotBegunError(InputError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"{folder} holds no run yet. Give the command that started it again.")


def connect(folder: Path, *, write: bool) -> sqlite3.Connection:
    """Open a folder's journal, unless it is another program's or a newer version's."""
    path = folder / JOURNAL_NAME
    if not write and not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {JOURNAL_NAME}.")
    # Closing would otherwise fold a killed process's log into a file that we may have to refuse.
    mode = "ro" if not write and Path(f"{path}-wal").exists() else "rwc"
    try:
        connection = sqlite3.connect(
            f"file:{quote(os.fsencode(path), safe='')}?mode={mode}",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
    except sqlite3.Error as error:
        raise explain(error, folder) from error
    try:
        is_new = _check_format(connection, folder)
        if write:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            if is_new:
                connection.executescript(_SCHEMA)
        elif is_new:
            raise NotBegunError(folder)
        else:
            connection.execute("PRAGMA query_only = ON")
    except BaseException as error:
        connection.close()
        if isinstance(error, sqlite3.Error):
            raise explain(error, folder) from error
        raise
    return connection


def _check_format(connection: sqlite3.Connection, folder: Path) -> bool:
    """Return whether the file is still empty."""
    if connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
        return True
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{folder / JOURNAL_NAME} is not a Podium journal.")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} was written by a newer version of Podium (format {version}; this one reads "
            f"up to {FORMAT_VERSION}). Upgrade Podium to open it."
        )
    return False


def check_pages(connection: sqlite3.Connection) -> None:
    """Read the whole file, and raise SQLite's error if any of it is unsound or missing."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])
    connection.execute("SELECT 1 FROM meta, inputs, calls, pieces, trials LIMIT 0")


def explain(error: Exception, folder: Path) -> PodiumError:
    """Tell a disk that cannot be written from a journal that cannot be read."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return StorageError(
            f"Cannot write to {folder}: the disk is full or failing ({error}). "
            "The replies stored so far are safe; free some space to go on."
        )
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_LOCKED")):
        return StorageError(f"Cannot write to {folder / JOURNAL_NAME}: {error}.")
    return InputError(f"The run in {folder} is damaged ({error}).")
