"""Recognises a reply that is phrased as a question."""

import re

from podium.judging.lexical.final_answer import final_answer
from podium.models.reasoning import split_reasoning

_WH = r"(?:who|what|where|when)(?:'s|'re| (?:is|are|was|were))\b"
_OPENER = re.compile(rf"[\W_]*+{_WH}(?:\.{3}|[ :])*+", re.IGNORECASE)
_LAST_SENTENCE = re.compile(
    rf"(?:[\n.!:,]|\n#++)[ \"']{{0,4}}{_WH} [^\n?]{{1,200}}+\??[\"']?$", re.I
)


def in_question_form(response: str) -> bool:
    """Whether the answer is given as "Who is…", "What's…" or the like."""
    text = final_answer(split_reasoning(response)[0]).text
    return bool(without_opener(text) != text or _LAST_SENTENCE.search(text))


def without_opener(text: str) -> str:
    opener = _OPENER.match(text)
    return text[opener.end() :] if opener and text[opener.end() :].strip("? ") else text
