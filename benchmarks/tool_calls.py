"""Does `tool` agree with the verdicts that the Berkeley Function Calling Leaderboard stored?

FOLDER has bfcl.jsonl and bfcl_replies.jsonl; docs/measurements.md names their sources. Each
stored reply is played back by a function, so the file is read and scored as in any `podium eval`.
"""

import argparse
import json
import logging
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import podium

TARGET = 3150


def player(name, replies):
    def play(row, tools):
        reply = replies[row["id"]]
        return reply["calls"] or reply["text"] or "No call."

    play.__name__ = name
    return play


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data = parser.parse_args().folder
    logging.disable(logging.WARNING)
    stored = defaultdict(dict)
    for line in (data / "bfcl_replies.jsonl").read_text(encoding="utf-8").splitlines():
        reply = json.loads(line)
        stored[reply["model"]][reply["id"]] = reply
    lines = (data / "bfcl.jsonl").read_text(encoding="utf-8").splitlines()
    ids = [json.loads(line)["id"] for line in lines]
    with tempfile.TemporaryDirectory() as name:
        players = [player(*pair) for pair in stored.items()]
        result = podium.evaluate(data / "bfcl.jsonl", players, out=Path(name, "run"), report=False)
        rows = result.answer_rows()
    pairs = [(row, stored[row["contestant"]][ids[row["row"] - 1]]) for row in rows]
    others = [(row, one) for row, one in pairs if (row["outcome"] == "right") != one["correct"]]
    total = sum(map(len, stored.values()))
    print(f"{len(pairs) - len(others):,} of {total:,} verdicts agree")
    kinds = Counter((one["id"], row["outcome"], one["error"], row["reason"]) for row, one in others)
    for (question, outcome, error, reason), count in kinds.items():
        print(f"  {count} x {question}: {outcome} here. {reason or error}")
    sys.exit(len(pairs) - len(others) < TARGET)
