"""Reads a user's text documents: one file, or a folder of them."""

import logging
import os
import re
from collections.abc import Generator
from pathlib import Path

from podium.errors import InputError
from podium.questions.encoding import decode, read_bytes
from podium.text import count_of, listed, well_formed

logger = logging.getLogger("podium")

_NOT_TEXT = (
    *(b"%PDF-", b"{\\rtf", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    *(b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b"),
)
_SHOWN = 3
_RUN_MARK = "journal.sqlite"
# They may hold keys, which must reach no service, prompt or run folder.
_SETTINGS = re.compile(r"podium\.ya?ml|.*\.env", re.IGNORECASE)


def read_documents(path: Path) -> Generator[tuple[str, str], None, None]:
    """Names and texts, in the order of their paths. Files are read only as they are needed."""
    if not path.is_dir():
        yield well_formed(path.name), _read_document(path)
        return
    unread: list[str] = []
    try:
        for file in _visible_files(path):
            name = _name_in(path, file)
            try:
                text = _read_document(file)
            except InputError:
                unread.append(name)
            else:
                yield name, text
    finally:
        _warn_left_out(unread, "file", "that cannot be read as text")


def _warn_left_out(names: list[str], noun: str, why: str) -> None:
    if names:
        shown = sorted(names)[:_SHOWN] + ["others"] * (len(names) > _SHOWN)
        logger.warning("Left out %s %s: %s.", count_of(len(names), noun), why, listed(shown))


def _name_in(folder: Path, path: Path) -> str:
    return well_formed(path.relative_to(folder).as_posix())


def _visible_files(folder: Path) -> list[Path]:
    files: list[Path] = []
    closed: list[Path] = []
    walk = os.walk(folder, onerror=lambda error: closed.append(Path(error.filename)))
    for parent, folders, names in walk:
        if _RUN_MARK in names:  # A run's own files hold the answers.
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        closed += filter(os.path.islink, (Path(parent, name) for name in folders))
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    settings = [file for file in files if _SETTINGS.fullmatch(file.name)]
    _warn_left_out([_name_in(folder, one) for one in closed], "folder", "behind a link or a lock")
    _warn_left_out([_name_in(folder, one) for one in settings], "file", "that may hold keys")
    documents = filter(os.path.isfile, set(files).difference(settings))
    return sorted(documents, key=lambda file: file.parts)


def _read_document(path: Path) -> str:
    data = read_bytes(path)
    if data.startswith(_NOT_TEXT):
        raise InputError(f"{path} is not plain text. Save its text as a .txt file.")
    text, notes = decode(data, str(path))
    for note in notes:
        logger.info("%s: %s", well_formed(path.name), note)
    return text.strip()
