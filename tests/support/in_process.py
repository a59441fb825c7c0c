"""Runs the command line without the cost of a new process."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from podium import cli


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def podium_command(*words, expect=0):
    out, err, code = io.StringIO(), io.StringIO(), 0
    argv = mock.patch.object(sys, "argv", ["podium", *map(str, words)])
    with argv, redirect_stdout(out), redirect_stderr(err):
        try:
            cli.run_command()
        except SystemExit as ending:
            code = ending.code or 0
    assert code == expect, err.getvalue()
    return Done(code, out.getvalue(), err.getvalue())
