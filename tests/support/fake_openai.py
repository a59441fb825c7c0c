"""A small, fast, OpenAI-compatible mock server for tests and load measurements.

Standard library only; HTTP/1.1 with keep-alive; listens on 127.0.0.1 only.

    POST /v1/chat/completions   JSON or SSE, with usage (one token per word)
    GET  /v1/models
    GET  /stats                 counters, see `Stats.snapshot`

"What is A plus B?" is answered with the sum. A model whose name ends in
"-accNN" gets a fixed, name-dependent NN% of the sums right.

`Config.respond` scripts anything else. As a fixture:

    with running(Config(latency_ms=20)) as server:
        ...  # use server.base_url, then inspect server.stats and server.requests
"""

from __future__ import annotations

import argparse
import asyncio
import enum
import hashlib
import json
import random
import re
import signal
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, cast

HOST = "127.0.0.1"
MODELS = ("fake", "fake-acc90", "fake-acc88", "fake-acc70")
MAX_HEAD_BYTES = 64 * 1024
MAX_BODY_BYTES = 64 * 1024 * 1024
SUM_QUESTION = re.compile(r"What is (-?\d{1,100}) plus (-?\d{1,100})\?")
STALL = object()
ACCURACY_SUFFIX = re.compile(r"-acc(\d{1,3})$")


class Fault(enum.Enum):
    HTTP_500 = "http_500"
    HTTP_503 = "http_503"
    DROPPED_CONNECTION = "dropped_connection"
    HTML_502 = "html_502"
    ERROR_BODY_200 = "error_body_200"
    EMPTY_CHOICES = "empty_choices"


def count_words(text: str) -> int:
    return len(text.split())


@dataclass(frozen=True)
class Config:
    port: int = 0  # 0 picks a free port
    latency_ms: float | Callable[[ChatRequest], float] = 0.0
    max_concurrent: int | None = None
    retry_after_s: int = 1
    fail_rate: float = 0.0
    faults: tuple[Fault, ...] = tuple(Fault)
    seed: int = 0
    # Returns an answer, a whole HTTP response as bytes, STALL, or None for the usual answer.
    respond: Callable[[ChatRequest], str | bytes | object | None] | None = None
    keep_requests: bool = True
    count_tokens: Callable[[str], int] = count_words


@dataclass
class Stats:
    """Counters for chat completions. A prompt is a (model, messages) pair."""

    in_flight: int = 0
    peak_concurrency: int = 0
    rate_limited: int = 0
    first_request_at: float | None = None
    last_request_at: float | None = None
    last_response_at: float | None = None
    seen: Counter[bytes] = field(default_factory=Counter)
    admitted: Counter[bytes] = field(default_factory=Counter)
    answered: Counter[bytes] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)

    def snapshot(self) -> dict[str, Any]:
        """`answered` is what a provider would bill, even if the client hung up."""
        return {
            "requests": self.seen.total(),
            "distinct_prompts": len(self.seen),
            "duplicates": self.seen.total() - len(self.seen),
            "answered": self.answered.total(),
            "answered_distinct": len(self.answered),
            "answered_duplicates": self.answered.total() - len(self.answered),
            "rate_limited": self.rate_limited,
            "faults": dict(self.faults),
            "in_flight": self.in_flight,
            "peak_concurrency": self.peak_concurrency,
            "first_request_at": self.first_request_at,
            "last_request_at": self.last_request_at,
            "last_response_at": self.last_response_at,
        }


