"""Prints results. Nothing printed here is taken for markup or for terminal codes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from podium.report.colors import HEAT_SCALE
from podium.report.tables import Heatmap, Table
from podium.text import printable

# In a file or a pipe, a row stays on one line.
_UNLIMITED_WIDTH = 10_000
_HEAT_MARKS = {"not tested": ".", "failed": "!", "pending": "?"}


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not (made.is_terminal or made.is_jupyter):
        made.width = _UNLIMITED_WIDTH
    return made


def print_line(out: Console, text: str = "", style: str = "", *, wrap: bool = True) -> None:
    """Without `wrap`, no line breaks are added, so that a path or a prompt can be copied."""
    out.print(Text(printable(text), style=style), soft_wrap=not wrap)


def print_table(out: Console, table: Table) -> None:
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for index, header in enumerate(table.headers):
        if index < table.text_columns:
            grid.add_column(Text(printable(header)), overflow="fold")
        else:
            # A figure never wraps; its heading may.
            width = max(
                len(text) for text in [*header.split(), *(row[index] for row in table.rows)]
            )
            is_tight = out.width < 120
            grid.add_column(
                header, justify="right", overflow="fold", width=width if is_tight else None
            )
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    print_line(out, table.title, "bold")
    out.print(grid)
    for note in table.notes:
        print_line(out, note, "dim")
    print_line(out)


def print_heatmap(out: Console, heatmap: Heatmap) -> None:
    """Figures where they fit, and otherwise a digit for each tenth. Colour only repeats them."""
    margin, count = max(map(len, heatmap.rows)) + 1, len(heatmap.columns)
    room = min(out.width, 120) - margin
    width = max(6, *(len(column) + 1 for column in heatmap.columns))
    is_dense = width * count > room
    width = max(1, min(2, room // count)) if is_dense else width
    header = "".join(column.rjust(width) for column in heatmap.columns)
    if is_dense:
        header = heatmap.columns[0] + heatmap.columns[-1].rjust(
            width * count - len(heatmap.columns[0])
        )
    print_line(out, heatmap.title, "bold")
    print_line(out, " " * margin + header, "dim", wrap=False)
    for label, values in zip(heatmap.rows, heatmap.values, strict=True):
        line = Text(f"{label} ".rjust(margin))
        for value in values:
            text, style = _heat_cell(value, is_dense=is_dense)
            line.append(text.rjust(width), style)
        out.print(line, soft_wrap=True)
    reasons = {value for values in heatmap.values for value in values if isinstance(value, str)}
    key = [f"{_HEAT_MARKS[reason]} {reason}" for reason in sorted(reasons)]
    if key := ["digits are tenths, # is all"] * is_dense + key:
        print_line(out, " " * margin + "; ".join(key), "dim")
    print_line(out)


def _heat_cell(value: float | str, *, is_dense: bool) -> tuple[str, str]:
    if isinstance(value, str):
        return _HEAT_MARKS[value], "dim"
    colour = HEAT_SCALE[round(value * (len(HEAT_SCALE) - 1))]
    text = "0123456789#"[int(value * 10)] if is_dense else f"{value * 100:.0f}"
    return text, f"{'#000000' if value > 0.5 else '#ffffff'} on {colour}"


def print_summary(
    heading: str, parts: Sequence[Table | Heatmap], finding: str, files: Mapping[str, Path]
) -> None:
    out = console()
    print_line(out, f"{heading}\n")
    for part in parts:
        if isinstance(part, Table):
            print_table(out, part)
        else:
            print_heatmap(out, part)
    print_line(out, f"{finding}\n", "bold")
    for name, path in files.items():
        print_line(out, f"{name}: {path}", wrap=False)
