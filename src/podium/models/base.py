"""The seam between the engine and every kind of model."""

from typing import Literal, Protocol

from podium.records import Record, Reply, Request


class ModelInfo(Record, frozen=True):
    """What the engine needs to know about a model. It is stored, so it never holds a key."""

    provider: str
    name: str
    # Calls to one endpoint share a limiter.
    endpoint: str
    # Whatever else decides the replies: a commit and dtype, or a function's source hash.
    version: str = ""
    # Runs on this machine, so it costs $0.
    local: bool = False
    # Calls in flight when the user sets no limit.
    concurrency: int = 16
    # What latency was measured under, if calls slow each other down.
    timing: Literal["alone", "batched", "queued"] = "alone"
    needs_test_call: bool = True


class Model(Protocol):
    """Adapters translate, and sort errors into `podium.errors.ModelError`s. They never retry."""

    @property
    def info(self) -> ModelInfo: ...

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None:
        """Stop any work in flight promptly, and free connections and memory."""
