"""Decides whether a reply that mentions the reference also gives it as its answer."""

import re
from enum import IntEnum
from functools import cached_property

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.dates import MONTHS, is_year
from podium.judging.lexical.reading import Mention, Reading, Standing
from podium.judging.lexical.neighbours import standing_among_neighbours
from podium.judging.lexical.rivals import Rivals
from podium.judging.lexical.words import Word


Finding = tuple[Standing, str]
_SURE: Finding = (Standing.SURE, "gives the reference")
_GRAMMAR = words.FUNCTION_WORDS - {"and", "it", "is", "they", "are"}
_BULLET = re.compile(r"\n[-•*]?$")


class Doubts:
    """Each check looks a fixed number of words around a mention, which keeps time linear."""

    def __init__(self, reading: Reading, mentions: list[Mention]) -> None:
        self.reading = reading
        self.mentions = mentions
        self.covered = {index for each in mentions for index in range(each.start, each.end)}
        self.rivals = Rivals(reading, self.covered, mentions[0].form)

    def best(self) -> tuple[Standing, str, Mention]:
        """The mention that stands best. A reply that also denies or hedges it is never sure."""
        best, ceiling = (Standing.REFUSED, "", self.mentions[0]), Standing.SURE
        for mention in self.mentions:
            objection = self._negated(mention) or self._hedged(mention)
            if objection and objection[0] is Standing.REFUSED and not self.reading.was_asked(mention.form):
                ceiling = Standing.LIKELY if best[0] < Standing.SURE or self._denied(mention) else ceiling
            if best[0] < ceiling:
                standing, reason = self._weigh(mention, objection)
                if standing > best[0] or not best[1]:
                    best = (standing, reason, mention)
        return min(best[0], ceiling), best[1], best[2]

    def _weigh(self, mention: Mention, objection: Finding | None) -> Finding:
        worst = objection or (_SURE if mention.form.sure else (Standing.LIKELY, "gives an alias"))
        for check in (self._echoed, self._extended, self._in_passing, self._listed, self._outdone):
            if worst[0] is Standing.REFUSED:
                break
            if (finding := check(mention)) and finding[0] < worst[0]:
                worst = finding
        return worst

    def _negated(self, mention: Mention) -> Finding | None:
        reading = self.reading
        if self._denied(mention):
            return Standing.REFUSED, "denies the reference"
        for distance, word in enumerate(reading.clause_before(mention.start)):
            if word.text in words.CONTRASTS:
                wildcard = reading.at(mention.start - 2).text in ("anything", "everything")
                return (Standing.REFUSED, "denies the reference") if wildcard else None
            if word.text in words.HEARSAY and reading.is_new(word):
                return Standing.REFUSED, "reports the reference as a mistake"
            if word.text in words.NEGATIONS and (distance == 0 or word.text not in reading.asked_stems):
                if reading.at(mention.start - distance).text == "only" or (word.capital and not word.opens and not word.written.isupper()):
                    continue
                return Standing.REFUSED, "denies the reference"
        return None

    def _denied(self, mention: Mention) -> bool:
        """ "Paris is wrong", "Paris isn't the capital", "Paris? No."."""
        at = self.reading.at
        first = at(mention.end)
        if first.text in ("no", "nope", "wrong", "incorrect") and first.gap and not at(mention.end + 1).number:
            return bool(at(mention.end + 1).gap) or at(mention.end + 1).text in ("it", "way", "wait")
        if first.opens or "," in first.gap:
            return False
        for index in range(mention.end, mention.end + 4):
            word = at(index)
            if word.text in words.DENIALS or word.text in words.NEGATIONS - {"rather", "instead", "without"}:
                after = at(index + 1)
                own = word.text not in self.reading.asked_stems and after.text != "only"
                return own and not word.gap and (word.text in words.DENIALS or after.opens or not self.reading.is_new(after))
            if word.opens or not (word.text in words.COPULAS or word.text in ("does", "did", "would", "can", "definitely", "certainly", "clearly")):
                break
        return False

    def _hedged(self, mention: Mention) -> Finding | None:
        reading, at = self.reading, self.reading.at
        others = []
        index = mention.end
        while index < mention.end + 12 and at(index).text:
            word = at(index)
            if word.text in words.ALTERNATIVES or (word.text in words.GUESSES and (word.gap or at(index - 1).text in words.CONTRASTS or at(index - 1).text == "it")):
                others.append(index + 1)
                break
            listed = "," in word.gap or index > mention.end or not reading.is_new(word) or mention.form.words[-1].number
            if not listed or (word.text in words.FUNCTION_WORDS and word.text not in ("it", "but", "though")) or (word.opens and word.text != "it"):
                break
            index += 1
        for distance, word in enumerate(reading.clause_before(mention.start, ";", 4), 1):
            if word.text in words.ALTERNATIVES:
                others.append(mention.start - distance - 1)
            if word.text not in words.GUESSES | words.PREPOSITIONS | {"it", "be", "is"}:
                break
        if "/" in at(mention.end).gap:
            others.append(mention.end)
        if "/" in at(mention.start).gap:
            others.append(mention.start - 1)
        others = [other for other in others if other not in self.covered and at(other).text]
        if not others:
            return None
        # Among common nouns in running prose, "or" mostly gives a second name for one thing.
        gloss = not at(mention.start).capital and not at(mention.start).number and len(reading.words) > 6 and not any(word.text in words.GUESSES for word in reading.clause_before(mention.start, ""))
        return Standing.LIKELY if gloss else Standing.REFUSED, "offers more than one answer"

    def _echoed(self, mention: Mention) -> Finding | None:
        reading = self.reading
        if not reading.was_asked(mention.form):
            return None
        if self.rivals.repeats_question(mention):
            return Standing.REFUSED, "only repeats the question"
        return Standing.LIKELY, "picks the reference from the question"

    def _extended(self, mention: Mention) -> Finding | None:
        standing = standing_among_neighbours(self.reading, mention, self.covered)
        return None if standing is Standing.SURE else (standing, "names more than the reference")

    def _in_passing(self, mention: Mention) -> Finding | None:
        reading = self.reading
        before = reading.clause_before(mention.start, reach=2)
        near, far = [*(word.text for word in before), "", ""][:2]
        placed = near in ("of", "to", "from") and far in words.BEARINGS and reading.is_new(before[1])
        if placed or (near in words.RELATIONS and (near == "than" or near not in reading.asked_stems)):
            firm = self.reading.is_phrase or near == "than" or self.rivals.first_name < mention.start
            return Standing.REFUSED if firm else Standing.LIKELY, "mentions the reference in passing"
        return None

    def _listed(self, mention: Mention) -> Finding | None:
        """One item of a list is a hedge, or one of several things that were asked for."""
        at = self.reading.at
        items = self._items(mention.end, 1) + self._items(mention.start - 1, -1)
        if not items:
            return None
        joined = "and" in (at(mention.end).text, at(mention.start - 1).text)
        opening = self.reading.words[:40]
        only_list = not any(self.reading.asks(word) or word.text in _GRAMMAR for word in opening)
        if self.reading.was_asked(mention.form) and joined:
            return Standing.REFUSED, "only repeats the question"
        if only_list and (items > 1 or joined or at(mention.start).number):
            return Standing.REFUSED, "lists several answers"
        if only_list or joined or items > 1:
            return Standing.LIKELY, "gives the reference among others"
        return None

    def _items(self, index: int, step: int) -> int:
        """How many other items of the mention's sort follow or precede it."""
        at, count = self.reading.at, 0
        sample = at(index - step)
        for position in range(index, index + 10 * step, step):
            word, joint = at(position), at(position + (step < 0)).gap
            if word.text == "and":
                continue
            alike = word.capital == sample.capital or word.opens or sample.opens
            separated = "," in joint or ";" in joint or at(position - step).text == "and" or (self.reading.is_phrase and bool(_BULLET.search(joint)))
            if not word.text or word.text in words.FUNCTION_WORDS or word.number != sample.number or not alike:
                break
            if separated:
                count += position not in self.covered and (self.reading.is_new(word) or word.text in self.reading.offered)
            elif position == index or joint:
                break
        return count

    def _outdone(self, mention: Mention) -> Finding | None:
        if reason := self.rivals.outdo(mention):
            return Standing.REFUSED, reason
        if self.rivals.compete(mention):
            return Standing.LIKELY, "gives the reference among others"
        return None
