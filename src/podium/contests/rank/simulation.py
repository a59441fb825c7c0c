"""Multiple-choice answers from models of known accuracy, and how well each method orders them."""

from string import ascii_lowercase

import numpy as np
from msgspec.structs import replace

from podium.contests.rank.analysis import recovery
from podium.contests.rank.answers import Answers
from podium.contests.rank.methods import METHODS, TRIPLET_METHODS, Ranker
from podium.contests.rank.setup import Recovery, Scenario, Sweep
from podium.seeds import derive_seed

TRIALS = 20
SWEPT: dict[str, list[float]] = {
    "models": [3, 5, 8, 12, 20],
    "accuracy": [0.35, 0.5, 0.65, 0.8, 0.95],
    "prompts": [20, 50, 100, 200, 500],
    "options": [2, 3, 4, 6, 10],
    "noise": [0.0, 0.1, 0.2, 0.3, 0.4, 0.5],
}


def simulate(scenario: Scenario, seed: int) -> tuple[Answers, dict[str, float]]:
    """A wrong answer is any other option, at random. Names and columns say nothing of rank."""
    rng = np.random.default_rng(derive_seed(seed, "rank/simulate"))
    shape = scenario.prompts, scenario.models
    accuracies = rng.permutation(scenario.accuracies)
    key = rng.integers(scenario.options, size=(scenario.prompts, 1))
    wrong = (key + rng.integers(1, scenario.options, size=shape)) % scenario.options
    picked = np.where(rng.random(shape) < accuracies, key, wrong)
    letters = np.array([chr(ord("A") + option) for option in range(scenario.options)])
    suffixes = [*ascii_lowercase, *(f"a{letter}" for letter in ascii_lowercase)]
    names = [f"model_{suffix}" for suffix in suffixes[: scenario.models]]
    truth = dict(zip(names, accuracies.round(6).tolist(), strict=True))
    return Answers(names, letters[picked].tolist()), truth


def sweep_all(usual: Scenario, trials: int, seed: int) -> tuple[Sweep, ...]:
    """Each setting varies in turn, while the others stay as in the usual scenario."""
    swept = {name: sorted({*values, getattr(usual, name)}) for name, values in SWEPT.items()}
    scenarios = {
        setting: [replace(usual, **{setting: value}) for value in values]
        for setting, values in swept.items()
    }
    distinct = {scenario for along in scenarios.values() for scenario in along}
    played = {scenario: _play(scenario, trials, seed) for scenario in distinct}

    def means(setting: str, figure: str) -> dict[str, list[float]]:
        return {
            method: [
                round(float(np.mean([getattr(r, figure) for r in played[scenario][method]])), 4)
                for scenario in scenarios[setting]
            ]
            for method in (TRIPLET_METHODS if setting == "noise" else METHODS)
        }

    return tuple(
        Sweep(setting, values, *(means(setting, f) for f in ("kendall_tau", "rbo", "best_found")))
        for setting, values in swept.items()
    )


def _play(scenario: Scenario, trials: int, seed: int) -> dict[str, list[Recovery]]:
    # Noise is the evaluator's, and only the triplet methods have one.
    methods = [m for m in METHODS if m in TRIPLET_METHODS or not scenario.noise]
    found: dict[str, list[Recovery]] = {method: [] for method in methods}
    for trial in range(trials):
        own_seed = derive_seed(seed, f"rank/trial/{trial}")
        answers, truth = simulate(scenario, own_seed)
        for method in methods:
            ranker = Ranker(answers, method, noise=scenario.noise, seed=own_seed)
            found[method].append(recovery(ranker.ranking, truth))
    return found
