"""Every vector that an embedder has made, so that no text is embedded twice."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
import numpy as np

from podium.engine.folder import write_whole, writing_to
from podium.errors import InputError, StorageError
from podium.models.embedder import Purpose, Vectors
from podium.retrieval.records import EmbedderRecord
from podium.text import count_of

logger = logging.getLogger("podium")

FORMAT_VERSION = 1
_WAIT_S = 60.0
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class VectorCache:
    """One SQLite file for each embedder. It holds hashes of the texts, and not the texts."""

    def __init__(self, folder: Path, embedder: EmbedderRecord) -> None:
        identity = msgspec.json.encode(embedder, order="deterministic")
        self.path = folder / f"{hashlib.sha256(identity).hexdigest()[:16]}.sqlite"

    def missing(self, texts: Sequence[str], purpose: Purpose) -> list[str]:
        """Each text that has no vector yet, once."""
        distinct = list(dict.fromkeys(texts))
        if not self.path.exists():
            return distinct
        with self._open() as connection:
            query = "SELECT 1 FROM vectors WHERE key = ?"
            return [
                t for t in distinct if not connection.execute(query, _key(t, purpose)).fetchone()
            ]

    def add(self, texts: Sequence[str], purpose: Purpose, vectors: Vectors) -> None:
        """They are on disk when this returns."""
        if not self.path.parent.is_dir():
            write_whole(self.path.parent / ".gitignore", "*\n")
        rows = (
            (*_key(text, purpose), vector.astype("<f4").tobytes())
            for text, vector in zip(texts, vectors, strict=True)
        )
        with writing_to(self.path), self._open() as connection, connection:
            before = connection.execute("SELECT length(vector) / 4 FROM vectors LIMIT 1").fetchone()
            if before and before[0] != vectors.shape[1]:
                raise InputError(
                    f"The embedder gave vectors of {before[0]} numbers before, and now of "
                    f"{vectors.shape[1]}, so it is another model. Delete {self.path} to use it."
                )
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def vectors(self, texts: Sequence[str], purpose: Purpose) -> Vectors:
        """For texts that are all here."""
        data = bytearray()
        with self._open() as connection:
            query = "SELECT vector FROM vectors WHERE key = ?"
            for text in texts:
                if (row := connection.execute(query, _key(text, purpose)).fetchone()) is None:
                    raise InputError(f"{self.path} was deleted while in use. Start again.")
                data += row[0]
        vectors = np.frombuffer(data, "<f4").reshape(len(texts), -1)
        if blank := len(texts) - int(vectors.any(axis=1).sum()):
            logger.warning(
                "The embedder gave only zeros for %s, which can match nothing. "
                "If it was at fault, delete %s.",
                count_of(blank, "text"),
                self.path,
            )
        return vectors

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_S)) as connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT_VERSION:
                    raise InputError(f"{self.path} is from a newer Podium. Upgrade to use it.")
                if version == 0:
                    connection.executescript(_SCHEMA)
                yield connection
        except sqlite3.OperationalError as error:
            raise StorageError(f"Cannot use the embedding cache {self.path}: {error}.") from error
        except sqlite3.Error as error:
            message = f"The embedding cache {self.path} is damaged ({error}). Delete it."
            raise InputError(message) from error


def _key(text: str, purpose: Purpose) -> tuple[bytes]:
    return (hashlib.blake2b(f"{purpose}\n{text}".encode(), digest_size=16).digest(),)
