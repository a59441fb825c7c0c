"""An hf/ grid of 5 by 5 with short replies, with and without reuse of the cells' shared opening."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial

import podium

MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"


def play(lengths, reuse):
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
        result = needle(lengths=lengths, depths="0:100:5", out=f"{folder}/grid")
        seconds = time.monotonic() - began
        replies = result.to_pandas("answers")["response"].tolist()
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, replies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", default="500:2000:5")
    parser.add_argument("--only", choices=["with", "without"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        print(json.dumps(play(arguments.lengths, arguments.only == "with")))
        return 0
    runs = []
    for side in ("with", "without"):
        words = [sys.executable, __file__, "--lengths", arguments.lengths, "--only", side]
        runs.append(json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL)))
        print(f"{side} reuse: {runs[-1][0]:.1f} s, {runs[-1][1]:.0f} MB", flush=True)
    same = sum(a == b for a, b in zip(runs[0][2], runs[1][2], strict=True))
    print(f"{runs[1][0] / runs[0][0]:.2f} times faster; {same} of 25 replies identical")
    return runs[1][0] < 1.6 * runs[0][0] or same < 24


if __name__ == "__main__":
    sys.exit(main())
