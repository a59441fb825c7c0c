"""A reply laid beside its question: which words are its own, and where it names a reference."""

import re
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import accumulate, takewhile

from msgspec import Struct

from podium.records import Question
from podium.scoring.answer.final_answer import Final, without_opener
from podium.scoring.answer.markup import plain
from podium.scoring.answer.references import Form, literal
from podium.scoring.answer.vocabulary import COPULAS, FILLERS, FUNCTION_WORDS, PEOPLE, PLACES, WORKS
from podium.scoring.answer.words import Word, key_of, units_agree, words_of

_FORMULA_LEAD = re.compile(r"[\w' ()]{1,200}(?:=| is )")
# Asked when, "in 18991." is a year with a footnote mark stuck to it.
_WHEN = re.compile(r"^when\b|\b(?:what|which) year\b", re.IGNORECASE)
_MARKED_YEAR = re.compile(r"(1[5-9]\d\d|20\d\d)(?<=[a-z,] \d{4})[1-9]{1,3}(?=\.(?:\s|$))")
_LONGEST_PHRASE = 8
_EDGE = Word("", "", "\n", opens=True)
_EMPTY_WORDS = FUNCTION_WORDS | FILLERS | {""}


class Standing(IntEnum):
    """How firmly a reply stands by something that it mentions."""

    REFUSED = 0
    LIKELY = 1
    SURE = 2


