"""The same quiz in lm-eval, without the index of its own tasks, which is slow to build."""

import sys

import lm_eval
from lm_eval.tasks import TaskManager


def main(url, file, model, concurrency):
    task = {
        "task": "sums",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": file}},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "{{question}}",
        "doc_to_target": "{{answer}}",
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    }
    results = lm_eval.simple_evaluate(
        model="local-chat-completions",
        model_args={
            "model": model,
            "base_url": f"{url}/chat/completions",
            "num_concurrent": int(concurrency),
            "tokenizer_backend": None,
            "tokenized_requests": False,
        },
        tasks=[task],
        task_manager=TaskManager(include_defaults=False),
        apply_chat_template=True,
    )
    print(results["results"]["sums"]["exact_match,none"])


if __name__ == "__main__":
    main(*sys.argv[1:])
