"""Sees when a reply is a real question about the reference: "What is the size of Paris?"."""

import re

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.reading import Mention, Reading
from podium.judging.lexical.words import Word

_ASKING = re.compile(
    r"\W*+(?:wh(?:at|o|ere|en|ich|y)|how|is|was|does|did)\b[^?.!:\n]*+\?", re.IGNORECASE
)
_INQUIRY = words.word_set("what who where when which why how")
# "The city of Paris" is Paris.
_ITSELF = words.word_set(
    "city town state island kingdom republic province region gulf bay strait battle treaty book "
    "books name art sport game study continent country nation commonwealth territory county isle "
    "village borough principality duchy month"
)
_ABOUT = words.word_set("of in for about from at on between")
_YES_OR_NO = words.word_set("is was does did")
_LONGEST_QUESTION = 30


def asks_about(reading: Reading, mention: Mention) -> bool:
    """Whether the reply is one question, whose answer would be something else."""
    asking = _ASKING.fullmatch(reading.final.text)
    if not asking or len(reading.words) > _LONGEST_QUESTION:
        return False
    at = reading.at
    last, after = at(mention.end - 1), at(mention.end)
    if any(mark in word.gap for word in reading.words[: mention.end] for mark in ',(—"'):
        return False  # A title, or an answer set beside the question.
    if at(0).text in _INQUIRY and mention.start > 1:
        return at(1).text != "about"
    if at(0).text in _YES_OR_NO:
        return mention.start == 1 and after.text in _ABOUT
    if at(mention.start - 1).text in _ABOUT and mention.start > 1:
        return not _is_kind(reading, at(mention.start - 2))
    if after.gap or not after.text:
        return False
    if last.written.endswith("'s") and not mention.form.words[-1].written.endswith("'s"):
        return not after.capital
    dangling = reading.words[-1].text in words.PREPOSITIONS
    return dangling or (after.text.endswith("ed") and not after.capital and last.capital)


def _is_kind(reading: Reading, head: Word) -> bool:
    """Whether the word before "of" is part of a name, or the kind of thing that was asked for."""
    if head.text in words.TITLES or head.text == "capital":
        return False
    referenced = any(head.text in answer.lower() for answer in reading.question.answers)
    return head.capital or referenced or head.text in _ITSELF or reading.asks(head)
