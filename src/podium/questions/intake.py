"""What holds for every file that one command reads, and what its result must say of them."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from podium.questions.pictures import Album

logger = logging.getLogger("podium")


@dataclass
class Intake:
    # The encoding that the user named: that of `files`, and of any other that is not Unicode.
    encoding: str | None = None
    files: tuple[str, ...] = ()
    # A run of format 1 reads as it began, or its replies would be paid for again.
    is_format_1: bool = False
    # With no calls to wait for, the result comes as soon as a warning could.
    warns_at_once: bool = True
    album: Album = field(default_factory=Album)
    # Some question has a picture or tools, which a seat may be unable to take.
    has_parts: bool = False
    cautions: list[str] = field(default_factory=list)
    guessed_encodings: set[str] = field(default_factory=set)


_current: ContextVar[Intake] = ContextVar("intake")


def intake() -> Intake:
    return _current.get(Intake())


@contextmanager
def taking_in(own: Intake) -> Iterator[Intake]:
    token = _current.set(own)
    try:
        yield own
    finally:
        _current.reset(token)


def tell(notes: Iterable[str], warnings: Iterable[str] = ()) -> None:
    """How a file was read."""
    for note in notes:
        logger.info(note)
    for warning in warnings:
        caution(warning)


def caution(text: str) -> None:
    """Said at once, and again in the result."""
    if text not in (cautions := intake().cautions):
        cautions.append(text)
        if intake().warns_at_once:
            logger.warning(text)
