"""Charts, as SVG that takes the page's colours: rates, and accuracy against cost and time."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import matplotlib
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from podium.engine.folder import writing_to
from podium.report import figures
from podium.report.result import Headline
from podium.stats.intervals import Interval
from podium.text import printable, short_names

# Stand-ins that are swapped for the page's own colours, so one chart serves light and dark.
_INK, FAINT, _GRID = "#1b1f25", "#5a6371", "#dde1e7"
_PAGE_COLOURS = {_INK: "var(--ink)", FAINT: "var(--faint)", _GRID: "var(--line)"}
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.size": 10.5,
    "text.color": _INK,
    "xtick.labelcolor": FAINT,
    "ytick.labelcolor": FAINT,
    "axes.labelcolor": FAINT,
    "grid.color": _GRID,
}
_WIDTHS_IN = {"wide": 9.0, "narrow": 3.6}
_SIDE_BY_SIDE_IN = 6
_KEY_COLUMN_IN = 3
BAR_HEIGHT = 0.36
_SHORTEST_LABEL, LETTERS_AN_INCH = 8, 11
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])

# Draws a chart at a width in inches.
Draw = Callable[[float], Figure]

# How a mark looks in a key. Any other word there is the colour of a bar.
_MARKS: dict[str, dict[str, Any]] = {
    "range": {"linewidth": 1.4, "color": _INK},
    "upright range": {"marker": "|", "markersize": 12, "markeredgewidth": 1.4, "linestyle": ""},
    "band": {"linewidth": 8, "alpha": 0.35, "solid_capstyle": "butt"},
    "dot": {"marker": "o", "linestyle": ""},
    "ring": {"marker": "o", "markersize": 11, "fillstyle": "none", "linestyle": ""},
    "dashes": {"linestyle": "--", "linewidth": 1},
}


@dataclass(frozen=True)
class Chart:
    """A `Draw`, with what an exported chart has in place of the page's headings and captions."""

    draw: Draw
    # Without one, the axes' titles make one.
    title: str = ""
    # What each mark means, where the drawing does not say: words, and one of _MARKS or a colour.
    key: Mapping[str, str] = field(default_factory=dict)
    # For an axis across that has no title.
    across: str = ""

    def __call__(self, width_in: float) -> Figure:
        return self.draw(width_in)


class Bar(NamedTuple):
    name: str
    rate: float | None
    interval: Interval
    color: str


def headline_bars(headline: Headline, colors: Mapping[str, str], order: Sequence[str]) -> Draw:
    placings = ((name, headline.placings[name]) for name in order)
    bars = [Bar(n or "All answers", own.value, own.ci or (0, 1), colors[n]) for n, own in placings]
    measure = headline.measure[:1].upper() + headline.measure[1:]
    some = f": the best {len(bars)} of {len(headline.placings):,}"
    title = f"{measure} of each contestant{some * (len(bars) < len(headline.placings))}"
    key = {measure: FAINT, "95% interval": "range"}
    return Chart(partial(rate_bars, bars), title, key, across=measure)


