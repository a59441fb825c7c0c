"""The one connection to a scheduler, which the seats of a run share."""

import asyncio
import logging
import warnings
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, TypeVar

from podium.errors import CallError, Cause, FatalError, missing_extra
from podium.models.endpoint import CONNECT_TIMEOUT_S
from podium.text import count_of, shorten

logger = logging.getLogger("podium")
T = TypeVar("T")

_COUNT_WORKERS_EVERY_S = 5.0


class Cluster:
    """It connects at the first call, so a dry run and a finished run need no cluster."""

    def __init__(self, address: str) -> None:
        if not find_spec("distributed"):
            raise missing_extra("--cluster", "cluster")
        self.address = address
        self._connecting: asyncio.Task[Any] | None = None
        self._shared: dict[object, Any] = {}
        self._workers: int | None = None

    async def count_workers(self) -> int:
        client = await self._client()
        count = len(await self._sorting_errors(client, client.nthreads()))
        if count != self._workers:
            waiting = "" if count else " Waiting for one to join."
            logger.info("%s has %s.%s", self.address, count_of(count, "worker"), waiting)
        self._workers = count
        return count

    async def share(self, key: object, read: Callable[[], bytes]) -> Any:
        """An argument for `run` that is sent once, however many tasks take it."""
        client = await self._client()
        if key not in self._shared:
            self._shared[key] = _submit(client, bytes, read())
        return self._shared[key]

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """If its worker dies, the scheduler gives the task to another."""
        client = await self._client()

        async def outcome() -> T:
            result: T = await _submit(client, work, *arguments)
            return result

        waiting = asyncio.ensure_future(self._sorting_errors(client, outcome()))
        try:
            while not (await asyncio.wait([waiting], timeout=_COUNT_WORKERS_EVERY_S))[0]:
                await self.count_workers()
            if waiting.cancelled():
                raise self._lost()
            return waiting.result()
        finally:
            waiting.cancel()

    async def close(self) -> None:
        connecting, self._connecting, self._shared = self._connecting, None, {}
        if connecting is not None:
            connecting.cancel()
            with suppress(Exception, asyncio.CancelledError):
                await (await connecting).close(timeout=1)

    async def _client(self) -> Any:
        self._connecting = self._connecting or asyncio.create_task(self._connect())
        client = await asyncio.shield(self._connecting)
        if client.status not in ("running", "connecting"):
            raise self._lost()
        return client

    async def _connect(self) -> Any:
        from distributed import Client

        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        client: Any = None
        try:
            client = Client(  # type: ignore[no-untyped-call]
                self.address, asynchronous=True, set_as_default=False, timeout=CONNECT_TIMEOUT_S
            )
            return await client
        except Exception as error:  # Among them those of TLS, and of Dask's own settings.
            with suppress(Exception):
                await client.close(timeout=1)
            advice = "Check --cluster, and that the scheduler is running."
            if self.address.startswith("tls:"):
                advice += " TLS needs the DASK_DISTRIBUTED__COMM__TLS__ variables."
            raise FatalError(
                Cause.UNREACHABLE,
                f"Cannot reach the Dask scheduler at {self.address}: {_said(error)} {advice}",
            ) from None

    async def _sorting_errors(self, client: Any, call: Awaitable[T]) -> T:
        from distributed import KilledWorker

        try:
            return await call
        except KilledWorker:
            message = "Each worker that took this batch died. Give the workers more memory."
            raise CallError("worker died", message, permanent=False) from None
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or client.status != "running":
                raise self._lost() from None
            raise FatalError(
                Cause.SETUP,
                f"The cluster at {self.address} could not run a task: {_said(error)} "
                "Its scheduler and workers need the same Podium as this machine.",
            ) from None

    def _lost(self) -> FatalError:
        return FatalError(Cause.UNREACHABLE, f"Lost the Dask scheduler at {self.address}.")


def _submit(client: Any, work: Callable[..., Any], *arguments: Any) -> Any:
    with warnings.catch_warnings():
        # Dask's way round it, scattering, loses the data when a worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(work, *arguments, pure=False)


def _said(error: Exception) -> str:
    return shorten(str(error) or type(error).__name__, 300).rstrip(".") + "."
