"""Reads a judge's verdict. Anything unclear is unreadable: no verdict is guessed from prose."""

import re
from typing import Any

from podium.models.structured import as_bool, json_objects
from podium.records import Reply, Verdict
from podium.text import shorten, well_formed

_VERDICT_KEYS = ("correct", "verdict")
_SCORE = re.compile(r"(10|[1-9])(\.0)?( ?/ ?10)?")


def read_verdict(reply: Reply, response: str) -> Verdict | None:
    """`response` is what was judged: a verdict that the judge only quotes from it is not one."""
    if reply.ending != "finished":
        return None
    if (correct := as_bool(reply.text)) is not None:
        return Verdict(correct, "model")
    alone = reply.text.strip("`\n ").removeprefix("json").strip()
    verdicts = [
        _from_object(found)
        for source, found in json_objects(reply.text)
        if (source == alone or _squeezed(source) not in _squeezed(response))
        and any(str(key).lower() in _VERDICT_KEYS for key in found)
    ]
    if len({verdict.correct for verdict in verdicts}) != 1 or verdicts[-1].correct is None:
        return None
    return verdicts[-1]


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
