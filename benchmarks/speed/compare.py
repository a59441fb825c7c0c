"""Podium beside a bare aiohttp loop, lm-eval and Inspect: whole processes, on an instant server.

The peers are installed from PyPI into environments of their own, which are kept for the next time.
Needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MODEL, ACCURACY, CONCURRENCY = "fake-acc90", 0.9, "64"
SMALL, LARGE, HUGE = 2000, 20_000, 200_000
# By name: its command, what to install, its script here, and the sizes that it can do in minutes.
PEERS = {
    "lm-eval 0.4.13": ("lm_eval", ["lm-eval[api]==0.4.13"], "with_lm_eval.py", [SMALL, LARGE]),
    "Inspect 0.3.298": ("inspect", ["inspect-ai==0.3.298", "openai"], "with_inspect.py", [SMALL]),
}
OFFLINE = {
    **dict.fromkeys(["HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE"], "1"),
    **dict.fromkeys(["HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"], "1"),
    "AWS_EC2_METADATA_DISABLED": "true",
    "WANDB_MODE": "disabled",
    "no_proxy": "127.0.0.1",
}


@contextmanager
def instant_server():
    words = [sys.executable, ROOT / "tests/support/fake_openai.py", "--lifetime-s", "7200"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def install(home, program, packages):
    programs = home / program / "bin"
    if not (programs / program).exists():
        venv.create(programs.parent, with_pip=True, clear=True)
        subprocess.run([programs / "pip", "install", "-q", *packages], check=True)
    return programs


class Bench:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        # Whatever else a peer tries to reach ends at the test server.
        trap = dict.fromkeys(["http_proxy", "https_proxy"], url.removesuffix("/v1"))
        own = {"PATH": os.environ["PATH"], "HOME": str(folder), "OPENAI_BASE_URL": url}
        self.environment = OFFLINE | trap | own

    def file(self, size):
        path = self.folder / f"sums-{size}.jsonl"
        if not path.exists():
            with path.open("w", encoding="utf-8") as file:
                for n in range(size):
                    row = {"question": f"What is {n} plus {2 * n + 1}?", "answer": str(3 * n + 1)}
                    print(json.dumps(row), file=file)
        return path

    def run(self, *words):
        """Seconds, peak megabytes, and what it printed."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            began = time.monotonic()
            process = subprocess.Popen(
                list(map(str, words)), stdout=out, stderr=err, cwd=self.folder, env=self.environment
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.monotonic() - began, status
            out.seek(0), err.seek(0)
            if status:
                sys.exit(f"{words} failed:\n{err.read().decode()[-3000:]}")
            return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), out.read()

    def script(self, python, script, size):
        *cost, out = self.run(python, HERE / script, self.url, self.file(size), MODEL, CONCURRENCY)
        return checked(cost, float(out.split()[-1]))

    def podium(self, size, *, replay=False):
        if not replay:
            shutil.rmtree(self.folder / "run", ignore_errors=True)
        flags = ["-n", "all", "--concurrency", CONCURRENCY, "--out", "run", "--no-report", "--json"]
        *cost, out = self.run(podium(), "quiz", self.file(size), "-m", f"openai/{MODEL}", *flags)
        return checked(cost, json.loads(out)["contestants"][0]["accuracy"])

    def help_seconds(self, program):
        return statistics.median(self.run(program, "--help")[0] for _ in range(5))


def podium():
    return Path(sys.executable).with_name("podium")


def checked(cost, accuracy):
    """A tool that was quick because it did not do the work must not get a figure."""
    if abs(accuracy - ACCURACY) > 0.03:
        sys.exit(f"The accuracy came out as {accuracy}, not about {ACCURACY}.")
    return cost


def medians(runs):
    return [statistics.median(figures) for figures in zip(*runs, strict=True)]


def print_row(name, costs, help_s=None):
    cells = [f"{costs[n][0]:.1f} s" if n in costs else "" for n in (SMALL, LARGE, HUGE)]
    memory = ", ".join(f"{megabytes:.0f}" for _, megabytes in costs.values())
    row = [name, *cells, f"{memory} MB", f"{help_s:.2f} s" if help_s else ""]
    print(f"| {' | '.join(row)} |", flush=True)


def compare(bench, peers, repeats, sizes):
    print("| | 2,000 questions | 20,000 | 200,000 | Peak memory | `--help` |\n" + "|---" * 6 + "|")
    turns = {size: [] for size in sizes}
    # In turns, so that a slow spell of the machine falls on both tools and on every size.
    for size in sizes * repeats:
        bare = bench.script(sys.executable, "floor.py", size)
        turns[size].append((bare, bench.podium(size), bench.podium(size, replay=True)))
    floor, ours, replay = {}, {}, {}
    for size, runs in turns.items():
        floor[size], ours[size], replay[size] = map(medians, zip(*runs, strict=True))
    help_s = bench.help_seconds(podium())
    print_row("A bare aiohttp loop", floor)
    print_row("Podium", ours, help_s)
    print_row("Podium, replaying the finished run", replay)
    ratios = {
        "times the floor": (ours[LARGE][0] / floor[LARGE][0], 2),
        "of the floor to replay": (replay[LARGE][0] / floor[LARGE][0], 1 / 3),
    }
    if HUGE in sizes:
        ratios["the time a question at 200,000"] = (ours[HUGE][0] / ours[LARGE][0] / 10, 1)
        ratios["MB at 200,000"] = (ours[HUGE][1], 500)
    for name, programs in peers.items():
        program, _, script, their_sizes = PEERS[name]
        costs = {size: bench.script(programs / "python", script, size) for size in their_sizes}
        print_row(name, costs, their_help_s := bench.help_seconds(programs / program))
        size = their_sizes[-1]
        ratios[f"of {name}'s time at {size:,}"] = (ours[size][0] / costs[size][0], 1 / 3.5)
        ratios[f"of {name}'s --help"] = (help_s / their_help_s, 1)
    for what, (value, most) in ratios.items():
        print(f"{value:.3g} {what} (at most {most:.3g}){'' if value <= most else ': MISSED'}")
    return all(value <= most for value, most in ratios.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=ROOT / ".tools", help="where to install them")
    parser.add_argument("--repeats", type=int, default=5, help="for Podium and the floor")
    parser.add_argument("--quick", action="store_true", help="no peers, and no 200,000")
    arguments = parser.parse_args()
    wanted = {} if arguments.quick else PEERS
    peers = {name: install(arguments.peers.resolve(), *peer[:2]) for name, peer in wanted.items()}
    sizes = [SMALL, LARGE] if arguments.quick else [SMALL, LARGE, HUGE]
    with tempfile.TemporaryDirectory() as folder, instant_server() as url:
        return not compare(Bench(Path(folder), url), peers, arguments.repeats, sizes)


if __name__ == "__main__":
    sys.exit(main())
