"""Does the lenient score agree with a judge's, on rows of `model_response` and `score`?"""

import json
import sys
from pathlib import Path

from podium.contests.needle.scoring import lenient_score
from podium.contests.needle.tasks import CLASSIC, own_task


def main(path):
    task = own_task(CLASSIC, 0)._replace(key_phrases=["Dolores Park"])
    rows = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
    agreed = sum(lenient_score(task, row["model_response"]) == (row["score"] >= 7) for row in rows)
    print(f"{agreed:,} of {len(rows):,} replies agree: {agreed / len(rows):.2%}")
    return agreed < 0.99 * len(rows)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
