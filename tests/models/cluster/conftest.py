"""A real scheduler and two worker processes, which listen on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest
import torch
from distributed import Client

from tests.support.runs import wait_until
from tests.support.tiny_models import save_tiny_model

# Even with the dashboard off, each serves its health over HTTP, by default on every interface.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class RunningCluster:
    folder: Path
    stack: ExitStack
    address: str = ""
    client: Client | None = None
    processes: dict[str, psutil.Popen] = field(default_factory=dict)

    def start(self, name, role, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *words, *LOOPBACK]
        log = self.stack.enter_context((self.folder / f"{name}.log").open("wb"))
        environment = os.environ | {
            "OMP_NUM_THREADS": "1",
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        process = psutil.Popen(
            command, cwd=self.folder, env=environment, stdout=log, stderr=subprocess.STDOUT
        )
        self.processes[name] = process
        self.stack.callback(self.kill, name)

    def add_worker(self, name):
        self.start(name, "worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny")

    def kill(self, name):
        with suppress(psutil.NoSuchProcess):
            self.processes[name].kill()
        self.processes[name].wait()

    def on_scheduler(self, read):
        """`read` takes the scheduler's state of each worker, by name."""
        return self.client.run_on_scheduler(
            lambda dask_scheduler: read({w.name: w for w in dask_scheduler.workers.values()})
        )


@contextmanager
def running_cluster(folder, workers):
    with ExitStack() as stack:
        cluster, card = RunningCluster(folder, stack), folder / "scheduler.json"
        cluster.start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(card))
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        cluster.address = json.loads(card.read_text())["address"]
        for name in workers:
            cluster.add_worker(name)
        cluster.client = Client(cluster.address, set_as_default=False)
        stack.callback(cluster.client.close)
        cluster.client.wait_for_workers(len(workers), timeout=120)
        yield cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), ["one", "two"]) as running:
        yield running


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("tiny")
    yield f"hf/{save_tiny_model(folder, silent_end=True, max_position_embeddings=512)}"
    torch.set_num_threads(before)
