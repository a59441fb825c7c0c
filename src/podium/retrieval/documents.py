"""Reads a folder of text documents as chunks that fit an embedder's window."""

import logging
from pathlib import Path

from podium.engine.folder import is_folder
from podium.errors import InputError
from podium.models.embedder import Embedder
from podium.questions import limits
from podium.questions.documents import read_documents
from podium.retrieval.chunks import MOST_CHUNK_TOKENS, Chunk, distinct, document_chunks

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
    size = 0
    for name, text in read_documents(path):
        limits.check_size(str(path), size := size + len(text), limits.MAX_BYTES, "characters")
        if str((path / name if path.is_dir() else path).resolve()) == quiz_file:
            logger.info("Left out of the documents: %s, which is the quiz itself.", name)
            continue
        chunks += document_chunks(name, text, fits)
        limits.check_size(str(path), len(chunks), MOST_CHUNKS, "chunks")
    if not chunks:
        raise InputError(f"{path} holds no text. Give text documents, or a question file.")
    return distinct(chunks)
