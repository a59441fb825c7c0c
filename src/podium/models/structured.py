"""Finds JSON objects in a model's text, for services that cannot be held to a schema."""

import json
import re
from collections.abc import Iterator
from typing import Any

# Repair is slow on long text, and nothing that we ask for is longer.
_LONGEST_REPAIR = 8_000
_MOST_REPAIRS = 20
_WORDS = {
    **dict.fromkeys(["true", "correct", "right", "yes", "1"], True),
    **dict.fromkeys(["false", "incorrect", "wrong", "no", "0"], False),
}
# Models write LaTeX in JSON with single backslashes, so that \frac would begin with a form feed.
_LATEX = r"[bf][a-z]|(?:neq?|nu|nabla|not|rho|right\w*|rangle|tau|theta|times|text\w*|tan|to)\b"
_ESCAPE = re.compile(rf"""(\\(?!{_LATEX})(?:["'\\/bfnrt]|u[0-9a-fA-F]{{4}}))|\\""")
_TOKEN = re.compile(r'\\.|["{}]', re.DOTALL)


def json_objects(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each outermost object and its source, in order. One that never closes is not guessed at."""
    repairs = 0
    for source in _braced(text):
        escaped = _ESCAPE.sub(lambda match: match[1] or "\\\\", source)
        try:
            value = json.loads(escaped, strict=False)
        except (ValueError, RecursionError):
            if len(source) > _LONGEST_REPAIR or ":" not in source or repairs == _MOST_REPAIRS:
                continue
            repairs += 1
            value = _repair(escaped)
        if isinstance(value, dict):
            yield source, value


def _repair(source: str) -> object:
    import json_repair

    try:
        return json_repair.loads(source, skip_json_loads=True)
    except (ValueError, RecursionError):
        return None


def _braced(text: str) -> list[str]:
    """Outermost balanced spans. A stray opening brace in prose hides nothing after it."""
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    in_string = False
    for token in _TOKEN.finditer(text):
        if token[0] == '"':
            in_string = bool(opened) and not in_string
        elif token[0] == "{" and not in_string:
            opened.append(token.start())
        elif token[0] == "}" and not in_string and opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, token.end()))
    return [text[start:end] for start, end in spans]


def object_schema(**kinds: str) -> dict[str, Any]:
    """A flat object with every key required, which is what strict modes accept."""
    return {
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in kinds.items()},
        "required": list(kinds),
        "additionalProperties": False,
    }


def as_bool(value: object) -> bool | None:
    return _WORDS.get(str(value).strip("*`\"'.! \n").lower())
