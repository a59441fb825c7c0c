"""The same quiz in Inspect, with its log and its scoring, and no display."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import exact
from inspect_ai.solver import generate


def main(url, file, model, concurrency):
    questions = json_dataset(file, FieldSpec(input="question", target="answer"))
    (log,) = eval(
        Task(questions, solver=generate(), scorer=exact()),
        model=f"openai-api/local/{model}",
        model_base_url=url,
        model_args={"api_key": "unused"},
        max_connections=int(concurrency),
        display="none",
    )
    print(log.results.scores[0].metrics["mean"].value)


if __name__ == "__main__":
    main(*sys.argv[1:])
