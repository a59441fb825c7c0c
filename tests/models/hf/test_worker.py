import asyncio
import signal
import subprocess
import sys
import threading
import weakref

import pytest
import torch

from podium.models.hf import devices, network, open_model
from tests.models.hf.helpers import ask, assert_same_as_generate, complete_all, until


@pytest.fixture
def loads(monkeypatch):
    """For each load: its folder, how many others were in memory, and the network, weakly."""
    seen = []
    load = network.load

    def recording(checkpoint, placement):
        others = sum(alive() is not None for *_, alive in seen)
        loaded = load(checkpoint, placement)
        seen.append((checkpoint.weights.folder, others, weakref.ref(loaded)))
        return loaded

    monkeypatch.setattr(network, "load", recording)
    return seen


async def test_two_seats_share_one_copy_until_both_are_closed(make_folder, opened, loads):
    folder = make_folder()
    first, second = opened(folder), opened(folder, temperature=1)
    assert not loads
    await asyncio.gather(first.complete(ask("Hi")), second.complete(ask("Hi")))
    await first.close()
    await second.complete(ask("Again"))
    [(_, _, alive)] = loads
    await second.close()
    await until(lambda: alive() is None)


@pytest.mark.parametrize("room_for_both", [True, False])
async def test_seats_take_turns_without_thrashing_only_if_they_must(
    room_for_both, make_folder, opened, loads, monkeypatch
):
    folders = [make_folder(seed=seed) for seed in (1, 2)]
    size = (folders[0] / "model.safetensors").stat().st_size * (100 if room_for_both else 2)
    monkeypatch.setattr(devices, "memory", lambda _: (size, size))
    requests = [ask(f"Question {index}", max_tokens=3) for index in range(6)]

    async def with_gaps(model):
        replies = []
        for request in requests:
            replies.append(await model.complete(request))
            await asyncio.sleep(0.005)
        return replies

    results = await asyncio.gather(*(with_gaps(opened(folder)) for folder in folders))
    assert [load[:2] for load in loads] == [(folders[0], 0), (folders[1], int(room_for_both))]
    for folder, replies in zip(folders, results, strict=True):
        assert_same_as_generate(folder, requests, replies)


async def test_a_cancelled_request_is_dropped_and_its_batch_goes_on(make_folder, opened, passes):
    folder = make_folder(silent_end=True)
    model = opened(folder)
    kept = ask("Stay", max_tokens=200)
    tasks = [asyncio.create_task(model.complete(r)) for r in (ask("Go", max_tokens=3000), kept)]
    await until(lambda: passes and len(passes[-1]) == 2)
    tasks[0].cancel()
    assert_same_as_generate(folder, [kept], [await tasks[1]])
    assert len(passes[-1]) == 1


async def test_close_breaks_off_a_pass_between_layers(make_folder, opened, loads):
    model = opened(make_folder())
    inside, closing, layers = threading.Event(), threading.Event(), []

    def hold(module, inputs, output):
        layers.append(type(module))
        inside.set()
        closing.wait()

    with torch.nn.modules.module.register_module_forward_hook(hold):
        call = asyncio.create_task(model.complete(ask("x" * 2000)))
        await until(inside.is_set)
        asyncio.get_running_loop().call_soon(closing.set)
        await model.close()
        await until(lambda: loads[0][2]() is None)
    assert call.cancelled()
    assert len(layers) <= 2


def test_a_model_works_again_in_a_later_event_loop(make_folder):
    model = open_model(str(make_folder()), {})

    async def session():
        [reply] = await complete_all(model, [ask("Hi")])
        await model.close()
        return reply.text

    assert asyncio.run(session()) == asyncio.run(session()) != ""


SCRIPT = """
import asyncio, sys
from podium.models.hf import open_model
from podium.records import Message, Request

async def main():
    model = open_model(sys.argv[1], {})
    assert "torch" not in sys.modules
    await model.complete(Request((Message("user", "Hi"),), max_tokens=1))
    call = asyncio.create_task(model.complete(Request((Message("user", "x" * 10**6),))))
    await asyncio.sleep(1)
    print("working", flush=True)
    await call

try:
    asyncio.run(main())
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_process_cleanly_and_nothing_was_printed(make_folder):
    folder = make_folder(max_position_embeddings=2 * 10**6)
    command = [sys.executable, "-c", SCRIPT, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"working\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == (b"", b"")
        finally:
            process.kill()
    assert process.returncode == 130
