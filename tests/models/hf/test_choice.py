"""Requests with allowed replies, against one plain forward pass per reply."""

import asyncio
import threading
from collections import Counter

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from podium.errors import CallError, Cause, FatalError
from podium.models.hf.chat import Chat
from podium.models.hf.network import Network
from tests.models.hf.helpers import TEMPLATE, ask, assert_same_as_generate, complete_all, until
from tests.models.hf.test_batching import ARCHITECTURES, MIXED

WAGERS = ("$1", "$1,000", "$10", "$2", "Café for $400", "")
PROMPT = "<|start|>user\n{}<|end|><|start|>assistant:"


def weights(folder, prompt, replies, ends=("<|end|>",)):
    """Each reply's log-probability as a whole turn."""
    encode = AutoTokenizer.from_pretrained(folder).encode
    model = AutoModelForCausalLM.from_pretrained(folder)
    start, found = len(encode(prompt)), {}
    for reply in replies:
        tokens = encode(prompt + reply)
        logprobs = model(torch.tensor([tokens])).logits[0].detach().log_softmax(-1)
        said = sum(logprobs[at - 1, tokens[at]] for at in range(start, len(tokens)))
        found[reply] = float(said + logprobs[-1, encode("".join(ends))].logsumexp(0))
    return found


@pytest.fixture
def runs(monkeypatch):
    seen, run = [], Network._run

    def recording(self, tokens, *rest):
        seen.append(tokens)
        return run(self, tokens, *rest)

    monkeypatch.setattr(Network, "_run", recording)
    return seen


@pytest.mark.parametrize("kind", ARCHITECTURES)
async def test_replies_are_ranked_as_a_plain_pass_ranks_them(kind, make_folder, opened):
    folder = make_folder(kind, **ARCHITECTURES[kind][0])
    model = opened(folder)
    expected = weights(folder, PROMPT.format("How much?"), WAGERS)
    while expected:
        reply = await model.complete(ask("How much?", allowed=tuple(expected), max_tokens=1))
        assert (reply.text, reply.ending) == (max(expected, key=expected.get), "finished")
        length = len(reply.text.encode()) + 1
        assert (reply.usage.input_tokens, reply.usage.output_tokens) == (27, length)
        assert reply.logprob == pytest.approx(expected.pop(reply.text) / length, abs=1e-3)
        assert reply.latency > 0


async def test_a_base_models_turn_ends_at_a_line_break_too(make_folder, opened):
    folder = make_folder(template=None)
    reply = await opened(folder).complete(ask("Hi", allowed=("Yes",)))
    [weight] = weights(folder, "User: Hi\n\nAssistant:", [" Yes"], ("<|end|>", "\n")).values()
    assert (reply.text, reply.logprob) == ("Yes", pytest.approx(weight / 5, abs=1e-3))


async def test_a_prompt_of_one_token_is_enough(make_folder, opened):
    folder = make_folder(template="{{ messages[0].content }}")
    reply = await opened(folder).complete(ask("a", allowed=("b",)))
    assert reply.logprob == pytest.approx(weights(folder, "a", "b")["b"] / 2, abs=1e-3)


async def test_the_prompt_is_read_once_and_the_replies_together(make_folder, opened, runs):
    cells = tuple(f"{name} for ${value}00" for name in "ABCDEF" for value in range(1, 6))
    reply = await opened(make_folder()).complete(ask("x" * 200, allowed=cells))
    shapes = [(len(tokens), len(tokens[0])) for tokens in runs]
    assert shapes == [(1, reply.usage.input_tokens - 1), (30, 11)]


async def test_sampling_draws_by_weight_and_by_seed(make_folder, opened):
    folder = make_folder()
    model = opened(folder, temperature=2)
    requests = [ask("Pick", allowed=(*"abcd", "a"), seed=seed) for seed in range(300)]
    drawn = [reply.text for reply in await complete_all(model, requests)]
    assert drawn[:10] == [(await model.complete(request)).text for request in requests[:10]]
    totals = torch.tensor(list(weights(folder, PROMPT.format("Pick"), "abcd").values()))
    shares = [Counter(drawn)[letter] / len(drawn) for letter in "abcd"]
    assert shares == pytest.approx((totals / 2).softmax(0).tolist(), abs=0.08)


