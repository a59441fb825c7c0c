"""Simulates round robins between players of known strength, and checks the ratings."""

import sys
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))
from podium.stats.ratings import rate
from tests.support.matches import STRENGTHS, simulated_encounters

MATCHES = 500


def main():
    for games in (10, 20, 200):
        errors, covered = [], []
        for seed in range(MATCHES):
            for name, (rating, (low, high)) in rate(simulated_encounters(games, seed), 0).items():
                errors.append(abs(rating - STRENGTHS[name]))
                covered.append(low <= STRENGTHS[name] <= high)
        print(f"{games} games a pair: off by {fmean(errors):.0f}, covered {fmean(covered):.1%}")


if __name__ == "__main__":
    main()
