"""How well each method of `podium rank` recovers the true order of real models.

    python benchmarks/rank_accuracy.py DATA [--seed 0] [--part discrete whole ranges]

DATA has a folder for each set, with responses.csv, truth.csv and gold.csv.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from podium.contests.rank.analysis import recovery
from podium.contests.rank.answers import Answers
from podium.contests.rank.methods import METHODS, Ranker
from podium.contests.rank.similarity import usual_measure
from podium.contests.rank.suggestions import rows_to_label
from podium.questions.answer_columns import read_answer_columns
from podium.questions.ranking_files import read_truth
from podium.stats.rankings import rank_ranges

# How many models a subset has.
DISCRETE = {"mmlu_pro": 10, "gsm8k": 10, "medqa": 8, "pubmedqa": 8}
TEXT = ("nq_open", "summeval", "realsumm")
LABELS = 20


def load(folder):
    read = read_answer_columns(folder / "responses.csv")
    with (folder / "gold.csv").open(encoding="utf-8", newline="") as file:
        gold = ["".join(cells) for cells in csv.reader(file)]
    rows = [(row.answers, gold[row.number - 1]) for row in read.rows]
    return read.models, rows, read_truth(folder / "truth.csv")


def subsets(name, options):
    """The columns come shuffled, and under names that say nothing, since names settle ties."""
    models, rows, truth = load(options.data / name)
    pool = sorted(range(len(models)), key=lambda at: truth[models[at]])[: options.weakest]
    size = min(options.models or DISCRETE[name], len(pool))
    for number in range(options.subsets):
        rng = random.Random(f"{options.seed}/{name}/{number}")
        columns = rng.sample(sorted(pool), size)
        drawn = rng.sample(rows, min(options.questions, len(rows)))
        names = [f"{place:02}" for place in range(size)]
        answers = Answers(names, [[cells[at] for at in columns] for cells, _ in drawn])
        scores = {alias: truth[models[at]] for alias, at in zip(names, columns, strict=True)}
        yield answers, [key for _, key in drawn], scores, rng


def labelled(answers, gold, rows):
    labels = {row: gold[row] for row in rows}
    return Ranker(Answers(answers.models, answers.rows, labels), "latent")


def discrete(options):
    found = defaultdict(lambda: defaultdict(list))
    for name in DISCRETE:
        for answers, gold, truth, rng in subsets(name, options):
            rankers = {method: Ranker(answers, method) for method in METHODS}
            every = range(len(gold))
            if not options.no_labels:
                rankers |= {
                    "latent, 20 random": labelled(answers, gold, rng.sample(every, LABELS)),
                    "latent, 20 suggested": labelled(
                        answers, gold, rows_to_label(rankers["latent"], LABELS)
                    ),
                    "every row labelled": labelled(answers, gold, every),
                }
            for method, ranker in rankers.items():
                found[method][name].append(recovery(ranker.ranking, truth))
    print(f"{'tau / best found':22}", *(f"{name:>14}" for name in (*DISCRETE, "mean")))
    means = {}
    for method, sets in found.items():
        cells = [
            (fmean(r.kendall_tau for r in each), fmean(r.best_found for r in each))
            for each in sets.values()
        ]
        means[method] = [*cells, tuple(map(fmean, zip(*cells, strict=True)))]
        print(f"{method:22}", *(f"{tau:7.3f} {best:6.1%}" for tau, best in means[method]))
    gaps = [(a[0] - b[0], a[1] - b[1]) for a, b in zip(means["latent"], means["full"], strict=True)]
    print(f"{'latent - full':22}", *(f"{tau:+7.3f} {100 * best:+6.1f}" for tau, best in gaps))


def whole(options):
    print(f"{'tau, place of the best':22}", *(f"{method:>14}" for method in METHODS))
    for name in (*DISCRETE, *TEXT):
        models, rows, truth = load(options.data / name)
        answers = Answers(models, [cells for cells, _ in rows])
        cells = []
        for method in METHODS:
            ranking = Ranker(answers, method, usual_measure(answers)).ranking
            place = 1 + ranking.index(max(truth, key=truth.get))
            cells.append(f"{recovery(ranking, truth).kendall_tau:7.2f} {place:3}/{len(models):2}")
        print(f"{name:22}", *cells)


def ranges(options):
    for name in DISCRETE:
        held = []
        for answers, _, truth, _ in subsets(name, options):
            ranker = Ranker(answers, "latent")
            spans = rank_ranges(ranker.scores.levels(), ranker.resampled_levels(200))
            for model, (best, worst) in zip(answers.models, spans, strict=True):
                above = sum(score > truth[model] for score in truth.values())
                level = sum(score >= truth[model] for score in truth.values())
                held.append(best <= level and above < worst)
        print(f"{name:10} latent's 95% range holds the true rank for {fmean(held):.1%} of models")


if __name__ == "__main__":
    parts = {"discrete": discrete, "whole": whole, "ranges": ranges}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--subsets", type=int, default=100)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--models", type=int)
    parser.add_argument("--weakest", type=int, help="draw only from this many worst models")
    parser.add_argument("--no-labels", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--part", choices=parts, nargs="+", default=["discrete", "whole"])
    arguments = parser.parse_args()
    for part in arguments.part:
        parts[part](arguments)
        print()