@dataclass(frozen=True)
class ChatRequest:
    model: str
    texts: tuple[str, ...]
    stream: bool
    include_usage: bool
    key: bytes
    body: dict[str, Any]
    headers: dict[str, str]

    @classmethod
    def parse(cls, body: bytes, headers: dict[str, str]) -> ChatRequest:
        """Raise ValueError unless `body` is a chat-completions request."""
        try:
            payload = json.loads(body)
            model = str(payload["model"])
            texts = tuple(message_text(message) for message in payload["messages"])
            options = payload.get("stream_options") or {}
            return cls(
                model=model,
                texts=texts,
                stream=bool(payload.get("stream")),
                include_usage=bool(options.get("include_usage")),
                key=hashlib.blake2b(repr((model, texts)).encode(), digest_size=12).digest(),
                body=payload,
                headers=headers,
            )
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"malformed request: {error!r}") from error


def message_text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return " ".join(part.get("text", "") for part in content)


def answer_for(request: ChatRequest) -> str:
    """Answer the last sum in the conversation (earlier ones may be examples)."""
    questions = SUM_QUESTION.findall("\n".join(request.texts))
    if not questions:
        return "I do not know."
    total = sum(map(int, questions[-1]))
    accuracy = ACCURACY_SUFFIX.search(request.model)
    if accuracy and int.from_bytes(request.key, "big") % 100 >= int(accuracy[1]):
        total += 1
    return str(total)


def http_response(
    status: int, body: bytes, content_type: str = "application/json", extra_headers: str = ""
) -> bytes:
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n{extra_headers}\r\n"
    )
    return head.encode() + body


def json_response(payload: object) -> bytes:
    return http_response(200, json.dumps(payload).encode())


def error_response(status: int, kind: str, message: str, extra_headers: str = "") -> bytes:
    error = {"message": message, "type": kind, "code": kind, "param": None}
    return http_response(status, json.dumps({"error": error}).encode(), extra_headers=extra_headers)


def completion_response(
    request: ChatRequest, answer: str | None, finish: str = "stop", count_tokens=count_words
) -> bytes:
    """A completion as JSON or SSE (sent in one write); None gives empty `choices`."""
    words = re.findall(r"\S+\s*", answer or "")
    prompt_tokens = sum(map(count_tokens, request.texts))
    usage = {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": len(words),
        "total_tokens": prompt_tokens + len(words),
    }
    envelope = {
        "id": f"chatcmpl-{request.key.hex()}",
        "object": "chat.completion.chunk" if request.stream else "chat.completion",
        "created": int(time.time()),
        "model": request.model,
    }
    if not request.stream:
        message = {"role": "assistant", "content": answer}
        choices = (
            [] if answer is None else [{"index": 0, "message": message, "finish_reason": finish}]
        )
        return json_response({**envelope, "choices": choices, "usage": usage})

    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> dict[str, Any]:
        return {
            **envelope,
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        }

    chunks: list[dict[str, Any]] = [{**envelope, "choices": []}]
    if answer is not None:
        chunks = [
            chunk({"role": "assistant"}),
            *(chunk({"content": w}) for w in words),
            chunk({}, finish),
        ]
    if request.include_usage:
        chunks.append({**envelope, "choices": [], "usage": usage})
    events = "".join(f"data: {json.dumps(item)}\n\n" for item in chunks) + "data: [DONE]\n\n"
    return http_response(200, events.encode(), "text/event-stream")


def fault_response(fault: Fault, request: ChatRequest) -> bytes | None:
    """The bytes to send for `fault`; None means drop the connection."""
    match fault:
        case Fault.HTTP_500:
            return error_response(500, "server_error", "Internal server error")
        case Fault.HTTP_503:
            return error_response(503, "server_error", "Overloaded")
        case Fault.HTML_502:
            return http_response(502, b"<html><h1>502 Bad Gateway</h1></html>", "text/html")
        case Fault.ERROR_BODY_200:
            return error_response(200, "server_error", "Upstream provider failed")
        case Fault.EMPTY_CHOICES:
            return completion_response(request, None)
        case Fault.DROPPED_CONNECTION:
            return None


