"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from podium.errors import InputError
from podium.questions import limits
from podium.questions.formats.grid import HEAD_ROWS, Grid, HeaderTest

# Rarer in prose first, which settles a tie.
_DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE = 1 << 18


def read_delimited(text: str, name: str, is_header: HeaderTest | None) -> Grid:
    if (declared := _DECLARED.match(text)) and declared[1] in _DELIMITERS:
        # Excel's own marker, which it does not show as a row.
        delimiter, text = declared[1], text[declared.end() :]
    else:
        sample = text[:_SAMPLE].split("\n")
        delimiter = _choose_delimiter(sample, name, is_header)
    grid = Grid(name, delimiter=delimiter)
    limits.check_size(name, text.count(delimiter), limits.MAX_CELLS, "cells")
    if text.count("\n") > limits.MAX_ROWS:
        # Far quicker than reading that many rows. A line break inside quotes ends no row.
        grid.check_shape(re.sub(r'"[^"]*"', "", text).count("\n"))
    for number, cells in numbered_records(text, delimiter, grid):
        grid.add(number, tuple(cells))
    return grid


def numbered_records(
    text: str, delimiter: str, grid: Grid, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Broken ones are noted in `grid`."""
    for number, cells in enumerate(_records_in(text.split("\n"), delimiter, grid.name), first):
        if cells is None:
            grid.skip(number, "a quotation mark opens a cell and is never closed")
        else:
            yield number, cells


def _choose_delimiter(lines: list[str], name: str, is_header: HeaderTest | None) -> str:
    fits = {each: _fit(lines, each, name, is_header) for each in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    first = next(filter(str.strip, lines), "")
    is_lone_header = set(first).isdisjoint(_DELIMITERS) and is_header and is_header([first])
    # Under a header of one column, commas are part of the text.
    return _NO_DELIMITER if is_lone_header and not fits[best][0] else best


def _fit(
    lines: list[str], delimiter: str, name: str, is_header: HeaderTest | None
) -> tuple[bool, float, int]:
    """Whether a delimiter brings out the expected header, and how evenly it splits the rows."""
    rows = list(islice(filter(None, _records_in(lines, delimiter, name)), HEAD_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False, 0, 0
    width, count = widths.most_common(1)[0]
    found = is_header is not None and any(len(row) > 1 and is_header(row) for row in rows)
    return found, count / len(rows), width


def _records_in(lines: list[str], delimiter: str, name: str) -> Iterator[list[str] | None]:
    """Each record's cells, or None for a broken one, which costs its first line and no more."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_BYTES))
    start = reread = 0
    while start < len(lines):
        rest = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for cells in reader:
                done = reader.line_num
                yield cells
        except csv.Error:
            reread += reader.line_num - done
            if reread > 10 * len(lines):
                raise InputError(
                    f"{name} has quotation marks that are never closed, as on line "
                    f'{start + done + 1:,}. Inside a quoted cell, write each " twice.'
                ) from None
            yield _split_loosely(lines[start + done], delimiter)
        start += done + 1 if done < reader.line_num else done


def _split_loosely(line: str, delimiter: str) -> list[str] | None:
    """A line as typed by hand, where quotation marks may be part of the text."""
    cut = re.escape(delimiter)
    pattern = rf'(?:^|(?<={cut}))(?: *+"((?:[^"\\]|""|\\.)*+)" *(?={cut}|$)|([^{cut}]*))'
    cells, position, cell = [], 0, re.compile(pattern)
    while position <= len(line) and (match := cell.match(line, position)):
        quoted, bare = match.groups()
        if quoted is not None:
            cells.append(re.sub(r'["\\]"', '"', quoted))
        elif delimiter != "\t" and bare.lstrip().startswith('"') and bare.count('"') % 2:
            return None
        else:
            cells.append(bare)
        position = match.end() + 1
    return cells
