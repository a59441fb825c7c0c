"""Runs one model through hf/ and through llama.cpp, on the same starter questions.

    python benchmarks/hf_and_llamacpp.py --folder /tmp/gguf

Each row is a whole `podium quiz`, loading included, with greedy decoding. The GGUF files are made
from the same weights, unless the folder has them. Memory is the peak of Podium and its children
together. It needs llama-server and llama-quantize on PATH.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from huggingface_hub import snapshot_download

sys.path.insert(0, str(Path(__file__).parents[1]))

from podium.contests.quiz.records import stored_answers
from podium.engine.reader import read_journal
from tests.support.gguf_files import write_gguf
from tests.support.runs import PODIUM

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLE_EVERY_S = 0.1


def gguf_files(folder):
    weights = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    whole, small = (folder / f"{Path(MODEL).name}-{kind}.gguf" for kind in ("F32", "Q8_0"))
    folder.mkdir(parents=True, exist_ok=True)
    if not whole.exists():
        write_gguf(weights, whole, "smollm")
    if not small.exists():
        subprocess.run(["llama-quantize", whole, small, "Q8_0"], check=True, capture_output=True)
    return whole.resolve(), small.resolve()


def play(model, count, run):
    """The seat's JSON, its replies by question, the seconds and the peak bytes."""
    words = ["quiz", "-m", f"seat={model}", "-n", str(count), "--no-report", "--json", "--out", run]
    with tempfile.TemporaryFile() as out:
        began, peak = time.monotonic(), 0
        process = psutil.Popen([*PODIUM, *words], stdout=out, cwd=run.parent)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(SAMPLE_EVERY_S)
        seconds = time.monotonic() - began
        if process.returncode:
            sys.exit(f"{model} ended with code {process.returncode}.")
        out.seek(0)
        [seat] = json.load(out)["contestants"]
    with read_journal(run) as journal:
        replies = {slot.key: trial.record.reply.text for slot, trial in stored_answers(journal)}
    return seat, replies, seconds, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path, help="keeps the GGUF files for next time")
    parser.add_argument("-n", type=int, default=64)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        whole, small = gguf_files(arguments.folder or Path(scratch))
        models = {
            "`hf/`, float32": f"hf/{MODEL}",
            "llama.cpp, float32": f"llamacpp/{whole}",
            "llama.cpp, Q8_0": f"llamacpp/{small}",
        }
        played = {
            name: play(model, arguments.n, Path(scratch) / f"run-{number}")
            for number, (name, model) in enumerate(models.items())
        }
    reference = next(iter(played.values()))[1]
    print("| Through | Time | Peak memory | Score | Same reply as `hf/` |\n" + "|---" * 5 + "|")
    for name, (seat, replies, seconds, peak) in played.items():
        same = sum(text == reference[key] for key, text in replies.items())
        cells = [f"{seconds:.1f} s", f"{peak / 1e6:,.0f} MB", f"{seat['score']:.1%}"]
        print(f"| {name} | {' | '.join(cells)} | {same} of {len(replies)} |")


if __name__ == "__main__":
    main()
