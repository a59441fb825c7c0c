"""Decides how large each file's server is, and whose turn it is to compute."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from podium.errors import Cause, FatalError
from podium.models.endpoint import Timeouts
from podium.models.llamacpp.gguf import ModelFile
from podium.models.llamacpp.process import Process
from podium.text import count_of

logger = logging.getLogger("podium")

USUAL_SLOTS = 16
# Of all slots together, unless the user sets the concurrency: 4 GB for a typical 8B model.
_USUAL_TOKENS = 32_768
# llama.cpp rounds a window up to this.
_STEP = 256


@dataclass
class _Machine:
    servers: dict[ModelFile, "Server"] = field(default_factory=dict)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


# By run, each of which has its own loop.
_machines: dict[asyncio.AbstractEventLoop, _Machine] = {}


def server_for(file: ModelFile, timeouts: Timeouts) -> "Server":
    """Seats that hold one file share its server."""
    machine = _machines.setdefault(asyncio.get_running_loop(), _Machine())
    if file not in machine.servers:
        machine.servers[file] = Server(file, timeouts, machine)
    return machine.servers[file]


async def close_server(file: ModelFile) -> None:
    loop = asyncio.get_running_loop()
    servers = _machines.get(loop, _Machine()).servers
    server = servers.pop(file, None)
    if not servers:
        _machines.pop(loop, None)
    if server:
        await server.stop()


class Server:
    def __init__(self, file: ModelFile, timeouts: Timeouts, machine: _Machine) -> None:
        self._file, self._timeouts, self._machine = file, timeouts, machine
        self._window = self._expected = self._concurrency = self._calls = 0
        self._process: Process | None = None
        self._failure: FatalError | None = None

    def expect(self, tokens: int, concurrency: int | None) -> None:
        self._expected += 1
        self._concurrency = max(self._concurrency, concurrency or 0)
        self._window = max(self._window, self._window_for(tokens))

    @asynccontextmanager
    async def slot(self, tokens: int) -> AsyncIterator[Process]:
        """Wait for one that holds so many tokens, or as many as the model can."""
        if self._window_for(tokens) > self._window:
            # Each change of size loads the model again, so it at least doubles.
            self._window = self._window_for(max(tokens, 2 * self._window))
        while not self._has_room():
            await self._machine.changed.wait()
        self._calls += 1
        try:
            yield self._fit_process() or await self._start()
        finally:
            self._calls -= 1
            self._announce()

    async def stop(self) -> None:
        if self._process:
            await self._process.stop()

    def _window_for(self, tokens: int) -> int:
        return min(_STEP * math.ceil(tokens / _STEP), self._file.trained_length)

    def _fit_process(self) -> Process | None:
        one = self._process
        return one if one and one.is_ready and one.is_alive and one.window >= self._window else None

    def _has_room(self) -> bool:
        """Files take turns: each server uses every core, and two at once slow both down."""
        if any(other._calls for other in self._machine.servers.values() if other is not self):
            return False
        process = self._fit_process()
        return self._calls < (process.slots if process else 1)

    async def _start(self) -> Process:
        await self.stop()
        if self._failure:
            raise self._failure
        try:
            if self._file.has_changed():
                raise FatalError(Cause.SETUP, f"{self._file.path} changed while it was in use.")
            slots = self._concurrency or min(USUAL_SLOTS, _USUAL_TOKENS // self._window)
            slots = max(1, min(slots, self._expected))
            self._process = Process(self._file.path, self._window, slots, self._timeouts)
            size = f"{count_of(slots, 'slot')} of {self._window:,} tokens"
            logger.info("Starting llama-server for %s, with %s.", self._file.path.name, size)
            await self._process.load()
        except OSError as error:
            raise FatalError(Cause.SETUP, f"Cannot start llama-server: {error}") from None
        except FatalError as error:
            self._failure = error  # Or every waiting call would try to load it.
            raise
        self._announce()
        return self._process

    def _announce(self) -> None:
        self._machine.changed.set()
        self._machine.changed.clear()
