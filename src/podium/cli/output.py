"""Results go to stdout; progress and warnings go to stderr."""

import json
import sys

from rich.console import Console


def console(*, stderr: bool = False) -> Console:
    """A console that takes no text for markup. Pass others' text through `printable` too."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: object) -> None:
    """One object, in ASCII, so that it is the same in every locale."""
    sys.stdout.write(json.dumps(value, indent=2, allow_nan=False) + "\n")
