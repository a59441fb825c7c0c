"""Any service that speaks OpenAI's chat-completions protocol, or failing that its Responses."""

import json
import re
from typing import Any

from msgspec.structs import replace

from podium.errors import CallError, Cause, EndedError, FatalError, TransientError
from podium.models import ollama
from podium.models.bare import raw_text
from podium.models.calls import StreamedCalls
from podium.models.chat_format import chat_messages, chat_tools
from podium.models.endpoint import Endpoint
from podium.models.events import Event, StreamedText, broken, ended_early, token_count
from podium.models.http import HttpClient
from podium.models.parts import Part, parts_of, with_ids_like
from podium.models.refusals import own_ending
from podium.models.responses import ResponseReader, responses_body
from podium.models.room import Room
from podium.models.truncation import fail_if_cut
from podium.records import Ending, Reply, Request, Usage
from podium.text import well_formed

# How OpenAI and Azure refuse the chat route for a model that is served only through Responses.
_NOT_FOR_CHAT = re.compile(
    "v1/responses|Responses API|not a chat model|chatCompletion operation does not work",
    re.IGNORECASE,
)
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_ENDINGS: dict[str, Ending] = {
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "repetition": "cut_off",
    "content_filter": "refused",
    "refusal": "refused",
    "safety": "refused",
    "recitation": "refused",
    "malformed_function_call": "malformed",
    "function_call_filter": "malformed",
}
_SERVICE_FAILURES = ("error", "abort", "aborted", "insufficient_system_resource")


