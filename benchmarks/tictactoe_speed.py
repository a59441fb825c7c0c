"""The whole command for 10,000 games between two bots, report included."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.runs import command_json

GAMES, TARGET_S = 10_000, 10


def main():
    with tempfile.TemporaryDirectory() as folder:
        seats, began = ["-m", "bot/random", "-m", "bot/perfect"], time.monotonic()
        result = command_json("tictactoe", *seats, "--games", GAMES, "--out", Path(folder) / "run")
        seconds, size = time.monotonic() - began, Path(result["report"]).stat().st_size
    print(f"{result['games']:,} games in {seconds:.1f} s; the report has {size / 1000:.0f} kB")
    return seconds > TARGET_S or result["games"] != GAMES


if __name__ == "__main__":
    sys.exit(main())
