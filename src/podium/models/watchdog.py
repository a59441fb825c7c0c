"""Times an endpoint's calls out with one timer, since two for each call slow a fast run."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal

from podium.models.endpoint import Timeouts

_LONGEST_TICK_S = 1.0
_TICKS_PER_TIMEOUT = 20


@dataclass(slots=True, eq=False)
class Watch:
    timeout: asyncio.Timeout
    began: float
    # Set it to 0 whenever bytes arrive. Ticks are counted, so that our own stalls do not count.
    silent_ticks: int = 0
    exceeded: Literal["idle", "total"] | None = None


class Watchdog:
    def __init__(self, timeouts: Timeouts) -> None:
        self._timeouts = timeouts
        shortest = min(timeouts.idle_s, timeouts.total_s)
        self._tick_s = min(_LONGEST_TICK_S, shortest / _TICKS_PER_TIMEOUT)
        self._watches: set[Watch] = set()
        self._timer: asyncio.TimerHandle | None = None

    def watch(self) -> Watch:
        """Enter its `timeout` at once, and `release` it afterwards."""
        watch = Watch(asyncio.timeout(None), time.monotonic())
        self._watches.add(watch)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._tick_s, self._tick)
        return watch

    def release(self, watch: Watch) -> None:
        self._watches.discard(watch)

    def _tick(self) -> None:
        loop, now = asyncio.get_running_loop(), time.monotonic()
        for watch in list(self._watches):
            if now - watch.began >= self._timeouts.total_s:
                watch.exceeded = "total"
            elif watch.silent_ticks * self._tick_s >= self._timeouts.idle_s:
                watch.exceeded = "idle"
            else:
                watch.silent_ticks += 1
                continue
            self.release(watch)
            watch.timeout.reschedule(loop.time())
        self._timer = loop.call_later(self._tick_s, self._tick) if self._watches else None
