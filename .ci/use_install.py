"""Uses the Podium that is installed beside this Python, from the current folder."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.append(str(CHECKOUT))

from tests.support import every_contest, fake_openai  # noqa: E402

DEMO = [f"{size}=hf/HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M")]


def podium(*words):
    print("podium", *words, flush=True)
    program = Path(sys.executable).with_name("podium")
    done = subprocess.run([program, *words, "--json"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def check_page(path, *names):
    page = Path(path).read_text(encoding="utf-8")
    assert all(word in page for word in ("<style", "</html>", *names)), f"{path} is not whole"


def check_package(*, local):
    installed = Path(importlib.util.find_spec("podium").origin).parent
    assert installed.is_relative_to(sys.prefix), f"Podium came from {installed}"
    assert bool(importlib.util.find_spec("torch")) == local, "torch belongs to [local] alone"
    assert (installed / "py.typed").is_file()


def check_base():
    every_contest.write_inputs(Path())
    names = list(every_contest.NAMES.values())
    with fake_openai.running(fake_openai.Config(respond=every_contest.respond)) as server:
        os.environ.update(OPENAI_BASE_URL=server.base_url, OPENAI_API_KEY="")
        os.environ["no_proxy"] = f"{os.environ.get('no_proxy', '')},127.0.0.1".lstrip(",")
        quiz = podium("quiz", "clues.csv", "--out", "quiz")
    scores = {seat["name"]: seat["correct"] for seat in quiz["contestants"]}
    assert sorted(names, key=scores.get, reverse=True) == names, scores
    check_page(quiz["report"], "<svg", *names)

    # With no file, it needs the starter questions from the package.
    Path("podium.yaml").unlink()
    game = podium("jeopardy", "--mock", "--out", "game")
    (played,) = game["games"]
    check_page(game["report"], "<svg", *played["scores"])
    check_page(Path(played["log"]).with_suffix(".replay.html"), "<script", *played["scores"])

    ranked = podium("rank", "quiz", "--out", "rank")
    assert ranked["ranking"][-1] == names[-1], ranked["ranking"]
    check_page(ranked["report"], "<svg", *names)


def check_demo():
    demo = podium("quiz", *(word for seat in DEMO for word in ("-m", seat)), "--out", "demo")
    assert all(seat["correct"] and not seat["failed"] for seat in demo["contestants"]), demo
    check_page(demo["report"], "<svg", "135M", "360M")


if __name__ == "__main__":
    local = "--local" in sys.argv
    check_package(local=local)
    check_base()
    if local:
        check_demo()
    print("The install works.")
