"""OpenAI's Batch API and Anthropic's Message Batches, behind one interface."""

import abc
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import quote

import msgspec

from podium.errors import EndedError
from podium.models.anthropic import AnthropicModel
from podium.models.base import Model
from podium.models.events import Event, broken
from podium.models.openai import OpenAIModel
from podium.models.services import COMPATIBLE, SERVICES
from podium.records import Record, Reply, Request

T = TypeVar("T")
State = Literal["running", "ended", "cancelled", "failed", "queue full"]


class Status(NamedTuple):
    id: str
    state: State
    size: int
    # Those that were billed.
    answered: int
    # The paths of its results.
    files: tuple[str, ...]
    # None if the service keeps none, so that only a batch's results say whose it is.
    tag: str | None = None
    why_failed: str = ""


class Answer(NamedTuple):
    """One line of the results: a reply, or an error."""

    body: Event
    http_status: int | None = None


class _Named(Record, frozen=True):
    id: str


class Page(Record, frozen=True):
    data: list[dict[str, Any]]
    has_more: bool | None = None


async def newest_first(
    get: Callable[..., Awaitable[Page]], cursor: str = "after"
) -> AsyncIterator[Event]:
    """The items of a service's list. `get` takes the query."""
    query = {"limit": "100"}
    while True:
        page = await get(**query)
        for item in page.data:
            yield item
        if not (page.has_more and page.data):
            return
        if query.get(cursor) == (last := str(page.data[-1].get("id"))):
            raise broken("repeats a page of its list")
        query[cursor] = last


class BatchService(abc.ABC):
    """Like an adapter, it never retries."""

    path: str
    most_requests: int
    # A little under the service's limit, which covers the envelope too.
    most_bytes: int
    _cursor: str

    def __init__(self, model: OpenAIModel | AnthropicModel) -> None:
        self._model, self._client = model, model.client

    @abc.abstractmethod
    def line(self, name: str, request: Request) -> bytes: ...

    @abc.abstractmethod
    async def prepare(self, tag: str, lines: Sequence[bytes]) -> dict[str, Any]:
        """What `create` needs. Nothing is billed yet."""

    @abc.abstractmethod
    def _status(self, said: Event) -> Status: ...

    @abc.abstractmethod
    def _answer(self, line: Event) -> tuple[str, Answer | None]:
        """None for a request that was not run."""

    async def create(self, prepared: dict[str, Any]) -> str:
        return _read(await self._client.fetch(self.path, prepared), _Named).id

    async def status(self, batch: str) -> Status:
        return self._status(await self._client.get(self._path_of(batch)))

    async def newest(self) -> str:
        page = await self._page(limit="1")
        return _read(page.data[0], _Named).id if page.data else ""

    async def newer_than(self, batch: str) -> list[Status]:
        found = []
        async for said in newest_first(self._page, self._cursor):
            if (status := self._status(said)).id == batch:
                break
            found.append(status)
        return found

    async def answers(self, status: Status) -> dict[str, Answer | None]:
        lines = [line for path in status.files for line in await self._client.lines(path)]
        answers = dict(map(self._answer, lines))
        # What is absent gets sent again, so a file that is not ready must not pass for empty.
        if sum(one is not None for one in answers.values()) < status.answered:
            raise broken(f"lacks some results of the batch {status.id}")
        return answers

    def reply(self, request: Request, answer: Answer) -> Reply:
        if answer.http_status not in (None, 200):
            error = self._client.sort_error(answer.body, answer.http_status)
            if not isinstance(error, EndedError):
                raise error
        return self._model.batch_reply(request, answer.body)

    def cancel_url(self, batch: str) -> str:
        return f"{self._model.endpoint.url}{self._path_of(batch)}/cancel"

    def _path_of(self, batch: str) -> str:
        return f"{self.path}/{quote(batch, safe='')}"

    async def _page(self, **query: str) -> Page:
        return _read(await self._client.get(self.path, **query), Page)


class _Problem(Record, frozen=True):
    code: str | None = None
    message: str | None = None


class _Problems(Record, frozen=True):
    data: list[_Problem] | None = None


class _OpenAIBatch(Record, frozen=True):
    id: str
    status: str
    request_counts: dict[str, int] | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: _Problems | None = None
    metadata: dict[str, Any] | None = None


class _Response(Record, frozen=True):
    status_code: int
    body: dict[str, Any] | None = None


