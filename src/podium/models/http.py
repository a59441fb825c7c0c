"""One HTTP call to a service, for every adapter that speaks JSON over HTTP."""

import json
import os
import ssl
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import msgspec
from msgspec.structs import replace
from yarl import URL

from podium.errors import Cause, FatalError, InputError, ModelError, TransientError
from podium.models.endpoint import Endpoint
from podium.models.events import Event, EventSplitter, NotJsonError, broken, decode_event
from podium.models.keys import Scrubber
from podium.models.refusals import Refusal
from podium.records import Reply
from podium.text import shorten, well_formed
from podium.version import __version__

_CONNECT_TIMEOUT_S = 10.0
_MOST_ERROR_BYTES = 64 * 1024
_MOST_MESSAGE_CHARACTERS = 400


class ReplyReader(Protocol):
    """Builds a reply from a service's events. A surprising shape may raise anything."""

    def feed(self, event: Event) -> None: ...

    def finish(self) -> Reply: ...


class HttpClient:
    def __init__(self, endpoint: Endpoint, headers: Mapping[str, str] | None = None) -> None:
        self._endpoint = endpoint
        self._headers = {
            "Content-Type": "application/json",
            "User-Agent": f"podium/{__version__}",
            **(headers or {}),
        }
        if endpoint.key:
            name = endpoint.service.key_header
            self._headers[name] = (
                f"Bearer {endpoint.key}" if name == "Authorization" else endpoint.key
            )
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
            reply = reader.finish()
            scrub = self._scrub
            return replace(
                reply,
                text=scrub(reply.text),
                reasoning=scrub(reply.reasoning),
                model=scrub(well_formed(reply.model)),
            )
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise broken(f"has an unexpected shape ({type(error).__name__})") from None

    async def fetch(self, path: str, body: dict[str, Any]) -> Event:
        """Post `body` to a route that answers with one object."""
        merged: Event = {}
        await self._exchange(path, body, merged.update)
        return merged

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    async def _exchange(
        self, path: str, body: dict[str, Any], take: Callable[[Event], None]
    ) -> None:
        session = self._session or self._open_session()
        try:
            # A redirect would carry the key, or the prompt, to a place the user did not name.
            async with session.post(
                self._url(path),
                data=msgspec.json.encode(body),
                headers=self._headers,
                allow_redirects=False,
            ) as response:
                if response.status != 200:
                    raise await self._read_refusal(response)
                splitter = EventSplitter(response.content_type)
                while True:
                    chunk = await response.content.readany()
                    for event in splitter.feed(chunk) if chunk else splitter.finish():
                        if event.get("error") or event.get("object") == "error":
                            raise self._sort(None, event)
                        take(event)
                    if not chunk:
                        return
        except NotJsonError as error:
            said = self._shown(error.data[:_MOST_ERROR_BYTES].decode(errors="replace"))
            raise TransientError(
                Cause.NOT_AN_API, f"{self._endpoint.url} sent something that is not JSON: {said}"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise self._sort_network_error(error) from None

    def _open_session(self) -> aiohttp.ClientSession:
        endpoint = self._endpoint
        if endpoint.key_is_required and not endpoint.key:
            raise FatalError(
                Cause.BAD_KEY,
                f"{endpoint.url} needs a key: set {endpoint.key_variable}, or put it in .env.",
            )
        self._session = aiohttp.ClientSession(
            # The engine's limiter bounds the connections.
            connector=aiohttp.TCPConnector(limit=0, ssl=_tls_context(endpoint.url)),
            timeout=aiohttp.ClientTimeout(
                total=endpoint.timeouts.total_s,
                sock_connect=_CONNECT_TIMEOUT_S,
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
        variable = endpoint.key_variable
        key_advice = f"Check {variable}." if endpoint.key else f"Set {variable}."
        return Refusal(
            status,
            f"{self._where} answered {status or 'with an error'}: {self._shown(str(words))}",
            evidence=json.dumps(said)[:_MOST_ERROR_BYTES],
            headers=headers or {},
            key_advice=key_advice if variable else "Name the key's variable with api_key_env.",
            name_advice="Check the model's name and the URL.",
        ).sort()

    def _sort_network_error(self, error: Exception) -> ModelError:
        detail = self._shown(str(error) or type(error).__name__)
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
                detail = self._shown(os.strerror(error.errno or 0))
            advice = "Check the URL, and that the server is running."
            return TransientError(
                Cause.UNREACHABLE, f"Cannot reach {self._where}: {detail} {advice}"
            )
        if isinstance(error, TimeoutError):
            limits = self._endpoint.timeouts
            late = f"did not finish its reply in {limits.total_s:g} s (timeout_s)"
            if isinstance(error, aiohttp.SocketTimeoutError):
                late = f"sent nothing for {limits.idle_s:g} s (idle_timeout_s)"
            return TransientError(Cause.TIMEOUT, f"{self._where} {late}.")
        return TransientError("connection lost", f"Lost the connection to {self._where}: {detail}")

    @property
    def _where(self) -> str:
        proxy = f" (through the proxy {self._proxy.host}; see NO_PROXY)" if self._proxy else ""
        return self._endpoint.url + proxy

    def _shown(self, text: str) -> str:
        """Others' words as one short sentence. Keys go first, so that no cut leaves half of one."""
        line = shorten(self._scrub(well_formed(text)), _MOST_MESSAGE_CHARACTERS)
        return line if line.endswith((".", "!", "?", "…")) else f"{line}."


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
    for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        if path := os.environ.get(variable):
            try:
                context.load_verify_locations(path)
            except OSError as error:
                message = f"{variable} does not name a file of certificates: {error}"
                raise FatalError(Cause.SETUP, message) from None
    return context
