"""Other runs' replies, each of which a new run may take once in place of a call."""

import logging
import re
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from podium.engine.folder import DEEPEST_RUN, REDACTED_MARK, is_run, stays_redacted, write_whole
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.engine.schema import JOURNAL_NAME, explain
from podium.errors import InputError
from podium.models.reasoning import with_reasoning_apart
from podium.records import Reply

logger = logging.getLogger("podium")

# An id changes with the answer key, which no contestant sees; and any try gives the same verdict.
_BESIDE_THE_POINT = re.compile(r"[0-9a-f]{16,}|/try/[0-9]+$")
_SCHEMA = """
CREATE TABLE replies (
    hash, occasion, paid_at, key, reply, is_redacted, UNIQUE (hash, occasion, paid_at)
)
"""
# One reply may be in several runs, if they reused it.
_ADD = """
INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (hash, occasion, paid_at) DO UPDATE SET is_redacted = is_redacted OR ?6
"""
_FIND = """
SELECT rowid, paid_at, reply, is_redacted FROM replies WHERE hash = ? AND occasion = ?
ORDER BY key = ? DESC, paid_at DESC
"""
_REMOVE = "DELETE FROM replies WHERE rowid = ?"
_decode_reply = msgspec.json.Decoder(Reply).decode


def runs_in(place: Path) -> list[Path]:
    """The run itself, or those below it."""
    if is_run(place):
        return [place]
    depths = range(1, DEEPEST_RUN + 1)
    found = (path for depth in depths for path in place.glob("*/" * depth + JOURNAL_NAME))
    return sorted(path.parent for path in found)


class Pool:
    """Kept in a temporary database, so that neither memory nor open files grow with the runs."""

    def __init__(self, manifest: Manifest, own: JournalReader | None) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        self._connection.execute(_SCHEMA)
        self._to_redact = own.folder if own else None
        self._planned: set[int] = set()
        models = {seat.model.full_name for seat in manifest.seats}
        for place in map(Path, manifest.reuse):
            if not (runs := runs_in(place)):
                logger.warning(f"{place} holds no run any more, so nothing more is reused from it.")
            for run in runs:
                if own is None or not run.samefile(own.folder):
                    self._add(run, manifest.seed, models, is_named=run == place)
        if own and manifest.reuse:
            # What an earlier process took is not there for a second call.
            taken = "DELETE FROM replies WHERE hash = ? AND occasion = ? AND paid_at = ?"
            self._connection.executemany(taken, (row[:3] for row in _rows(own)))

    def take(self, key: str, digest: str, seat: str) -> Reply | None:
        """The same call's reply before any other's, and then the newest."""
        found = self._connection.execute(_FIND, (digest, _occasion(key, seat), key)).fetchone()
        if found is None:
            return None
        row, paid_at, reply, is_redacted = found
        self._connection.execute(_REMOVE, (row,))
        if is_redacted and self._to_redact:
            write_whole(self._to_redact / REDACTED_MARK, "")
            self._to_redact = None
        return with_reasoning_apart(replace(_decode_reply(reply), paid_at=paid_at))

    def covers(self, digest: str, seat: str) -> bool:
        """For a plan, which knows its calls' requests but not their keys."""
        query = "SELECT rowid, occasion FROM replies WHERE hash = ?"
        for row, occasion in self._connection.execute(query, (digest,)).fetchall():
            if (planned := hash((digest, occasion, seat))) not in self._planned:
                self._planned.add(planned)
                self._connection.execute(_REMOVE, (row,))
                return True
        return False

    def has(self, digest: str) -> bool:
        query = "SELECT 1 FROM replies WHERE hash = ?"
        return self._connection.execute(query, (digest,)).fetchone() is not None

    def close(self) -> None:
        self._connection.close()

    def _add(self, run: Path, seed: int, models: set[str], *, is_named: bool) -> None:
        try:
            with read_journal(run) as journal:
                stored = journal.manifest()
                if stored is None or models.isdisjoint(s.model.full_name for s in stored.seats):
                    return
                if stored.seed == seed:
                    is_redacted = stays_redacted(run, stored)
                    rows = ((*row, is_redacted) for row in _rows(journal))
                    self._connection.executemany(_ADD, rows)
                elif is_named:
                    logger.warning(f"{run} can only be reused with its own --seed {stored.seed}.")
        except InputError as error:
            if is_named:
                raise
            logger.warning(f"Not reused: {error}")


def check_places(places: Sequence[Path]) -> None:
    """A mistyped name would mean paying for everything again."""
    for place in places:
        if not runs_in(place):
            raise InputError(f"--reuse {place} is not a run, nor a folder that holds one.")


def _rows(journal: JournalReader) -> Iterator[tuple[str, str, float, str, str]]:
    for key, digest, seat, time, stored in journal.usable_replies():
        try:
            reply = _decode_reply(stored)
        except (msgspec.DecodeError, TypeError) as error:
            raise explain(error, journal.folder) from None
        # A timeout says how the service was that day.
        if reply.ending != "late":
            yield digest, _occasion(key, seat), reply.paid_at or time, key, stored


def _occasion(key: str, seat: str) -> str:
    """What tells equal requests apart, such as the number of the repeat, the vote or the game."""
    before, name, after = f"{_BESIDE_THE_POINT.sub('', key)}/".rpartition(f"/{seat}/")
    return f"{before}//{after}" if name else after
