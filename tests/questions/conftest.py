import json
import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.questions.mock_hub import Hub


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths, server.files = [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a list of JSON records to a file whose name gives nothing away."""

    def write(content, name="file"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
