"""Plays every contest through server faults and kills, and compares it with an unbroken run.

python benchmarks/soak.py [--seeds 1] [--size 6] [--kills 8] [--fault-rate 0.1]
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.every_contest import CONTESTS
from tests.support.soak import soak


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("contests", nargs="*", default=CONTESTS)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--size", type=int, default=6, help="1 is about 100 calls a contest")
    parser.add_argument("--kills", type=int, default=8, help="the most, for each run")
    parser.add_argument("--fault-rate", type=float, default=0.1)
    options = vars(parser.parse_args())
    contests, seeds = options.pop("contests"), options.pop("seeds")

    print("contest   seed  calls faults kills incomplete  made twice  most at one kill")
    totals, faults = Counter(), Counter()
    for seed in range(seeds):
        for contest in contests:
            folder = Path(tempfile.mkdtemp(prefix=f"soak-{contest}-{seed}-"))
            try:
                found = soak(folder, contest, seed=seed, pages=True, **options)
            except AssertionError as error:
                error.add_note(f"The runs are kept in {folder}.")
                raise
            shutil.rmtree(folder)
            print(
                f"{contest:10}{seed:4}{found.calls:7}{found.faults.total():7}{found.kills:6}"
                f"{found.incomplete:11}{found.made_twice:12}{found.most_lost_to_a_kill:18}",
                flush=True,
            )
            totals.update(calls=found.calls, kills=found.kills, twice=found.made_twice)
            faults += found.faults
    print(
        f"Every result equals the unbroken run's: {totals['calls']:,} calls, {faults.total():,} "
        f"faults, {totals['kills']} kills, {totals['twice']} calls made twice."
    )
    print(", ".join(f"{fault} {count}" for fault, count in sorted(faults.items())))


if __name__ == "__main__":
    main()
