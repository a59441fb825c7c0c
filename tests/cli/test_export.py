import csv
import json
from pathlib import Path

import pyarrow.parquet

import podium
from tests.support.in_process import podium_command
from tests.support.runs import add

FORMULA = '=HYPERLINK("http://example.invalid")'


def test_every_format_holds_every_answer_and_no_cell_is_a_formula(sums, folder):
    podium.quiz(sums(4), {"a|*b*": add, "-x": lambda category, clue: FORMULA}, out="run")
    formats = [word for kind in ("csv", "jsonl", "parquet") for word in ("--format", kind)]
    files = podium_command("export", "run", *formats, "--json").json["files"]
    export = folder / "run" / "export"
    assert {Path(file).name for file in files} == {path.name for path in export.iterdir()}
    assert "<svg" in (export / "accuracy.svg").read_text(encoding="utf-8")
    lines = list(map(json.loads, (export / "answers.jsonl").read_bytes().splitlines()))
    assert [(row["response"], row["outcome"]) for row in lines[:2]] == [
        ("1", "right"),
        (FORMULA, "wrong"),
    ]
    assert pyarrow.parquet.read_table(export / "answers.parquet").to_pylist() == lines
    with (export / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = list(csv.DictReader(file))
    assert (len(cells), cells[1]["contestant"], cells[1]["response"]) == (8, "'-x", f"'{FORMULA}")
    assert r"| a\|\*b\* | 100.0% |" in (export / "summary.md").read_text(encoding="utf-8")
    assert (export / "accuracy.png").read_bytes().startswith(b"\x89PNG")

    regraded = podium_command("judge", export / "answers.csv", "--no-report", "--json").json
    assert [verdict["correct"] for verdict in regraded["verdicts"]] == [True, False] * 4


def test_the_summary_carries_the_warnings(sums, folder, monkeypatch):
    monkeypatch.setattr("podium.workspace.export.save_chart", lambda *_: [])
    podium.quiz(sums(1), {"a": add, "b": lambda category, clue: 1 / 0}, out="run", report=False)
    podium_command("export", "run")
    summary = (folder / "run" / "export" / "summary.md").read_text(encoding="utf-8")
    assert "> **Warning:** b: 1 answer failed and was not scored" in summary
