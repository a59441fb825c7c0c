import json

import pytest

from podium.errors import CallError, Cause, FatalError
from podium.models.hf.options import decoding_for, read_options
from tests.models.hf.helpers import ask, assert_same_as_generate


@pytest.mark.parametrize(
    ("params", "asked", "temperature"),
    [
        ({}, None, 0),
        ({}, 0.5, 0.5),
        ({"temperature": 0}, 0.5, 0),
        ({"do_sample": True}, None, 1),
        ({"do_sample": False}, 0.5, 0),
        ({"top_p": 0.9}, None, 1),
    ],
)
def test_greedy_unless_told_otherwise(params, asked, temperature):
    decoding = decoding_for(ask("Hi", temperature=asked), read_options(params))
    assert decoding.temperature == temperature


async def test_a_parameter_beats_the_request_which_beats_the_default(make_folder, opened):
    model = opened(make_folder(silent_end=True))
    for settings, length in [
        ({}, 12),
        ({"max_tokens": 5}, 5),
        ({"max_tokens": 5, "params": {"max_new_tokens": 7}}, 7),
    ]:
        reply = await model.complete(ask("Hi", **settings))
        assert (reply.usage.output_tokens, reply.ending) == (length, "cut_off")


async def test_a_full_window_is_blamed_on_whichever_took_most_of_it(make_folder, opened):
    model = opened(make_folder(silent_end=True, max_position_embeddings=100))
    reply = await model.complete(ask("Hi", max_tokens=500))
    assert (reply.ending, reply.usage.input_tokens + reply.usage.output_tokens) == ("cut_off", 100)
    for length, consequence in [(70, "needed more than 12"), (82, "no room")]:
        with pytest.raises(CallError, match=consequence) as caught:
            await model.complete(ask("x" * length, max_tokens=500))
        assert caught.value.cause == Cause.OVERFLOW
    assert (await model.complete(ask("x" * 70, max_tokens=12))).ending == "cut_off"


async def test_a_stop_string_ends_the_reply_and_is_left_out(make_folder, opened):
    model = opened(make_folder(silent_end=True))
    whole = (await model.complete(ask("Hi", max_tokens=60))).text
    stop = next(letter for letter in whole[5:] if letter.isalnum() and letter not in whole[:5])
    reply = await model.complete(ask("Hi", max_tokens=60, params={"stop": [stop]}))
    assert (reply.text, reply.ending) == (whole.partition(stop)[0].strip(), "finished")
    assert reply.usage.output_tokens < 60


async def test_a_checkpoints_end_tokens_are_used_and_its_sampling_is_not(make_folder, opened):
    folder = make_folder(silent_end=True)
    settings = {"do_sample": True, "temperature": 5.0, "eos_token_id": [1]}
    (folder / "generation_config.json").write_text(json.dumps(settings))
    assert_same_as_generate(folder, [ask("Hi")], [await opened(folder).complete(ask("Hi"))])
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [*range(260)]}))
    reply = await opened(folder).complete(ask("Hi"))
    assert (reply.text, reply.ending, reply.usage.output_tokens) == ("", "finished", 1)


async def test_overflowed_numbers_are_not_passed_off_as_a_reply(make_folder, opened):
    model = opened(make_folder(initializer_range=0.9, rms_norm_eps=-1e9))
    with pytest.raises(FatalError, match="Set dtype"):
        await model.complete(ask("Hi"))
