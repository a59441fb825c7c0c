"""Reads a user's text documents: one file, or a folder of them."""

import logging
import os
from collections.abc import Generator
from pathlib import Path

from podium.errors import InputError
from podium.questions.encoding import decode, read_bytes
from podium.text import count_of, listed, well_formed

logger = logging.getLogger("podium")

_NOT_TEXT = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")
_SHOWN = 3
_RUN_MARK = "journal.sqlite"


def read_documents(path: Path) -> Generator[tuple[str, str], None, None]:
    """Names and texts, in the order of their paths. Files are read only as they are needed."""
    if not path.is_dir():
        yield well_formed(path.name), _read_document(path)
        return
    unread: list[str] = []
    try:
        for file in _visible_files(path):
            name = well_formed(file.relative_to(path).as_posix())
            try:
                text = _read_document(file)
            except InputError:
                unread.append(name)
            else:
                yield name, text
    finally:
        if unread:
            shown = unread[:_SHOWN] + ["others"] * (len(unread) > _SHOWN)
            files = count_of(len(unread), "file")
            logger.warning("Left out %s that cannot be read as text: %s.", files, listed(shown))


def _visible_files(folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder):
        if _RUN_MARK in names:  # A run's own files hold the answers.
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(filter(os.path.isfile, files), key=lambda file: file.parts)


def _read_document(path: Path) -> str:
    data = read_bytes(path)
    if data.startswith(_NOT_TEXT):
        raise InputError(f"{path} is not plain text. Save its text as a .txt file.")
    text, notes = decode(data, str(path))
    for note in notes:
        logger.info("%s: %s", well_formed(path.name), note)
    return text.strip()
