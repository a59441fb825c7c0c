"""A built-in player: a pure function from a request to a reply."""

from collections.abc import Callable

from podium.models.base import ModelInfo
from podium.records import Reply, Request

Behaviour = Callable[[Request], Reply]


class Bot:
    def __init__(self, name: str, behaviour: Behaviour) -> None:
        self.info = ModelInfo(
            "bot", name, "bot", local=True, concurrency=256, needs_test_call=False
        )
        self._behaviour = behaviour

    async def complete(self, request: Request) -> Reply:
        return self._behaviour(request)

    async def close(self) -> None:
        """A bot holds nothing."""
