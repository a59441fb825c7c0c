"""The report of a run of games."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from podium.contests.jeopardy.charts import reliability, score_over_time
from podium.contests.jeopardy.logs import REPLAY_SUFFIX, log_path, stored_games, write_games
from podium.contests.jeopardy.result import JeopardyResult, summarize
from podium.contests.jeopardy.setup import JeopardySetup
from podium.contests.jeopardy.standings import best_first
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.report.charts import inline_svg
from podium.report.colors import seat_colors
from podium.report.figures import money
from podium.report.page import write_page

Charts = dict[str, Callable[[float], Figure]]


def charts(result: JeopardyResult, manifest: Manifest) -> Charts:
    """By file name. A chart with nothing to show is left out."""
    with read_journal(result.run) as journal:
        return _charts(result, manifest, journal)


def write_report(result: JeopardyResult, journal: JournalReader, *, redact: bool = False) -> Path:
    """The report, and the logs and replays that it links to. A --redact run stays redacted."""
    manifest = journal.required_manifest()
    if redact or manifest.read_setup(JeopardySetup).redact:
        # A warning may quote a service's error, and that may quote a clue.
        result = replace(result, warnings=summarize(journal, manifest, redact=True).warnings)
    write_games(journal, with_replays=True, redact=redact)
    return write_page(
        "podium.contests.jeopardy",
        result,
        manifest,
        money=money,
        replays={g.seed: log_path(Path(), g.seed, REPLAY_SUFFIX).as_posix() for g in result.games},
        drawn={name: inline_svg(draw) for name, draw in _charts(result, manifest, journal).items()},
    )


def _charts(result: JeopardyResult, manifest: Manifest, journal: JournalReader) -> Charts:
    colors, found = seat_colors(manifest), Charts()
    if logs := [log for log, _ in stored_games(journal, manifest, redact=True) if log.complete]:
        found["scores"] = partial(score_over_time, logs, colors)
    if rated := [seat for seat in best_first(result.contestants) if seat.reliability]:
        found["reliability"] = partial(reliability, rated, colors)
    return found
