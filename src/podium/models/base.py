"""The seam between the engine and every kind of model."""

import copy
from collections.abc import Sequence
from typing import Any, Literal, Protocol, runtime_checkable

from podium.errors import Cause, FatalError
from podium.models.chat_format import chat_messages, chat_tools
from podium.models.parts import Part, parts_of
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

    @property
    def full_name(self) -> str:
        return f"{self.provider}/{self.name}"


class Model(Protocol):
    """Adapters translate, and sort errors into `podium.errors.ModelError`s. They never retry."""

    @property
    def info(self) -> ModelInfo: ...

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None:
        """Stop any work in flight promptly, and free connections and memory."""


@runtime_checkable
class SizedForRun(Protocol):
    """A model whose server starts at its first call, with room for the calls that it expects."""

    def expect(self, request: Request, tokens: int | None, concurrency: int | None) -> None:
        """`tokens` is the prompt's size if `request` stands in for it, and the limit the user's."""


APPLICATION_ARGUMENTS = ("row", "prompt", "messages")
# The arguments through which an application sees each part of a request.
_SEEN_IN: dict[Part, tuple[str, ...]] = {
    "pictures": ("messages",),
    "tools": ("tools", "row"),
    "earlier tool calls": ("messages", "row"),
}


@runtime_checkable
class Application(Protocol):
    """A user's function or service, which is given other things than a chat model is."""

    # Of `APPLICATION_ARGUMENTS`, and any others.
    takes: frozenset[str]

    def given(self, request: Request) -> dict[str, Any]:
        """What it would really get."""


def values_of(request: Request) -> dict[str, Any]:
    """All that an application may ask for. It may change them, so they are copies."""
    return {
        **request.fields,
        "row": copy.deepcopy(request.fields if request.row is None else request.row),
        "prompt": "\n\n".join(message.content for message in request.messages),
        "messages": chat_messages(request.messages),
        "tools": copy.deepcopy(chat_tools(request.tools)),
    }


def fail_if_unseen(request: Request, seat: str, takes: frozenset[str]) -> None:
    """An application would be scored on a question of which it saw only a part."""
    for part in parts_of(request):
        if takes.isdisjoint(_SEEN_IN[part]):
            names = " or ".join(f"`{name}`" for name in _SEEN_IN[part])
            raise FatalError(Cause.SETUP, f"{seat} cannot see {part}: it must take {names}.")


class Tokenizer(Protocol):
    # The most tokens that the model can hold, where that is known.
    window: int | None

    def count(self, texts: Sequence[str]) -> list[int]: ...

    def count_prompt(self, request: Request) -> int:
        """With whatever the model's template adds."""


@runtime_checkable
class HasTokenizer(Protocol):
    def tokenizer(self) -> Tokenizer: ...
