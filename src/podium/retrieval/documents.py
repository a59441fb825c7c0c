"""Reads a folder of text documents as chunks that fit an embedder's window."""

import logging
from collections.abc import Iterator
from pathlib import Path

from podium.engine.folder import is_folder
from podium.errors import InputError
from podium.models.embedder import Embedder
from podium.questions import limits
from podium.questions.documents import read_documents
from podium.retrieval.chunks import MOST_CHUNK_TOKENS, Chunk, distinct, document_chunks
from podium.text import count_of, shorten, well_formed

logger = logging.getLogger("podium")

MOST_CHUNKS = 2_000_000
_DOCUMENT_SUFFIXES = (".txt", ".md", ".markdown", ".rst")
# No text has longer tokens than this, and counting those of a whole book is slow.
_MOST_CHARACTERS_PER_TOKEN = 20


def holds_documents(source: str) -> bool:
    return is_folder(source) or source.lower().endswith(_DOCUMENT_SUFFIXES)


def read_chunks(path: Path, embedder: Embedder, quiz_file: str | None = None) -> list[Chunk]:
    """The quiz's own file is never a document, since it holds the answers."""
    most = min(MOST_CHUNK_TOKENS, embedder.limits.window)

    def fits(text: str) -> bool:
        return len(text) <= most * _MOST_CHARACTERS_PER_TOKEN and embedder.count(text) <= most

    chunks: list[Chunk] = []
    for name, text in _named_documents(path):
        if str((path / name if path.is_dir() else path).resolve()) == quiz_file:
            logger.info("Left out of the documents: %s, which is the quiz itself.", name)
            continue
        chunks += document_chunks(name, text, fits)
        limits.check_size(str(path), len(chunks), MOST_CHUNKS, "chunks")
    if not chunks:
        raise InputError(f"{path} holds no text. Give text documents, or a question file.")
    return distinct(chunks)


def _named_documents(path: Path) -> Iterator[tuple[str, str]]:
    if not path.is_dir():
        yield from ((well_formed(path.name), text) for text in read_documents(path))
        return
    found = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    visible = [name for name in found if not any(part.startswith(".") for part in name.parts)]
    unread, size = [], 0
    for name in visible:
        try:
            text = "".join(read_documents(path / name))
        except InputError:
            unread.append(well_formed(name.as_posix()))
            continue
        limits.check_size(str(path), size := size + len(text), limits.MAX_BYTES, "characters")
        yield well_formed(name.as_posix()), text
    if unread:
        files, names = count_of(len(unread), "file"), shorten(", ".join(unread), 100)
        logger.warning("Left out %s that cannot be read as text: %s.", files, names)
