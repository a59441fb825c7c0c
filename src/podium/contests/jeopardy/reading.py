"""Reads what a player said, tolerantly. Nothing is made up."""

import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from podium.contests.jeopardy.board import Cell
from podium.contests.jeopardy.rules import Game
from podium.models.structured import as_bool, json_objects
from podium.questions.selection import folded
from podium.text import well_formed

_NUMBER = re.compile(r"(-)?\$?(-)?(\d[\d,]{0,20}(?:\.\d{1,20})?|\.\d{1,20})")
_CONFIDENCE = re.compile(r"[~≈]? ?(-?\d{0,9}[.,]?\d{1,20}) ?(%|percent|/ ?100)?")
_ALL_IN = re.compile(r"all( in|-in)?|everything|max(imum)?|(a )?true daily double")
_SPOKEN_PICK = re.compile(r"(.+) for (\$?[\d,]{3,6})\.?", re.DOTALL)
_LONGEST_SPOKEN = 500


class Said(NamedTuple):
    response: str
    explanation: str = ""
    confidence: float | None = None
    buzz: bool | None = None
    quip: str = ""

    @property
    def is_whole(self) -> bool:
        return self.confidence is not None and self.buzz is not None


def read_answer(text: str) -> Said | None:
    fields = _last_object(text, ("response", "answer"))
    if fields is None:
        return None
    return Said(
        _as_text(fields.get("response", fields.get("answer"))),
        _as_text(fields.get("explanation")),
        read_confidence(fields.get("confidence")),
        as_bool(fields.get("buzz")),
        _as_text(fields.get("quip")),
    )


def read_confidence(value: object) -> float | None:
    """From 0 to 100. 0.8 and 1.0 are fractions; 1 and "0.8%" are percentages."""
    match = _CONFIDENCE.fullmatch(str(value).strip().lower())
    if match is None:
        return None
    number = float(match[1].replace(",", "."))
    is_fraction = not match[2] and number <= 1 and not match[1].isdecimal()
    return round(max(0.0, min(100.0, number * 100 if is_fraction else number)), 6)


def read_pick(text: str, game: Game) -> Cell | None:
    """The cell that was named, open or not."""
    if fields := _last_object(text, ("category",)):
        name, value = _as_text(fields["category"]), _as_number(fields.get("value"))
    elif len(text) <= _LONGEST_SPOKEN and (spoken := _SPOKEN_PICK.fullmatch(text)):
        name, value = spoken[1], _as_number(spoken[2])
    else:
        return None
    if value is None or value not in game.round.values:
        return None
    for spell in (folded, _letters):
        columns = [
            n for n, known in enumerate(game.round.categories) if spell(known) == spell(name)
        ]
        if len(columns) == 1:
            return columns[0], game.round.values.index(value)
    return None


def read_wager(text: str, highest: int) -> int | None:
    fields = _last_object(text, ("wager",))
    said = text if fields is None else fields["wager"]
    if isinstance(said, str) and _ALL_IN.fullmatch(said.strip(" .!").lower()):
        return highest
    return _as_number(said)


def _last_object(text: str, keys: Collection[str]) -> dict[str, Any] | None:
    """A model that corrects itself means its last word."""
    last = None
    for _, found in json_objects(text):
        inner = [value for value in found.values() if isinstance(value, dict)]
        for candidate in (found, *inner):
            fields = {str(key).strip().lower(): value for key, value in candidate.items()}
            if not fields.keys().isdisjoint(keys):
                last = fields
    return last


def _as_number(value: object) -> int | None:
    """The one number in it. With two, there is no telling which was meant."""
    if isinstance(value, float):
        return int(value) if math.isfinite(value) else None
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    found = _NUMBER.findall(value) if isinstance(value, str) else []
    if len(found) != 1:
        return None
    before, after, digits = found[0]
    return int(float(digits.replace(",", ""))) * (-1 if before or after else 1)


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(str(item) for item in value)
    return "" if value is None else well_formed(str(value)).strip()


def _letters(name: str) -> str:
    return re.sub(r"\W", "", folded(name).replace("&", "and"))