class _OpenAILine(Record, frozen=True):
    custom_id: str
    response: _Response | None = None
    error: dict[str, Any] | None = None


_OPENAI_ENDS: dict[str, State] = {
    "completed": "ended",
    "expired": "ended",
    "cancelled": "cancelled",
    "failed": "failed",
}


class _OpenAIBatches(BatchService):
    path, most_requests, most_bytes, _cursor = "/batches", 50_000, 199_000_000, "after"
    _model: OpenAIModel

    def line(self, name: str, request: Request) -> bytes:
        url = "/v1/responses" if self._model.uses_responses else "/v1/chat/completions"
        body = self._model.batch_body(request)
        return msgspec.json.encode({"custom_id": name, "method": "POST", "url": url, "body": body})

    async def prepare(self, tag: str, lines: Sequence[bytes]) -> dict[str, Any]:
        data = b"\n".join([*lines, b""])
        file = await self._client.upload("/files", f"podium-{tag}.jsonl", data, purpose="batch")
        return {
            "input_file_id": _read(file, _Named).id,
            "endpoint": msgspec.json.decode(lines[0])["url"],
            "completion_window": "24h",
            "metadata": {"podium": tag},
        }

    def _status(self, said: Event) -> Status:
        batch = _read(said, _OpenAIBatch)
        counts, files = batch.request_counts or {}, (batch.output_file_id, batch.error_file_id)
        problem = next(iter((batch.errors and batch.errors.data) or ()), _Problem())
        state = _OPENAI_ENDS.get(batch.status, "running")
        return Status(
            batch.id,
            "queue full" if (state, problem.code) == ("failed", "token_limit_exceeded") else state,
            counts.get("total", 0),
            counts.get("completed", 0),
            tuple(f"/files/{quote(file, safe='')}/content" for file in files if file),
            str((batch.metadata or {}).get("podium")),
            self._client.quote(problem.message or problem.code or "It gave no reason."),
        )

    def _answer(self, line: Event) -> tuple[str, Answer | None]:
        read = _read(line, _OpenAILine)
        if read.response:
            return read.custom_id, Answer(read.response.body or {}, read.response.status_code)
        if not read.error or read.error.get("code") in ("batch_expired", "batch_cancelled"):
            return read.custom_id, None
        return read.custom_id, Answer({"error": read.error})


class _AnthropicBatch(Record, frozen=True):
    id: str
    processing_status: str
    request_counts: dict[str, int]
    cancel_initiated_at: str | None = None


class _Result(Record, frozen=True):
    message: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


class _AnthropicLine(Record, frozen=True):
    custom_id: str
    result: _Result


class _AnthropicBatches(BatchService):
    path, most_requests, most_bytes = "/v1/messages/batches", 100_000, 255_000_000
    _cursor = "after_id"

    def line(self, name: str, request: Request) -> bytes:
        return msgspec.json.encode({"custom_id": name, "params": self._model.batch_body(request)})

    async def prepare(self, tag: str, lines: Sequence[bytes]) -> dict[str, Any]:
        return {"requests": [msgspec.Raw(line) for line in lines]}

    def _status(self, said: Event) -> Status:
        batch = _read(said, _AnthropicBatch)
        end: State = "cancelled" if batch.cancel_initiated_at else "ended"
        return Status(
            batch.id,
            end if batch.processing_status == "ended" else "running",
            sum(batch.request_counts.values()),
            batch.request_counts.get("succeeded", 0),
            # Its `results_url` is not followed, since the key goes only to the endpoint.
            (f"{self._path_of(batch.id)}/results",),
        )

    def _answer(self, line: Event) -> tuple[str, Answer | None]:
        read = _read(line, _AnthropicLine)
        body = read.result.message or read.result.error
        return read.custom_id, Answer(body) if body else None


def batch_service(model: Model) -> BatchService | None:
    """Others speak these protocols too, but have other batches and discounts, or none."""
    if isinstance(model, AnthropicModel) and model.endpoint.provider == "anthropic":
        return _AnthropicBatches(model)
    if isinstance(model, OpenAIModel) and model.endpoint.provider == "openai":
        is_own = model.endpoint.service in (SERVICES["openai"], COMPATIBLE)
        return _OpenAIBatches(model) if is_own else None
    return None


def _read(said: Event, kind: type[T]) -> T:
    try:
        return msgspec.convert(said, kind)
    except msgspec.ValidationError:
        raise broken("is not what a batch API sends") from None
