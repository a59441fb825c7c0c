"""Finds the other answers that a reply gives, before or after it mentions the reference."""

import re
from functools import cached_property

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.dates import MONTHS, is_year
from podium.judging.lexical.reading import Mention, Reading, stem
from podium.judging.lexical.references import Form
from podium.judging.lexical.words import Word

_WORKING = re.compile(r"=|\d ?[+*] ?\$?\d|\b(?:so|therefore|thus|hence|step|then|leaving|total)\b", re.I)
_SECOND_THOUGHTS = words.word_set("wait actually correction sorry oops scratch mean reflection")
_CONCLUSIONS = words.word_set("so therefore thus hence")
_NOWHERE = 1 << 62


class Rivals:
    """Positions are worked out once for the reply, and compared for each mention."""

    def __init__(self, reading: Reading, covered: set[int], form: Form) -> None:
        self.reading = reading
        self.covered = covered
        # Where the question offers the answer, its other options are rivals too.
        self.options = reading.offered if reading.was_asked(form) else frozenset()

    def outdo(self, mention: Mention) -> str:
        """Why another answer is the one that the reply stands by, or ''."""
        if mention.end <= self._changed_mind:
            return "changes its answer"
        if self._is_quantity(mention):
            return "" if self._is_result(mention) else "settles on another number"
        dated = mention.form.words[-1].number and not self.reading.at(self._claim).number
        if self._claim < mention.start and not dated and not self._renames(mention):
            return "gives another answer first"
        return ""

    def compete(self, mention: Mention) -> bool:
        """Whether anything else in the reply could be its answer."""
        if mention.end <= self._last_hesitation:
            return True
        if self._is_quantity(mention):
            year = is_year(self.reading.at(mention.start).text)
            others = self._other_numbers[year]
            if self._worked:
                return bool(others) and not self.reading.final.marked
            return bool(others) and (others[0] < mention.start or (not year and not self.reading.final.marked))
        return self.first_name < mention.start and self._first_sentence_end < mention.start or self._claim < mention.start

    def repeats_question(self, mention: Mention) -> bool:
        """Whether a mention has the same neighbours as in the question, or nothing marks it out."""
        at = self.reading.at
        left = (at(mention.start - 1).text, at(mention.start).text)
        right = (at(mention.end - 1).text, at(mention.end).text)
        copied = [pair in self._asked_pairs for pair in (left, right)]
        if any(word.text in self.reading.offered for word in mention.form.words):
            return "or" in (left[0], right[1])
        stated = left[0] in words.COPULAS or right[1] in words.COPULAS or at(mention.start).gap or not mention.start
        counted = at(mention.start).number and not copied[0] and left[0] in ("has", "of", "have")
        return not counted and (all(copied) or (any(copied) and not at(mention.end).opens and left[0] not in ("in", "as", "is")) or not (stated or at(mention.end).opens))

    @cached_property
    def _asked_pairs(self) -> set[tuple[str, str]]:
        asked = [word.text for word in self.reading.asked]
        return set(zip(asked, asked[1:], strict=False))

    def _is_other(self, index: int) -> bool:
        word = self.reading.at(index)
        own = self.reading.is_new(word) or word.text in self.options
        return own and index not in self.covered

    def _is_name(self, index: int) -> bool:
        word = self.reading.at(index)
        return word.capital and not word.number and word.text not in MONTHS and self._is_other(index)

    @cached_property
    def first_name(self) -> int:
        return next(filter(self._is_name, range(len(self.reading.words))), _NOWHERE)

    @cached_property
    def _first_sentence_end(self) -> int:
        said = self.reading.words
        return next((index for index in range(1, len(said)) if said[index].opens), len(said)) - 1

    @cached_property
    def _claim(self) -> int:
        """Where the first sentence ends a phrase that it puts forward as the answer."""
        at = self.reading.at
        for index in range(self._first_sentence_end + 1):
            if index in self.covered:
                break
            if not self._is_other(index) or (at(index).number and at(index + 1).opens and not index):
                continue
            end = index
            while self._is_other(end + 1) and not at(end + 1).gap.strip("-.") and not at(end + 1).opens and at(end + 1).capital == at(index + 1).capital:
                end += 1
            after = at(end + 1)
            closed = after.opens or any(mark in after.gap for mark in ",;(—") or after.text in words.CONTRASTS
            if index == 0:
                restates = at(end).capital and (after.text in words.COPULAS or stem(after.text) in self.reading.asked_stems) and self._restates(end + 1)
                return end if (closed and end < 4 and ":" not in after.gap and not at(end).text.endswith("ly")) or restates else _NOWHERE
            slot = at(index - 1).text in words.COPULAS or at(index - 1).text in ("by", "it") or ":" in at(index).gap
            named = at(index).capital or (end == index and not at(index).text.endswith("ed"))
            return end if slot and closed and named else _NOWHERE
        return _NOWHERE

    def _restates(self, index: int) -> bool:
        """Whether the clause from `index` on holds words of the question and no others."""
        asked = 0
        for position in range(index, index + 12):
            word = self.reading.at(position)
            if word.opens or "," in word.gap or ";" in word.gap or word.text in words.CONTRASTS:
                break
            if self.reading.is_new(word) or ":" in word.gap or position in self.covered:
                return False
            asked += word.text not in words.FUNCTION_WORDS
        return asked > 0

    def _renames(self, mention: Mention) -> bool:
        """Whether the mention is the earlier answer's other name, or the place that holds it."""
        if mention.start - self._claim > 8:
            return False
        between = self.reading.words[self._claim + 1 : mention.start]
        if any(word.text in words.ALIASES for word in between):
            return True
        if len(between) == 2 and between[1].text == "by":
            return not between[0].opens and between[0].text in ("played", "portrayed", "voiced")
        return not self.reading.at(mention.start).opens and not between

    @cached_property
    def _last_hesitation(self) -> int:
        said = self.reading.words
        return next((index for index in range(len(said) - 1, 0, -1) if self._hesitates(index)), -1)

    def _hesitates(self, index: int) -> bool:
        at = self.reading.at
        word = at(index)
        if word.text in _SECOND_THOUGHTS:
            before = at(index - 1)
            return word.text != "mean" and (bool(word.gap) or before.text in ("but", "no", "oh", "it", "on") or (before.text == "is" and at(index - 2).text == "it")) or (word.text == "mean" and before.written == "I")
        if word.text in ("thought", "thoughts"):
            return at(index - 1).written.lower() == "second"
        if word.text == "no":
            return bool(word.gap) and "," in at(index + 1).gap
        if word.text in words.CONTRASTS or word.text in _CONCLUSIONS:
            return self._states_other(index + 1)
        return word.opens and self._states_other(index) and self._restates_only(index)

    def _restates_only(self, index: int) -> bool:
        return not self._is_first_sentence_full and self.reading.at(index).text not in words.FUNCTION_WORDS

    @cached_property
    def _is_first_sentence_full(self) -> bool:
        """Whether the first sentence is an answer by itself: the mention, or it and the question."""
        others = sum(map(self._is_other, range(self._first_sentence_end + 1)))
        said = self.reading.words[: self._first_sentence_end + 1]
        asked = sum(word.text not in words.FUNCTION_WORDS and stem(word.text) in self.reading.asked_stems for word in said)
        return not others or asked > 0

    def _states_other(self, index: int) -> bool:
        """ "… it is Lyon", "… the capital is Lyon", "… I'll go with Lyon"."""
        at = self.reading.at
        for position in range(index, index + 8):
            word = at(position)
            if position in self.covered or word.text in words.NEGATIONS or (word.opens and position > index):
                return False
            if self._is_other(position) and word.text not in ("go", "really", "real", "true", "fact", "choose", "pick"):
                before = at(position - 1)
                slot = before.text in words.COPULAS | {"say", "actually", "really", "choose", "pick"} or before.written.lower() == "it's" or (before.text == "with" and at(position - 2).text == "go")
                return slot and position > index and (word.capital or word.number or at(position + 1).opens)
        return False

    @cached_property
    def _changed_mind(self) -> int:
        """Where the reply last turns to another answer and does not turn back."""
        index = self._last_hesitation
        if index < 0:
            return -1
        at = self.reading.at
        for position in range(index + 1, index + 10):
            if position in self.covered or at(position).text in words.NEGATIONS - {"no"}:
                break
            if self._is_other(position) and (at(position).capital or at(position).number or at(position + 1).opens):
                return index
        return -1

    def _is_quantity(self, mention: Mention) -> bool:
        said = mention.form.words
        return said[0].number and len(said) <= 2 and said[-1].text not in MONTHS and not said[-1].capital or (len(said) == 1 and said[0].number)

    @cached_property
    def _other_numbers(self) -> dict[bool, list[int]]:
        """The reply's own other numbers: years (True) apart from the rest."""
        found: dict[bool, list[int]] = {True: [], False: []}
        for index, word in enumerate(self.reading.words):
            if word.number and self._counts(index, word) and self._is_other(index):
                found[is_year(word.text) and not self._worked].append(index)
        found[True] = found[not self._worked]
        return found

    def _counts(self, index: int, word: Word) -> bool:
        after = self.reading.at(index + 1)
        pronoun = word.written.lower() == "one" and (after.text == "of" or word.article)
        return not pronoun and after.text not in MONTHS and (word.unit != "th" or word.written[0].isdigit())

    @cached_property
    def _worked(self) -> bool:
        """Whether the reply works its way to a result, which then comes last."""
        if self.reading.final.marked:
            return False
        given = sum(word.number and word.unit != "th" and not is_year(word.text) for word in self.reading.asked)
        return given > 1 or "=" in self.reading.text or (given > 0 and bool(_WORKING.search(self.reading.text)))

    def _is_result(self, mention: Mention) -> bool:
        at = self.reading.at
        word = at(mention.start)
        alone = len(mention.form.words) == 1
        if alone and not mention.form.words[0].unit and not self._counts(mention.start, word) and len(self.reading.words) > 2:
            return False
        others = self._other_numbers[is_year(word.text)]
        if at(mention.end).text == "=":
            return False
        if self._worked:
            led = mention.start == 0 and (at(mention.end).opens or at(mention.end).text in ("because", "since"))
            return led or not others or others[-1] < mention.start
        if self.reading.final.marked and at(mention.start - 1).text == "=":
            return not others or others[-1] < mention.start
        return not others or others[0] > mention.start or not (self.reading.final.marked or others[0] <= self._first_sentence_end < mention.start)
