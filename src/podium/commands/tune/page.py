"""A tuned model's report, with its loss curves."""

from functools import partial
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from podium.commands.tune.result import TuneResult
from podium.engine.folder import REPORT_NAME, write_whole
from podium.report.bill import Charge, bill_of
from podium.report.charts import inline_svg, is_wide, plain_axes
from podium.report.colors import PALETTE
from podium.report.page import render
from podium.tuning.record import Loss
from podium.tuning.store import Tuned

_COLORS = {"Training": PALETTE[0], "Validation": PALETTE[1]}


def write_report(result: TuneResult, tuned: Tuned) -> Path:
    """A tuned model's folder has no journal, so this is not a run's `render_page`."""
    curves = _curves(result.losses)
    page = render(
        "podium.commands.tune",
        "page.html",
        kind="tune",
        heading=result.finding,
        is_complete=True,
        result=result,
        tuned=tuned,
        bill=bill_of([Charge(tuned.label, result.cost, result.local)], result.cost),
        redact=False,
        colors={name: _COLORS[name] for name in curves},
        loss_chart=curves and inline_svg(partial(_draw, curves)),
    )
    write_whole(path := tuned.folder / REPORT_NAME, page)
    return path


def _curves(losses: tuple[Loss, ...]) -> dict[str, dict[int, float]]:
    curves = {
        "Training": {x.step: x.training for x in losses if x.training is not None},
        "Validation": {x.step: x.validation for x in losses if x.validation is not None},
    }
    return {name: points for name, points in curves.items() if points}


def _draw(curves: dict[str, dict[int, float]], width_in: float) -> Figure:
    figure = Figure(figsize=(width_in, 3.2 if is_wide(width_in) else 2.8), layout="constrained")
    axes = plain_axes(figure.subplots())
    for name, points in curves.items():
        is_sparse = len(points) <= 20
        axes.plot(
            list(points),
            list(points.values()),
            color=_COLORS[name],
            linewidth=2 if is_sparse else 1.2,
            marker="o" if is_sparse else "",
            markersize=4,
        )
    axes.set(xlabel="Step", ylabel="Loss", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return figure
