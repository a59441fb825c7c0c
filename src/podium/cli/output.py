"""The output of `--json`."""

import json
import sys


def print_json(value: object) -> None:
    """One object, in ASCII, so that it is the same in every locale."""
    sys.stdout.write(json.dumps(value, indent=2, allow_nan=False) + "\n")
