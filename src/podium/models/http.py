"""One HTTP call to a service, for every adapter that speaks JSON over HTTP."""

import json
import urllib.request
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from yarl import URL

from podium.errors import Cause, InputError, ModelError, TransientError
from podium.models.endpoint import Endpoint
from podium.models.events import (
    SHAPE_ERRORS,
    Event,
    EventSplitter,
    NotJsonError,
    ReplyReader,
    decode_event,
    misshapen,
    salvage,
)
from podium.models.keys import Scrubber
from podium.models.refusals import Refusal
from podium.records import Reply

if TYPE_CHECKING:
    from podium.models.transport import Body, Response, Transport

_MOST_ERROR_BYTES = 64 * 1024


class HttpClient:
    def __init__(self, endpoint: Endpoint, model: str | None) -> None:
        """Without a `model`, the service's refusals come with no advice about names or access."""
        self._endpoint = endpoint
        self._model = model
        self._proxy = None if endpoint.is_direct else _proxy_for(endpoint.url)
        proxy_password = self._proxy.password if self._proxy else None
        self._scrub = Scrubber([*endpoint.secrets, proxy_password])
        self._transport: Transport | None = None

    async def ask(self, path: str, body: dict[str, Any], reader: ReplyReader) -> Reply:
        """Post `body`, and return what `reader` makes of the response."""
        try:
            await self._exchange(path, body, reader.feed)
        except (ModelError, *SHAPE_ERRORS) as error:
            return self._reply(reader, error)
        return self._reply(reader)

    def read(self, body: Event, reader: ReplyReader) -> Reply:
        """What `ask` would return if `body` were the whole response."""
        try:
            self._refuse_if_error(body)
            reader.feed(body)
        except (ModelError, *SHAPE_ERRORS) as error:
            return self._reply(reader, error)
        return self._reply(reader)

    def _reply(self, reader: ReplyReader, fault: Exception | None = None) -> Reply:
        if not isinstance(fault, ModelError | None):
            raise misshapen(fault) from None
        try:
            return self._scrub.reply(salvage(reader, fault) if fault else reader.finish())
        except SHAPE_ERRORS as error:
            raise misshapen(error) from None

    async def fetch(self, path: str, body: dict[str, Any]) -> Event:
        """Post `body` to a route that answers with one object."""
        merged: Event = {}
        await self._exchange(path, body, merged.update)
        return merged

    async def get(self, path: str, **query: str) -> Event:
        merged: Event = {}
        await self._exchange(path, None, merged.update, query)
        return merged

    async def lines(self, path: str) -> list[Event]:
        """Get a file of JSON Lines. An error in one of them is not this call's."""
        found: list[Event] = []
        await self._exchange(path, None, found.append, is_file=True)
        return found

    async def upload(self, path: str, name: str, data: bytes, **fields: str) -> Event:
        """Post a form with `data` as its file."""
        form = self._connect().form(name, data, fields)
        merged: Event = {}
        await self._exchange(path, form, merged.update)
        return merged

    def scrubbed(self, reply: Reply) -> Reply:
        return self._scrub.reply(reply)

    def sort_error(self, said: Event, status: int | None = None) -> ModelError:
        """For an error that came inside a 200."""
        return self._sort(status, said)

    def quote(self, words: object) -> str:
        """A service's own words as a short sentence, with any key hidden."""
        return self._scrub.sentence(str(words))

    async def close(self) -> None:
        if self._transport is not None:
            await self._transport.close()
            self._transport = None

    async def _exchange(
        self,
        path: str,
        body: "Body",
        take: Callable[[Event], None],
        query: Mapping[str, str] | None = None,
        *,
        is_file: bool = False,
    ) -> None:
        transport = self._connect()
        watch = transport.watchdog.watch()
        try:
            async with watch.timeout, transport.request(path, body, query) as response:
                watch.silent_ticks = 0
                if response.status not in (200, 201):
                    raise await self._read_refusal(response)
                splitter = EventSplitter(
                    "ndjson" if is_file else response.headers.get("Content-Type", "")
                )
                content = response.content
                while not splitter.is_finished:
                    chunk = await content.readany()
                    watch.silent_ticks = 0
                    for event in splitter.feed(chunk, is_last=not chunk or content.at_eof()):
                        if not is_file:
                            self._refuse_if_error(event)
                        take(event)
        except NotJsonError as error:
            said = self._scrub.sentence(error.data[:_MOST_ERROR_BYTES].decode(errors="replace"))
            raise TransientError(
                Cause.NOT_AN_API, f"{self._endpoint.url} sent something that is not JSON: {said}"
            ) from None
        except transport.errors as error:
            if watch.exceeded:
                was_idle = watch.exceeded == "idle"
                raise self._endpoint.timeouts.too_slow(self._where, was_idle=was_idle) from None
            raise transport.sort(error, self._where, self._scrub) from None
        finally:
            transport.watchdog.release(watch)

    def _refuse_if_error(self, event: Event) -> None:
        """A tuning job's `error` is about the job, and not about this call."""
        if (event.get("error") or event.get("object") == "error") and "training_file" not in event:
            raise self.sort_error(event)

    def _connect(self) -> "Transport":
        if self._transport is None:
            from podium.models.transport import Transport

            self._transport = Transport(self._endpoint, self._proxy)
        return self._transport

    async def _read_refusal(self, response: "Response") -> ModelError:
        data = b""
        while len(data) < _MOST_ERROR_BYTES and (chunk := await response.content.readany()):
            data += chunk
        try:
            # Gemini wraps its errors in a list.
            said = decode_event(data.strip().removeprefix(b"[").removesuffix(b"]"))
        except NotJsonError:
            said = {"error": data.decode(errors="replace").strip() or response.reason}
        return self._sort(response.status, said, response.headers)

    def _sort(
        self, status: int | None, said: Event, headers: Mapping[str, str] | None = None
    ) -> ModelError:
        endpoint = self._endpoint
        error = said.get("error") or said
        words = error
        if isinstance(error, dict):
            words = error.get("message") or error.get("detail") or json.dumps(error)
            code = str(error.get("code"))
            if status is None and len(code) == 3 and code.isdecimal() and code >= "400":
                status = int(code)
        shown = self._scrub.sentence(str(words))
        return Refusal(
            status,
            f"{self._where} answered {status or 'with an error'}: {shown}",
            evidence=json.dumps(said)[:_MOST_ERROR_BYTES],
            headers=headers or {},
            key_advice=endpoint.key_advice if self._model or status == 401 else "",
            name_advice=endpoint.service.name_advice.format(model=self._model)
            if self._model
            else "",
        ).sort()

    @property
    def _where(self) -> str:
        proxy = f" (through the proxy {self._proxy.host}; see NO_PROXY)" if self._proxy else ""
        return self._endpoint.url + proxy


def _proxy_for(url: str) -> URL | None:
    """Looked up once: aiohttp's `trust_env` does it in a thread for every call."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    try:
        address = URL(proxy if "://" in proxy else f"http://{proxy}")
    except ValueError:
        address = URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError(
            f"The proxy set for {parts.scheme} is not an http:// or https:// URL. "
            f"Correct {parts.scheme.upper()}_PROXY, or add {parts.hostname} to NO_PROXY."
        )
    return address
