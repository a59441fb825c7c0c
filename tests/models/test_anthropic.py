import pytest

from podium.errors import CallError, Cause, TransientError
from podium.records import Usage
from tests.support.adapters import ask, failure
from tests.support.dialects import DIALECTS
from tests.support.scripted import json_response

ANTHROPIC = DIALECTS["anthropic"]


@pytest.fixture
def model(connect):
    return connect("anthropic")


def refusal(message):
    return ANTHROPIC.error(400, "invalid_request_error", message)


def limits_sent(server):
    return [sent.body["max_tokens"] for sent in server.received]


async def test_a_whole_message_with_thinking_blocks(model, server):
    blocks = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "s"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "Fig"},
    ]
    server.script = json_response(ANTHROPIC.message(blocks, "end_turn", 9))
    reply = await model.complete(ask(params={"stream": False}))
    assert (reply.text, reply.reasoning, reply.usage) == ("Fig", "Hmm.", Usage(30, 9, 20, 4))
    assert server.received[0].headers["anthropic-version"] == "2023-06-01"


async def test_a_thinking_budget_and_an_effort_leave_the_answer_its_room_and_schema(model, server):
    server.script = ANTHROPIC.reply("{}")
    thinking = {"type": "enabled", "budget_tokens": 40_000}
    params = {"thinking": thinking, "output_config": {"effort": "low"}}
    await model.complete(ask(schema={"type": "object"}, params=params))
    body = server.received[0].body
    ANTHROPIC.check_request(body)
    assert (body["max_tokens"], body["output_config"].keys()) == (72_000, {"effort", "format"})


async def test_a_lower_maximum_is_learnt_but_the_users_limit_is_not_changed(model, server):
    server.script = refusal("max_tokens: 32000 > 8192, which is the maximum allowed")
    await failure(model, TransientError)
    await failure(model, CallError)
    await failure(model, CallError, ask(max_tokens=9000))
    assert limits_sent(server) == [32_000, 8192, 9000]


async def test_our_limit_does_not_push_a_long_prompt_out_of_the_window(model, server):
    words = "input length and `max_tokens` exceed context limit: {} + 32000 > 200000"
    server.script = refusal(words.format(190_000))
    await failure(model, TransientError, ask("long"))
    server.script = ANTHROPIC.reply("Fig")
    await model.complete(ask("long"))
    server.script = refusal(words.format(199_990))
    assert (await failure(model, CallError, ask("longer"))).cause == Cause.OVERFLOW
    assert limits_sent(server) == [32_000, 10_000, 32_000]
