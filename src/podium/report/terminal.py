"""Prints results. Nothing printed here is taken for markup or for terminal codes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from podium.report.tables import Table
from podium.text import printable

# In a file or a pipe, a row stays on one line.
_UNLIMITED_WIDTH = 10_000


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


def print_summary(
    heading: str, tables: Sequence[Table], finding: str, files: Mapping[str, Path]
) -> None:
    out = console()
    print_line(out, f"{heading}\n")
    for table in tables:
        print_table(out, table)
    print_line(out, f"{finding}\n", "bold")
    for name, path in files.items():
        print_line(out, f"{name}: {path}", wrap=False)
