"""Reads the last move in a reply: tolerant of how it is written, but never guessing.

JSON repair is of no use here, since it would make a move of what only resembles one.
"""

import re
from typing import NamedTuple

from podium.contests.tictactoe.rules import Move

_STRING = r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
_GAP = r"(?:\s|\\[nrt]|//[^\n{}]*+|/\*[^*{}]*+\*/)*+"
_GROUP = rf"[\[{{](?:{_STRING}|[^\[\]{{}}])*+[\]}}]"
for _ in range(3):
    _GROUP = rf"[\[{{](?:{_STRING}|[^\[\]{{}}]|{_GROUP})*+[\]}}]"
_FIELD = re.compile(
    rf"{_GAP}(?P<key>{_STRING}|[\w*`]++){_GAP}[:=]{_GAP}"
    rf"(?P<value>{_STRING}|{_GROUP}|[^,\[\]{{}}\n/]*+){_GAP},?",
    re.DOTALL,
)
_CLOSE = re.compile(rf"{_GAP}\}}")
_NUMBER = re.compile(r"([-+]?\d{1,15})(?:\.0+)?")
_WRAPPING = "\"'*` \t\r\n"
_PLAIN = str.maketrans("“”„‘’｛｝：，", '"""\'\'{}:,')
_LATEX_BRACE = re.compile(r"\\(?=[{}])")
# "ROW: 2, COLUMN: 3" with no braces counts only as the reply's last words.
_LAST_WORDS = re.compile(
    r"""(?:\brow["'*]*\s*[:=][\s"'*]*(-?\d+)["'*]*[\s,;]+[-\s"'*]*)?"""
    r"""\bcolumn["'*]*\s*[:=][\s"'*]*(-?\d+)[\s"'*`.]*\Z""",
    re.IGNORECASE,
)
_LONGEST_LAST_WORDS = 80


class _Object(NamedTuple):
    row: int | None
    column: int | None
    end: int
    closed: bool


def read_move(text: str, *, gravity: bool = False) -> Move | None:
    """None too if the last try at a move is broken, since it withdrew any earlier one."""
    text = _LATEX_BRACE.sub("", text.translate(_PLAIN))
    found = _last_object(text) or _last_object(text.replace('\\"', '"')) or _last_words(text)
    if not found or not found.closed or found.column is None:
        return None
    return Move(found.row, found.column) if gravity or found.row is not None else None


def _last_object(text: str) -> _Object | None:
    """The last that gives a number for the row or the column. An echoed format gives none."""
    last, start = None, text.find("{")
    while start >= 0:
        found = _object_at(text, start)
        if found.row is None and found.column is None:
            start = text.find("{", start + 1)
        else:
            last, start = found, text.find("{", found.end)
    if last and text.startswith("}", last.end):
        # One brace too many is as broken as one too few.
        is_nested = text.count("{", 0, last.end) > text.count("}", 0, last.end)
        return last._replace(closed=last.closed and is_nested)
    return last


def _object_at(text: str, start: int) -> _Object:
    values, at = {}, start + 1
    while field := _FIELD.match(text, at):
        values[field["key"].strip(_WRAPPING).lower()], at = field["value"], field.end()
    close = _CLOSE.match(text, at)
    row, column = _number(values.get("row")), _number(values.get("column"))
    return _Object(row, column, close.end() if close else at, bool(close))


def _last_words(text: str) -> _Object | None:
    words = _LAST_WORDS.search(text, max(0, len(text) - _LONGEST_LAST_WORDS))
    return _Object(_number(words[1]), _number(words[2]), len(text), True) if words else None


def _number(value: str | None) -> int | None:
    number = _NUMBER.fullmatch((value or "").strip(_WRAPPING))
    return int(number[1]) if number else None
