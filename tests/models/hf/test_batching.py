import asyncio

import pytest
import torch

from podium.errors import CallError
from podium.models.hf import devices, network
from podium.models.hf.batch import PaddedBatch
from podium.models.hf.checkpoint import find_checkpoint
from podium.models.hf.network import Network
from podium.models.hf.options import read_options
from podium.models.hf.prefill import Prefiller
from tests.models.hf.helpers import ask, assert_same_as_generate, complete_all, until

RULES = "These rules open every prompt, and are long enough to be worth sharing."
MIXED = [
    ask("a" * (3 + 7 * index) + str(index), RULES if index % 3 else "", max_tokens=4 + index)
    for index in range(9)
]
ARCHITECTURES = {
    "llama": ({}, True),
    "gpt2": ({}, True),
    "mistral": ({"sliding_window": 16}, True),
    "gemma3_text": (
        {
            "sliding_window": 16,
            "head_dim": 8,
            "layer_types": ["sliding_attention", "full_attention"],
        },
        True,
    ),
    "bloom": ({}, False),
    "mamba": ({"state_size": 4}, False),
    "lfm2": ({"layer_types": ["conv", "full_attention"]}, False),
}


@pytest.mark.parametrize("kind", ARCHITECTURES)
async def test_every_kind_of_cache_gives_the_answers_of_generate(kind, make_folder, opened, passes):
    settings, batches = ARCHITECTURES[kind]
    folder = make_folder(kind, **settings)
    replies = await complete_all(opened(folder), MIXED)
    assert (max(map(len, passes)) > 1) == batches
    assert_same_as_generate(folder, MIXED, replies)


async def test_long_equal_and_nested_prompts_give_the_answers_of_generate(make_folder, opened):
    folder = make_folder()
    story = "".join(f"Line {index}. " for index in range(130))
    texts = [story, story, story[:700] + "!", story[:700] + "?", story[:40], "", "z" + story]
    requests = [ask(text, max_tokens=70) for text in texts]
    assert_same_as_generate(folder, requests, await complete_all(opened(folder), requests))


async def test_a_prompt_of_one_token_is_answered(make_folder, opened):
    folder = make_folder(template="{{ messages[-1].content }}")
    assert_same_as_generate(folder, [ask("a")], [await opened(folder).complete(ask("a"))])


async def test_a_shared_prefix_is_computed_once_even_across_batches(make_folder, opened, passes):
    model = opened(make_folder())
    for first in (0, 8):
        requests = [ask(f"{first + n:02}", RULES * 8, max_tokens=1) for n in range(8)]
        replies = await complete_all(model, requests)
    read = sum(len(row) for tokens in passes for row in tokens)
    assert read < replies[0].usage.input_tokens + 16 * 16


def test_each_family_of_long_prompts_shares_its_own_opening(make_folder, passes):
    checkpoint = find_checkpoint(str(make_folder()), read_options({}), None)
    prefiller = Prefiller(network.load(checkpoint, devices.place(checkpoint)))
    prompts = [
        [family] * shared + [9] * 600 for family in (1, 2) for shared in (100, 200, 300, 400)
    ]
    with torch.inference_mode():
        assert len(dict(prefiller.read(dict(enumerate(prompts))))) == 8
    assert sum(len(row) for tokens in passes for row in tokens) == 2 * (400 + 4 * 600)


async def test_finished_rows_leave_and_new_ones_join_a_rambler(make_folder, opened, passes):
    folder = make_folder(silent_end=True)
    model = opened(folder)
    rambling = ask("Go on.", max_tokens=400)
    rambler = asyncio.create_task(model.complete(rambling))
    await until(lambda: len(passes) > 3)
    replies = await complete_all(model, MIXED)
    assert not rambler.done()
    replies.append(await rambler)
    assert max(map(len, passes)) == len(MIXED) + 1
    assert len(passes[-1]) == 1
    assert_same_as_generate(folder, [*MIXED, rambling], replies)


async def test_a_batch_is_not_stretched_by_ever_longer_rows(make_folder, opened, monkeypatch):
    step, spreads = PaddedBatch.next_logits, []

    def measuring(batch):
        spreads.append(batch.width / min(len(row.tokens) for row in batch.rows))
        return step(batch)

    monkeypatch.setattr(PaddedBatch, "next_logits", measuring)
    requests = [ask("a" * length, max_tokens=30) for length in (200, 400, 800)]
    await complete_all(opened(make_folder(silent_end=True)), requests)
    assert 1.5 < max(spreads) < 2.5


async def test_a_sampled_reply_depends_on_its_seed_and_not_on_its_batch(make_folder, opened):
    model = opened(make_folder(), top_p=0.95, top_k=50, repetition_penalty=1.1)
    requests = [ask("Pick.", temperature=1.0, seed=seed) for seed in range(5)]
    together = [reply.text for reply in await complete_all(model, requests + MIXED)][:5]
    assert together == [(await model.complete(request)).text for request in requests]
    assert len(set(together)) == 5


@pytest.mark.parametrize("params", [{"top_k": 1}, {"top_p": 1e-6}, {"temperature": 1e-9}])
async def test_logprob_is_that_of_the_raw_distribution(params, make_folder, opened):
    folder = make_folder()
    reply = await opened(folder, **params).complete(ask("Pick.", temperature=3.0, seed=1))
    assert_same_as_generate(folder, [ask("Pick.")], [reply])


async def test_batches_stay_within_memory_as_replies_grow(make_folder, opened, monkeypatch):
    bytes_per_token, most_cells, sizes = 2 * 2 * 16 * 4, 600, []
    monkeypatch.setattr(devices, "cache_budget", lambda _: most_cells * bytes_per_token)
    step = PaddedBatch.next_logits

    def measuring(batch):
        sizes.append(sum(store.nbytes for layer in batch._layers for store in layer.stores))
        return step(batch)

    monkeypatch.setattr(PaddedBatch, "next_logits", measuring)
    folder = make_folder(silent_end=True)
    requests = [ask(f"Question {index}", max_tokens=140) for index in range(6)]
    replies = await complete_all(opened(folder), requests)
    assert most_cells / 2 < max(sizes) / bytes_per_token <= most_cells
    assert_same_as_generate(folder, requests, replies)


async def test_out_of_memory_splits_the_batch_and_fails_only_what_never_fits(
    make_folder, opened, monkeypatch
):
    forward, refusals = Network.forward, []

    def cramped(self, tokens, cache, **inputs):
        result = forward(self, tokens, cache, **inputs)
        if len(tokens) * cache.get_seq_length() > 400:
            refusals.append(len(tokens))
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return result

    monkeypatch.setattr(Network, "forward", cramped)
    folder = make_folder()
    model = opened(folder)
    too_long = asyncio.create_task(model.complete(ask("x" * 500)))
    replies = await complete_all(model, MIXED)
    with pytest.raises(CallError, match="not enough memory") as caught:
        await too_long
    assert not caught.value.permanent
    assert max(refusals) > 1
    assert_same_as_generate(folder, MIXED, replies)
