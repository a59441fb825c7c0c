"""Time and peak memory of reading question files, each in a fresh process.

python benchmarks/read_questions.py FILE...          your own files
python benchmarks/read_questions.py --rows 1000000   invented rows, in each format
"""

import argparse
import csv
import gzip
import json
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from podium.questions.reader import read_questions

FORMATS = ("csv", "csv.gz", "jsonl", "json", "parquet", "xlsx")
HEADER = ("category", "question", "answer")


def invented(count: int) -> Iterator[tuple[str, str, str]]:
    for n in range(count):
        yield f"Sums {n % 100}", f"What do you get, in all, if you add {n} and 17?", str(n + 17)


def write(path: Path, count: int) -> None:
    records = (dict(zip(HEADER, row, strict=True)) for row in invented(count))
    if path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(list(records)), path)
    elif path.suffix == ".xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (HEADER, *invented(count)):
            sheet.append(row)
        book.save(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(list(records)), encoding="utf-8")
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    else:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "wt", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows((HEADER, *invented(count)))


def peak_memory() -> str:
    if sys.platform == "win32":
        return "not measured"
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e6:,.0f} MB"


def measure(path: Path) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    read = read_questions(path)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return (
        f"| {path.name} | {len(read.questions):,} | {len(read.skipped):,} "
        f"| {wall:.2f} s | {cpu:.2f} s | {peak_memory()} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options = parser.parse_args()
    print("| File | Questions | Left out | Time | CPU time | Peak memory |")
    print("|---|---|---|---|---|---|")
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        for path in options.files or [Path(folder, f"invented.{form}") for form in options.formats]:
            if not options.files:
                pool.submit(write, path, options.rows).result()
            print(pool.submit(measure, path).result(), flush=True)


if __name__ == "__main__":
    main()