class OpenAIModel:
    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self.info = endpoint.describe(name)
        self._service = endpoint.service
        self._limit_name = endpoint.service.token_limit
        self.client = HttpClient(endpoint, name)
        self.endpoint = endpoint
        self._ollama_takes: set[Part] = set()
        self._room = Room(has_low_default=endpoint.service.has_low_default)
        # Learnt from a refusal. It is no part of `info`, so that stored replies keep their hashes.
        self.uses_responses = False

    async def complete(self, request: Request) -> Reply:
        if request.raw:
            return await self._complete_text(request)
        return await self._room.ask(request, self._send)

    async def _complete_text(self, request: Request) -> Reply:
        body = {"model": self.info.name, "prompt": raw_text(request)}
        if request.schema is not None:
            raise CallError(Cause.REJECTED, "A completion takes no schema.", parameter="schema")
        body |= self._settings(request) | self._own(request)
        reader = _ChatReader(request)
        reply = await self.client.ask(
            "/completions", body | {"max_tokens": request.output_limit}, reader
        )
        if reader.is_from_ollama:
            advice = f"Use ollama/{self.info.name} for a raw seat."
            raise FatalError(Cause.SETUP, f"Ollama's /v1 adds the model's template. {advice}")
        fail_if_cut(request, reply)
        return reply

    async def _send(self, request: Request) -> Reply:
        if not self.uses_responses:
            try:
                return await self._chat(request)
            except (CallError, FatalError) as error:
                is_refusal = error.cause in (Cause.REJECTED, Cause.NOT_FOUND)
                if not (is_refusal and _NOT_FOR_CHAT.search(str(error))):
                    raise
        body = responses_body(self.info.name, self._service, request)
        reader = ResponseReader(request, self.client.sort_error)
        reply = await self.client.ask("/responses", body, reader)
        self.uses_responses = True
        fail_if_cut(request, reply)
        return reply

    async def _chat(self, request: Request) -> Reply:
        body, reader = self._body(request), _ChatReader(request)
        try:
            reply = await self.client.ask("/chat/completions", body, reader)
        except CallError as error:
            # A gateway in front of OpenAI looks like any other server until it says this.
            is_ours = "max_tokens" in body and "max_tokens" not in request.params
            if is_ours and error.cause == Cause.REJECTED and "max_completion_tokens" in str(error):
                self._limit_name = "max_completion_tokens"
                raise TransientError(error.cause, str(error)) from None
            raise
        fail_if_cut(request, reply)
        if reader.is_from_ollama:
            if parts := [part for part in parts_of(request) if part not in self._ollama_takes]:
                await ollama.fail_if_dropped_on_v1(self.endpoint, self.info.name, parts)
                self._ollama_takes.update(parts)
            await ollama.fail_if_cut_on_v1(self.endpoint, self.info.name, request, reply)
        return reply

    def batch_body(self, request: Request) -> dict[str, Any]:
        """For /responses if `uses_responses`, and otherwise for /chat/completions."""
        if self.uses_responses:
            body = responses_body(self.info.name, self._service, request)
        else:
            body = self._body(request)
        return {name: own for name, own in body.items() if name not in ("stream", "stream_options")}

    def batch_reply(self, request: Request, body: dict[str, Any]) -> Reply:
        if body.get("object") == "response":
            reply = self.client.read(body, ResponseReader(request, self.client.sort_error))
        else:
            reply = self.client.read(body, _ChatReader(request))
        fail_if_cut(request, reply)
        return reply

    async def close(self) -> None:
        await self.client.close()

    def _body(self, request: Request) -> dict[str, Any]:
        messages = chat_messages(with_ids_like(self._service.call_ids, request.messages))
        body: dict[str, Any] = {"model": self.info.name, "messages": messages}
        if request.tools:
            body["tools"] = chat_tools(request.tools)
        body |= self._settings(request)
        if request.max_tokens is not None and request.params.keys().isdisjoint(_LIMIT_NAMES):
            body[self._limit_name] = request.max_tokens
        if request.schema is not None:
            body["response_format"] = {"type": self._service.structured_output}
            if self._service.structured_output == "json_schema":
                schema = {"name": "reply", "strict": True, "schema": request.schema}
                body["response_format"]["json_schema"] = schema
        return body | self._own(request)

    def _settings(self, request: Request) -> dict[str, Any]:
        """What a chat and a completion have in common."""
        body: dict[str, Any] = {}
        if request.params.get("stream", True):
            body["stream"] = True
            if self._service.has_stream_options:
                body["stream_options"] = {"include_usage": True}
        body |= self._service.penalty(request)
        if request.temperature is not None:
            body["temperature"] = request.temperature
        return body

    def _own(self, request: Request) -> dict[str, Any]:
        """The service's fields and then the user's, which win over Podium's."""
        return self._service.body | self._service.effort.translate(request.params)


