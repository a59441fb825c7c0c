"""The needle report, and its charts."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter
from msgspec.structs import replace

from podium.contests.needle.cells import Run, by_cell, stored_runs
from podium.contests.needle.result import APART, NeedleResult
from podium.contests.needle.setup import NeedleSetup
from podium.contests.needle.standing import Slice
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.records import Message
from podium.report.answers import AnswerRow
from podium.report.charts import Chart, Draw, add_key, inline_svg, plain_axes, tradeoffs
from podium.report.colors import HEAT_SCALE, seat_colors
from podium.report.evidence import pack_evidence
from podium.report.grids import pairs_grid
from podium.report.heatmaps import draw_heatmaps
from podium.report.page import render_page
from podium.report.ticks import round_ticks
from podium.scoring.scoreboard import shown_pairs

_WIDE_RANGE = 10
# For each score: its chart's name, and what that calls it.
_HEATMAPS = {
    "found": ("heatmaps", "Found (lenient)"),
    "strict": ("heatmaps-strict", "Found word for word (strict)"),
    "judge_score": ("heatmaps-judge", "Judge's score"),
}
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


def heatmaps(result: NeedleResult, width_in: float, score: str = "found") -> Figure:
    """For export; the page draws its own, which can be clicked."""
    names = (seat.name for seat in result.contestants)
    maps = dict(zip(names, result.heatmaps(score), strict=True))
    measure = f"Score ({result.qa.scorer})" if result.qa else _HEATMAPS[score][1]
    return draw_heatmaps(maps, measure, width_in, are_ratings=score == "judge_score")


def charts(result: NeedleResult, manifest: Manifest) -> dict[str, Draw]:
    colors = seat_colors(manifest)
    by_length = {seat.name: seat.by_length for seat in result.contestants}
    by_depth = {seat.name: seat.by_depth for seat in result.contestants}
    return {
        **{_HEATMAPS[s][0]: partial(heatmaps, result, score=s) for s in result.explained_scores()},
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
        own, wording = systems[answer["contestant"]], setup.wording_of(answer["contestant"])
        wording = wording if own is None else replace(wording, system=own)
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
        grids=[pairs_grid(result.ranking, shown_pairs(result.pairs, result.withheld))],
        charts={name: inline_svg(draw) for name, draw in drawn.items() if "heatmaps" not in name},
        data={
            "cells": cells,
            "lengths": result.lengths,
            "depths": result.depths,
            "scale": HEAT_SCALE,
            # Once each, since every cell hides the same ones.
            "passages": {item: one.question.context for item, one in setup.qa.asked.items()}
            if setup.qa and not redact
            else {},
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
        setup.qa and run.status == "scored" and f"Scores {run.score('lenient'):.0%}.",
        run.is_apart and APART,
    ]
    return {
        "needles": [] if setup.qa else [sentence for sentence, _ in task.needles],
        "item": run.cell.item,
        "question": task.question,
        "answer": task.shown_answer,
        "reply": attempt.reply.text if attempt and attempt.reply else None,
        "note": " ".join(note for note in notes if isinstance(note, str) and note),
    }
