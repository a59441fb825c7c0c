"""Accuracy against what it costs, in dollars and in time."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from podium.report import figures
from podium.report.charts import Draw, add_key, plain_axes

_SHAPES = "os^Dv"
_WIDE_RANGE = 20
_INSTANT_S = 0.005
_SIDE_BY_SIDE_IN = 6


class Priced(figures.Measured, Protocol):
    @property
    def cost(self) -> float | None: ...
    @property
    def latency(self) -> float | None: ...


class _Panel(NamedTuple):
    label: str
    values: dict[str, float]
    write: Callable[[float], str]


def tradeoffs(seats: Sequence[Priced], colors: Mapping[str, str]) -> dict[str, Draw]:
    """The chart by its file name, unless there is nothing to weigh."""
    seats = [seat for seat in seats if seat.n]
    costs = {s.name: 1000 * s.cost / s.n for s in seats if s.cost is not None}
    latencies = {s.name: s.latency for s in seats if s.latency is not None}
    if max(latencies.values(), default=0) < _INSTANT_S:
        latencies = {}
    panels = [
        _Panel("Cost of 1,000 answers", costs, figures.dollars),
        _Panel("Median latency", latencies, figures.seconds),
    ]
    panels = [panel for panel in panels if len(panel.values) > 1 and any(panel.values.values())]
    return {"tradeoffs": partial(_draw, seats, panels, colors)} if panels else {}


def _draw(
    seats: Sequence[Priced], panels: Sequence[_Panel], colors: Mapping[str, str], width_in: float
) -> Figure:
    is_wide = width_in > _SIDE_BY_SIDE_IN
    rows, columns = (1, len(panels)) if is_wide else (len(panels), 1)
    figure, marks = Figure(figsize=(width_in, 2.6 * rows), layout="constrained"), {}
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, panel in zip(map(plain_axes, grid.flat), panels, strict=True):
        for seat in (seat for seat in seats if seat.name in panel.values):
            at, color = panel.values[seat.name], colors[seat.name]
            axes.plot([at, at], seat.ci, color=color, linewidth=1.4, alpha=0.7, clip_on=False)
            (marks[seat.name],) = axes.plot(
                at, seat.accuracy or 0, _shape(seat.name, colors), color=color, clip_on=False
            )
        lowest, highest = min(panel.values.values()), max(panel.values.values())
        if 0 < lowest * _WIDE_RANGE < highest:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=5))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(0, highest * 1.1)
            # Labels are rounded, so a tick at 1.5 ms would read 2 ms.
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(partial(_tick, panel.write)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:g}%"))
        axes.set_xlabel(panel.label)
    low, high = grid[0, 0].get_ylim()
    grid[0, 0].set_ylim(max(0, low), min(1, high))
    add_key(figure, marks)
    return figure


def _shape(name: str, colors: Mapping[str, str]) -> str:
    """Colours repeat in a large line-up, and a dot has nothing else to say whose it is."""
    alike = [other for other, color in colors.items() if color == colors[name]]
    return _SHAPES[alike.index(name) % len(_SHAPES)]


def _tick(write: Callable[[float], str], value: float, _position: int) -> str:
    return write(max(0.0, value))
