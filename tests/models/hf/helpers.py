import asyncio

import torch
from msgspec import to_builtins
from transformers import AutoModelForCausalLM, AutoTokenizer

from podium.records import Message, Request

TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "<|start|>assistant:"
)
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BASE_MODEL = "distilbert/distilgpt2"


def ask(text, system="", **settings):
    messages = (Message("system", system),) if system else ()
    return Request((*messages, Message("user", text)), **({"answer_tokens": 12} | settings))


async def complete_all(model, requests):
    return await asyncio.gather(*map(model.complete, requests))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)


def generated(name, requests):
    """The text, length and mean log-probability of each reply, by one `generate` call each."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    for request in requests:
        prompt = tokenizer.apply_chat_template(
            to_builtins(list(request.messages)), add_generation_prompt=True, return_tensors="pt"
        )
        output = model.generate(
            **prompt,
            max_new_tokens=request.max_tokens or request.answer_tokens,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        said = output.sequences[0, prompt["input_ids"].shape[1] :]
        logprobs = torch.cat(output.logits).log_softmax(-1).gather(1, said[:, None])
        hidden = tokenizer.convert_tokens_to_ids(["<|start|>", tokenizer.eos_token])
        text = tokenizer.decode([token for token in said.tolist() if token not in hidden])
        yield text, len(said), logprobs.mean().item()


def assert_same_as_generate(name, requests, replies):
    for reply, (text, length, logprob) in zip(replies, generated(name, requests), strict=True):
        assert reply.text == text.strip()
        assert reply.usage.output_tokens == length
        assert abs(reply.logprob - logprob) < 1e-3
