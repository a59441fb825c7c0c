"""Does `code` agree with HumanEval's stored verdicts, and do the reference solutions pass?

FOLDER has humaneval.jsonl and humaneval_replies.jsonl; docs/measurements.md names their sources.
"""

import argparse
import json
import logging
import tempfile
import time
from pathlib import Path

import podium


def judge(rows, out):
    (file := out.with_suffix(".jsonl")).write_text("\n".join(map(json.dumps, rows)), "utf-8")
    began = time.perf_counter()
    result = podium.judge(file, score="code", out=out, report=False)
    seconds = time.perf_counter() - began
    pairs = list(zip(rows, result.verdicts, strict=True))
    others = [(row, verdict) for row, verdict in pairs if verdict.correct != row["passed"]]
    print(f"{out.name}: {len(rows) - len(others)} of {len(rows)} agree, in {seconds:.1f} s")
    for row, verdict in others:
        print(f"  {row.get('model')} {row['task_id']}: {verdict.correct} {verdict.reason!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data = parser.parse_args().folder
    logging.disable(logging.WARNING)
    problems, replies = (
        list(map(json.loads, (data / name).read_text(encoding="utf-8").splitlines()))
        for name in ("humaneval.jsonl", "humaneval_replies.jsonl")
    )
    by_id = {row["task_id"]: row for row in problems}
    solved = [row | {"completion": row["canonical_solution"], "passed": True} for row in problems]
    with tempfile.TemporaryDirectory() as name:
        judge(solved, Path(name, "references"))
        judge([by_id[reply["task_id"]] | reply for reply in replies], Path(name, "replies"))
