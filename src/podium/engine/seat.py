"""A seat: a name, a model, and how it is to be called."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from podium.engine.cost import Price
from podium.models.bare import as_raw
from podium.models.base import Model
from podium.records import Message, Request

Role = Literal["contestant", "judge", "embedder"]


@dataclass(frozen=True)
class Limits:
    concurrency: int | None = None
    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None


@dataclass(frozen=True, eq=False)
class Seat:
    """Two seats may hold one model. The judge and the embedder have seats too."""

    name: str
    model: Model
    role: Role = "contestant"
    params: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    # Its prompts are sent as bare text.
    raw: bool = False
    limits: Limits = Limits()
    price: Price | None = None
    color: str | None = None
    native_reasoning: bool = False
    # What decides the texts that are retrieved for it, by the names that users know.
    retrieval: dict[str, Any] = field(default_factory=dict)
    # Which of its model's seats it is: `of` which, with which `prompt`, `wording` and `params`.
    variant: dict[str, Any] = field(default_factory=dict)
    # What the user wrote to get this seat, so that a resumed run can ask for it again.
    source: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name if self.role == "contestant" else f"The {self.role} {self.name}"

    @cached_property
    def fingerprint(self) -> bytes:
        """Who answers. With the request, it decides whether a stored reply may be used."""
        info = self.model.info
        return msgspec.json.encode([info.provider, info.endpoint, info.name, info.version])

    def prepare(self, request: Request) -> Request:
        """Add this seat's settings. Its system prompt replaces the contest's; "" removes it."""
        changes: dict[str, Any] = {}
        if self.system is not None:
            system = (Message("system", self.system),) if self.system else ()
            turns = (message for message in request.messages if message.role != "system")
            changes["messages"] = (*system, *turns)
        if self.temperature is not None:
            changes["temperature"] = self.temperature
        if self.max_tokens is not None:
            changes["max_tokens"] = self.max_tokens
        if self.params:
            changes["params"] = request.params | self.params
        request = replace(request, **changes) if changes else request
        return as_raw(request) if self.raw else request