class _ChatReader:
    """Reads a stream's chunks, or one whole completion."""

    def __init__(self, request: Request) -> None:
        self._calls = StreamedCalls(request)
        self._text, self._reasoning, self._refusal = StreamedText(), StreamedText(), StreamedText()
        self._finish_reason: str | None = None
        self._usage: Event | None = None
        self._model = self._tier = ""
        self._has_choices = False
        self._is_raw = request.raw
        self.is_from_ollama = False

    def feed(self, event: Event) -> None:
        self._model = event.get("model") or self._model
        self._tier = event.get("service_tier") or self._tier
        self.is_from_ollama |= event.get("system_fingerprint") == "fp_ollama"
        groq = event.get("x_groq") or {}
        self._usage = event.get("usage") or groq.get("usage") or self._usage
        if groq.get("error"):
            raise TransientError(Cause.SERVER, "The service gave up on the reply.")
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            self._has_choices = True
            if self._is_raw:
                self._text.add(choice.get("text"))
            elif choice.get("delta") is not None:
                self._read_message(choice["delta"])
                for call in choice["delta"].get("tool_calls") or ():
                    self._calls.add(call.get("index"), *_call_parts(call))
            elif choice.get("message") is not None:
                self._read_message(choice["message"])
                for call in choice["message"].get("tool_calls") or ():
                    self._calls.add_whole(*_call_parts(call))
                self._finish_reason = "stop"
            if choice.get("error") and (ending := own_ending(json.dumps(choice["error"]))):
                raise EndedError(ending, "The model ended its reply.")
            reason = "error" if choice.get("error") else choice.get("finish_reason")
            self._finish_reason = reason or self._finish_reason

    def so_far(self) -> Reply:
        refusal = str(self._refusal)
        return Reply(
            text=refusal or str(self._text),
            reasoning=str(self._reasoning),
            ending="refused" if refusal else "finished",
            usage=_read_usage(self._usage) if self._usage else None,
            model=str(self._model),
            charge=_read_charge(self._usage) if self._usage else None,
            tier=well_formed(str(self._tier)),
            calls=self._calls.so_far(),
        )

    def finish(self) -> Reply:
        if not self._has_choices:
            raise broken("has no choices")
        if self._finish_reason is None:
            if self.is_from_ollama and (
                self._text.ends_in_a_loop or self._reasoning.ends_in_a_loop
            ):
                return ended_early(self.so_far(), "cut_off")
            raise broken("stopped before its end")
        # Gemini adds a detail, as in "content_filter: PROHIBITED_CONTENT".
        reason = self._finish_reason.partition(":")[0].lower()
        if reason in _SERVICE_FAILURES:
            raise TransientError(Cause.SERVER, f"The service gave up on the reply ({reason}).")
        reply = self.so_far()
        ending = self._calls.ending(reason, _ENDINGS)
        is_plain = reply.ending in ("refused", ending)
        return reply if is_plain else replace(reply, ending=ending)

    def _read_message(self, message: Event) -> None:
        content = message.get("content")
        if content and isinstance(content, list):
            for part in content:
                self._text.add(part.get("text"))
                thoughts = part.get("thinking") or ()
                for thought in [{"text": thoughts}] if isinstance(thoughts, str) else thoughts:
                    self._reasoning.add(thought.get("text"))
        elif content:
            self._text.add(content)
        if refusal := message.get("refusal"):
            self._refusal.add(refusal)
        # OpenRouter sends the same text under two of these names.
        if reasoning := message.get("reasoning_content") or message.get("reasoning"):
            self._reasoning.add(reasoning)
        else:
            for detail in message.get("reasoning_details") or ():
                self._reasoning.add(detail.get("text") or detail.get("summary"))


def _call_parts(call: Event) -> tuple[object, object, object]:
    function = call.get("function") or {}
    return function.get("arguments"), function.get("name"), call.get("id")


def _read_charge(usage: Event) -> float | None:
    """With the user's own key, OpenRouter's `cost` is only its fee."""
    if (ticks := _amount(usage, "cost_in_usd_ticks")) is not None:
        return ticks / 1e10
    if (charge := _amount(usage, "cost")) is not None and usage.get("is_byok"):
        return charge + (_amount(usage.get("cost_details"), "upstream_inference_cost") or 0)
    return charge


def _amount(holder: object, name: str) -> float | None:
    amount = holder.get(name) if isinstance(holder, dict) else None
    return float(amount) if isinstance(amount, int | float) and 0 <= amount < 2**60 else None


def _read_usage(usage: Event) -> Usage | None:
    prompt, completion = (
        token_count(usage, "prompt_tokens"),
        token_count(usage, "completion_tokens"),
    )
    if not prompt and not completion:
        return None
    # Gemini and xAI leave thinking out of the completion count, but bill for it.
    hidden = max(0, token_count(usage, "total_tokens") - prompt - completion)
    prompt_details = usage.get("prompt_tokens_details")
    return Usage(
        input_tokens=prompt,
        output_tokens=completion + hidden,
        cached_tokens=token_count(prompt_details, "cached_tokens")
        or token_count(usage, "prompt_cache_hit_tokens"),
        cache_write_tokens=token_count(prompt_details, "cache_write_tokens"),
        reasoning_tokens=token_count(usage.get("completion_tokens_details"), "reasoning_tokens")
        or hidden,
    )
