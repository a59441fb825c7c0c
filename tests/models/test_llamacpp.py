"""`llamacpp/./FILE.gguf`, against a real llama-server and a tiny model."""

import asyncio
import os
import re
import shutil
import signal
from pathlib import Path

import psutil
import pytest

import podium
from podium.contests.quiz.records import stored_answers
from podium.engine.reader import read_journal
from podium.errors import CallError, Cause, FatalError, InputError
from podium.models.bare import as_raw
from podium.models.endpoint import Timeouts
from podium.models.llamacpp.model import FileModel
from tests.models.hf.helpers import ask
from tests.support.adapters import failure
from tests.support.gguf_files import header, write_gguf
from tests.support.in_process import podium_command
from tests.support.runs import start, wait_until

TINY = "llamacpp/./tiny.gguf"
FACTS = {"general.architecture": "llama", "llama.context_length": 64, "words": ["a", "b"]}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """`noise` writes random bytes. The others write only letters, and never stop."""
    from safetensors.torch import load_file, save_file

    from tests.support.tiny_models import byte_tokenizer, save_tiny_model

    home = tmp_path_factory.mktemp("llamacpp")
    write_gguf(save_tiny_model(home / "chat"), home / "noise.gguf")
    weights = load_file(home / "chat" / "model.safetensors")
    for token, row in byte_tokenizer(None).get_vocab().items():
        weights["lm_head.weight"][row] *= bool(re.fullmatch("[A-Za-z]", token))
    save_file(weights, home / "chat" / "model.safetensors", {"format": "pt"})
    shutil.copytree(home / "chat", home / "base", ignore=shutil.ignore_patterns("*.jinja"))
    write_gguf(home / "chat", home / "tiny.gguf")
    write_gguf(home / "base", home / "base.gguf")
    return home


@pytest.fixture
def real(require, made, folder, caplog):
    caplog.set_level("INFO", "podium")
    require("llama-server")
    shutil.copytree(made, folder, dirs_exist_ok=True)
    os.environ["LLAMA_ARG_THREADS"] = "1"
    yield
    assert not servers()


@pytest.fixture
async def opened(real):
    models = []
    yield lambda name="./tiny.gguf": models.append(FileModel(name, Timeouts())) or models[-1]
    for model in models:
        await model.close()


def servers():
    """And their keepers, if they hold a file of this test."""
    held = f"{Path.cwd()}{os.sep}"
    found = psutil.process_iter(["cmdline"])
    return [one for one in found if any(held in word for word in one.info["cmdline"] or ())]


def llama_server():
    return next((one for one in servers() if one.name() == "llama-server"), None)


def sizes(text):
    return re.findall(r"with (\d+) slots? of ([\d,]+) tokens", text)


def replies(run, seat):
    with read_journal(Path(run)) as journal:
        return {
            slot.key.replace(seat, ""): (reply.text, reply.usage.input_tokens)
            for slot, trial in stored_answers(journal)
            for reply in [trial.record.reply]
            if slot.key.endswith(f"/{seat}")
        }


def quiz(*flags, expect=0):
    words = ["sums.csv", "--max-tokens", 3, "--no-report", "--json"]
    return podium_command("quiz", *words, *flags, expect=expect)


def test_it_answers_as_hf_does_with_a_template_without_one_and_raw(real, sums, caplog):
    seats = {
        "chat-hf": "hf/./chat",
        "chat-file": TINY,
        "raw-hf": {"model": "hf/./chat", "raw": True},
        "raw-file": {"model": TINY, "raw": True},
        "base-hf": "hf/./base",
        "base-file": "llamacpp/./base.gguf",
    }
    result = podium.quiz(sums(3), seats, max_tokens=3, system="Add.", report=False)
    assert result.complete and {seat.cost for seat in result.contestants} == {0}
    said = {seat: replies(result.run, seat) for seat in seats}
    for kind in ("chat", "raw", "base"):
        assert len(said[f"{kind}-file"]) == 3 and said[f"{kind}-file"] == said[f"{kind}-hf"]
    assert said["chat-file"] != said["raw-file"] != said["base-file"]
    # One server for each file, with a slot for each call.
    assert sorted(sizes(caplog.text)) == [("3", "512"), ("6", "512")]


def test_stored_replies_start_no_server_until_the_file_changes(real, sums, caplog):
    sums(4)
    os.environ.update(http_proxy="socks5://127.0.0.1:1", no_proxy="", NO_PROXY="")
    quiz("-m", TINY, "--concurrency", 2, "--out", "run")
    assert sizes(caplog.text) == [("2", "512")]
    os.environ["PATH"] = ""
    quiz("-m", TINY, "--dry-run")
    quiz("-m", TINY, "--out", "run")
    podium_command("resume", "run")
    assert quiz("-m", TINY, "--reuse", "run").json["reused"]["replies"] == 4

    shutil.copy("base.gguf", "tiny.gguf")
    assert "version was" in quiz("-m", TINY, "--out", "run", expect=2).err
    assert "llama-server is not on PATH" in quiz("-m", TINY, "--reuse", "run", expect=2).err


