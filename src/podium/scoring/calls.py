"""The scorer `tool`: whether a reply calls the right tools, with the right arguments."""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import starmap
from typing import Any, NamedTuple

from podium.engine.trial import Trial
from podium.questions.cells import NUMBER, Cell, to_cell, unpack
from podium.questions.selection import folded
from podium.questions.tools import calls_in, is_alternatives, wire_name
from podium.records import Question, Reply, Score, ToolCall
from podium.scoring.scorer import Scorer
from podium.text import listed, shorten

FAULTS = ("no_call", "unwanted_call", "wrong_tool", "wrong_argument", "invalid_json")
# BFCL's keys count on these being passed over, which stops short of a number's sign or point.
_LOOSE = re.compile(r"[ ,_*^]|[./-](?!\d)|(?<=[^\W\d])[./-]")
_TYPES = {
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


class _Wanted(NamedTuple):
    name: str
    # None if any arguments will do.
    arguments: Mapping[str, Cell] | None
    # Each argument lists its right values, of which "" means that it may be left out.
    has_alternatives: bool = False


class CallScorer(Scorer):
    async def __call__(self, trial: Trial, question: Question, reply: Reply) -> Score:
        return score_calls(question, reply.calls)


def score_calls(question: Question, calls: Sequence[ToolCall]) -> Score:
    fault, reason = _fault(question, calls)
    parts = {name: float(name == fault) for name in FAULTS}
    no_answer = "invalid JSON" if fault == "invalid_json" else ""
    return Score(not fault, "rule", reason=shorten(reason, 300), no_answer=no_answer, parts=parts)


def _fault(question: Question, calls: Sequence[ToolCall]) -> tuple[str, str]:
    wanted = [_wanted(one) for one in unpack(question.answers[0])]
    names, expected = sorted(wire_name(c.name) for c in calls), sorted(one.name for one in wanted)
    if not (calls and wanted):
        if calls:
            return "unwanted_call", f"No call was wanted, and it called {listed(names)}."
        return ("no_call", f"No call of {listed(expected)}.") if wanted else ("", "")
    if names != expected:
        return "wrong_tool", f"Wrong tool: it called {listed(names)}, for {listed(expected)}."
    given = [_arguments(call) for call in calls]
    if None in given:
        return (
            "invalid_json",
            f"The arguments of {calls[given.index(None)].name} are not a JSON object.",
        )
    schemas = {tool.name: tool.parameters for tool in question.tools}
    faults = [
        [
            _difference(one, own or {}, schemas.get(one.name, {}))
            if wire_name(call.name) == one.name
            else f"no call of {one.name} fits"
            for call, own in zip(calls, given, strict=True)
        ]
        for one in wanted
    ]
    if len(wanted) > 1:
        from scipy.optimize import linear_sum_assignment

        costs = [
            [bool(fault) + fault.startswith("no call") * len(calls) for fault in row]
            for row in faults
        ]
        faults = [
            [faults[row][column]] for row, column in zip(*linear_sum_assignment(costs), strict=True)
        ]
    first = next((row[0] for row in faults if row[0]), "")
    return ("wrong_argument", f"Wrong argument: {first}.") if first else ("", "")


def _wanted(call: Cell) -> _Wanted:
    if isinstance(call, str):
        return _Wanted(wire_name(call), None)
    if isinstance(call, Mapping) and is_alternatives(call):
        ((name, arguments),) = call.items()
        return _Wanted(wire_name(name), arguments if isinstance(arguments, Mapping) else {}, True)
    (own,) = calls_in((call,))
    arguments = unpack(own.arguments)
    return _Wanted(own.name, arguments if isinstance(arguments, Mapping) else {})


def _arguments(call: ToolCall) -> dict[str, Any] | None:
    try:
        found = json.loads(call.arguments.strip() or "{}")
        to_cell(found)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _difference(wanted: _Wanted, given: Mapping[str, Any], schema: Mapping[str, Any]) -> str:
    if wanted.arguments is None:
        return ""
    about, is_loose = schema.get("properties", {}), wanted.has_alternatives
    for name in dict.fromkeys([*wanted.arguments, *given]):
        own, value = about.get(name, {}), given.get(name)
        key = wanted.arguments.get(name, ("",) if is_loose else "")
        values: list[Cell] = [*key] if is_loose and isinstance(key, tuple) else [key]
        # Leaving an argument out is giving its default.
        if "default" in own and not is_loose and values[0] in ("", to_cell(own["default"])):
            values += ["", to_cell(own["default"])]
        if value is None and "" not in values:
            return f"{name} is missing"
        if kind := _missed_type(value, own):
            return f"{name} has a value that should be of type {kind}"
        if value is not None and not any(_is_same(one, value, is_loose) for one in values):
            said = json.dumps(value, ensure_ascii=False)
            return f"{name} is {said}" if name in wanted.arguments else f"{name} is not wanted"
    return ""


def _missed_type(value: Any, schema: Any) -> str:
    """A key cannot tell 5 from "5", but the tool can."""
    if value in (None, "") or not isinstance(schema, Mapping):
        return ""
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    known = [kind for kind in _TYPES if kind in kinds]
    if known and not any(type(value) in _TYPES[kind] for kind in known):
        return " or ".join(known)
    inner = [(item, schema.get("items")) for item in value] if isinstance(value, list) else []
    if isinstance(value, dict):
        inner = [(own, schema.get("properties", {}).get(name)) for name, own in value.items()]
    return next(filter(None, starmap(_missed_type, inner)), "")


def _is_same(key: Cell, given: Any, is_loose: bool) -> bool:
    if isinstance(key, Mapping) and isinstance(given, dict):
        pairs = ((key.get(name, ""), given.get(name)) for name in {*key, *given})
        return all(
            any(
                _is_same(one, value, is_loose)
                for one in (own if is_loose and isinstance(own, tuple) else [own])
            )
            for own, value in pairs
        )
    if isinstance(key, tuple) and isinstance(given, list):
        return len(key) == len(given) and all(
            _is_same(*pair, is_loose) for pair in zip(key, given, strict=True)
        )
    said = to_cell(given)
    if not (isinstance(key, str) and isinstance(said, str)):
        return not key and not said
    if not isinstance(given, str) and NUMBER.fullmatch(key) and NUMBER.fullmatch(said):
        return Decimal(key) == Decimal(said)
    ours, theirs = (
        _LOOSE.sub("", folded(t)).replace("'", '"') if is_loose else t.strip() for t in (key, said)
    )
    return ours == theirs