async def test_choices_and_written_replies_do_not_disturb_each_other(make_folder, opened):
    folder = make_folder()
    model = opened(folder)
    choices = [ask(f"Turn {number}", allowed=WAGERS[:4]) for number in range(5)]
    replies = await complete_all(model, MIXED + choices)
    assert_same_as_generate(folder, MIXED, replies[:-5])
    for request, reply in zip(choices, replies[-5:], strict=True):
        assert reply.logprob == pytest.approx((await model.complete(request)).logprob, abs=1e-4)


async def test_a_reply_that_cannot_fit_is_an_overflow(make_folder, opened):
    model = opened(make_folder(max_position_embeddings=30))
    assert (await model.complete(ask("Hi", allowed=("x" * 9,)))).usage.output_tokens == 10
    with pytest.raises(CallError, match="an allowed reply needs 11") as caught:
        await model.complete(ask("Hi", allowed=("a", "x" * 10)))
    assert caught.value.cause == Cause.OVERFLOW


async def test_overflowed_numbers_choose_nothing(make_folder, opened):
    model = opened(make_folder(initializer_range=0.9, rms_norm_eps=-1e9))
    with pytest.raises(FatalError, match="Set dtype"):
        await model.complete(ask("Hi", allowed=WAGERS))


async def test_too_little_memory_makes_smaller_passes(make_folder, opened, monkeypatch):
    last_logits = Network.last_logits

    def cramped(self, tokens, cache, count, **inputs):
        if len(tokens) * count > 128:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return last_logits(self, tokens, cache, count, **inputs)

    model = opened(make_folder())
    request = ask("Hi", allowed=tuple(f"Clue {number}" for number in range(40)))
    roomy = await model.complete(request)
    monkeypatch.setattr(Network, "last_logits", cramped)
    assert (await model.complete(request)).text == roomy.text
    with pytest.raises(CallError, match="not enough memory"):
        await model.complete(ask("Hi", allowed=("x" * 200,)))


async def test_a_cancelled_choice_is_broken_off(make_folder, opened, runs):
    model = opened(make_folder())
    inside, cancelled = threading.Event(), threading.Event()

    def hold(module, inputs, output):
        inside.set()
        cancelled.wait()

    with torch.nn.modules.module.register_module_forward_hook(hold):
        call = asyncio.create_task(model.complete(ask("x" * 2000, allowed=WAGERS)))
        await until(inside.is_set)
        call.cancel()
        await asyncio.wait([call])
        cancelled.set()
        assert (await model.complete(ask("Hi", allowed=("a",)))).text == "a"
    assert len(runs) == 3


@pytest.mark.parametrize(
    ("template", "ending", "reply"),
    [
        (TEMPLATE + "<think>\n", ":<think>\n\n</think>\n\n", "Yes"),
        (TEMPLATE + "<think></think>", ":<think></think>", "Yes"),
        (TEMPLATE + "{# </think> #}", ":<think>\n\n</think>\n\n", "Yes"),
        ("{% for m in messages %} {{ m.content }} [end]{% endfor %}", "Hi [end]", " Yes"),
    ],
)
def test_the_prompt_runs_up_to_where_an_answer_starts(template, ending, reply, tokenizer_with):
    tokenizer = tokenizer_with(template)
    prompt = Chat(tokenizer).prompt(ask("Hi").messages, {}, ("Yes",))
    assert tokenizer.decode(prompt.tokens).endswith(ending)
    assert tokenizer.decode(prompt.replies["Yes"]) == reply


def test_a_special_tokens_spelling_in_a_reply_is_text(tokenizer_with):
    prompt = Chat(tokenizer_with(TEMPLATE)).prompt(ask("Hi").messages, {}, ("<|end|>",))
    assert len(prompt.replies["<|end|>"]) == len("<|end|>")
