"""The quiz's report."""

from functools import partial
from pathlib import Path

from podium.contests.quiz.result import QuizResult
from podium.engine.manifest import Manifest
from podium.report.charts import Bar, inline_svg, rate_bars
from podium.report.colors import seat_colors
from podium.report.figures import best_first
from podium.report.page import write_page


def write_report(result: QuizResult, manifest: Manifest) -> Path:
    colors = seat_colors(manifest)
    bars = [Bar(s.name, s.accuracy, s.ci, colors[s.name]) for s in best_first(result.contestants)]
    chart = inline_svg(partial(rate_bars, bars))
    return write_page("podium.contests.quiz", result, manifest, accuracy_chart=chart)
