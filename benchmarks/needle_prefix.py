"""An hf/ grid of 5 by 5 with short replies, with and without reuse of the cells' shared opening."""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import podium

MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
# With fresh facts, a prompt shares only what comes before its needle. That spares 42% of the
# tokens, and the cheapest ones, so about 1.5 times is the most that reuse can give.
LEAST_GAIN = 1.4
# With one needle throughout, cells at depth 0 share their opening too.
NEEDLES = {
    "A fresh fact in each cell": {},
    "One needle throughout": {
        "needle": "The lighthouse keeper's cat is called Marzipan.",
        "question": "What is the lighthouse keeper's cat called?",
        "answer": "Marzipan",
    },
}


def play(lengths, needles, reuse):
    from podium.models.hf import prefill

    if not reuse:
        read = prefill.Prefiller.read

        def read_each_afresh(self, prompts):
            for number, tokens in prompts.items():
                self.forget()
                yield from read(self, {number: tokens})

        prefill.Prefiller.read = read_each_afresh
    with tempfile.TemporaryDirectory() as folder:
        needle = partial(podium.needle, [MODEL], max_tokens=16, report=False)
        # One small cell first, so that downloads and imports are not timed.
        needle(lengths=[200], depths=[50], out=f"{folder}/warm-up")
        began = time.monotonic()
        result = needle(lengths=lengths, depths="0:100:5", out=f"{folder}/grid", **NEEDLES[needles])
        seconds = time.monotonic() - began
        replies = result.to_pandas("answers")["response"].tolist()
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, replies


def compare(lengths, needles, rounds):
    runs = {"with": [], "without": []}
    # In turns, so that a slow spell of the machine falls on both.
    for side in [*runs] * rounds:
        words = [sys.executable, __file__, "--lengths", lengths, "--only", needles, side]
        runs[side].append(json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL)))
    seconds = {}
    print(needles)
    for side, theirs in runs.items():
        times, megabytes, _ = zip(*theirs, strict=True)
        seconds[side] = statistics.median(times)
        print(f"  {side} reuse: {', '.join(f'{s:.1f}' for s in times)} s; {max(megabytes):.0f} MB")
    same = sum(a == b for a, b in zip(runs["with"][0][2], runs["without"][0][2], strict=True))
    gain = seconds["without"] / seconds["with"]
    print(f"  {gain:.2f} times faster; {same} of 25 replies identical", flush=True)
    return gain >= LEAST_GAIN and same >= 24


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", default="500:2000:5")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        needles, side = arguments.only
        print(json.dumps(play(arguments.lengths, needles, side == "with")))
        return 0
    held = [compare(arguments.lengths, needles, arguments.rounds) for needles in NEEDLES]
    return not all(held)


if __name__ == "__main__":
    sys.exit(main())
