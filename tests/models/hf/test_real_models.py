import pytest

from podium.errors import CallError, Cause
from podium.records import Message, Request
from tests.models.hf.helpers import (
    BASE_MODEL,
    CHAT_MODEL,
    ask,
    assert_same_as_generate,
    complete_all,
)


async def test_a_chat_model_answers_as_generate_does(opened):
    model = opened(CHAT_MODEL)
    places = ["France", "the island nation of Japan", "Italy"]
    requests = [ask(f"What is the capital of {place}?", "Be brief.") for place in places]
    replies = await complete_all(model, requests)
    assert "Paris" in replies[0].text
    assert replies[0].ending == "finished"
    assert replies[0].model == f"{CHAT_MODEL}@{model.info.version[:12]}"
    assert replies[0].latency > 0
    assert_same_as_generate(CHAT_MODEL, requests, replies)


async def test_a_base_model_stops_before_the_next_turn_and_is_never_cut_to_fit(opened):
    model = opened(BASE_MODEL)
    example = (Message("user", "Say yes."), Message("assistant", "Yes.")) * 4
    reply = await model.complete(Request((*example, example[0]), answer_tokens=30))
    assert (reply.text, reply.ending) == ("Yes.", "finished")
    with pytest.raises(CallError, match="window holds 1,024") as caught:
        await model.complete(ask("word " * 1100))
    assert (caught.value.cause, caught.value.permanent) == (Cause.OVERFLOW, True)
