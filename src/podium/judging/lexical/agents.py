"""Finds who did the deed that a question asks about: "Who plays…?", "…is voiced by Ann Lee"."""

from podium.judging.lexical import vocabulary as words
from podium.judging.lexical.reading import Mention, Reading

# Verbs for one deed, by their first four letters.
_SAME_DEED = [
    words.word_set("play port voic"),
    words.word_set("sing sang sung perf reco"),
    words.word_set("writ wrot comp"),
]
# As many words as "the Irish stage actor" takes.
_DESCRIPTION = 4
_FURTHEST = 100


def deeds_asked(reading: Reading) -> set[str]:
    """The first four letters of each verb for the deed of a question that opens with "who"."""
    if reading.asked_first != "who":
        return set()
    verbs = {word.text[:4] for word in reading.asked[1:3] if word.text not in words.FUNCTION_WORDS}
    return verbs.union(*(group for group in _SAME_DEED if verbs & group))


def is_agent(reading: Reading, mention: Mention) -> bool:
    """Whether the first "by" after the question's own verb leads to the mention."""
    if mention.start > _FURTHEST or reading.asked_first != "who":
        return False
    before = reading.clause_before(mention.start, reach=_DESCRIPTION + 1)
    links = [at for at, word in enumerate(before) if word.text in words.FUNCTION_WORDS]
    if not links or before[links[0]].text != "by":
        return False
    verbs = deeds_asked(reading)
    said = reading.words
    deeds = (at for at in range(1, mention.start) if said[at].text == "by")
    first = next((at for at in deeds if said[at - 1].text[:4] in verbs), None)
    return first == mention.start - links[0] - 1
