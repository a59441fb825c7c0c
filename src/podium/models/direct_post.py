"""Posts JSON over aiohttp's pool and parser, with a request head that is built only once.

A session builds its request and response objects anew for each call, which is the largest cost of a
run against a fast server. `ResponseHandler` is not in aiohttp's manual, hence its upper bound.
"""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL


class DirectResponse(NamedTuple):
    status: int
    reason: str
    headers: Mapping[str, str]
    content: aiohttp.StreamReader


class Pool(aiohttp.TCPConnector):
    async def connect(
        self, req: aiohttp.ClientRequest, traces: list[Any], timeout: aiohttp.ClientTimeout
    ) -> Connection:
        """aiohttp would take what a server sent on an idle connection as the next answer."""
        while True:
            connection = await super().connect(req, traces, timeout)
            if connection.protocol is None or len(connection.protocol) == 0:
                return connection
            connection.close()


class Route:
    """One URL that is reached without a proxy."""

    def __init__(
        self, session: aiohttp.ClientSession, url: URL, headers: Mapping[str, str]
    ) -> None:
        assert session.connector
        self.connector, self.timeout = session.connector, session.timeout
        self.request = aiohttp.ClientRequest(
            "POST",
            url,
            headers={"Content-Type": "application/json", **headers},
            loop=asyncio.get_running_loop(),
        )
        self.request.headers.pop("Content-Length", None)
        fields = (f"{name}: {value}" for name, value in self.request.headers.items())
        lines = [f"POST {url.raw_path_qs} HTTP/1.1", *fields, "Content-Length: "]
        assert all(map(str.isprintable, lines)), "A key is checked when it is read."
        self.head = "\r\n".join(lines).encode()


class DirectPost:
    def __init__(self, route: Route, body: bytes) -> None:
        self._route, self._body = route, body

    async def __aenter__(self) -> DirectResponse:
        route = self._route
        try:
            self._connection = await route.connector.connect(route.request, [], route.timeout)
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError("The connection timed out.") from None
        try:
            return await self._send(self._connection)
        except BaseException:
            self._connection.close()
            raise

    async def __aexit__(self, *error: object) -> None:
        """The pool itself closes a connection whose response was not read to its end."""
        transport = self._connection.transport
        if transport and not transport.is_closing() and transport.get_write_buffer_size():
            # It was answered before the whole request had gone.
            self._connection.close()
        else:
            self._connection.release()

    async def _send(self, connection: Connection) -> DirectResponse:
        protocol, transport, body = connection.protocol, connection.transport, self._body
        if protocol is None or transport is None:
            raise aiohttp.ServerDisconnectedError
        protocol.set_response_params(read_until_eof=True)
        transport.write(b"%b%d\r\n\r\n%b" % (self._route.head, len(body), body))
        while True:
            try:
                message, content = await protocol.read()
            except HttpProcessingError as error:
                raise aiohttp.ClientPayloadError(
                    f"The answer is not HTTP. {error.message}"
                ) from None
            # A 1xx only says that the answer is coming.
            if message.code >= 200:
                return DirectResponse(message.code, message.reason, message.headers, content)
