"""A 35 by 35 grid up to a million tokens: peak memory, and the size of the run folder."""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
import podium
from tests.support.needles import reader


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="a served model; default: a Python function")
    parser.add_argument("--tokenizer")
    arguments, read = parser.parse_args(), reader()
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        result = podium.needle(
            [arguments.model or (lambda category, clue: read(clue))],
            lengths="1000:1m:35",
            depths="0:100:35",
            tokenizer=arguments.tokenizer,
            out=folder,
        )
        stored = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6
    unit = 1e6 if sys.platform == "darwin" else 1e3
    peak, scored = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
        result.contestants[0].n,
    )
    print(
        f"{scored} cells in {time.monotonic() - began:.0f} s; {peak:.0f} MB; folder {stored:.1f} MB"
    )
    return peak > 1000 or stored > 50 or scored != 35 * 35


if __name__ == "__main__":
    sys.exit(main())
