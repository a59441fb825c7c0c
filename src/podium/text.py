"""Small helpers that keep other people's text harmless and our own readable."""

import functools
import itertools
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

_SURROGATE = re.compile("[\ud800-\udfff]")
# Control codes can move a terminal's cursor; bidirectional overrides can reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\s']*[=+\-@＝＋－＠]|[\t\r]")
# A word of a name, with the mark before it. A version such as 3.1 is one word.
_NAME_PART = re.compile(r".(?:[^\W_]|\.){0,11}")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON allows but UTF-8 cannot store."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def stored_path(path: Path) -> str:
    """In full, and fit to store even if a folder's name is not valid text."""
    return well_formed(str(path.resolve()))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, with an ellipsis where it was cut."""
    line = " ".join(text.split(maxsplit=width)[:width])
    return line if len(line) <= width else line[: width - 1] + "…"


@functools.lru_cache(maxsize=16)
def short_names(names: tuple[str, ...], width: int) -> Mapping[str, str]:
    """Each as one printable line of at most `width` characters, keeping what tells it apart.

    Different names always stay different: by a number, if nothing else fits.
    """
    lines = {name: " ".join(printable(name).split()) for name in names}
    parts = {name: _NAME_PART.findall(line) for name, line in lines.items()}
    short: dict[str, str] = {}
    taken = {name for name in names if name == lines[name] and len(name) <= width}
    for name, line in lines.items():
        if len(line) > width:
            line = _cut(parts[name], [parts[other] for other in parts if other != name], width)
        short[name], number = line, 1
        while short[name] != name and short[name] in taken:
            number += 1
            short[name] = f"{line[: max(0, width - len(str(number)) - 2)]} #{number}"
        taken.add(short[name])
    return short


def _cut(own: list[str], others: Sequence[list[str]], width: int) -> str:
    """First the parts that differ from the names most like it, and then their neighbours."""
    kept: set[int] = set()

    def shown(places: set[int]) -> str:
        runs = itertools.groupby(range(len(own)), places.__contains__)
        text = "".join("".join(own[at] for at in run) if is_in else "…" for is_in, run in runs)
        return re.sub("…[-_/ ]", "…", text)

    def keep(place: int) -> bool:
        if fits := len(shown(kept | {place})) <= width:
            kept.add(place)
        return fits

    # What follows the last slash is the model, which says more than its owner does.
    model = max((at for at, part in enumerate(own) if part[0] == "/"), default=0)
    places = [*range(model, len(own)), *reversed(range(model))]
    for other in sorted(others, key=lambda other: len(set(own) - set(other))):
        new = [at for at in places if own[at] not in other]
        if 2 * len(new) <= len(own) or all(own[at] in other for at in kept):
            moved = [at for at in places if own[at : at + 1] != other[at : at + 1]]
            list(itertools.takewhile(keep, new or moved[:1]))
    if not (kept or keep(model)):
        return shorten("".join(own), width)
    while any(keep(at) for at in places if at not in kept and kept & {at - 1, at + 1}):
        pass
    return shown(kept)


def count_of(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: list[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed_briefly(items: list[str], most: int = 6) -> str:
    rest = len(items) - most + 1
    return listed(items if rest < 2 else [*items[: most - 1], f"{rest:,} others"])


def suggest(word: str, known: Iterable[str]) -> str:
    import difflib

    known = list(known)
    nearest = difflib.get_close_matches(word.lower().replace("-", "_"), known, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Known here: {', '.join(known)}."


def with_formula_guard(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def without_formula_guard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def shell_command(*words: str) -> str:
    """A command that can be pasted into this system's shell."""
    if os.name == "nt":
        return " ".join(f'"{word}"' if re.search(r"[\s&()^;]", word) else word for word in words)
    return shlex.join(words)
