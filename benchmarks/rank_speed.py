"""Seconds for `podium.rank` on a whole table, without and with the bootstrap.

python benchmarks/rank_speed.py DATA/mmlu_pro/responses.csv
"""

import logging
import sys
import time

from podium import rank
from podium.contests.rank.methods import METHODS
from podium.questions.answer_columns import read_answer_columns

logging.getLogger("podium").setLevel(logging.ERROR)
read = read_answer_columns(sys.argv[1])
answers = {name: [row.answers[at] for row in read.rows] for at, name in enumerate(read.models)}
print(f"{len(read.rows):,} rows, {len(read.models)} models")
for method in METHODS:
    for resamples in (0, 200):
        began, cpu = time.perf_counter(), time.process_time()
        rank(answers, method=method, bootstrap=resamples)
        wall, cpu = time.perf_counter() - began, time.process_time() - cpu
        print(f"{method:9} {resamples:3} resamples: {wall:6.2f} s ({cpu:.2f} s of CPU)")
