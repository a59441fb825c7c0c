"""Anki's notes in plain text, whose first lines say how the rest is written."""

import re

from podium.questions.formats.delimited import numbered_records
from podium.questions.formats.grid import Grid
from podium.questions.jeopardy import clean

_DECLARED = re.compile(r'"?#([a-z ]+):([^\n]*)\n')
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "colon": ":", "space": " "}
_FIELDS = ("question", "answer")


def read_anki(text: str, name: str) -> Grid:
    declared: dict[str, str] = {}
    start = 0
    while line := _DECLARED.match(text, start):
        declared[line[1]], start = line[2].strip(), line.end()
    separator = declared["separator"].lower()
    delimiter = _SEPARATORS.get(separator.strip('",;'), separator[:1] or "\t")
    grid, is_html = Grid(name), declared.get("html", "").startswith("true")
    for number, cells in numbered_records(text[start:], delimiter, grid, len(declared) + 1):
        grid.add(number, tuple(map(clean, cells) if is_html else cells))
    named = {at: key.removesuffix(" column") for key, at in declared.items() if "column" in key}
    fields = iter(_FIELDS)
    places = map(str, range(1, max((len(row.cells) for row in grid.rows), default=0) + 1))
    grid.columns = [named.get(place) or next(fields, f"field {place}") for place in places]
    return grid