class Mention(Struct, frozen=True, gc=False):
    """The reply's words from `start` up to `end` give `form`."""

    start: int
    end: int
    form: Form


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough of a word to know it again in another number or tense."""
    return word.removesuffix("s")[:6].removesuffix("e") if word.isalpha() else word


def _spaced(words: list[Word]) -> str:
    return f" {' '.join(word.text for word in words)} "


@lru_cache(maxsize=64)
def _question(text: str, category: str) -> tuple[list[Word], frozenset[str]]:
    asked = words_of(plain(text))
    return asked, frozenset(stem(word.text) for word in [*asked, *words_of(category)])


class Reading:
    def __init__(self, question: Question, final: Final) -> None:
        self.question = question
        self.final = final
        self.text = without_opener(final.text)
        if _MARKED_YEAR.search(self.text) and _WHEN.search(question.text):
            self.text = _MARKED_YEAR.sub(r"\1", self.text)
        self.words = words_of(self.text)
        self.key = key_of(self.words)

    def at(self, index: int) -> Word:
        return self.words[index] if 0 <= index < len(self.words) else _EDGE

    @cached_property
    def asked(self) -> list[Word]:
        return _question(self.question.text, self.question.category)[0]

    @cached_property
    def asked_stems(self) -> frozenset[str]:
        return _question(self.question.text, self.question.category)[1]

    @cached_property
    def is_phrase(self) -> bool:
        """Whether the reply is a few words rather than a sentence."""
        if len(self.words) > _LONGEST_PHRASE or any(word.text in COPULAS for word in self.words):
            return False
        return self.text != self.final.text or sum(map(self.asks, self.words)) < 2

    @cached_property
    def asks_for_place(self) -> bool:
        asked = [word.text for word in self.asked]
        pointers = [at for at, text in enumerate(asked) if text in ("this", "which", "what")]
        pointed = {text for at in pointers for text in asked[at + 1 : at + 4]}
        return not pointed & PEOPLE and not PLACES.isdisjoint([*pointed, *asked[:1]])

    @cached_property
    def asks_for_person(self) -> bool:
        personal = any(word.text in PEOPLE for word in self.asked)
        return (personal or self.final.text[:3].lower() == "who") and not self.asks_for_place

    @cached_property
    def asks_for_several(self) -> bool:
        """As do "What are…", "Who were…" and "Which rivers…"."""
        opening = [word.text for word in self.asked[:6]]
        if len(opening) < 3 or opening[0] in ("how", "when"):
            return False
        nouns = takewhile(lambda text: text not in FUNCTION_WORDS, opening[1:])
        plural = any(map(_looks_plural, nouns))
        return (plural and opening[0] in ("what", "which", "name")) or opening[1] in ("are", "were")

    @property
    def asks_for_work(self) -> bool:
        return any(word.text in WORKS for word in self.asked)

    def asks(self, word: Word) -> bool:
        return word.text not in FUNCTION_WORDS and stem(word.text) in self.asked_stems

    def states(self, formulas: frozenset[str]) -> bool:
        """Whether the reply is one of the formulas, alone or after "x =" or "… is"."""
        text = self.text
        if literal(text) in formulas:
            return True
        lead = _FORMULA_LEAD.match(text)
        if not lead or literal(text[lead.end() :]) not in formulas:
            return False
        return not any(self.is_new(word) and len(word.text) > 1 for word in words_of(lead[0]))

    def converts_nothing(self, mention: Mention) -> bool:
        """Asked to write 14 in words or 3/4 as a decimal, the reply gives it as it was asked."""
        said, wanted = self.words[0], mention.form.words[0]
        if len(self.words) > 1 or not said.number or said.written.lower() == wanted.written.lower():
            return False
        return (
            any(word.written.lower() == said.written.lower() for word in self.asked)
            and not self.offered
        )

    @cached_property
    def offered(self) -> frozenset[str]:
        """The words of the options in a question such as "Which is longer, X or Y?"."""
        joints = [index for index, word in enumerate(self.asked) if word.text == "or"]
        near = [word for at in joints for word in self.asked[max(at - 2, 0) : at + 3]]
        return frozenset(word.text for word in near) - _EMPTY_WORDS

    def is_new(self, word: Word) -> bool:
        """Whether a word says something that the question did not."""
        return word.text not in _EMPTY_WORDS and stem(word.text) not in self.asked_stems

    def was_asked(self, form: Form) -> bool:
        last = form.words[-1].text
        return stem(last) in self.asked_stems and _spaced(form.words) in self._asked_line

    @cached_property
    def _asked_line(self) -> str:
        return _spaced(self.asked)

    def clause_before(self, index: int, stops: str = ",;:", reach: int = 12) -> list[Word]:
        """The words before `index`, nearest first, back to a stop or the sentence's start."""
        found = []
        for position in range(index, max(index - reach, 0), -1):
            word = self.words[position]
            if word.opens or any(stop in word.gap for stop in stops):
                break
            found.append(self.words[position - 1])
        return found

    @cached_property
    def _boundaries(self) -> dict[int, int]:
        """Where in `key` each word starts."""
        lengths = [len(word.text) + 2 * word.number for word in self.words]
        return {offset: index for index, offset in enumerate(accumulate(lengths, initial=0))}

    def mentions(self, forms: tuple[Form, ...]) -> list[Mention]:
        """Every place that gives one of the forms, in order, without those inside another."""
        found = [
            mention for form in forms if form.key[:-1] in self.key for mention in self._find(form)
        ]
        found.sort(key=lambda mention: (mention.start, -mention.end, not mention.form.sure))
        kept: list[Mention] = []
        for mention in found:
            if not kept or mention.end > kept[-1].end:
                kept.append(mention)
        return kept

    def _find(self, form: Form) -> list[Mention]:
        found = []
        root = _singular(form)
        offset = self.key.find(root)
        while offset >= 0:
            start = self._boundaries.get(offset)
            end = None if start is None else self._end(form, root, offset + len(root))
            if start is not None and end is not None and self._agrees(form, start, end):
                found.append(Mention(start, end, form))
            offset = self.key.find(root, offset + (1 if end is None else len(root)))
        return found

    def _end(self, form: Form, root: str, offset: int) -> int | None:
        """A common noun may change its number. A name may not: Adams is not Adam."""
        for ending in ("", "s", "es") if len(root) > 2 else ("",):
            end = self._boundaries.get(offset + len(ending))
            if end is None or not self.key.startswith(ending, offset):
                continue
            last = self.words[end - 1]
            same = root + ending == form.key
            named = last.capital and form.words[-1].capital
            if same or not named or "'" in form.words[-1].written:
                return end
        return None

    def _agrees(self, form: Form, start: int, end: int) -> bool:
        words = self.words[start:end]
        if len(words) != len(form.words):
            # Spacing is ignored, but "no one" does not hold "noon", nor "is land" an island.
            return len(words) == 1 or len(words[0].text) == 1 or words[0].text not in FUNCTION_WORDS
        if form.is_version:
            return form.words[-1].written == words[-1].written
        return all(map(units_agree, form.words, words))


def _singular(form: Form) -> str:
    last = form.words[-1].text
    return form.key[:-1] if len(last) > 3 and last.isalpha() and _looks_plural(last) else form.key


def _looks_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))
