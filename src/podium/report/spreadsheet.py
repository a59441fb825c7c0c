"""CSV for people's spreadsheets: it opens as UTF-8, and no cell turns into a formula."""

import csv
import io
import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from podium.engine.folder import write_whole
from podium.text import printable, with_formula_guard


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    lines: list[Iterable[object]] = [rows[0], *(row.values() for row in rows)]
    for cells in lines:
        writer.writerow(
            with_formula_guard(printable(c)) if isinstance(c, str) else c for c in cells
        )
    # The byte-order mark is how Excel knows the encoding.
    write_whole(path, "\ufeff" + text.getvalue())


def unused_path(folder: Path, stem: str) -> Path:
    names = itertools.chain([f"{stem}.csv"], (f"{stem}-{n}.csv" for n in itertools.count(2)))
    return next(folder / name for name in names if not (folder / name).exists())
