"""The tests share a cluster, and the last two use it up."""

import json
import os
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import podium
from podium.commands.tune.prepare import tune
from podium.contests.quiz.records import stored_answers
from podium.engine.reader import read_journal
from podium.errors import FatalError
from podium.models import local_embedder
from podium.models.cluster import connection, model
from podium.models.hf import open_model
from podium.models.hf.worker import WORKER
from tests.models.hf.helpers import ask
from tests.support import fake_openai
from tests.support.runs import questions_sent, start, wait_until

SHORT = {"max_tokens": 6, "report": False}


def replies(run):
    """By question and seat."""
    with read_journal(run) as journal:
        return {
            slot.key: (reply.text, reply.usage, reply.ending)
            for slot, trial in stored_answers(journal)
            for reply in [trial.record.reply]
        }


def stored_calls(run):
    try:
        uri = f"{(run / 'journal.sqlite').as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as journal:
            return journal.execute("select * from calls").fetchall()
    except sqlite3.OperationalError:
        return []


@pytest.fixture
def not_here(monkeypatch):
    """Call it, and from then on no model may run in this process."""
    return lambda: monkeypatch.setattr(WORKER, "submit", None)


def test_everything_listens_on_loopback_alone(cluster):
    for process in cluster.processes.values():
        listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
        assert set(listening) == {"127.0.0.1"}


def test_results_match_a_local_run_with_one_load_for_each_worker(cluster, tiny, sums, not_here):
    def start_counting(dask_worker):
        from podium.models.hf import network

        load, dask_worker.loads = network.load, []
        network.load = lambda *given: dask_worker.loads.append(1) or load(*given)

    seats = {"greedy": tiny, "sampled": {"model": tiny, "params": {"temperature": 1}}}
    seats["raw"] = {"model": tiny, "raw": True}
    local = podium.quiz(sums(24), seats, **SHORT)
    cluster.client.run(start_counting)
    not_here()
    remote = podium.quiz("sums.csv", seats, cluster=cluster.address, **SHORT)

    assert remote.complete
    assert replies(remote.run) == replies(local.run)
    assert len({text for text, *_ in replies(local.run).values()}) > 24
    work = cluster.client.run(
        lambda dask_worker: (len(dask_worker.loads), dask_worker.state.executed_count)
    )
    assert [loads for loads, _ in work.values()] == [1, 1]
    assert 2 <= sum(tasks for _, tasks in work.values()) <= 30


def test_a_tuned_models_weights_travel_to_the_workers(cluster, tiny, sums, not_here):
    tune(sums(30), tiny, name="amy", n=9, learning_rate=0.02, report=False)
    local = podium.quiz("sums.csv", ["amy", f"base={tiny}"], n=8, **SHORT)
    not_here()
    remote = podium.quiz("sums.csv", ["amy", f"base={tiny}"], n=8, cluster=cluster.address, **SHORT)
    said = replies(remote.run)
    assert said == replies(local.run)
    assert all(said[key] != said[key.replace("amy", "base")] for key in said if "amy" in key)
    assert list(cluster.folder.rglob("adapter_model.safetensors"))


def test_retrieval_through_the_cluster_gives_the_same_prompts(cluster, sums, monkeypatch):
    def prompts_sent(**options):
        os.environ["PODIUM_EMBEDDING_CACHE"] = f"cache-{len(options)}"
        with fake_openai.running() as server:
            os.environ["OPENAI_BASE_URL"] = server.base_url
            settings = {"rag": True, "rag_k": 2, "split": 0.7, "report": False, **options}
            assert podium.quiz(sums(20), "openai/any", **settings).complete
            return sorted(request.texts for request in questions_sent(server))

    local = prompts_sent()
    monkeypatch.setattr(local_embedder, "embed_batch", None)
    assert prompts_sent(cluster=cluster.address) == local
    assert len(set(map(str, local))) == 12


def test_an_overflow_on_a_worker_fails_that_question_alone(cluster, tiny, folder):
    rows = [{"question": text, "answer": "x"} for text in ("Short?", "Long " * 200)]
    (folder / "q.json").write_text(json.dumps(rows))
    result = podium.quiz("q.json", tiny, cluster=cluster.address, **SHORT)
    assert (result.complete, result.contestants[0].n, result.contestants[0].failed) == (True, 1, 1)
    assert "context overflow" in " ".join(result.warnings)


