"""The ways to give a person's name that no quiz would turn down."""

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.reading import Reading
from podium.judging.lexical.references import Form

_NOT_NAMES = words.KINDS | words.TITLES | words.QUALIFIERS | words.SUFFIXES | words.FUNCTION_WORDS


def is_same_person(reading: Reading, form: Form) -> bool:
    """Whether the whole reply is the surname, or the full name with a middle initial added."""
    said, name = reading.words, form.words
    if not form.sure or not 2 <= len(name) <= 3 or not said or said[-1].text != name[-1].text:
        return False
    for word in name:
        plain_name = word.capital and word.text not in _NOT_NAMES and word.gap in ("", ".")
        if not (plain_name or word.text in words.PARTICLES) or word.article or word.number:
            return False
    if len(said) == 1:
        return len(said[0].text) > 3 and reading.is_new(said[0]) and reading.asks_for_person
    initialled = len(said) == 3 and len(name) == 2 and len(said[1].text) == 1
    return initialled and said[0].text == name[0].text and said[2].gap == "."
