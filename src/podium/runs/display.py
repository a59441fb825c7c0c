"""Shows a run's progress on stderr: live in a terminal or a notebook, now and then in a log."""

import asyncio
import sys
import time
from typing import TYPE_CHECKING

from podium.engine.progress import LaneProgress, Progress
from podium.report import figures
from podium.text import count_of, printable, short_names

if TYPE_CHECKING:
    from rich.console import RenderableType

_REFRESH_S = 0.2
_LOG_EVERY_S = 10.0
_BAR_WIDTH, _GAP, _NARROWEST_NAME = 18, 2, 12


async def show_progress(progress: Progress) -> None:
    """Runs until it is cancelled."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        while True:
            await asyncio.sleep(_LOG_EVERY_S)
            lanes = [f"{lane.name} {_done(lane)} {_accuracy(lane)}" for lane in progress.lanes]
            print(printable("; ".join([*map(str.strip, lanes), status(progress)])), file=sys.stderr)
    from rich.live import Live

    from podium.report.terminal import console

    with Live(
        console=console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as live:
        while True:
            live.update(_render(progress, live.console.width), refresh=True)
            await asyncio.sleep(_REFRESH_S)


def status(progress: Progress) -> str:
    if progress.began is None:
        return "Making a test call to each model"
    parts = [f"{progress.in_flight} in flight", count_of(progress.retries, "retry", "retries")]
    if progress.batched:
        parts.append(f"{progress.batched:,} in batches, which can take a day")
    if progress.spent:
        parts.append(f"{figures.dollars(progress.spent)} spent")
    left = _seconds_left(progress.lanes, time.monotonic() - progress.began)
    if left is not None and not progress.batched:
        minutes, seconds = divmod(round(left), 60)
        parts.append(f"about {minutes // 60}:{minutes % 60:02}:{seconds:02} left")
    return ", ".join(parts)


def _seconds_left(lanes: list[LaneProgress], elapsed: float) -> float | None:
    """The slowest lane decides. One that has not moved yet is given the overall pace."""
    played = sum(lane.done - lane.reused for lane in lanes)
    if not played:
        return None
    paces = [(lane.total - lane.done, lane.done - lane.reused) for lane in lanes]
    waiting = sum(left for left, moved in paces if not moved) / played
    return elapsed * (waiting + max(left / moved for left, moved in paces if moved))


def _done(lane: LaneProgress) -> str:
    return f"{lane.done:,}/{lane.total:,}"


def _accuracy(lane: LaneProgress) -> str:
    parts = [f"{lane.score / lane.scored:.1%} right"] if lane.scored else []
    return ", ".join([*parts, f"{lane.failed:,} failed"] if lane.failed else parts)


def _render(progress: Progress, width: int) -> "RenderableType":
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    lanes = progress.lanes
    beside = sum(max(map(len, map(cell, lanes)), default=0) for cell in (_done, _accuracy))
    room = max(_NARROWEST_NAME, width - _BAR_WIDTH - beside - 3 * _GAP)
    names = short_names(tuple(lane.name for lane in lanes), room)
    grid = Table.grid(padding=(0, _GAP))
    for justify in ("left", "left", "right", "right"):
        grid.add_column(justify=justify, no_wrap=justify == "right", overflow="fold")
    for lane in lanes:
        bar = ProgressBar(lane.total, lane.done, width=_BAR_WIDTH)
        grid.add_row(Text(names[lane.name]), bar, _done(lane), _accuracy(lane))
    return Group(grid, Text(status(progress), style="dim"))
