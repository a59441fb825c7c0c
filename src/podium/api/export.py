"""Writes a stored run's answers, tables and charts as files of their own."""

import logging
from collections.abc import Sequence
from pathlib import Path

from podium.api.stored import open_run
from podium.api.wiring import wiring_of
from podium.engine.folder import writing_to
from podium.report.answers import redacted
from podium.report.charts import save_chart
from podium.report.export import write_answers, write_markdown
from podium.text import listed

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
    for name, draw in wiring_of(manifest.contest).page().charts(result, manifest).items():
        written += save_chart(draw, folder / name)
    return written


def warn_of_earlier_exports(folder: Path, written: Sequence[Path] = ()) -> None:
    """They may be someone's work by now, so redacting does not remove them."""
    if earlier := sorted(str(path) for path in folder.glob("answers.*") if path not in written):
        logger.warning(f"Exported earlier, and not redacted now: {listed(earlier)}.")
