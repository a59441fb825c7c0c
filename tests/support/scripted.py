"""A loopback HTTP server that sends whatever a test scripts, and records what it was sent."""

import json
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    # A number among the chunks is a pause of so many seconds.
    chunks: Iterable[bytes | float]
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    # Drop the connection in place of ending the body.
    hangs_up: bool = False


def json_response(payload, status=200, **headers):
    return Response([json.dumps(payload).encode()], status, headers=headers)


@dataclass
class Received:
    path: str
    headers: Message
    body: dict


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        received = Received(self.path, self.headers, body)
        if self.path.endswith("/api/show"):
            response = server.card
        else:
            server.received.append(received)
            response = server.script(received) if callable(server.script) else server.script
        self.close_connection = True
        with suppress(OSError):
            self._send(response)

    def _send(self, response):
        self.send_response(response.status)
        usual = {
            "Content-Type": response.content_type,
            "Transfer-Encoding": "chunked",
            "Connection": "close",
        }
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in response.chunks:
            if isinstance(chunk, bytes):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk) if chunk else b"")
            elif self.server.stopping.wait(chunk):
                return
        if not response.hangs_up:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


@contextmanager
def scripted_server(tls=None):
    """Set `script` to a Response, or to a function from what was received to one."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    server.received, server.stopping = [], threading.Event()
    # Ollama's description of a model.
    server.card = json_response({"error": "no such route"}, 404)
    thread = threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.stopping.set()
        server.shutdown()
        server.server_close()
