"""1,000 calls at --concurrency 64 against a server that takes 16 at once, 200 ms each."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.fake_openai import Config, running
from tests.support.runs import timed_command, write_sums

CALLS, CAPACITY, LATENCY_S = 1000, 16, 0.2


def main():
    config = Config(latency_ms=LATENCY_S * 1000, max_concurrent=CAPACITY)
    with running(config) as server, tempfile.TemporaryDirectory() as folder:
        file = write_sums(Path(folder, "sums.csv"), CALLS)
        words = ["quiz", file, "-n", "all", "-m", "openai/fake", "--concurrency", 64]
        result, seconds = timed_command(server, folder, *words)
    (score,) = result["contestants"]
    ratio, refusals = seconds / (CALLS / CAPACITY * LATENCY_S), server.stats.rate_limited
    print(f"{seconds:.1f} s, {ratio:.2f}x the ideal; {refusals} refusals; {score['failed']} failed")
    return ratio > 1.5 or refusals > 200 or score["correct"] != CALLS


if __name__ == "__main__":
    sys.exit(main())
