"""Recognises a reply that is phrased as a question."""

import re

from podium.models.reasoning import split_reasoning

_OPENER = re.compile(
    r"\W*(?:answer\W+)?(?:who|what|where|when)(?:['’]s| is| are| was| were)\b", re.I
)


def in_question_form(response: str) -> bool:
    return bool(_OPENER.match(split_reasoning(response)[0]))