def rate_bars(bars: Sequence[Bar], width_in: float) -> Figure:
    """A bar for each rate, with its interval."""
    values = {bar.name: "not scored" if bar.rate is None else f"{bar.rate:.1%}" for bar in bars}
    figure, axes = named_rows(values, width_in)
    for position, bar in enumerate(bars):
        axes.barh(position, 1, height=BAR_HEIGHT, color=_GRID, alpha=0.45)
        if bar.rate is not None:
            errors = [[max(0, bar.rate - bar.interval[0])], [max(0, bar.interval[1] - bar.rate)]]
            axes.barh(position, bar.rate, height=BAR_HEIGHT, color=bar.color)
            axes.errorbar(bar.rate, position, xerr=errors, color=_INK, capsize=4, linewidth=1.4)
    axes.set_xlim(-0.004, 1.004)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def named_rows(values: Mapping[str, str], width_in: float) -> tuple[Figure, Axes]:
    """Room for a bar for each name. The name, which can be long, and its figure go above."""
    figure = Figure(figsize=(width_in, 0.4 + 0.62 * len(values)), layout="constrained")
    axes = figure.subplots()
    room = width_in - 0.6 - max(map(len, values.values()), default=0) / LETTERS_AN_INCH
    for row, (name, value) in enumerate(values.items()):
        short = chart_label(name, room, values)
        for x, text, side, weight in ((0, short, "left", "normal"), (1, value, "right", "bold")):
            label = axes.text(x, row - 0.27, text, va="bottom", ha=side, weight=weight)
            label.set(transform=axes.get_yaxis_transform(), in_layout=False)
    axes.set(ylim=(len(values) - 0.65, -0.65), yticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure, axes


def is_wide(width_in: float) -> bool:
    """Whether panels fit side by side, as they do not on a phone."""
    return width_in > _SIDE_BY_SIDE_IN


def plain_axes(axes: Axes) -> Axes:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.grid(linewidth=0.8)
    axes.set_axisbelow(True)
    return axes


def add_key(figure: Figure, marks: Mapping[str, Artist]) -> None:
    """Above the chart, which grows to make room."""
    width_in, height_in = figure.get_size_inches()
    longest_in = 0.7 + max(map(len, marks), default=0) / LETTERS_AN_INCH
    columns = max(1, int(width_in / max(_KEY_COLUMN_IN, longest_in)))
    figure.set_figheight(height_in + 0.24 * -(-len(marks) // columns))
    names = [chart_label(name, width_in / columns - 0.6, marks) for name in marks]
    figure.legend(
        list(marks.values()), names, loc="outside upper left", ncols=columns, frameon=False
    )


def chart_label(name: str, width_in: float, among: Iterable[str] = ()) -> str:
    """Cut to fit, keeping what tells it from the names that it is `among`."""
    names = tuple(dict.fromkeys([*among, name]))
    return short_names(names, max(_SHORTEST_LABEL, int(width_in * LETTERS_AN_INCH)))[name]


def inline_svg(draw: Draw) -> dict[str, Markup]:
    """The chart at a desktop's and a phone's width, since scaling would shrink its text."""
    charts = {}
    for size, width in _WIDTHS_IN.items():
        svg = io.StringIO()
        with _house_style(size):
            draw(width).savefig(svg, format="svg", transparent=True, metadata=_NO_METADATA)
        text = svg.getvalue()
        for stand_in, colour in _PAGE_COLOURS.items():
            text = text.replace(f": {stand_in}", f": {colour}")
        # matplotlib has escaped the names.
        charts[size] = Markup(text[text.index("<svg") :])
    return charts


def inline_svgs(charts: Mapping[str, Draw]) -> dict[str, dict[str, Markup]]:
    return {name: inline_svg(draw) for name, draw in charts.items()}


def save_chart(draw: Draw, stem: Path, caption: str = "") -> list[Path]:
    """As SVG and PNG, on white, for papers and slides."""
    chart = draw if isinstance(draw, Chart) else Chart(draw)
    svg, png = (stem.with_name(f"{stem.name}.{kind}") for kind in ("svg", "png"))
    with _house_style(stem.name), writing_to(stem.parent):
        figure = _standing_alone(chart, caption)
        figure.savefig(svg, metadata=_NO_METADATA, bbox_inches="tight")
        figure.savefig(png, dpi=200, bbox_inches="tight")
    return [svg, png]


def _standing_alone(chart: Chart, caption: str) -> Figure:
    """The additions lie outside the drawing, which keeps its layout; saving takes them in."""
    figure = chart(_WIDTHS_IN["wide"])
    left, below, inch = 0.005, 0.0, 1 / figure.get_figheight()
    for axes in figure.axes:
        if chart.across and not axes.get_xlabel():
            axes.set_xlabel(chart.across)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:  # Or it would follow the edge as the picture grows.
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    title = chart.title or _title_from_axes(figure.axes)
    figure.text(left, 1 + 0.08 * inch, title, size=13, weight="bold", va="bottom")
    if chart.key:
        marks = list(map(_mark, chart.key.values()))
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0), "ncols": len(marks)}
        figure.legend(marks, list(chart.key), frameon=False, **place)
        below = 0.4
    lines = textwrap.fill(printable(caption), 135, max_lines=3, placeholder=" …")
    figure.text(left, -(below + 0.05) * inch, lines, size=8.5, color=FAINT, va="top")
    return figure


def _mark(kind: str) -> Line2D:
    look = _MARKS.get(kind) or _MARKS["band"] | {"alpha": 1, "color": kind}
    line = Line2D([], [], color=FAINT)
    line.set(**look)
    return line


def _title_from_axes(axes: Sequence[Axes]) -> str:
    """What is measured runs up the last of them, which in a heatmap is the colour scale."""
    measure = axes[-1].get_ylabel()
    titles = (axes[0].get_xlabel().partition("\n")[0], axes[0].get_ylabel())
    against = " and ".join(title.lower() for title in titles if title and title != measure)
    return ", by ".join(filter(None, [measure, against]))


@contextmanager
def _house_style(salt: str) -> Iterator[None]:
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        # An SVG's text is drawn by its viewer, with the viewer's fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


_SHAPES = "os^Dv"
_WIDE_RANGE = 20
_INSTANT_S = 0.005


class Priced(figures.Measured, Protocol):
    @property
    def cost(self) -> float | None: ...
    @property
    def latency(self) -> float | None: ...


class _Panel(NamedTuple):
    noun: str
    label: str
    values: dict[str, float]
    write: Callable[[float], str]


def tradeoffs(
    seats: Sequence[Priced], colors: Mapping[str, str], measure: str = "accuracy"
) -> dict[str, Draw]:
    """The chart by its file name, unless there is nothing to weigh."""
    seats = [seat for seat in seats if seat.n]
    costs = {s.name: 1000 * s.cost / s.n for s in seats if s.cost is not None}
    latencies = {s.name: s.latency for s in seats if s.latency is not None}
    if max(latencies.values(), default=0) < _INSTANT_S:
        latencies = {}
    panels = [
        _Panel("cost", "Cost of 1,000 answers", costs, figures.dollars),
        _Panel("latency", "Median latency", latencies, figures.seconds),
    ]
    panels = [panel for panel in panels if len(panel.values) > 1 and any(panel.values.values())]
    measure = measure.capitalize()
    title = f"{measure} against {' and '.join(panel.noun for panel in panels)}"
    draw = partial(_draw, seats, panels, colors, measure)
    return {"tradeoffs": Chart(draw, title, {"95% interval": "upright range"})} if panels else {}


def _draw(
    seats: Sequence[Priced],
    panels: Sequence[_Panel],
    colors: Mapping[str, str],
    measure: str,
    width_in: float,
) -> Figure:
    rows, columns = (1, len(panels)) if is_wide(width_in) else (len(panels), 1)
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
            # Up to a power of ten, so that there are two ticks at least.
            axes.set_xlim(right=10 ** math.ceil(math.log10(highest)))
            axes.xaxis.set_major_locator(LogLocator(numticks=5))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(0, highest * 1.1)
            # Labels are rounded, so a tick at 1.5 ms would read 2 ms.
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(partial(_tick, panel.write)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:g}%"))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_xlabel(panel.label + " (log scale)" * (axes.get_xscale() == "log"))
    for axes in grid[:, 0]:
        axes.set_ylabel(measure)
    low, high = grid[0, 0].get_ylim()
    grid[0, 0].set_ylim(max(0, low), min(1, high))
    add_key(figure, marks)
    return figure


def _shape(name: str, colors: Mapping[str, str]) -> str:
    """Colours repeat in a large line-up, and a dot has nothing else to say whose it is."""
    alike = [other for other, color in colors.items() if color == colors[name]]
    return _SHAPES[alike.index(name) % len(_SHAPES)]


def _tick(write: Callable[[float], str], value: float, _position: int) -> str:
    """A round sum needs no second figure: $0.01, not $0.010."""
    return re.sub(r"(?<=\.\d\d)(\d*?)0+$", r"\1", write(max(0.0, value)))
