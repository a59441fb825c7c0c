"""The needle report, and its charts."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter
from msgspec.structs import replace

from podium.contests.needle.cells import Run, by_cell, stored_runs
from podium.contests.needle.result import NeedleResult
from podium.contests.needle.setup import NeedleSetup
from podium.contests.needle.standing import Slice
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.records import Message
from podium.report.answers import AnswerRow
from podium.report.charts import (
    Chart,
    Draw,
    add_key,
    chart_label,
    inline_svg,
    plain_axes,
    tradeoffs,
)
from podium.report.colors import HEAT_SCALE, seat_colors
from podium.report.evidence import pack_evidence
from podium.report.grids import pairs_grid
from podium.report.page import render_page
from podium.report.ticks import cell_ticks, round_ticks

_WIDE_RANGE = 10
_MOST_TICKS = 7
_CHARACTERS_PER_INCH = 10
_BAND = {"95% interval": "band"}


def accuracy_curves(
    curves: Mapping[str, Sequence[Slice]], colors: Mapping[str, str], label: str, width_in: float
) -> Figure:
    figure = Figure(figsize=(width_in, 2.6), layout="constrained")
    axes, lines = plain_axes(figure.subplots()), []
    for name, slices in curves.items():
        scored = [one for one in slices if one.accuracy is not None]
        at, lows, highs = (
            [s.at for s in scored],
            [s.ci[0] for s in scored],
            [s.ci[1] for s in scored],
        )
        axes.fill_between(at, lows, highs, color=colors[name], alpha=0.15, linewidth=0)
        rates = [s.accuracy or 0 for s in scored]
        lines += axes.plot(at, rates, "o-", color=colors[name], markersize=4)
    add_key(figure, dict(zip(curves, lines, strict=True)))
    everywhere = [one.at for one in next(iter(curves.values()))]
    if is_log := 0 < everywhere[0] * _WIDE_RANGE < everywhere[-1]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(round_ticks(everywhere[0], everywhere[-1], round(width_in * 1.2), log=is_log))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylim=(-0.04, 1.04), xlabel=label, ylabel="Found")
    return figure


def heatmaps(result: NeedleResult, width_in: float) -> Figure:
    """For export; the page draws its own, which can be clicked. Unscored cells are hatched."""
    count = len(result.contestants)
    columns = min(count, 2)
    rows = -(-count // columns)
    figure = Figure(figsize=(width_in, 3.2 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    scale = LinearSegmentedColormap.from_list("found", HEAT_SCALE)
    for axes, seat, heatmap in zip(panels, result.contestants, result.heatmaps(), strict=False):
        found = [[np.nan if isinstance(v, str) else v for v in row] for row in heatmap.values]
        mesh = axes.pcolormesh(np.array(found), cmap=scale, vmin=0, vmax=1)
        axes.patch.set(hatch="///", edgecolor="#aaaaaa")
        room = (width_in - 1) / columns - 0.8
        across = max(1, int(room * _CHARACTERS_PER_INCH / (len(heatmap.columns[-1]) + 1)))
        cell_ticks(axes.xaxis, heatmap.columns, across)
        cell_ticks(axes.yaxis, heatmap.rows, _MOST_TICKS)
        unscored = sorted({v for row in heatmap.values for v in row if isinstance(v, str)})
        key = f"\nHatched: {' or '.join(unscored)}" if unscored else ""
        axes.set(xlabel=f"Length in tokens{key}", ylabel="Depth")
        title = chart_label(seat.name, width_in / columns - 1, result.ranking)
        axes.set_title(title, loc="left", size=11)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    for unused in panels[count:]:
        unused.remove()
    figure.colorbar(mesh, ax=panels[:count], label="Found", format=PercentFormatter(1))
    return figure


def charts(result: NeedleResult, manifest: Manifest) -> dict[str, Draw]:
    colors = seat_colors(manifest)
    by_length = {seat.name: seat.by_length for seat in result.contestants}
    by_depth = {seat.name: seat.by_depth for seat in result.contestants}
    return {
        "heatmaps": partial(heatmaps, result),
        "by-length": Chart(
            partial(accuracy_curves, by_length, colors, "Length in tokens"),
            "Found, by length",
            _BAND,
        ),
        "by-depth": Chart(
            partial(accuracy_curves, by_depth, colors, "Depth in percent"), "Found, by depth", _BAND
        ),
        **tradeoffs(result.contestants, colors),
    }


def render_report(result: NeedleResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest = journal.required_manifest()
    setup = manifest.read_setup(NeedleSetup)
    stored = stored_runs(journal, manifest)
    cells = [
        vars(cell) | {"runs": [] if redact else [_shown(run, setup, manifest.seed) for run in runs]}
        for cell, runs in by_cell(stored)
    ]
    systems = {seat.name: seat.system for seat in manifest.contestants}
    systems |= {
        run.cell.contestant: "" for run in stored if run.attempt and run.attempt.without_system
    }

    def without_haystack(answer: AnswerRow) -> tuple[Message, ...]:
        own = systems[answer["contestant"]]
        wording = setup.wording if own is None else replace(setup.wording, system=own)
        return wording.request("[the haystack, with its needles]", answer["question"]).messages

    asked = [row | {"score": row["found"]} for row in result.answer_rows() if row["outcome"]]
    drawn = charts(result, manifest)
    return render_page(
        "podium.contests.needle",
        result,
        manifest,
        journal=journal,
        redact=redact,
        evidence=pack_evidence(asked, journal, redact=redact, prompt_of=without_haystack),
        grids=[pairs_grid(result.ranking, result.pairs)],
        charts={name: inline_svg(draw) for name, draw in drawn.items() if name != "heatmaps"},
        data={
            "cells": cells,
            "lengths": result.lengths,
            "depths": result.depths,
            "scale": HEAT_SCALE,
        },
    )


def _shown(run: Run, setup: NeedleSetup, seed: int) -> dict[str, Any]:
    task, attempt = setup.task_for(run.cell, seed), run.attempt
    notes = [
        run.no_answer and f"No answer: {run.no_answer}.",
        attempt and attempt.ran_on and "It was cut off after giving the answer.",
        run.failure and run.failure.message,
        attempt and attempt.not_tested,
        attempt and attempt.verdict and run.judge_score and f"Judge: {attempt.verdict.reason}",
    ]
    return {
        "needles": [sentence for sentence, _ in task.needles],
        "question": task.question,
        "answer": ", ".join(task.answers),
        "reply": attempt.reply.text if attempt and attempt.reply else None,
        "note": " ".join(note for note in notes if isinstance(note, str) and note),
    }
