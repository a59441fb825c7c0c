"""Reads YAML into JSON's types, remembering the line of every setting."""

import re
from pathlib import Path
from typing import Any

import yaml

from podium.api.validation import Location, dotted
from podium.errors import InputError
from podium.questions.encoding import read_text

MOST_CHARACTERS = 1_000_000
# Aliases can make a small file expand without end.
_MOST_VALUES = 100_000
_MOST_DEPTH = 40
# YAML would read `name: no` as false, and `model: 3.10` as 3.1.
_TEXT_KEYS = ("name", "model", "color", "system")
_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")
_TYPED_TAGS = tuple(f"tag:yaml.org,2002:{kind}" for kind in ("null", "bool", "int", "float"))


class YamlFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Location, int] = {}
        self._count = 0
        text = read_text(path)
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"{path} is over the limit of {MOST_CHARACTERS:,} characters.")
        try:
            self._loader = yaml.SafeLoader(text)
            root = self._loader.get_single_node()
            self.values = {} if root is None else self._convert(root, ()) or {}
        except yaml.MarkedYAMLError as error:
            # PyYAML's own message quotes the line, which may hold a key.
            mark = error.problem_mark or error.context_mark
            where = f"{path}, line {mark.line + 1}" if mark else str(path)
            advice = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
            raise InputError(
                f"{where}: this is not valid YAML ({error.problem}).{advice}"
            ) from None
        except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
            raise InputError(f"{path} is not valid YAML ({type(error).__name__}).") from None

    def where(self, location: Location) -> str:
        known = (location[:length] for length in range(len(location), 0, -1))
        line = next((self._lines[part] for part in known if part in self._lines), 1)
        return ", ".join(filter(None, [str(self._path), f"line {line}", dotted(location)]))

    def _convert(self, node: yaml.Node, location: Location) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES or len(location) > _MOST_DEPTH:
            raise InputError(f"{self._path} is too large or too deeply nested to be settings.")
        self._lines.setdefault(location, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*location, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        is_text = bool(location) and location[-1] in _TEXT_KEYS and "params" not in location
        if is_text and not node.value and location[-1] == "color":
            raise InputError(f'{self.where(location)}: put it in quotes, as in "#0072b2".')
        if node.tag in _TYPED_TAGS and not (is_text and node.value not in ("", "null", "~")):
            return self._loader.construct_object(node)
        is_number = (
            not is_text and not getattr(node, "style", "") and _EXPONENT.fullmatch(node.value)
        )
        return float(node.value) if is_number else node.value

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = str(key.value)
            if key.tag.endswith(":merge"):
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise InputError(f"{self.where(location)}: << needs a group of settings.")
                    merged = self._convert(source, (*location, "<<")) | merged
                continue
            self._lines[*location, name] = key.start_mark.line + 1
            if name in own:
                raise InputError(f"{self.where((*location, name))}: this is set twice.")
            own[name] = self._convert(value, (*location, name))
        return merged | own
