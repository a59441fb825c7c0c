"""Are `label` and `json` right on public data, and how quick are they?

FOLDER has banking77.csv, pii.jsonl and pii_replies.jsonl; docs/measurements.md names their sources.
"""

import argparse
import csv
import json
import logging
import random
import tempfile
import time
from pathlib import Path

from sklearn.metrics import f1_score

import podium
from podium.records import Question
from podium.scoring.fields import score_json
from podium.scoring.label import LabelReader


def per_second(score, replies):
    began = time.perf_counter()
    for key, reply in replies:
        score(Question("", "", (key,)), reply)
    return f"{len(replies) / (time.perf_counter() - began):,.0f} replies a second"


def banking(file, scratch):
    with file.open(encoding="utf-8", newline="") as rows:
        right = {row["text"]: row["category"] for row in csv.DictReader(rows)}
    labels, rng = sorted(set(right.values())), random.Random(0)
    noisy = {text: rng.choice([key, key, *rng.sample(labels, 1)]) for text, key in right.items()}
    models = {
        "perfect": lambda row: right[row["text"]],
        "always wrong": lambda row: labels[labels.index(right[row["text"]]) - 1],
        "noisy": lambda row: noisy[row["text"]],
    }
    result = podium.evaluate(file, models, n="all", out=scratch / "banking", report=False)
    answers = result.answer_rows()
    for seat in result.contestants:
        own = [(a["answers"][0], a["response"]) for a in answers if a["contestant"] == seat.name]
        theirs = f1_score(*zip(*own, strict=True), average="macro")
        ours = seat.metrics["macro_f1"]
        print(f"{seat.name}: {seat.score:.1%}, macro-F1 {ours:.6f}, scikit-learn's {theirs:.6f}")
    for form in ("{}", "I read the message with care. The intent is {}."):
        replies = [(right[text], form.format(said)) for text, said in noisy.items()]
        print(f"label, as {form!r}:", per_second(LabelReader(labels), replies))


def personal_data(folder, scratch):
    rows, replies = (
        list(map(json.loads, (folder / name).read_text(encoding="utf-8").splitlines()))
        for name in ("pii.jsonl", "pii_replies.jsonl")
    )
    by_id = {row["id"]: row for row in rows}
    joined = [by_id[reply["id"]] | reply for reply in replies]
    (file := scratch / "pii.jsonl").write_text("\n".join(map(json.dumps, joined)), encoding="utf-8")
    result = podium.judge(file, columns="contestant=system", out=scratch / "pii", report=False)
    for seat in result.contestants:
        own, every = seat.metrics["micro_f1_on_key_fields"], seat.metrics["micro_f1"]
        print(f"{seat.name}: micro-F1 {own:.3f}, and {every:.3f} with invented fields")
    texts = [(json.dumps(row["gold"]), json.dumps(row["output"])) for row in joined]
    print("json:", per_second(score_json, texts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data = parser.parse_args().folder
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        banking(data / "banking77.csv", Path(name))
        personal_data(data, Path(name))
