import pytest

from podium.errors import CallError, Cause, FatalError, TransientError
from tests.support.adapters import ask, failure
from tests.support.dialects import DIALECTS
from tests.support.scripted import json_response

OLLAMA = DIALECTS["ollama"]
OVERFLOW = OLLAMA.error(*OLLAMA.errors["overflow"])


def card(parameters="", capabilities=("completion",)):
    facts = {"general.architecture": "llama", "llama.context_length": 20_000}
    shown = {"model_info": facts, "parameters": parameters, "capabilities": capabilities}
    return json_response(shown)


@pytest.fixture
def model(connect, server):
    server.card, server.script = card(), OLLAMA.reply("Fig")
    return connect("ollama")


def options_sent(server, name):
    return [sent.body["options"].get(name) for sent in server.received]


async def test_the_window_only_grows_up_to_the_trained_length(model, server, connect):
    for length in (10, 900, 9000, 10, 90_000):
        await model.complete(ask("a" * length))
    await connect("ollama").complete(ask())
    assert options_sent(server, "num_ctx") == [4096, 4096, 8192, 8192, 20_000, 20_000]
    assert {(sent.body["truncate"], sent.body["shift"]) for sent in server.received} == {(0, 0)}


async def test_a_prompt_that_cannot_fit_leaves_the_window_alone(model, server):
    assert (await failure(model, CallError, ask("word " * 30_000))).cause == Cause.OVERFLOW
    await model.complete(ask())
    assert options_sent(server, "num_ctx") == [4096]


async def test_a_model_that_thinks_gets_room_for_it(model, server):
    server.card = card(capabilities=["completion", "thinking"])
    await model.complete(ask(seed=7, params={"think": True}))
    body = server.received[0].body
    assert body["options"] == {"num_predict": 13_312, "num_ctx": 16_384, "seed": 7}
    assert body["think"] is True


async def test_the_users_window_is_kept(model, server):
    server.card, server.script = card("num_ctx     600\nnum_predict  50"), OVERFLOW
    assert "is 600 tokens" in str(await failure(model, CallError, ask("a" * 9000)))
    for params in ({"num_ctx": 512}, {"options": {"num_ctx": 512}}):
        assert "is 512 tokens" in str(await failure(model, CallError, ask(params=params)))
    assert options_sent(server, "num_ctx") == [None, 512, 512]
    assert options_sent(server, "num_predict") == [50] * 3


@pytest.mark.parametrize(
    "too_small", [OVERFLOW, OLLAMA.reply("Fi", ending="cut_off", input_tokens=4090)]
)
async def test_dense_text_gets_a_larger_window_on_the_next_try(model, server, too_small):
    server.script, digits = too_small, ask("7" * 5000, max_tokens=100)
    await failure(model, TransientError, digits)
    server.script = OLLAMA.reply("Fig", input_tokens=5020)
    assert (await model.complete(digits)).text == "Fig"
    assert options_sent(server, "num_ctx") == [4096, 8192]


@pytest.mark.parametrize(("words", "read"), [(1100, 1024), (1100, 514), (5000, 1000)])
async def test_a_cut_by_a_server_that_ignores_the_flags(model, server, words, read):
    server.script = OLLAMA.reply("Fig", input_tokens=read)
    error = await failure(model, CallError, ask("word " * words, params={"num_ctx": 1024}))
    assert (error.cause, error.permanent) == (Cause.TRUNCATED, True)


async def test_a_missing_model_names_the_command_that_fetches_it(connect, server):
    server.script = OLLAMA.error(*OLLAMA.errors["name"])
    error = await failure(connect("ollama", "tiny:1b"), FatalError)
    assert str(error).endswith("ollama pull tiny:1b")


@pytest.mark.parametrize(
    ("read", "native", "is_cut", "calls"),
    [
        (512, OVERFLOW, True, 2),
        (258, OVERFLOW, True, 2),
        (512, OLLAMA.reply("F"), False, 2),
        (512, json_response({"error": "no such route"}, 404), False, 2),
        (400, OVERFLOW, False, 1),
    ],
)
async def test_v1_is_checked_natively_at_the_length_of_a_window(
    connect, server, read, native, is_cut, calls
):
    reply = DIALECTS["openai"].reply("Fig", input_tokens=read, system_fingerprint="fp_ollama")
    server.script = lambda sent: native if sent.path == "/api/chat" else reply
    model = connect("openai", url=f"{server.url}/v1")
    if is_cut:
        assert (await failure(model, CallError)).cause == Cause.TRUNCATED
    else:
        assert (await model.complete(ask())).text == "Fig"
    assert len(server.received) == calls
