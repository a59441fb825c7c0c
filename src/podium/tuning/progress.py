"""Where training stands, and its display on stderr."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from podium.text import printable
from podium.tuning.record import Loss

_LOG_EVERY_S = 10.0


@dataclass
class TuningProgress:
    stage: str = "Starting"
    step: int = 0
    steps: int | None = None
    losses: list[Loss] = field(default_factory=list)
    # The first step that this process saw, and when.
    _first: tuple[int, float] | None = None

    def reach(self, step: int, steps: int | None) -> None:
        self._first = self._first or (step, time.monotonic())
        self.step, self.steps = step, steps

    def status(self) -> str:
        parts = [self.stage]
        if self.steps:
            parts.append(f"step {self.step:,}/{self.steps:,}")
        if self.losses and self.losses[-1].training is not None:
            parts.append(f"loss {self.losses[-1].training:.2f}")
        if self._first and self.steps and self.step > self._first[0]:
            pace = (time.monotonic() - self._first[1]) / (self.step - self._first[0])
            minutes, seconds = divmod(round(pace * (self.steps - self.step)), 60)
            parts.append(f"about {minutes // 60}:{minutes % 60:02}:{seconds:02} left")
        return printable(", ".join(parts))

    def __rich__(self) -> RenderableType:
        return Group(ProgressBar(self.steps, self.step, width=40), Text(f"\n{self.status()}"))


@contextmanager
def shown(progress: TuningProgress) -> Iterator[None]:
    """Live in a terminal or a notebook, now and then in a log."""
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        with Live(progress, console=Console(stderr=True), transient=True, redirect_stdout=False):
            yield
        return
    over = threading.Event()

    def log() -> None:
        while not over.wait(_LOG_EVERY_S):
            print(progress.status(), file=sys.stderr)

    threading.Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        over.set()
