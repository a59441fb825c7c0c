"""The real Hub client, against a hub of our own on 127.0.0.1."""

import hashlib
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api

from podium.errors import InputError
from podium.models.hf import open_model
from tests.models.hf.helpers import ask, assert_same_as_generate

COMMITS = {"main": "a" * 40, "v1": "b" * 40}
TOKEN = "hf_made_up"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        listing = path.startswith("/api/models/")
        _, repository, *rest = path.removeprefix("/api/models").strip("/").split("/")
        revision = rest[1] if rest else "main"
        commit = revision if revision in COMMITS.values() else COMMITS.get(revision)
        if repository not in ("tiny", "gated"):
            self.send(404, {"X-Error-Code": "RepoNotFound"})
        elif not commit:
            self.send(404, {"X-Error-Code": "RevisionNotFound"})
        elif listing:
            files = [{"rfilename": name} for name in self.server.files]
            about = {"id": f"org/{repository}", "sha": commit, "siblings": files}
            self.send(200, {}, json.dumps(about).encode())
        elif repository == "gated" and self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.send(401, {"X-Error-Code": "GatedRepo"})
        else:
            body = self.server.files[rest[2]]
            self.server.asked.add(rest[2])
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}
            self.send(200, headers, body)

    def do_HEAD(self):
        self.do_GET()

    def send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(make_folder, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = make_folder()
        server.files = {path.name: path.read_bytes() for path in server.folder.iterdir()}
        server.files |= {"pytorch_model.bin": b"a second copy", "onnx/config.json": b"{}"}
        server.asked = set()
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "hf_another")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def test_weights_come_with_the_first_call_and_then_work_offline(hub, opened, caplog):
    caplog.set_level(logging.INFO, "podium")
    model = opened("org/tiny")
    assert (model.info.endpoint, model.info.version) == ("hf:org/tiny", COMMITS["main"])
    assert hub.asked == {"config.json"}
    assert_same_as_generate(hub.folder, [ask("Hi")], [await model.complete(ask("Hi"))])
    assert hub.asked == {path.name for path in hub.folder.iterdir()}
    await model.close()

    hub.shutdown()
    hub.server_close()
    offline = opened("org/tiny")
    assert offline.info == model.info
    assert_same_as_generate(hub.folder, [ask("Hi")], [await offline.complete(ask("Hi"))])
    notices = [record.message for record in caplog.records if record.name == "podium"]
    assert notices == ["Downloading org/tiny (1 MB)."]
    with pytest.raises(InputError, match="has not been downloaded"):
        opened("org/tiny@v1")


def test_a_revision_resolves_to_its_commit(hub):
    assert open_model("org/tiny@v1", {}).info.version == COMMITS["v1"]
    assert open_model("org/tiny", {"revision": "v1"}).info.version == COMMITS["v1"]
    with pytest.raises(InputError, match="only one"):
        open_model("org/tiny@v1", {"revision": "main"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/typo", "no model org/typo"),
        ("org/tiny@v9", "no revision v9"),
        ("org/gated", "gated.*HF_TOKEN"),
        ("org/tiny/extra", "not a model's name"),
        ("", "not a model's name"),
    ],
)
def test_a_name_that_leads_nowhere_is_explained(hub, name, message):
    with pytest.raises(InputError, match=message):
        open_model(name, {})


def test_hf_token_opens_a_gated_model(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert open_model("org/gated", {}).info.version == COMMITS["main"]
