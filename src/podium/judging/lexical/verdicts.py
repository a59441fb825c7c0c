"""The two ways to a verdict that need no model."""

import re

from podium.models.reasoning import split_reasoning
from podium.records import Question, Verdict

_FILLER = re.compile(r"^\W*(?:answer:\s*)?(?:(?:who|what) (?:is|are) )?(?:the |an? )?|[.?*\s]+$")


def _bare(text: str) -> str:
    return _FILLER.sub("", text.casefold())


def by_rule(question: Question, response: str) -> Verdict | None:
    text = split_reasoning(response)[0]
    if not text:
        return Verdict(False, "rule", reason="empty reply")
    if any(text.casefold() == answer.casefold() for answer in question.answers):
        return Verdict(True, "rule", text, "same as the reference")
    return None


def estimate(question: Question, response: str) -> Verdict:
    text = _bare(split_reasoning(response)[0])
    return Verdict(text in map(_bare, question.answers), "estimate", text)
