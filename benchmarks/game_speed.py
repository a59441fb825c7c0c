"""A full three-player game with 1 s answers and instant picks, at --concurrency 64."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.fake_openai import Config, running
from tests.support.games import kind_of, play_at_random, write_clues
from tests.support.runs import timed_command

CLUE_BY_CLUE_S = 61


def main():
    config = Config(respond=play_at_random, latency_ms=lambda r: 1000 * (kind_of(r) == "answer"))
    seats = [word for name in ("amy", "bob", "cy") for word in ("-m", f"openai/{name}")]
    with running(config) as server, tempfile.TemporaryDirectory() as folder:
        words = ["jeopardy", write_clues(Path(folder)), *seats, "--concurrency", 64]
        result, seconds = timed_command(server, folder, *words)
    print(f"{seconds:.1f} s, {CLUE_BY_CLUE_S / seconds:.1f} times faster than clue by clue")
    return seconds > CLUE_BY_CLUE_S / 8 or not result["complete"]


if __name__ == "__main__":
    sys.exit(main())
