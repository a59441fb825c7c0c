"""The report of a run of games."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from podium.contests.jeopardy import charts
from podium.contests.jeopardy.log import GameLog
from podium.contests.jeopardy.result import JeopardyResult
from podium.contests.jeopardy.tables import best_first
from podium.engine.manifest import Manifest
from podium.report.charts import inline_svg
from podium.report.colors import seat_colors
from podium.report.figures import money
from podium.report.page import write_page


def write_report(result: JeopardyResult, logs: Sequence[GameLog], manifest: Manifest) -> Path:
    colors = seat_colors(manifest)
    complete = [log for log in logs if log.complete]
    rated = [seat for seat in best_first(result.contestants) if seat.reliability]
    return write_page(
        "podium.contests.jeopardy",
        result,
        manifest,
        colors=colors,
        money=money,
        scores_chart=complete and inline_svg(partial(charts.score_over_time, complete, colors)),
        reliability_chart=rated and inline_svg(partial(charts.reliability, rated, colors)),
    )