def test_a_worker_with_another_podium_is_named(cluster, tiny, sums, monkeypatch):
    monkeypatch.setattr(model, "__version__", "99")
    with pytest.raises(podium.InputError, match=r"worker tcp://127.0.0.1:\d+ failed.*Install 99"):
        podium.quiz(sums(2), tiny, cluster=cluster.address, **SHORT)


def test_a_wrong_address_is_named(tiny, sums, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_TIMEOUT_S", 0.2)
    for address in ("", "http://127.0.0.1:1", "127.0.0.1"):
        with pytest.raises(podium.InputError, match="should be a Dask scheduler's address"):
            podium.quiz(sums(2), tiny, cluster=address)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(podium.InputError, match="Cannot reach the Dask scheduler at tcp://"):
            podium.quiz("sums.csv", tiny, cluster=f"127.0.0.1:{ours.getsockname()[1]}")


async def test_a_scheduler_lost_between_calls_fails_the_next(cluster, tiny):
    link = connection.Cluster(cluster.address)
    seat = model.ClusterModel(open_model(tiny.removeprefix("hf/"), {}), link)
    # As Dask does once it has given up on reconnecting.
    await (await link._client()).close()
    for call in (seat.complete(ask("Hi")), link.count_workers(), link.share("key", bytes)):
        with pytest.raises(FatalError, match="Lost the Dask scheduler"):
            await call
    await seat.close()


def test_a_killed_coordinator_resumes_with_or_without_the_cluster(
    cluster, tiny, sums, folder, not_here
):
    run, flags = folder / "run", ["--cluster", cluster.address, "--no-report"]
    words = ["quiz", sums(48), "-m", tiny, "--max-tokens", 6, "--concurrency", 1, "--out", run]
    with start(*words, *flags) as coordinator:
        try:
            wait_until(lambda: len(stored_calls(run)) > 8 or coordinator.poll() is not None)
        finally:
            coordinator.kill()
    before = stored_calls(run)
    assert 8 < len(before) < 48
    local = podium.quiz("sums.csv", tiny, **SHORT)
    not_here()
    assert podium.resume(run, concurrency=64, cluster=cluster.address, report=False).complete
    on_cluster = stored_calls(run)
    assert set(before) < set(on_cluster)

    podium.quiz("sums.csv", tiny, out=run, **SHORT)
    assert stored_calls(run) == on_cluster
    assert replies(run) == replies(local.run)


def test_a_worker_killed_with_a_batch_in_hand_loses_nothing(cluster, tiny, sums, folder):
    local, run = podium.quiz(sums(48), tiny, **SHORT), folder / "run"
    with ThreadPoolExecutor(1) as pool:
        options = {"cluster": cluster.address, "concurrency": 4, "out": run, **SHORT}
        playing = pool.submit(podium.quiz, "sums.csv", tiny, **options)
        try:
            wait_until(lambda: len(stored_calls(run)) > 8)
            cluster.processes["one"].suspend()
            wait_until(lambda: cluster.on_scheduler(lambda all_: len(all_["one"].processing)))
            assert not playing.done()
        finally:
            cluster.kill("one")
    result = playing.result()
    assert (result.complete, result.contestants[0].failed) == (True, 0)
    assert replies(run) == replies(local.run)


def test_a_lost_scheduler_leaves_a_run_to_finish_here(cluster, tiny, sums, folder, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_TIMEOUT_S", 2)
    run = folder / "run"
    with ThreadPoolExecutor(1) as pool:
        options = {"cluster": cluster.address, "concurrency": 2, "out": run, **SHORT}
        playing = pool.submit(podium.quiz, sums(48), tiny, **options)
        try:
            wait_until(lambda: len(stored_calls(run)) > 4)
            cluster.client.close()
        finally:
            cluster.kill("scheduler")
    assert not playing.result().complete
    assert "Lost the Dask scheduler" in playing.result().warnings[0]
    before = stored_calls(run)
    assert podium.resume(run, concurrency=64, report=False).contestants[0].n == 48
    assert {call for call in before if "Lost" not in str(call)} < set(stored_calls(run))
