"""Tells an option that a reply puts forward from one that it only talks about."""

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.reading import Mention, Reading

_TURNS = words.CONTRASTS | words.word_set("so therefore thus hence")
_REASONS = words.word_set("because since due which")
_CHOOSING = words.word_set("so therefore thus hence leaves choose chose pick select say think it")
_BESIDE = words.word_set("after before behind beyond beside above below")
_REACH = 30


def is_asserted(reading: Reading, mention: Mention) -> bool:
    """Whether the option is the whole, the labelled or the concluding answer, or plainly stated."""
    at = reading.at
    first, lead, after = at(mention.start), at(mention.start - 1), at(mention.end)
    chosen = lead.text in _CHOOSING or (lead.text == "with" and at(mention.start - 2).text == "go")
    slot = chosen or lead.text in words.COPULAS or lead.text == "=" or ":" in first.gap
    before = reading.clause_before(mention.start, reach=_REACH)
    if not after.text and (slot or not before):
        return True
    if mention.start == 0 and reading.final.marked and after.gap:
        return True
    placed = lead.text in words.PREPOSITIONS - {"by", "in", "at", "on"} and not reading.asks(lead)
    if (placed and not slot and not first.opens) or any(map(reading.is_new, before)):
        return False
    for word in reading.words[mention.end : mention.end + _REACH]:
        if word.gap or word.opens or word.text in _REASONS:
            break
        if reading.is_new(word) or word.text == "too":
            return _is_definition(reading, mention)
    return True


def _is_definition(reading: Reading, mention: Mention) -> bool:
    """Whether the whole reply is one clause such as "Venus is the hottest planet"."""
    rest = reading.words[mention.end : mention.end + _REACH]
    if mention.start or not 1 < len(rest) < _REACH or rest[0].text not in words.COPULAS:
        return False
    return rest[1].article and not any(word.gap or word.text in _TURNS for word in rest)


def turns_away(reading: Reading, mention: Mention) -> bool:
    """Whether the reply uses its last word of an option to point at something else."""
    at = reading.at
    # "The planet after Mercury" is another one.
    lead, thing = at(mention.start - 1), at(mention.start - 2)
    if lead.text in _BESIDE and thing.article and not reading.asks(lead):
        return not (lead.gap or at(mention.start).gap)
    if at(mention.end).text in words.COPULAS and at(mention.end + 1).text == "too":
        return True
    if at(mention.end).gap or at(mention.end).text in _REASONS:
        return False
    for index in range(mention.end, min(mention.end + _REACH, len(reading.words))):
        if at(index).text in _TURNS:
            # "So the innermost planet" is another one; "so it is the hottest" is this one.
            described = [at(index + 1), at(index + 2)]
            return (
                described[0].article and reading.is_new(described[0]) and reading.asks(described[1])
            )
    return False
