"""The ranking's report, and its charts."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from podium.contests.rank.collecting import stored_answer_rows
from podium.contests.rank.methods import METHODS
from podium.contests.rank.result import RankResult
from podium.contests.rank.setup import Sweep
from podium.contests.rank.tables import SETTING_NAMES, RankStanding
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.report.charts import FAINT, Chart, Draw, chart_label, inline_svgs, is_wide, plain_axes
from podium.report.colors import PALETTE, seat_colors
from podium.report.evidence import pack_questions
from podium.report.grids import Cell, Grid
from podium.report.page import render_page
from podium.report.ticks import round_ticks

_MARKERS = dict(zip(METHODS, "osD^", strict=True))


def rank_ranges(
    scores: Sequence[RankStanding], colors: Mapping[str, str], width_in: float
) -> Figure:
    """On a phone the names go above their ranges, where there is room for them."""
    is_beside = is_wide(width_in)
    height = 0.75 + (0.3 if is_beside else 0.48) * len(scores)
    figure = Figure(figsize=(width_in, height), layout="constrained")
    axes = plain_axes(figure.subplots())
    axes.grid(axis="y", visible=False)
    room, every = 0.4 * width_in if is_beside else width_in - 0.3, [score.name for score in scores]
    names = [chart_label(name, room, every) for name in every]
    for row, score in enumerate(scores):
        color = colors.get(score.name, PALETTE[0])
        best, worst = score.rank_range or (row + 1, row + 1)
        axes.barh(
            row,
            worst - best + 0.7,
            0.5 if is_beside else 0.32,
            best - 0.35,
            color=color,
            alpha=0.35,
        )
        axes.plot(row + 1, row, "o", color=color, markersize=7)
        if score.true_rank:
            axes.plot(score.true_rank, row, "o", color=FAINT, markersize=13, fillstyle="none")
        if not is_beside:
            axes.text(0.55, row - 0.22, names[row], in_layout=False)
    axes.set_yticks(range(len(names) * is_beside), names * is_beside)
    axes.set(xlim=(0.5, len(scores) + 0.5), ylim=(len(scores) - 0.5, -0.7), xlabel="Rank")
    axes.set_xticks(sorted({1, *round_ticks(1, len(scores), round(3 * width_in))}))
    return figure


def recovery_by_setting(sweeps: Sequence[Sweep], width_in: float) -> Figure:
    columns = 3 if is_wide(width_in) else 1
    rows = math.ceil(len(sweeps) / columns)
    figure = Figure(
        figsize=(width_in, 0.4 + (2.6 if columns > 1 else 2.1) * rows), layout="constrained"
    )
    figure.set_layout_engine("constrained", hspace=0.1, wspace=0.08)
    lowest = min(0.0, *(min(taus) for sweep in sweeps for taus in sweep.kendall_tau.values()))
    lines = {}
    for place, sweep in enumerate(sweeps):
        axes = plain_axes(figure.add_subplot(rows, columns, place + 1))
        for method, color in reversed(list(zip(METHODS, PALETTE, strict=False))):
            if taus := sweep.kendall_tau.get(method):
                (lines[method],) = axes.plot(
                    taus, color=color, marker=_MARKERS[method], markersize=4.5, linewidth=1.8
                )
        axes.set_xticks(range(len(sweep.values)), [f"{value:g}" for value in sweep.values])
        axes.set(xlabel=SETTING_NAMES[sweep.setting], ylim=(lowest - 0.06, 1.06))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[2, 2.5, 5, 10]))
        if place % columns == 0:
            axes.set_ylabel("Kendall's tau")
    handles = [lines[method] for method in METHODS]
    figure.legend(
        handles, METHODS, loc="outside upper left", ncols=min(4, 2 * columns), frameon=False
    )
    return figure


_MEASURES = {
    "equality": "The share of rows on which two models give the same answer",
    "rouge": "The mean ROUGE-2 between two models' answers",
    "overlap": "The mean ROUGE-2 between two models' answers (ROUGE-1 for a single word)",
}


def charts(result: RankResult, manifest: Manifest) -> dict[str, Draw]:
    drawn: dict[str, Draw] = {}
    if ranked := [score for score in result.contestants if score.rank]:
        key = {"Estimated rank": "dot"} | ({"95% range": "band"} if result.resamples else {})
        key |= {"True rank": "ring"} if result.truth else {}
        draw = partial(rank_ranges, ranked, seat_colors(manifest))
        drawn["ranks"] = Chart(draw, "Each model's rank, where 1 is best", key)
    if result.simulation:
        drawn["simulation"] = Chart(
            partial(recovery_by_setting, result.simulation),
            "How well each method finds the true order",
        )
    return drawn


def render_report(result: RankResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest = journal.required_manifest()
    asked = result.origin == "prompts"
    answers = map(_as_evidence, stored_answer_rows(journal))
    questions = (list(own) for _, own in itertools.groupby(answers, itemgetter("row")))
    return render_page(
        "podium.contests.rank",
        result,
        manifest,
        journal=journal,
        redact=redact,
        evidence=pack_questions(questions, journal if asked else None, redact=redact),
        charts=inline_svgs(charts(result, manifest)),
        agreement=_agreement_grid(result) if result.ranking else None,
    )


def _as_evidence(row: dict[str, Any]) -> dict[str, Any]:
    """Show the row's label, and what a reply was reduced to."""
    if row["label"]:
        row["answers"] = [row["label"]]
    if row["compared"] and row["compared"].casefold() != row["response"].strip().casefold():
        row["reason"] = f"Compared as: {row['compared']}"
    return row


def _agreement_grid(result: RankResult) -> Grid:
    """Columns go by rank alone, since names would make the matrix wider than any screen."""
    names, matrix = result.ranking, result.agreement
    between = [value for at, row in enumerate(matrix) for value in row[:at]]
    low, spread = min(between), max(between) - min(between) or 1

    def cell(a: int, b: int) -> Cell:
        hint = f"{names[a]} and {names[b]}: {matrix[a][b]:.1%}"
        shade = 0.05 + 1.45 * (matrix[a][b] - low) / spread
        text = f"{100 * matrix[a][b]:.0f}"
        return Cell() if a == b else Cell(text, shade, hint, pair=(names[a], names[b]))

    places = range(len(names))
    return Grid(
        "Who agrees with whom?",
        [str(place + 1) for place in places],
        [(f"{a + 1}. {names[a]}", [cell(a, b) for b in places]) for a in places],
        f"{_MEASURES[result.similarity]}, in percent. Columns are numbered by rank.",
    )
