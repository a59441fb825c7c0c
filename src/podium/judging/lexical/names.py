"""The ways to give a name, other than word for word, that no quiz would turn down."""

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.reading import Reading
from podium.judging.lexical.references import Form
from podium.judging.lexical.spelling import sound_of
from podium.judging.lexical.words import Word, key_of

_NOT_NAMES = words.KINDS | words.TITLES | words.QUALIFIERS | words.SUFFIXES | words.FUNCTION_WORDS
_LONGEST_NAME = 5


def is_same_name(reading: Reading, form: Form) -> bool:
    """Whether the whole reply is the name that `form` gives."""
    said, name = reading.words, form.words
    if not (form.sure and 0 < len(said) <= _LONGEST_NAME and 1 < len(name) <= _LONGEST_NAME):
        return False
    if not all(word.capital or word.text in words.PARTICLES for word in name):
        return False
    return _is_town(reading, name) or _is_respelled(said, name) or _is_person(reading, name)


def _is_town(reading: Reading, name: list[Word]) -> bool:
    """A town without the state or country that follows its comma."""
    commas = [index for index, word in enumerate(name) if "," in word.gap]
    if len(commas) != 1 or key_of(name[: commas[0]]) != reading.key:
        return False
    return reading.asks_for_place and any(map(reading.is_new, reading.words))


def _is_respelled(said: list[Word], name: list[Word]) -> bool:
    """The same words, but for initials or a spelling that sounds alike."""
    if len(said) != len(name) or not any(a.text == b.text for a, b in zip(said, name, strict=True)):
        return False
    for index, (ours, theirs) in enumerate(zip(said[:-1], name[:-1], strict=True)):
        short, long = sorted([ours.text, theirs.text], key=len)
        dotted = "." in said[index + 1].gap + name[index + 1].gap
        # "J. Smith" may be any Smith; a middle initial, or the reference's own, is enough.
        initial = dotted and short == long[0] and (index > 0 or short == theirs.text)
        if not initial and not _sound_alike(ours, theirs):
            return False
    return _sound_alike(said[-1], name[-1])


def _sound_alike(word: Word, other: Word) -> bool:
    close = abs(len(word.text) - len(other.text)) <= 1
    return close and sound_of(word.text) == sound_of(other.text)


def _is_person(reading: Reading, name: list[Word]) -> bool:
    """The surname alone, or the full name with a middle initial added or left out."""
    said = reading.words
    if len(name) > 3 or said[-1].text != name[-1].text:
        return False
    if any(w.text in _NOT_NAMES or w.gap.strip(".") or w.article or w.number for w in name):
        return False
    if len(said) == 1:
        return len(said[0].text) > 3 and reading.is_new(said[0]) and reading.asks_for_person
    short, long = sorted([said, name], key=len)
    initialled = (len(short), len(long)) == (2, 3) and len(long[1].text) == 1
    return initialled and said[0].text == name[0].text and long[2].gap == "."
