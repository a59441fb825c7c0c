"""Reads a judge's verdict. Anything unclear is unreadable: no verdict is guessed from prose."""

import re
from typing import Any

from msgspec.structs import replace

from podium.models.structured import as_bool, json_objects
from podium.records import Reply, Verdict
from podium.text import shorten, well_formed

PASSING_SCORE = 7
_VERDICT_KEYS = ("correct", "verdict")
_SCORE = re.compile(r"(10|[1-9])(\.0)?( ?/ ?10)?")


def read_verdict(reply: Reply, response: str) -> Verdict | None:
    """`response` is what was judged: a verdict that the judge only quotes from it is not one."""
    if reply.ending != "finished":
        return None
    # A bare 1 could be the lowest score as well as a yes.
    if not reply.text.isdecimal() and (correct := as_bool(reply.text)) is not None:
        return Verdict(correct, "model")
    verdicts = list(map(_from_object, _own_objects(reply.text, response, _VERDICT_KEYS)))
    if len({verdict.correct for verdict in verdicts}) != 1 or verdicts[-1].correct is None:
        return None
    return verdicts[-1]


def read_rating(reply: Reply, response: str) -> Verdict | None:
    """A score from 1 to 10, which decides the verdict."""
    if reply.ending != "finished":
        return None
    # A function judge may only say yes or no.
    bare = {"true": "10", "false": "1"}.get(reply.text, reply.text)
    found = _own_objects(reply.text, response, ("score",)) or [{"score": bare}]
    verdicts = list(map(_from_object, found))
    if len({verdict.score for verdict in verdicts}) != 1 or (score := verdicts[-1].score) is None:
        return None
    return replace(verdicts[-1], correct=score >= PASSING_SCORE)


def _own_objects(text: str, response: str, keys: tuple[str, ...]) -> list[dict[str, Any]]:
    alone = text.strip("`\n ").removeprefix("json").strip()
    return [
        found
        for source, found in json_objects(text)
        if (source == alone or _squeezed(source) not in _squeezed(response))
        and any(str(key).lower() in keys for key in found)
    ]


def _from_object(found: dict[str, Any]) -> Verdict:
    fields = {str(key).lower(): value for key, value in found.items()}
    readings = {as_bool(fields[key]) for key in _VERDICT_KEYS if key in fields} - {None}
    score = _SCORE.fullmatch(str(fields.get("score")).strip())
    return Verdict(
        readings.pop() if len(readings) == 1 else None,
        "model",
        extracted=_as_text(fields.get("extracted_answer")),
        reason=_as_text(fields.get("reason")),
        score=int(score[1]) if score else None,
    )


def _as_text(value: object) -> str:
    return "" if value is None else shorten(well_formed(str(value)), 1000)


def _squeezed(text: str) -> str:
    return "".join(text.split())
