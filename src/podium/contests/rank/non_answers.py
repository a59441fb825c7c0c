"""Finds texts that stand where an answer is missing. Equal ones would pass for agreement."""

import re
from collections import Counter
from collections.abc import Sequence

_DECLINING = re.compile(
    r"(?:(?:i'm |i am )?sorry[,.]? (?:but )?|unfortunately,? )?"
    r"(?:i (?:don't|dont|do not) know(?: the answer(?: to (?:that|this)(?: question)?)?| that)?"
    r"|(?:i'm |i am )?not sure|(?:i have )?no idea"
    r"|i (?:can't|cannot|can not) (?:answer|help with|assist with) (?:that|this)(?: \w+)?)[.!]?"
)
_PLACEHOLDER = re.compile(
    r"[\[<(]?(?:#?n/a|nan|null|no answer|invalid|timeout|refused|(?:api )?error(?::.*)?)[\]>)]?|-+",
    re.DOTALL,
)
_LONGEST = 300
_TELLING_SHARE, _FEWEST_ROWS = 0.02, 3


def declines(text: str) -> bool:
    """Whether it says only that the model does not know, or will not say."""
    return bool(_DECLINING.fullmatch(text[:_LONGEST].casefold().replace("’", "'")))


def shared_non_answer(rows: Sequence[Sequence[str]]) -> tuple[str, int] | None:
    """The one that several models most often give together, and on how many rows."""
    cells = {cell for row in rows for cell in row}
    found = {c for c in cells if declines(c) or _PLACEHOLDER.fullmatch(c[:_LONGEST].casefold())}
    shared = Counter(c for row in rows for c in found.intersection(row) if row.count(c) > 1)
    if shared.total() < max(_FEWEST_ROWS, _TELLING_SHARE * len(rows)):
        return None
    return min(shared.items(), key=lambda item: (-item[1], item[0]))