async def test_the_window_grows_up_to_the_trained_length(opened, caplog):
    model = opened()
    # A byte is a token here, so the estimates are too low.
    asked = [ask("a" * length, max_tokens=2) for length in (1, 700, 2)]
    said = await asyncio.gather(*map(model.complete, asked))
    assert [reply.usage.input_tokens - said[0].usage.input_tokens for reply in said] == [0, 699, 1]
    reply = await model.complete(ask("a" * 990, max_tokens=30))
    assert (reply.ending, reply.usage.output_tokens) == ("cut_off", 30)
    assert [window for _, window in sizes(caplog.text)] == ["512", "1,024", "2,048"]

    for length in (5000, 4070):
        error = await failure(model, CallError, ask("a" * length, max_tokens=30))
        assert error.cause == Cause.OVERFLOW
    assert sizes(caplog.text)[3:] == [("1", "4,096")]


async def test_it_listens_on_loopback_and_is_started_again_after_a_crash(opened):
    model = opened()
    before = await model.complete(ask("Hi"))
    server = llama_server()
    assert {c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    server.kill()
    wait_until(lambda: not servers())
    assert (await model.complete(ask("Hi"))).text == before.text


async def test_sampling_and_the_penalty_are_as_wide_as_with_hf(opened):
    model = opened()

    async def said(params, **options):
        return (await model.complete(ask("ab" * 99, seed=1, params=params, **options))).text

    sampled, penalised = {"temperature": 50, "max_tokens": 20}, {"repetition_penalty": 99}
    assert await said({}, **sampled) != await said({"top_k": 40}, **sampled)
    penalised["max_tokens"] = 90
    assert await said({}, **penalised) != await said({"repeat_last_n": 64}, **penalised)


async def test_a_lone_stop_string_ends_a_raw_reply(opened):
    model = opened()
    whole = (await model.complete(as_raw(ask("Hi")))).text
    reply = await model.complete(as_raw(ask("Hi", params={"stop": whole[5]})))
    assert (reply.text, reply.ending) == (whole.partition(whole[5])[0], "finished")


async def test_bytes_that_are_no_text_are_the_models_own_result(opened):
    reply = await opened("./noise.gguf").complete(ask("Hi", max_tokens=40))
    # Builds that cannot parse such a reply report it as an error of their own.
    assert reply.ending == "malformed" or "\ufffd" in reply.text


async def test_a_file_that_changes_during_a_run_is_not_loaded(opened):
    model = opened()
    shutil.copy("base.gguf", "tiny.gguf")
    assert "changed while" in str(await failure(model, FatalError))


def test_weights_that_are_cut_short_give_the_servers_reason(real, sums, folder):
    os.truncate("tiny.gguf", Path("tiny.gguf").stat().st_size - 5000)
    with pytest.raises(InputError, match=r"could not load .*tiny.gguf.*corrupted or incomplete"):
        podium.quiz(sums(1), TINY)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_server_ends_with_podium(real, sums, number):
    with start("quiz", sums(500), "-m", TINY) as running:
        wait_until(llama_server)
        running.send_signal(number)
        running.communicate(timeout=60)
    if number == signal.SIGKILL:
        wait_until(lambda: not servers())
    else:
        assert running.returncode == 128 + number and not servers()


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux ties a process to its parent")
async def test_the_server_ends_with_its_keeper(opened):
    await opened().complete(ask("Hi"))
    llama_server().parent().kill()
    wait_until(lambda: not servers())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no file"),
        (b"", "not a GGUF file"),
        (b"version https://git-lfs", "not a GGUF file"),
        (header(FACTS)[:-12], "damaged, or incomplete"),
        (header(FACTS)[:24] + b"\xff" * 64, "damaged, or incomplete"),
        (header({"general.architecture": "clip"}), "holds no language model"),
    ],
)
def test_a_bad_file_is_named_before_anything_starts(sums, folder, content, message):
    if content is not None:
        (folder / "tiny.gguf").write_bytes(content)
    with pytest.raises(InputError, match=message):
        podium.quiz(sums(1), TINY)


def test_every_part_of_a_split_model_counts(folder):
    first, second = (folder / f"m-0000{n}-of-00002.gguf" for n in (1, 2))
    first.write_bytes(header(FACTS))
    with pytest.raises(InputError, match=second.name):
        FileModel(str(first), Timeouts())
    versions = set()
    for weights in (b"old", b"new"):
        second.write_bytes(weights)
        versions.add(FileModel(str(first), Timeouts()).info.version)
    assert len(versions) == 2


def test_a_running_server_still_answers_to_a_name_that_is_a_path(serve, sums, folder, caplog):
    server = serve()
    sums(1)
    (folder / "tiny.gguf").write_bytes(header(FACTS))
    os.environ["LLAMACPP_BASE_URL"] = server.base_url
    quiz("-m", TINY, "-m", "llamacpp/name", "--out", "run")
    assert "LLAMACPP_BASE_URL is set" in caplog.text
    assert {request.model for request in server.requests} == {"./tiny.gguf", "name"}
    # Its run goes on with a server, even at the usual address.
    del os.environ["LLAMACPP_BASE_URL"]
    refusal = quiz("-m", TINY, "-m", "llamacpp/name", "--out", "run", "--dry-run", expect=2).err
    assert refusal.count("now http://127.0.0.1:9931/v1") == 2
