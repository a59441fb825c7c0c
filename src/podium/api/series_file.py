"""Reads the `contests:` of podium.yaml."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from podium.api.settings import RunSettings
from podium.api.validation import Location, suggest
from podium.api.wiring import CONTESTS, wiring_of
from podium.api.yaml_file import YamlFile
from podium.errors import InputError

_FOLDER_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
_SHARED = ("out", "config", "budget", "concurrency", "report", "cluster")
_CHECKS = ("fail_under", "fail_if_worse_than")
_PATHS = ("file", "haystack", "prompt", "prompts", "judge_prompt", "rag_corpus", "labels", "truth")


@dataclass(frozen=True)
class Entry:
    # Also its folder.
    name: str
    contest: str
    settings: RunSettings
    # Of file, models and judge, those that the entry gives.
    inputs: dict[str, Any]


def read_entries(path: Path, shared: Mapping[str, Any]) -> list[Entry]:
    """`shared` has the settings that every contest gets."""
    file = YamlFile(path)
    listed = file.values.get("contests")
    if not listed:
        raise InputError(
            f"{path} lists no contests. Add them, as in `contests: [quiz, jeopardy, needle]`."
        )
    entries: list[Entry] = []
    for name, values, place in _named(listed, file):
        if any(entry.name == name for entry in entries):
            raise InputError(
                f"{file.where(place)}: {name} is listed twice. "
                f"Give the second another name, and `contest: {name}`."
            )
        entries.append(_entry(name, values, place, file, path.parent, shared))
    return entries


def _named(listed: Any, file: YamlFile) -> Iterator[tuple[str, Any, Location]]:
    """From a mapping, or a list of names and one-key mappings."""
    if isinstance(listed, dict):
        yield from ((name, values, ("contests", name)) for name, values in listed.items())
        return
    for number, item in enumerate(listed if isinstance(listed, list) else [listed]):
        place = ("contests", number)
        if isinstance(item, str):
            yield item, None, place
        elif isinstance(item, dict) and "contest" in item:
            yield str(item.pop("name", item["contest"])), item, place
        elif isinstance(item, dict) and len(item) == 1:
            yield from ((name, values, (*place, name)) for name, values in item.items())
        else:
            raise InputError(
                f"{file.where(place)}: should be a contest's name, "
                "with any settings indented below it."
            )


def _entry(
    name: str, values: Any, place: Location, file: YamlFile, home: Path, shared: Mapping[str, Any]
) -> Entry:
    if not isinstance(values, dict | None):
        raise InputError(f"{file.where(place)}: should be a group of `key: value` settings.")
    own = {key.replace("-", "_"): value for key, value in (values or {}).items()}
    contest = str(own.pop("contest", name))
    if contest not in CONTESTS:
        raise InputError(f"{file.where(place)}: unknown contest. {suggest(contest, CONTESTS)}")
    if not _FOLDER_NAME.fullmatch(name):
        raise InputError(f"{file.where(place)}: a name is lower-case letters, digits, - and _.")
    if key := next((key for key in _SHARED if key in own), None):
        raise InputError(
            f"{file.where((*place, key))}: all the contests share this. Give it to podium run."
        )
    if key := next((key for key in _CHECKS if key in own), None):
        raise InputError(
            f"{file.where((*place, key))}: check the runs afterwards, as in "
            f"podium report FOLDER --{key.replace('_', '-')} {own[key]}."
        )
    for key in _PATHS:
        if isinstance(own.get(key), str) and (home / own[key]).exists():
            own[key] = str(home / own[key])
    wiring = wiring_of(contest)
    inputs = {key: own.pop(key) for key in wiring.inputs if key in own}
    if inputs.get("file") is None:
        inputs.pop("file", None)
    elif not (isinstance(inputs["file"], str) and inputs["file"]):
        raise InputError(f"{file.where((*place, 'file'))}: should be a file's name.")
    if shared.get("redact"):
        own["redact"] = True
    settings = wiring.settings.parse({**shared, **own}, lambda at: file.where((*place, *at)))
    return Entry(name, contest, settings, inputs)
