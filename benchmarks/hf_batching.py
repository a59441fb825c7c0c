"""Times hf/ batching against one `generate` call per question, in float32.

    python benchmarks/hf_batching.py src/podium/questions/starter.csv

Both sides get the same prompts and token limit, and loading is not timed. Exits with 1 if
batching misses its targets.
"""

import argparse
import asyncio
import csv
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import torch
from msgspec import to_builtins
from msgspec.structs import replace
from transformers import AutoModelForCausalLM, AutoTokenizer

from podium.models.hf import open_model
from podium.questions.prompts import JEOPARDY
from podium.records import Message, Question, Request
from podium.seeds import derive_rng

LEAST_SPEED_UP = 3.5
LEAST_IDENTICAL = 0.98
# Shares no prefix with the questions, so that computing theirs is timed.
WARM_UP = Request((Message("system", "Be brief."), Message("user", "Hello")), max_tokens=4)


def read_requests(path, count, max_tokens):
    with path.open(encoding="utf-8", newline="") as file:
        rows = derive_rng(0, "benchmark").sample(list(csv.DictReader(file)), count)
    questions = [Question("", row["clue"], (row["answer"],), row["category"]) for row in rows]
    return [replace(JEOPARDY.request(question), max_tokens=max_tokens) for question in questions]


@contextmanager
def timed(label, seconds):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    seconds[label] = time.perf_counter() - wall
    print(f"{label:<11} {seconds[label]:6.1f} s, {time.process_time() - cpu:6.1f} CPU-s")


def one_by_one(name, requests, seconds):
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def answer(request):
        prompt = tokenizer.apply_chat_template(
            to_builtins(list(request.messages)), add_generation_prompt=True, return_tensors="pt"
        )
        [tokens] = model.generate(**prompt, max_new_tokens=request.max_tokens, do_sample=False)
        said = tokens[prompt["input_ids"].shape[1] :]
        return tokenizer.decode(said, skip_special_tokens=True).strip()

    answer(WARM_UP)
    with timed("one by one", seconds):
        return [answer(request) for request in requests]


async def batched(name, requests, seconds):
    model = open_model(name, {"dtype": "float32", "device": "cpu"})
    await model.complete(WARM_UP)
    with timed("batched", seconds):
        replies = await asyncio.gather(*map(model.complete, requests))
    await model.close()
    return replies


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="a CSV file with category, clue and answer")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("-n", type=int, default=64)
    parser.add_argument("--max-tokens", type=int, default=JEOPARDY.answer_tokens)
    arguments = parser.parse_args()
    requests = read_requests(arguments.file, arguments.n, arguments.max_tokens)
    seconds = {}
    replies = asyncio.run(batched(arguments.model, requests, seconds))
    expected = one_by_one(arguments.model, requests, seconds)

    speed_up = seconds["one by one"] / seconds["batched"]
    identical = sum(reply.text == text for reply, text in zip(replies, expected, strict=True))
    lengths = [reply.usage.output_tokens for reply in replies]
    print(f"{sum(lengths):,} tokens written; the longest reply has {max(lengths)}")
    print(f"{speed_up:.1f}× faster; {identical} of {len(requests)} answers identical")
    return 0 if speed_up >= LEAST_SPEED_UP and identical >= LEAST_IDENTICAL * len(requests) else 1


if __name__ == "__main__":
    sys.exit(main())
