import itertools
import random

import pytest
from rich.console import Console

from podium.engine.progress import LaneProgress, Progress
from podium.runs import display
from podium.text import short_names

LLAMAS = ("meta-llama/Llama-3.3-70B-Instruct-Turbo", "meta-llama/Llama-3.1-8B-Instruct-Turbo")


@pytest.mark.parametrize("width", [12, 20, 29, 37])
def test_a_short_name_keeps_what_differs(width):
    large, small = short_names(LLAMAS, width).values()
    assert "3.3-70B" in large and "3.1-8B" in small


def test_a_name_keeps_each_thing_that_tells_it_from_another():
    names = tuple(name + ending for name in LLAMAS for ending in ("", "+rag"))
    short = short_names((*names, "gpt-5"), 28)
    assert short["gpt-5"] == "gpt-5"
    for name in names:
        assert ("70B" in short[name], "8B" in short[name]) == ("70B" in name, "8B" in name)
        assert short[name].endswith("+rag") == name.endswith("+rag")


def test_different_names_always_stay_different_and_fit():
    rng = random.Random(0)
    parts = ["a", "ab", "-", "/", " ", "\n", "…", " #2", "x" * 30, "東京", "3.1", "\x1b"]
    for width in itertools.islice(itertools.cycle([8, 12, 30]), 150):
        names = {"".join(rng.choices(parts, k=rng.randint(0, 6))) for _ in range(30)}
        short = short_names(tuple(sorted(names)), width).values()
        assert len(set(short)) == len(names)
        assert all(len(name) <= width and name.isprintable() for name in short)


@pytest.mark.parametrize("width", [50, 60, 72])
def test_progress_tells_seats_apart_in_a_narrow_terminal(width):
    lanes = [LaneProgress(name, 1000, done=500, scored=500, score=250) for name in LLAMAS]
    console = Console(width=width)
    with console.capture() as shown:
        console.print(display._render(Progress(lanes), width))
    assert "70B" in shown.get() and "8B" in shown.get() and "50.0% right" in shown.get()
