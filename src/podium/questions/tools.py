"""Tools and calls of them, in the forms that files and services give them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from podium.questions.cells import Cell, as_json, text_of, unpack
from podium.questions.choices import BadRowError
from podium.records import Reply, Tool, ToolCall

NO_CALL = "[]"
_NO_CALL_WORDS = re.compile(
    r"(no[ _-]?(tool[ _-]?)?(calls?|tool)?|none|null|n/a|-|\[\]|\{\})?\.?", re.IGNORECASE
)
_TYPES = {
    **dict.fromkeys(["dict", "hashmap"], "object"),
    **dict.fromkeys(["float", "double"], "number"),
    **dict.fromkeys(["int", "long"], "integer"),
    **dict.fromkeys(["list", "tuple"], "array"),
    "str": "string",
    "bool": "boolean",
}
_WORDS = ("description", "title", "pattern", "format", "$ref", "required")
_VALUES = ("enum", "const", "default", "examples")


def wire_name(name: str) -> str:
    """Services take no dots or spaces in a name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name.strip())[:64]


def tools_in(cell: Cell) -> tuple[Tool, ...]:
    found = unpack(cell)
    found = found.get("tools", found) if isinstance(found, Mapping) else found
    tools = []
    for item in found if isinstance(found, tuple) else [found] * bool(text_of(found)):
        own = unpack(item)
        own = own.get("function", own) if isinstance(own, Mapping) else own
        if not (isinstance(own, Mapping) and isinstance(name := own.get("name"), str) and name):
            raise BadRowError("a tool has no name")
        given = unpack(own.get("parameters") or own.get("input_schema") or {})
        if not isinstance(given, Mapping):
            raise BadRowError("a tool's parameters are not an object")
        is_bare = "properties" not in given and not isinstance(given.get("type"), str)
        schema = {"type": "object", "properties": {}} | _schema(
            {"properties": given} if is_bare else given
        )
        tools.append(Tool(wire_name(name), text_of(own.get("description", "")), schema))
    if len({tool.name for tool in tools}) < len(tools):
        raise BadRowError("two of its tools have one name")
    return tuple(tools)


def _schema(given: Mapping[str, Cell]) -> dict[str, Any]:
    """JSON Schema, with the numbers and booleans that reading has made text."""
    schema: dict[str, Any] = {}
    if kind := given.get("type"):
        name = re.split(r"\W", kind.lower())[0] if isinstance(kind, str) else ""
        schema = {} if name == "any" else {"type": _TYPES.get(name, name) or _typed(kind, True)}
    for key, value in given.items():
        # Reading has made null and "" alike, so neither is claimed as a default.
        if key in ("type", "optional") or value == "":
            continue
        if key in ("properties", "$defs", "definitions") and isinstance(value, Mapping):
            # Parquet gives every row the properties of all.
            schema[key] = {
                n: _schema(own if isinstance(own, Mapping) else _shorthand(own))
                for n, own in value.items()
                if own != ""
            }
        elif key in _VALUES or key in _WORDS:
            schema[key] = _typed(value, key in _WORDS or "string" in schema.get("type", ""))
            if isinstance(schema[key], list) and "null" in schema.get("type", ""):
                schema[key] = [None if own == "" else own for own in schema[key]]
        elif isinstance(value, tuple):
            schema[key] = [
                _schema(v) if isinstance(v, Mapping) else _typed(v, False) for v in value
            ]
        else:
            schema[key] = _schema(value) if isinstance(value, Mapping) else _typed(value, False)
    return schema


def _shorthand(cell: Cell) -> Mapping[str, Cell]:
    """As in {"city": "string"}."""
    is_type = text_of(cell).lower() in (*_TYPES, *_TYPES.values())
    return {"type" if is_type else "description": text_of(cell)}


def _typed(cell: Cell, is_text: bool) -> Any:
    return json.loads(json.dumps(cell) if is_text else as_json(cell))


def calls_in(cell: Cell) -> tuple[ToolCall, ...]:
    """Those that have a name and arguments. Anything else holds none."""
    found = unpack(cell)
    found = found.get("tool_calls") or found if isinstance(found, Mapping) else found
    calls = []
    for item in found if isinstance(found, tuple) else [found]:
        own = item.get("function") or item if isinstance(item, Mapping) else None
        if not (isinstance(own, Mapping) and isinstance(name := own.get("name"), str)):
            return ()
        parts = (own.get(key) for key in ("arguments", "args", "input", "parameters"))
        given = next(filter(None, parts), "{}")
        identity = text_of(item.get("id", "")) if isinstance(item, Mapping) else ""
        calls.append(
            ToolCall(wire_name(name), given if isinstance(given, str) else as_json(given), identity)
        )
    return tuple(calls)


def tool_key(cell: Cell) -> str:
    """As JSON: calls, each with its arguments or with every value that those may have."""
    found = unpack(cell)
    if isinstance(found, tuple) and len(found) == 1 and isinstance(unpack(found[0]), Mapping):
        found = unpack(found[0])
    if _NO_CALL_WORDS.fullmatch(text_of(found)):
        return NO_CALL
    items = found if isinstance(found, tuple) else (found,)
    for item in items:
        is_name = isinstance(item, str) and re.fullmatch(r"[\w.-]+", item.strip())
        if not (is_name or is_alternatives(item) or any(map(_has_arguments, calls_in((item,))))):
            raise BadRowError("its key is not a tool's name, a call, a list of calls or 'no call'")
    return as_json(items)


def named_call(name: Cell, arguments: Cell) -> Cell:
    """A key that stands in two columns."""
    is_call = text_of(arguments) and not _NO_CALL_WORDS.fullmatch(text_of(name))
    return {"name": name, "arguments": arguments} if is_call else name


def names_a_tool(key: Cell, cells: list[Cell], others: tuple[Tool, ...]) -> bool:
    try:
        require_offered(calls := tool_key(key), sum(map(tools_in, cells), others))
    except BadRowError:
        return False
    return calls != NO_CALL


def require_offered(key: str, tools: tuple[Tool, ...]) -> None:
    """No model could give such a key, so all would score 0."""
    for call in unpack(key):
        named = [call] if isinstance(call, str) else [*call] if is_alternatives(call) else []
        name = wire_name(text_of(named[0])) if named else calls_in((call,))[0].name
        if all(tool.name != name for tool in tools):
            raise BadRowError(
                f"its key, {name[:40]}, is none of its tools (for a text, add --score answer)"
            )


def is_alternatives(call: Cell) -> bool:
    """As BFCL writes a call: {name: {argument: [its values]}}."""
    if not (isinstance(call, Mapping) and len(call) == 1):
        return False
    (arguments,) = call.values()
    return isinstance(arguments, Mapping) and all(isinstance(v, tuple) for v in arguments.values())


def _has_arguments(call: ToolCall) -> bool:
    return isinstance(unpack(call.arguments), Mapping)


def shown_key(key: str) -> str:
    """In the form in which a reply's calls are shown."""
    calls = shown_calls(calls_in(key))
    return "no call" if key == NO_CALL else ", ".join(calls) or key


def with_calls_as_text(reply: Reply) -> str:
    return "\n".join(filter(None, [reply.text, *shown_calls(reply.calls)]))


def shown_calls(calls: tuple[ToolCall, ...]) -> list[str]:
    return [f"{call.name}({call.arguments})" for call in calls]
