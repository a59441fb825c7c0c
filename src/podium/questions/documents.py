"""Reads a user's text documents: one file, or a folder of them."""

import logging
from collections.abc import Generator
from pathlib import Path

from podium.errors import InputError
from podium.questions.encoding import decode, read_bytes
from podium.text import count_of, listed, well_formed

logger = logging.getLogger("podium")

_NOT_TEXT = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")
_SHOWN = 3


def read_documents(path: Path) -> Generator[str, None, None]:
    """In the order of their paths, hidden ones aside. Files are read only as they are needed."""
    if not path.is_dir():
        yield _read_document(path)
        return
    names = sorted(found.relative_to(path).parts for found in path.rglob("*") if found.is_file())
    unread: list[str] = []
    try:
        for parts in names:
            if any(part.startswith(".") for part in parts):
                continue
            try:
                text = _read_document(path.joinpath(*parts))
            except InputError:
                unread.append(well_formed("/".join(parts)))
            else:
                yield text
    finally:
        if unread:
            shown = unread[:_SHOWN] + ["others"] * (len(unread) > _SHOWN)
            files = count_of(len(unread), "file")
            logger.warning("Left out %s that cannot be read as text: %s.", files, listed(shown))


def _read_document(path: Path) -> str:
    data = read_bytes(path)
    if data.startswith(_NOT_TEXT):
        raise InputError(f"{path} is not plain text. Save its text as a .txt file.")
    text, notes = decode(data, str(path))
    for note in notes:
        logger.info(note)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
