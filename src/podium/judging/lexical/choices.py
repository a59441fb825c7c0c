"""Reads which option of a multiple-choice question a reply picks."""

import re
from string import ascii_uppercase

from podium.judging.lexical.assertions import is_asserted, turns_away
from podium.judging.lexical.doubts import Doubts
from podium.judging.lexical.markup import plain
from podium.judging.lexical.reading import Mention, Reading, Standing
from podium.judging.lexical.references import Form, literal
from podium.judging.lexical.vocabulary import COPULAS, FUNCTION_WORDS, word_set
from podium.judging.lexical.words import Word, key_of, words_of

_ONLY_A_LETTER = re.compile(r"\W{0,4}(?:(?:option|choice|letter) \W?)?([a-z])[^\w+#]{0,4}", re.I)
_LETTER_FIRST = re.compile(r"[(\[]?([A-Za-z])(?:[.):\]]+| -) *+([^\n]*+)")
_LABELS = word_set("option choice letter answer")
_VERDICTS = word_set("correct right best")
_CONCLUDING = COPULAS | word_set("so therefore thus leaves")
_LINKS = COPULAS | word_set("or and because since seems looks fits")


def picked(reading: Reading) -> tuple[str, bool]:
    """The letter of the option that the reply picks, or '', and whether that is beyond doubt."""
    texts = map(plain, reading.question.choices)
    options = dict(zip(ascii_uppercase, texts, strict=False))
    if letter := _whole_reply(reading.text, options):
        return letter, True
    named = _by_text(reading, options)
    in_text = {index for found in named.values() for m in found for index in range(m.start, m.end)}
    for index, word in enumerate(reading.words):
        letter = word.written.upper()
        if letter in options and index not in in_text and _is_letter(reading, index):
            named.setdefault(letter, []).append(Mention(index, index + 1, Form([word], "", True)))
    standings = {letter: _standing(reading, found) for letter, found in named.items()}
    standing = [letter for letter in named if standings[letter] is not Standing.REFUSED]
    if len(standing) == 1:
        letter, found = standing[0], named[standing[0]]
        if turns_away(reading, max(found, key=lambda mention: mention.start)):
            return "", False
        meant = any(each.start not in in_text or is_asserted(reading, each) for each in found)
        return letter, meant and len(named) == 1 and standings[letter] is Standing.SURE
    return _favourite(reading, {letter: named[letter] for letter in standing}), False


def _whole_reply(text: str, options: dict[str, str]) -> str:
    """The option, if the reply is its letter, its text, or the one followed by the other."""
    alone = _ONLY_A_LETTER.fullmatch(text)
    if alone and alone[1].upper() in options:
        return alone[1].upper()
    said = literal(text)
    for compare in (str, str.casefold):
        same = [key for key, option in options.items() if compare(literal(option)) == compare(said)]
        if len(same) == 1:
            return same[0]
    both = _LETTER_FIRST.fullmatch(text)
    if both and literal(options.get(both[1].upper(), "")).casefold() == literal(both[2]).casefold():
        return both[1].upper() if both[2] else ""
    return ""


def _by_text(reading: Reading, options: dict[str, str]) -> dict[str, list[Mention]]:
    """An option inside a longer one, as "York" is in "New York", is not named."""
    letters: dict[str, list[str]] = {}
    forms = []
    for letter, option in options.items():
        if said := words_of(option):
            letters.setdefault(key_of(said), []).append(letter)
            forms.append(Form(said, key_of(said), True))
    named: dict[str, list[Mention]] = {}
    for mention in reading.mentions(tuple(forms)):
        for letter in letters[mention.form.key]:
            named.setdefault(letter, []).append(mention)
    return named


def _is_letter(reading: Reading, index: int) -> bool:
    """Not the pronoun "I", an initial, or the end of a name such as "vitamin C"."""
    before, word, after = reading.at(index - 1), reading.at(index), reading.at(index + 1)
    if before.text in _LABELS or ("(" in word.gap and (")" in after.gap or not after.text)):
        return True
    if not word.capital:
        return word.opens and ")" in after.gap
    if not word.gap and not word.opens and reading.is_new(before):
        return False
    if after.gap == "-" or word.gap == "-" or (after.gap == "." and _is_initial(word, after)):
        return False
    return (
        bool(after.gap)
        or after.text in _LINKS
        or (word.text != "i" and after.text in FUNCTION_WORDS)
    )


def _is_initial(word: Word, after: Word) -> bool:
    return (len(after.written) == 1 and after.text != "i") or (
        not word.opens and after.text not in FUNCTION_WORDS and not after.capital
    )


def _standing(reading: Reading, mentions: list[Mention]) -> Standing:
    return Doubts(reading, sorted(mentions, key=lambda mention: mention.start)).best()[0]


def _favourite(reading: Reading, named: dict[str, list[Mention]]) -> str:
    """Among several options, the one that the reply calls right, opens with or ends on."""
    places = sorted((m.start, m.end, letter) for letter, found in named.items() for m in found)
    if not places:
        return ""
    at = reading.at
    praised = {
        letter
        for _, end, letter in places
        if at(end).text in COPULAS and at(end + 1).text in _VERDICTS
    }
    if praised:
        return praised.pop() if len(praised) == 1 else ""
    start, end, letter = places[0]
    others = [place for place in places if place[2] != letter]
    explained = any(at(index).text in FUNCTION_WORDS for index in range(end, others[0][0]))
    apart = at(end).gap or at(end).text in _LINKS - COPULAS
    if explained and apart and (start == 0 or at(start - 1).text in COPULAS):
        return letter
    start, end, letter = places[-1]
    concludes = at(start - 1).text in _CONCLUDING or (at(start).opens and at(end).text in COPULAS)
    return letter if concludes and not any(map(reading.is_new, reading.words[end:])) else ""
