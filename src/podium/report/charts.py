"""Charts, as SVG that takes the page's colours."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from podium.engine.folder import writing_to
from podium.stats.intervals import Interval
from podium.text import printable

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
_KEY_COLUMN_IN = 3
_VALUE_IN = 1.05
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])

# Draws a chart at a width in inches.
Draw = Callable[[float], Figure]


class Bar(NamedTuple):
    name: str
    rate: float | None
    interval: Interval
    color: str


def rate_bars(bars: Sequence[Bar], width_in: float) -> Figure:
    """A bar for each rate, with its interval. Names go above the bars, as they can be long."""
    figure = Figure(figsize=(width_in, 0.4 + 0.62 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for position, bar in enumerate(bars):
        name = chart_label(bar.name, width_in - _VALUE_IN)
        value = "not scored" if bar.rate is None else f"{bar.rate:.1%}"
        axes.text(0, position - 0.27, name, va="bottom", in_layout=False)
        axes.text(1, position - 0.27, value, va="bottom", ha="right", weight="bold")
        axes.barh(position, 1, height=0.36, color=_GRID, alpha=0.45)
        if bar.rate is not None:
            errors = [[max(0, bar.rate - bar.interval[0])], [max(0, bar.interval[1] - bar.rate)]]
            axes.barh(position, bar.rate, height=0.36, color=bar.color)
            axes.errorbar(bar.rate, position, xerr=errors, color=_INK, capsize=4, linewidth=1.4)
    axes.set(xlim=(-0.004, 1.004), ylim=(len(bars) - 0.65, -0.65), yticks=[])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def plain_axes(axes: Axes) -> Axes:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.grid(linewidth=0.8)
    axes.set_axisbelow(True)
    return axes


def add_key(figure: Figure, marks: Mapping[str, Artist]) -> None:
    """Above the chart, which grows to make room."""
    width_in, height_in = figure.get_size_inches()
    columns = max(1, int(width_in / _KEY_COLUMN_IN))
    figure.set_figheight(height_in + 0.24 * -(-len(marks) // columns))
    names = [chart_label(name, width_in / columns - 0.6) for name in marks]
    figure.legend(
        list(marks.values()), names, loc="outside upper left", ncols=columns, frameon=False
    )


def chart_label(name: str, width_in: float) -> str:
    """Cut in the middle, since names often differ only at the end, as with NAME+rag."""
    name, room = " ".join(printable(name).split()), max(3, int(width_in * 11))
    if len(name) <= room:
        return name
    tail = (room - 1) // 2
    return f"{name[: room - 1 - tail]}…{name[-tail:]}"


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


def save_chart(draw: Draw, stem: Path) -> list[Path]:
    """As SVG and PNG, on white, for papers and slides."""
    svg, png = (stem.with_name(f"{stem.name}.{kind}") for kind in ("svg", "png"))
    with _house_style(stem.name), writing_to(stem.parent):
        figure = draw(_WIDTHS_IN["wide"])
        figure.savefig(svg, metadata=_NO_METADATA)
        figure.savefig(png, dpi=200)
    return [svg, png]


@contextmanager
def _house_style(salt: str) -> Iterator[None]:
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        # An SVG's text is drawn by its viewer, with the viewer's fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield
