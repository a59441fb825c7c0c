"""One HTTP call to a service, for every adapter that speaks JSON over HTTP."""

import io
import json
import os
import ssl
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import msgspec
from yarl import URL

from podium.errors import Cause, FatalError, InputError, ModelError, TransientError
from podium.models.endpoint import CA_VARIABLES, CONNECT_TIMEOUT_S, Endpoint
from podium.models.events import (
    SHAPE_ERRORS,
    Event,
    EventSplitter,
    NotJsonError,
    ReplyReader,
    decode_event,
    misshapen,
)
from podium.models.keys import Scrubber
from podium.models.refusals import Refusal
from podium.records import Reply
from podium.version import __version__

_MOST_ERROR_BYTES = 64 * 1024


class HttpClient:
    def __init__(self, endpoint: Endpoint, model: str | None) -> None:
        """Without a `model`, the service's refusals come with no advice about names or access."""
        self._endpoint = endpoint
        self._model = model
        self._headers = {"User-Agent": f"podium/{__version__}", **endpoint.service.headers}
        if endpoint.key:
            name = endpoint.service.key_header
            self._headers[name] = (
                f"Bearer {endpoint.key}" if name == "Authorization" else endpoint.key
            )
        self._json_headers = {"Content-Type": "application/json", **self._headers}
        self._proxy = _proxy_for(endpoint.url)
        in_query = [value for name, value in parse_qsl(endpoint.query) if "version" not in name]
        proxy_password = self._proxy.password if self._proxy else None
        self._scrub = Scrubber([endpoint.key, proxy_password, *in_query])
        self._session: aiohttp.ClientSession | None = None
        self._urls: dict[str, URL] = {}

    async def ask(self, path: str, body: dict[str, Any], reader: ReplyReader) -> Reply:
        """Post `body`, and return what `reader` makes of the response."""
        try:
            await self._exchange(path, body, reader.feed)
            return self._scrub.reply(reader.finish())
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

    async def upload(self, path: str, name: str, data: bytes, **fields: str) -> Event:
        """Post a form with `data` as its file."""
        form = aiohttp.FormData(fields)
        form.add_field("file", io.BytesIO(data), filename=name)
        merged: Event = {}
        await self._exchange(path, form, merged.update)
        return merged

    def quote(self, words: object) -> str:
        """A service's own words as a short sentence, with any key hidden."""
        return self._scrub.sentence(str(words))

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    async def _exchange(
        self,
        path: str,
        body: dict[str, Any] | aiohttp.FormData | None,
        take: Callable[[Event], None],
        query: Mapping[str, str] | None = None,
    ) -> None:
        session = self._session or self._open_session()
        is_json = isinstance(body, dict)
        try:
            # A redirect would carry the key, or the prompt, to a place the user did not name.
            async with session.request(
                "GET" if body is None else "POST",
                self._url(path),
                params=query,
                data=msgspec.json.encode(body) if is_json else body,
                headers=self._json_headers if is_json else self._headers,
                allow_redirects=False,
            ) as response:
                if response.status not in (200, 201):
                    raise await self._read_refusal(response)
                splitter = EventSplitter(response.content_type)
                while True:
                    chunk = await response.content.readany()
                    for event in splitter.feed(chunk) if chunk else splitter.finish():
                        if event.get("error") or event.get("object") == "error":
                            self._refuse_unless_job(event)
                        take(event)
                    if not chunk:
                        return
        except NotJsonError as error:
            said = self._scrub.sentence(error.data[:_MOST_ERROR_BYTES].decode(errors="replace"))
            raise TransientError(
                Cause.NOT_AN_API, f"{self._endpoint.url} sent something that is not JSON: {said}"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise self._sort_network_error(error) from None

    def _refuse_unless_job(self, event: Event) -> None:
        """A tuning job's `error` is about the job, and not about this call."""
        if "training_file" not in event:
            raise self._sort(None, event)

    def _open_session(self) -> aiohttp.ClientSession:
        endpoint = self._endpoint
        endpoint.require_key()
        self._session = aiohttp.ClientSession(
            # The engine's limiter bounds the connections.
            connector=aiohttp.TCPConnector(limit=0, ssl=_tls_context(endpoint.url)),
            timeout=aiohttp.ClientTimeout(
                total=endpoint.timeouts.total_s,
                sock_connect=CONNECT_TIMEOUT_S,
                sock_read=endpoint.timeouts.idle_s,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self._proxy,
        )
        return self._session

    def _url(self, path: str) -> URL:
        if path not in self._urls:
            self._urls[path] = URL(self._endpoint.url + path).with_query(self._endpoint.query)
        return self._urls[path]

    async def _read_refusal(self, response: aiohttp.ClientResponse) -> ModelError:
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

    def _sort_network_error(self, error: Exception) -> ModelError:
        detail = self._scrub.sentence(str(error) or type(error).__name__)
        if isinstance(error, aiohttp.ClientSSLError):
            advice = "For a private certificate authority, set SSL_CERT_FILE."
            return FatalError(Cause.SETUP, f"No TLS connection to {self._where}: {detail} {advice}")
        unreachable = (
            aiohttp.ClientConnectorError,
            aiohttp.ConnectionTimeoutError,
            aiohttp.ClientHttpProxyError,
        )
        if isinstance(error, unreachable):
            if isinstance(error, aiohttp.ClientConnectorError) and (error.errno or 0) > 0:
                detail = self._scrub.sentence(os.strerror(error.errno or 0))
            advice = self._endpoint.service.start_advice
            return TransientError(
                Cause.UNREACHABLE, f"Cannot reach {self._where}: {detail} {advice}"
            )
        if isinstance(error, TimeoutError):
            was_idle = isinstance(error, aiohttp.SocketTimeoutError)
            return self._endpoint.timeouts.too_slow(self._where, was_idle=was_idle)
        return TransientError("connection lost", f"Lost the connection to {self._where}: {detail}")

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


def _tls_context(url: str) -> ssl.SSLContext | bool:
    if not url.startswith("https:"):
        return True
    context = ssl.create_default_context()
    for variable in CA_VARIABLES:
        if path := os.environ.get(variable):
            try:
                context.load_verify_locations(path)
            except OSError as error:
                message = f"{variable} does not name a file of certificates: {error}"
                raise FatalError(Cause.SETUP, message) from None
    return context
