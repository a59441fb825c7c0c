"""One `llama-server`, from its start on a free loopback port to its end."""

import asyncio
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from podium.errors import Cause, FatalError, ModelError
from podium.models.endpoint import Endpoint, Timeouts
from podium.models.http import HttpClient
from podium.models.openai import OpenAIModel
from podium.models.services import SERVICES
from podium.text import shorten

_KEEPER = Path(__file__).with_name("keeper.py")
_SERVICE = replace(SERVICES["llamacpp"], start_advice="It has crashed, or run out of memory.")
# As variables, which an older build ignores and a user can override. Old prompts would
# otherwise be kept in up to 8 GB of memory.
_PREFERENCES = {"LLAMA_ARG_CACHE_RAM": "0", "LLAMA_OFFLINE": "1"}
_POLL_S = 0.03
_LOG_END_BYTES = 16_384
_COMPLAINT = re.compile("error|failed|invalid|unable|cannot|couldn't", re.IGNORECASE)


class Process:
    def __init__(self, path: Path, window: int, slots: int, timeouts: Timeouts) -> None:
        """`window` is each slot's own, so that no call takes room from another."""
        program = shutil.which("llama-server")
        if program is None:
            raise FatalError(
                Cause.SETUP,
                f"{path.name} needs llama.cpp, and llama-server is not on PATH. Install it, as "
                "with `brew install llama.cpp` or `conda install -c conda-forge llama.cpp`.",
            )
        self.window, self.slots, self.is_ready = window, slots, False
        self._path = path
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        # The key keeps out the machine's other users, and pages in a browser.
        key, url = secrets.token_hex(16), f"http://127.0.0.1:{port}"
        self._root = Endpoint("llamacpp", _SERVICE, url, key=key, timeouts=timeouts, is_direct=True)
        self.model = OpenAIModel(path.name, replace(self._root, url=f"{url}/v1"))
        command = [
            *(program, "--model", path, "--alias", path.name, "--jinja", "--no-context-shift"),
            *("--host", "127.0.0.1", "--port", port),
            *("--ctx-size", window * slots, "--parallel", slots),
        ]
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", _KEEPER, *map(str, command)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            env=_PREFERENCES | os.environ | {"LLAMA_API_KEY": key},
            # A signal to Podium's whole group must leave the keeper to do its work.
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        return self._keeper.poll() is None

    async def load(self) -> None:
        patience = self._root.timeouts.idle_s
        client, deadline = HttpClient(self._root, None), time.monotonic() + patience
        try:
            while self.is_alive and time.monotonic() < deadline:
                with suppress(ModelError):
                    # Another server may have taken the port first.
                    if (await client.get("/props")).get("model_path") == str(self._path):
                        self.is_ready = True
                        return
                await asyncio.sleep(_POLL_S)
        finally:
            await client.close()
        why = f"It took over {patience:g} s (idle_timeout_s)." if self.is_alive else self._why()
        raise FatalError(Cause.SETUP, f"llama-server could not load {self._path}. {why}")

    async def stop(self) -> None:
        self.is_ready = False
        # A byte, since a forked copy of Podium would hold the pipe open.
        if pipe := self._keeper.stdin:
            with suppress(OSError, ValueError), pipe:
                pipe.write(b"\n")
        self._log.close()
        await self.model.close()
        await asyncio.to_thread(self._keeper.wait)

    def _why(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_END_BYTES))
        lines = self._log.read().decode(errors="replace").splitlines()
        if complaint := next(filter(_COMPLAINT.search, lines), None):
            return f"It said: {shorten(complaint, 400)}"
        return f"It ended with code {self._keeper.returncode}, perhaps for want of memory."
