"""Ollama's native API, which unlike its /v1 can be told not to cut a prompt."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakValueDictionary

from podium.errors import CallError, Cause, FatalError, ModelError, TransientError
from podium.models.bare import raw_text
from podium.models.calls import StreamedCalls
from podium.models.chat_format import chat_tools
from podium.models.endpoint import Endpoint
from podium.models.events import Event, StreamedText, broken, ended_early, token_count
from podium.models.http import HttpClient
from podium.models.parts import Part, arguments_of, bytes_of, in_base64, parts_of
from podium.models.services import SERVICES
from podium.models.truncation import (
    TEMPLATE_TOKENS,
    cut_prompt,
    fail_if_cut,
    fail_if_hopeless,
    prompt_tokens,
)
from podium.records import Reply, Request, Usage

_SMALLEST_WINDOW = 4096
# Added to the room for an answer. Without a limit, a model that loops fills the window.
_SPARE_TOKENS = 2048
_THINKING_TOKENS = 12_288
_CAPABILITIES: dict[Part, str] = {
    "pictures": "vision",
    "tools": "tools",
    "earlier tool calls": "tools",
}
# Ollama reads these only under `options`, and silently ignores them anywhere else.
_OPTIONS = {
    name: name
    for name in (
        *("num_ctx", "num_predict", "num_keep", "num_batch", "num_gpu", "num_thread", "seed"),
        *("temperature", "top_k", "top_p", "min_p", "typical_p", "stop", "repeat_last_n"),
        *("repeat_penalty", "presence_penalty", "frequency_penalty"),
    )
} | {"max_tokens": "num_predict", "max_completion_tokens": "num_predict"}


@dataclass(frozen=True)
class _Card:
    """What the server says about a model. 0 means unknown, or not set in its Modelfile."""

    trained_length: int = 0
    num_ctx: int = 0
    num_predict: int = 0
    # None: an older server, which does not say.
    capabilities: list[str] | None = None

    def can(self, capability: str) -> bool:
        return self.capabilities is None or capability in self.capabilities

    def require(self, name: str, parts: list[Part]) -> None:
        """Ollama would leave out a part that the model cannot take, without a word."""
        for part in parts:
            if not self.can(_CAPABILITIES[part]):
                lack = f"Ollama does not list {_CAPABILITIES[part]} among its capabilities"
                raise CallError(Cause.REJECTED, f"{name} cannot take {part}: {lack}.")

    @classmethod
    async def fetch(cls, client: HttpClient, name: str) -> "_Card":
        # A gateway may lack this route, and any real fault shows again in the chat.
        with suppress(CallError, FatalError):
            return cls.read(await client.fetch("/api/show", {"model": name}))
        return cls()

    @classmethod
    def read(cls, shown: Event) -> "_Card":
        facts, abilities = shown.get("model_info"), shown.get("capabilities")
        family = facts.get("general.architecture") if isinstance(facts, dict) else None
        own = re.findall(r"(?m)^(num_ctx|num_predict) +(\d{1,9})$", str(shown.get("parameters")))
        return cls(
            trained_length=token_count(facts, f"{family}.context_length"),
            capabilities=abilities if isinstance(abilities, list) else None,
            **{name: int(value) for name, value in own},
        )


class _Window:
    """Each change of size reloads the model, so it only grows, and only by doubling."""

    def __init__(self) -> None:
        self._size = _SMALLEST_WINDOW

    def fit(self, tokens: int, most: int) -> int:
        while self._size < min(tokens, most or tokens):
            self._size *= 2
        return min(self._size, most or self._size)


# Seats that hold one model share its window.
_windows: WeakValueDictionary[tuple[str, str], _Window] = WeakValueDictionary()


class OllamaModel:
    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self.info = endpoint.describe(name)
        self._service = endpoint.service
        self._client = HttpClient(endpoint, name)
        self._window = _windows.setdefault((endpoint.url, name), _Window())
        self._card: _Card | None = None
        self._asking_for_card = asyncio.Lock()

    async def complete(self, request: Request) -> Reply:
        card = await self._find_card()
        card.require(self.info.name, parts_of(request))
        body = self._body(request, card)
        options = body["options"]
        likely_tokens, most_tokens = prompt_tokens(request)
        limit = token_count(options, "num_predict")
        room = (limit or _THINKING_TOKENS) + TEMPLATE_TOKENS
        # A cloud model's window is not ours to set.
        is_ours = self.info.local and "num_ctx" not in options and not card.num_ctx
        if is_ours:
            fail_if_hopeless(request, card.trained_length)
            options["num_ctx"] = self._window.fit(likely_tokens + room, card.trained_length)
        window = token_count(options, "num_ctx") or card.num_ctx
        window = min(window, card.trained_length or window)

        def retry_if_window_grows() -> None:
            # The estimate was too low.
            if is_ours and self._window.fit(most_tokens + room, card.trained_length) > window:
                raise TransientError(Cause.OVERFLOW, f"A window of {window:,} tokens is too small.")

        try:
            route = "/api/generate" if request.raw else "/api/chat"
            reply = await self._client.ask(route, body, _ChatReader(request))
            used = reply.usage or Usage()
            # Older servers ignore the flags that forbid a cut.
            if 0 < window <= used.input_tokens:
                raise cut_prompt(used.input_tokens)
            fail_if_cut(request, reply)
        except CallError as error:
            if error.cause not in (Cause.OVERFLOW, Cause.TRUNCATED) or not window:
                raise
            if most_tokens + TEMPLATE_TOKENS >= window:
                retry_if_window_grows()
            note = f"The window (num_ctx) is {window:,} tokens."
            raise CallError(error.cause, f"{error} {note}") from None
        if used.input_tokens + used.output_tokens >= window and used.output_tokens != limit:
            retry_if_window_grows()
        return reply

    async def close(self) -> None:
        await self._client.close()

    async def _find_card(self) -> _Card:
        async with self._asking_for_card:
            if self._card is None:
                self._card = await _Card.fetch(self._client, self.info.name)
            return self._card

    def _body(self, request: Request, card: _Card) -> dict[str, Any]:
        usual_limit = request.answer_tokens + (
            _THINKING_TOKENS if card.can("thinking") else _SPARE_TOKENS
        )
        options: dict[str, Any] = {
            "num_predict": request.max_tokens or card.num_predict or usual_limit
        }
        options |= self._service.penalty(request)
        if request.temperature is not None:
            options["temperature"] = request.temperature
        if request.seed is not None:
            options["seed"] = request.seed % 2**31
        body = _prompt(self.info.name, request) | {"stream": True}
        if request.schema is not None:
            body["format"] = request.schema
        body |= self._service.body
        for name, value in self._service.effort.translate(request.params).items():
            if name in _OPTIONS:
                options[_OPTIONS[name]] = value
            else:
                body[name] = value
        own_options = body.get("options") or {}
        if not isinstance(own_options, dict):
            raise FatalError(Cause.SETUP, "Write options in params as {name: value}.")
        return body | {"options": options | own_options}


def _prompt(model: str, request: Request) -> dict[str, Any]:
    if request.raw:
        return {"model": model, "prompt": raw_text(request), "raw": True}
    # A result names its tool, not its call.
    names: dict[str, str] = {}
    messages = []
    for message in request.messages:
        sent: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.pictures:
            sent["images"] = [in_base64(bytes_of(one, "Ollama")) for one in message.pictures]
        if message.calls:
            names |= {call.id: call.name for call in message.calls}
            functions = ({"name": c.name, "arguments": arguments_of(c)} for c in message.calls)
            sent["tool_calls"] = [{"function": function} for function in functions]
        if message.role == "tool":
            sent["tool_name"] = names.get(message.call_id, "")
        messages.append(sent)
    tools = {"tools": chat_tools(request.tools)} if request.tools else {}
    return {"model": model, "messages": messages, **tools}


def _behind_v1(endpoint: Endpoint, name: str) -> HttpClient:
    return HttpClient(replace(endpoint, url=endpoint.url.removesuffix("/v1")), name)


async def fail_if_dropped_on_v1(endpoint: Endpoint, name: str, parts: list[Part]) -> None:
    client = _behind_v1(endpoint, name)
    try:
        (await _Card.fetch(client, name)).require(name, parts)
    except TransientError as error:
        if error.cause != Cause.NOT_AN_API:
            raise
    finally:
        await client.close()


async def fail_if_cut_on_v1(endpoint: Endpoint, name: str, request: Request, reply: Reply) -> None:
    """Ollama cuts a prompt to its window or to half of it. At such a length, ask the native API."""
    read = reply.usage.input_tokens if reply.usage else 0
    if read < 255 or (read + 1) % 256 > 5:
        return
    client = _behind_v1(endpoint, name)
    try:
        body = _prompt(name, request) | {"options": {"num_predict": 1}}
        await client.fetch("/api/chat", body | SERVICES["ollama"].body)
    except ModelError as error:
        if error.cause == Cause.OVERFLOW:
            raise cut_prompt(read) from None
        # Anything else but a passing fault means that a gateway hides the route.
        if isinstance(error, TransientError) and error.cause != Cause.NOT_AN_API:
            raise
    finally:
        await client.close()


class _ChatReader:
    def __init__(self, request: Request) -> None:
        self._calls = StreamedCalls(request)
        self._text, self._thinking = StreamedText(), StreamedText()
        self._reason: str | None = None
        self._last: Event | None = None

    def feed(self, event: Event) -> None:
        message = event.get("message") or event | {"content": event.get("response")}
        self._text.add(message.get("content"))
        self._thinking.add(message.get("thinking"))
        for call in message.get("tool_calls") or ():
            self._reason, function = "tool_calls", call.get("function") or {}
            self._calls.add_whole(function.get("arguments"), function.get("name"), call.get("id"))
        if event.get("done"):
            self._last = event

    def finish(self) -> Reply:
        if self._last is None and (self._text.ends_in_a_loop or self._thinking.ends_in_a_loop):
            return ended_early(self.so_far(), "cut_off")
        if self._last is None or self._last.get("done_reason") in ("load", "unload"):
            raise broken("stopped before its end")
        return self.so_far()

    def so_far(self) -> Reply:
        last = self._last or {}
        usage = Usage(token_count(last, "prompt_eval_count"), token_count(last, "eval_count"))
        is_cut_off = last.get("done_reason") == "length"
        return Reply(
            text=str(self._text),
            reasoning=str(self._thinking),
            ending="cut_off" if is_cut_off else self._calls.ending(self._reason, {}),
            usage=None if usage == Usage() else usage,
            model=str(last.get("model") or ""),
            calls=self._calls.so_far(),
        )
