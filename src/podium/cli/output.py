"""The output of `--json`."""

import json


def print_json(value: object) -> None:
    """One object, in ASCII, so that it is the same in every locale."""
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)
