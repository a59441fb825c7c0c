"""hf:// addresses, against a stand-in for the Hub on 127.0.0.1."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from podium.errors import InputError
from podium.questions.hub import download

BODY = b"question,answer\nWhich agent?,007\n"
TOKEN = "hf_invented"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        status, code = 200, ""
        if "/gated/" in self.path and self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, code = 401, "GatedRepo"
        elif "/absent/" in self.path:
            status, code = 404, "RepoNotFound"
        elif not self.path.endswith("/data/test.csv"):
            status, code = 404, "EntryNotFound"
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", str(10**12 if "/huge/" in self.path else len(BODY)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(BODY)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ask(hub, tmp_path):
    # In a process of its own, because the Hub's client reads its settings once, on import.
    def run(address, **settings):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        environment |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "no_proxy": "127.0.0.1",
            **settings,
        }
        command = [
            sys.executable,
            "-m",
            "podium",
            "questions",
            f"hf://datasets/{address}",
            "--json",
        ]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_a_revision_is_downloaded_and_then_read_offline(hub, ask):
    address = "org/quiz@refs/pr/2/data/test.csv"
    first = ask(address)
    assert json.loads(first.stdout)["questions"][0]["answers"] == ["007"]
    assert set(hub.paths) == {"/datasets/org/quiz/resolve/refs%2Fpr%2F2/data/test.csv"}
    assert ask(address, HF_HUB_OFFLINE="1").stdout == first.stdout


def test_a_gated_data_set_says_how_to_get_in(ask):
    refused = ask("org/gated/data/test.csv")
    assert refused.returncode == 2
    assert "accept its terms" in refused.stderr
    assert "HF_TOKEN" in refused.stderr
    assert ask("org/gated/data/test.csv", HF_TOKEN=TOKEN).returncode == 0


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("org/absent/data/test.csv", "no data set org/absent"),
        ("org/quiz/other.csv", "There is no file"),
        ("org/huge/data/test.csv", "too large"),
    ],
)
def test_refusals(ask, address, message):
    result = ask(address)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize("address", ["org/quiz/a.csv", "datasets/org/quiz", "datasets/o/q/../a"])
def test_malformed_addresses(address):
    with pytest.raises(InputError, match="ORG/NAME/PATH"):
        download(f"hf://{address}")
