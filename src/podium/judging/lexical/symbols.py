"""Sees when case alone makes another symbol or unit: Co and CO, 5 Mb and 5 MB."""

from podium.judging.lexical.reading import Mention, Reading, Standing
from podium.judging.lexical.vocabulary import FUNCTION_WORDS
from podium.judging.lexical.words import Word

_LONGEST_SYMBOL = 4


def standing_by_case(reading: Reading, mention: Mention) -> Standing:
    """A reply in lower case has only left the shift key alone."""
    wanted, said = mention.form.words, reading.words[mention.start : mention.end]
    if len(wanted) != len(said):
        return Standing.SURE
    for index, (ours, theirs) in enumerate(zip(wanted, said, strict=True)):
        if not _differ_in_case(ours.written, theirs.written):
            continue
        if any(theirs.written in answer.split() for answer in reading.question.answers):
            continue
        if index and wanted[index - 1].number:
            return Standing.REFUSED if _another_unit(ours, theirs) else Standing.LIKELY
        if sum(not word.number for word in wanted) > 1:
            continue
        if reading.asked_stems & {"symbol", "formul"}:
            return Standing.REFUSED
        if _is_symbol(ours):
            return Standing.LIKELY
    return Standing.SURE


def _differ_in_case(one: str, other: str) -> bool:
    if one == other or len(one) > _LONGEST_SYMBOL or one.islower() or other.islower():
        return False
    return one.lower() == other.lower()


def _another_unit(one: Word, other: Word) -> bool:
    """Milli is not mega, and a bit is not a byte."""
    first, last = ({one.written[at], other.written[at]} for at in (0, -1))
    return first == {"m", "M"} or last == {"b", "B"}


def _is_symbol(word: Word) -> bool:
    """Not a short word or name, which may be shouted: "NO", "ROME"."""
    if len(word.written) <= 2:
        return word.text not in FUNCTION_WORDS
    return not word.written.istitle() and not word.written.isupper()
