"""Runs a coroutine to its end, from a script or from a notebook."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels the work, lets it tidy up, and is then raised."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside_running_loop(work)
    return asyncio.run(work)


def _run_beside_running_loop(work: Coroutine[Any, Any, T]) -> T:
    started = threading.Event()
    tasks: list[asyncio.Task[T]] = []

    async def main() -> T:
        tasks.append(asyncio.create_task(work))
        started.set()
        return await tasks[0]

    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(asyncio.run, main())
        try:
            return outcome.result()
        except KeyboardInterrupt:
            started.wait()
            with suppress(RuntimeError):  # Its loop has just ended.
                tasks[0].get_loop().call_soon_threadsafe(tasks[0].cancel)
            raise
