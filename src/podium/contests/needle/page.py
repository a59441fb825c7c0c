"""The needle report."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from podium.contests.needle.cells import Run, by_cell, stored_runs
from podium.contests.needle.result import NeedleResult
from podium.contests.needle.score import Slice
from podium.contests.needle.setup import NeedleSetup
from podium.engine.reader import JournalReader
from podium.report.charts import inline_svg, plain_axes
from podium.report.colors import HEAT_SCALE, seat_colors
from podium.report.page import write_page

_WIDE_RANGE = 10


def write_report(result: NeedleResult, journal: JournalReader) -> Path:
    manifest = journal.required_manifest()
    setup, colors = manifest.read_setup(NeedleSetup), seat_colors(manifest)
    cells = [
        vars(cell) | {"runs": [_shown(run, setup, manifest.seed) for run in runs]}
        for cell, runs in by_cell(stored_runs(journal, manifest))
    ]
    by_length = {seat.name: seat.by_length for seat in result.contestants}
    by_depth = {seat.name: seat.by_depth for seat in result.contestants}
    return write_page(
        "podium.contests.needle",
        result,
        manifest,
        colors=colors,
        data={
            "cells": cells,
            "lengths": result.lengths,
            "depths": result.depths,
            "scale": HEAT_SCALE,
        },
        length_chart=inline_svg(partial(accuracy_curves, by_length, colors, "Length in tokens")),
        depth_chart=inline_svg(partial(accuracy_curves, by_depth, colors, "Depth in percent")),
    )


def accuracy_curves(
    curves: Mapping[str, Sequence[Slice]], colors: Mapping[str, str], label: str, width_in: float
) -> Figure:
    figure = Figure(figsize=(width_in, 2.7), layout="constrained")
    axes = plain_axes(figure.subplots())
    for name, slices in curves.items():
        scored = [one for one in slices if one.accuracy is not None]
        at, lows, highs = (
            [s.at for s in scored],
            [s.ci[0] for s in scored],
            [s.ci[1] for s in scored],
        )
        axes.fill_between(at, lows, highs, color=colors[name], alpha=0.15, linewidth=0)
        axes.plot(at, [s.accuracy or 0 for s in scored], "o-", color=colors[name], markersize=4)
    everywhere = [one.at for one in next(iter(curves.values()))]
    if 0 < everywhere[0] * _WIDE_RANGE < everywhere[-1]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(everywhere[:: -(-len(everywhere) // round(width_in * 1.2))])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylim=(-0.04, 1.04), xlabel=label)
    return figure


def _shown(run: Run, setup: NeedleSetup, seed: int) -> dict[str, Any]:
    task, attempt = setup.task_for(run.cell, seed), run.attempt
    notes = [
        run.no_answer and f"No answer: {run.no_answer}.",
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