class FakeOpenAI:
    """Routing, limits, faults and counters, shared by all connections."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.stats = Stats()
        self.requests: list[ChatRequest] = []
        self.base_url = ""  # set by `serve`
        self.connections: set[Connection] = set()

    def handle(self, method: str, path: str, body: bytes, connection: Connection) -> None:
        match method, path.partition("?")[0]:
            case "POST", "/v1/chat/completions":
                self._start_chat(body, connection)
            case "GET", "/v1/models":
                models = [
                    {"id": m, "object": "model", "created": 0, "owned_by": "fake"} for m in MODELS
                ]
                connection.reply(json_response({"object": "list", "data": models}))
            case "GET", "/stats":
                connection.reply(json_response(self.stats.snapshot()))
            case _:
                connection.reply(error_response(404, "not_found", f"No route for {method} {path}"))

    def _start_chat(self, body: bytes, connection: Connection) -> None:
        try:
            request = ChatRequest.parse(body, connection.headers)
        except ValueError as error:
            connection.reply(error_response(400, "invalid_request_error", str(error)))
            return
        config, stats = self.config, self.stats
        if config.keep_requests:
            self.requests.append(request)
        stats.last_request_at = time.time()
        stats.first_request_at = stats.first_request_at or stats.last_request_at
        stats.seen[request.key] += 1
        if config.max_concurrent is not None and stats.in_flight >= config.max_concurrent:
            stats.rate_limited += 1
            header = f"Retry-After: {config.retry_after_s}\r\n"
            connection.reply(
                error_response(429, "rate_limit_exceeded", "Rate limit reached", header)
            )
            return
        stats.admitted[request.key] += 1
        stats.in_flight += 1
        stats.peak_concurrency = max(stats.peak_concurrency, stats.in_flight)
        asyncio.get_running_loop().call_later(
            (config.latency_ms(request) if callable(config.latency_ms) else config.latency_ms)
            / 1000,
            self._finish_chat,
            request,
            self._draw_fault(request),
            connection,
        )

    def _draw_fault(self, request: ChatRequest) -> Fault | None:
        """Depends on seed, prompt and attempt number, never on arrival order."""
        if not self.config.fail_rate:
            return None
        rng = random.Random(
            f"{self.config.seed}:{request.key.hex()}:{self.stats.admitted[request.key]}"
        )
        return rng.choice(self.config.faults) if rng.random() < self.config.fail_rate else None

    def _finish_chat(
        self, request: ChatRequest, fault: Fault | None, connection: Connection
    ) -> None:
        self.stats.in_flight -= 1
        self.stats.last_response_at = time.time()
        if fault is not None:
            self.stats.faults[fault.value] += 1
            connection.reply(fault_response(fault, request))
            return
        scripted = self.config.respond and self.config.respond(request)
        if isinstance(scripted, bytes):
            connection.reply(scripted)
        elif scripted is not STALL:
            self.stats.answered[request.key] += 1
            answer = scripted if isinstance(scripted, str) else answer_for(request)
            connection.reply(completion_response(request, answer, "stop", self.config.count_tokens))


class Connection(asyncio.Protocol):
    """One keep-alive connection, one request at a time. Bodies need Content-Length."""

    transport: asyncio.Transport

    def __init__(self, server: FakeOpenAI) -> None:
        self._server = server
        self._buffer = bytearray()
        self._busy = False
        self._close_after_reply = False
        self.headers: dict[str, str] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._server.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.connections.discard(self)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        self._dispatch()

    def reply(self, response: bytes | None) -> None:
        """Send `response`, or drop the connection if it is None."""
        if self.transport.is_closing():
            return
        if response is None:
            self.transport.abort()
            return
        self.transport.write(response)
        self._busy = False
        if self._close_after_reply:
            self.transport.close()
        elif self._buffer:
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        if self._busy or self.transport.is_closing():
            return
        try:
            request = self._take_request()
        except ValueError as error:
            self._close_after_reply = True
            self.reply(
                error_response(400, "invalid_request_error", str(error), "Connection: close\r\n")
            )
            return
        if request is not None:
            self._busy = True
            self._server.handle(*request, self)

    def _take_request(self) -> tuple[str, str, bytes] | None:
        """Remove one complete request from the buffer, if there is one."""
        head_end = self._buffer.find(b"\r\n\r\n")
        if head_end < 0:
            if len(self._buffer) > MAX_HEAD_BYTES:
                raise ValueError("headers too large")
            return None
        request_line, *lines = self._buffer[:head_end].decode("latin-1").split("\r\n")
        method, path, version = request_line.split(" ")
        self.headers = headers = {
            name.lower(): value.strip() for name, _, value in (x.partition(":") for x in lines)
        }
        length = int(headers.get("content-length", 0))
        if "transfer-encoding" in headers or not 0 <= length <= MAX_BODY_BYTES:
            raise ValueError(f"send a Content-Length of at most {MAX_BODY_BYTES}")
        body_start = head_end + 4
        if len(self._buffer) < body_start + length:
            return None
        body = bytes(self._buffer[body_start : body_start + length])
        del self._buffer[: body_start + length]
        self._close_after_reply = headers.get("connection") == "close" or version == "HTTP/1.0"
        return method, path, body


@asynccontextmanager
async def serve(config: Config | None = None) -> AsyncIterator[FakeOpenAI]:
    """Run the server on the current event loop for the length of the block."""
    server = FakeOpenAI(config or Config())
    listener = await asyncio.get_running_loop().create_server(
        lambda: Connection(server), HOST, server.config.port, backlog=4096
    )
    server.base_url = f"http://{HOST}:{listener.sockets[0].getsockname()[1]}/v1"
    try:
        yield server
    finally:
        listener.close()
        for connection in list(server.connections):
            connection.transport.abort()
        await listener.wait_closed()


@contextmanager
def running(config: Config | None = None) -> Iterator[FakeOpenAI]:
    """Run the server in a thread of its own for the length of the block."""
    started: Future[tuple[FakeOpenAI, Callable[[], object]]] = Future()

    async def main() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        async with serve(config) as server:
            started.set_result((server, lambda: loop.call_soon_threadsafe(stop.set)))
            await stop.wait()

    thread = threading.Thread(target=asyncio.run, args=(main(),), daemon=True)
    thread.start()
    server, stop = started.result(timeout=10)
    try:
        yield server
    finally:
        stop()
        thread.join()


async def serve_until_stopped(config: Config, lifetime_s: float) -> None:
    """Print the base URL, then serve until SIGINT, SIGTERM or `lifetime_s`."""
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.call_later(lifetime_s, stop.set)
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(signal_number, stop.set)
    async with serve(config) as server:
        print(server.base_url, flush=True)
        await stop.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description="OpenAI-compatible mock server on 127.0.0.1.")
    add = parser.add_argument
    add("--port", type=int, default=0, help="default: a free port; the base URL is printed")
    add("--latency-ms", type=float, default=0.0, help="delay before each completion")
    add("--max-concurrent", type=int, help="answer 429 above this many requests in flight")
    add("--retry-after-s", type=int, default=1, help="Retry-After sent with a 429")
    add("--fail-rate", type=float, default=0.0, help="share of requests that fail, 0 to 1")
    add("--faults", nargs="+", choices=[f.value for f in Fault], help="default: all")
    add("--seed", type=int, default=0, help="seed for faults")
    add("--lifetime-s", type=float, default=600.0, help="stop after this long (default: 600)")
    options = vars(parser.parse_args())
    if not 0 <= options["fail_rate"] <= 1:
        parser.error("--fail-rate must be between 0 and 1")
    lifetime_s = options.pop("lifetime_s")
    options["faults"] = tuple(map(Fault, options["faults"] or Fault))
    asyncio.run(serve_until_stopped(Config(**options, keep_requests=False), lifetime_s))


if __name__ == "__main__":
    main()
