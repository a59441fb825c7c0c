"""Writes a stored run's answers, tables and charts in the formats that other tools read."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from podium.engine.folder import write_whole, writing_to
from podium.report.answers import AnswerRow, redacted
from podium.report.charts import save_chart
from podium.report.result import RunResult, lede
from podium.report.spreadsheet import write_csv
from podium.report.tables import Table
from podium.text import listed, printable
from podium.workspace.stored import open_run

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


def write_answers(folder: Path, kind: str, answers: Sequence[AnswerRow]) -> Path:
    path = folder / f"answers.{kind}"
    columns = list(dict.fromkeys(name for answer in answers for name in answer))
    rows = [{name: answer.get(name) for name in columns} for answer in answers]
    if kind == "csv":
        write_csv(path, [{name: _flat(cell) for name, cell in row.items()} for row in rows])
    elif kind == "jsonl":
        write_whole(path, msgspec.json.Encoder().encode_lines(rows).decode())
    else:
        import pyarrow.parquet

        with writing_to(path), path.open("wb") as file:
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return path


def write_markdown(folder: Path, result: RunResult) -> Path:
    finding = result.finding if result.complete else f"Incomplete. So far: {result.finding}"
    parts = [f"**{_escaped(finding)}**", _escaped(lede(result))]
    parts += [f"> **Warning:** {_escaped(warning)}" for warning in result.warnings]
    parts += [text for table in result.tables() for text in _markdown(table)]
    path = folder / "summary.md"
    write_whole(path, "\n\n".join(parts) + "\n")
    return path


def _flat(cell: Any) -> Any:
    """A list of one is its item. Longer ones are JSON, which Podium reads back as a list."""
    if not isinstance(cell, list | tuple):
        return cell
    return msgspec.json.encode(cell).decode() if len(cell) > 1 else next(iter(cell), None)


def _markdown(table: Table) -> list[str]:
    rule = ["---" if n < table.text_columns else "--:" for n in range(len(table.headers))]
    header, *rows = ([*map(_escaped, cells)] for cells in (table.headers, *table.rows))
    lines = (f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
    return [f"### {_escaped(table.title)}", "\n".join(lines), *map(_escaped, table.notes)]


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))


logger = logging.getLogger("podium")

EXPORT_FOLDER = "export"


def export_run(
    run: Path, folder: Path, formats: Sequence[str], *, redact: bool | None
) -> list[Path]:
    manifest, result = stored = open_run(run)
    answers = result.answer_rows()
    if stored.is_redacted(redact):
        answers, result = list(map(redacted, answers)), result.redacted()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    written = [write_answers(folder, kind, answers) for kind in formats if answers]
    if stored.is_redacted(redact):
        warn_of_earlier_exports(folder, written)
    written.append(write_markdown(folder, result))
    caption = f"{'' if result.complete else 'Incomplete. '}{result.describe()}"
    for name, draw in stored.spec.page().charts(result, manifest).items():
        written += save_chart(draw, folder / name, caption)
    return written


def warn_of_earlier_exports(folder: Path, written: Sequence[Path] = ()) -> None:
    """They may be someone's work by now, so redacting does not remove them."""
    if earlier := sorted(str(path) for path in folder.glob("answers.*") if path not in written):
        logger.warning(f"Exported earlier, and not redacted now: {listed(earlier)}.")
