"""The text that needles are hidden in: the user's, or prose from a seed, which holds no digits."""

import random
import re
import unicodedata

from podium.seeds import derive_rng

_WORDS = {
    "person": "the ferryman|a retired surveyor|the baker's niece|an elderly botanist|the night "
    "porter|a young cartographer|the village doctor|a travelling tinker|the organist|an impatient "
    "clerk|the miller|a visiting judge|the schoolteacher|a quiet apprentice|the harbour master|"
    "a wool merchant|the beekeeper|an old soldier|the printer's widow|a lighthouse keeper",
    "place": "the harbour|the lower meadow|the old library|the railway yard|the covered market|"
    "the chapel garden|the northern road|the salt marsh|the town hall|the boathouse|the quarry|"
    "the orchard wall|the customs house|the river crossing|the bell tower|the winter pasture",
    "thing": "ledger|lantern|map|basket|telescope|letter|cart|violin|blanket|kettle|compass|"
    "portrait|saddle|clock|fishing net|ladder|sketchbook|barrel|umbrella|weathervane|plough|shawl",
    "quality": "battered|borrowed|curious|dusty|enormous|faded|fragile|handsome|heavy|ordinary|"
    "polished|rusty|splendid|tattered|unfinished|useless|weathered|well-travelled|crooked|plain",
    "did": "mended|carried|examined|sold|misplaced|painted|admired|wrapped|measured|returned|"
    "described|buried|borrowed|weighed|sketched|polished|inherited|abandoned|unpacked|recognised",
    "went": "walked|hurried|wandered|rode|drifted|marched|crept|strolled|climbed|rowed",
    "when": "at dawn|after the harvest|late that evening|before the thaw|on market day|the next "
    "morning|during the long rains|by midsummer|some weeks later|toward noon|in the last light|"
    "once the bells had stopped|early in the spring|as the tide turned",
    "how": "carefully|without a word|in great haste|rather proudly|with some reluctance|"
    "absent-mindedly|for the second time|out of habit|cheerfully|against all advice",
    "weather": "a thin fog|a warm wind|the first snow|a steady drizzle|a hard frost|the smell of "
    "smoke|an odd stillness|a pale light|the sound of gulls|a sudden squall",
    "topic": "the price of grain|the coming election|the state of the roads|an old quarrel|the "
    "new bridge|the failing wells|a distant war|the fair|the flooded cellars|next year's planting",
    "felt": "doubtful|relieved|amused|uneasy|hopeful|indifferent|weary|astonished|content|cross",
}
_CHOICES = {kind: words.split("|") for kind, words in _WORDS.items()}
_SENTENCES = (
    "{when}, {person} {did} the {quality} {thing} near {place}.",
    "{person} {went} to {place} {when} and {did} the {thing} {how}.",
    "{weather} settled over {place}, and {person} seemed {felt}.",
    "nobody at {place} could say why {person} had {did} the {quality} {thing}.",
    "there was much talk of {topic}, though {person} was {felt} about it.",
    "{person} and {person} argued over {topic} until {weather} reached {place}.",
    "the {thing}, which {person} had {did} {when}, now looked {quality}.",
    "had {person} really {did} the {thing} {how}?",
    "although the {thing} was {quality}, {person} {did} it {how}.",
    "{when}, {person} {went} past {place}, thinking of {topic}.",
    "it was {person} who {did} the {thing}; {person} only {went} home, {felt}.",
    "between {place} and {place} stood the {quality} {thing} that {person} had {did}.",
    "{person} was {felt}.",
    "people said that {weather} always came {when}, and that it made {person} {felt}.",
)
_SLOT = re.compile(r"\{(\w+)\}")


def paragraph(seed: int, number: int) -> str:
    """Each depends on its own number alone, so a longer haystack starts like a shorter one."""
    rng = derive_rng(seed, f"prose/{number}")
    return " ".join(_sentence(rng) for _ in range(rng.randint(3, 9)))


def _sentence(rng: random.Random) -> str:
    text = _SLOT.sub(lambda slot: rng.choice(_CHOICES[slot[1]]), rng.choice(_SENTENCES))
    return text[0].upper() + text[1:]


BREAK = "\n\n"
_CLOSERS = "\"'”’»)\\]」』）_*"
# After the space that follows a sentence; scripts without spaces need none.
_SENTENCE_END = re.compile(
    rf"[.!?…।؟۔][{_CLOSERS}]{{0,4}}\s++|[。！？][{_CLOSERS}]{{0,4}}+\s*+|\n[ \t]*+\n\s*+"
)
_ABBREVIATION = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|St|Prof|No|vs|Mt|Jr|Sr|Fig|[A-Z])|\.[a-z])$")
# Where there are no sentences, as in a log or a table, the next best thing will do.
_LESSER_ENDS = (re.compile(r"\n\s*+"), re.compile(r"\s++"))
_REACH = 3000
_LONGEST_WORD = 16


class Haystack:
    """Endless: the user's text over and over, or prose from the seed if there is none."""

    def __init__(self, documents: str | None, seed: int) -> None:
        self._documents = documents
        self._seed = seed
        self._text = ""
        self._parts = 0

    def repeats_within(self, characters: int) -> bool:
        return self._documents is not None and characters > len(self._documents)

    def text(self, start: int, end: int) -> str:
        if end > len(self._text):
            parts, size = [self._text], len(self._text)
            # A quarter more than is needed, so that growing it stays linear.
            while size < end * 1.25:
                parts.append((self._documents or paragraph(self._seed, self._parts)) + BREAK)
                self._parts += 1
                size += len(parts[-1])
            self._text = "".join(parts)
        return self._text[start:end]

    def word_end(self, position: int) -> int:
        """The last place up to `position` at which no word is split."""
        start = max(0, position - _LONGEST_WORD)
        tail = self.text(start, position + 1)
        for place in range(len(tail) - 1, 0, -1):
            if tail[place].isspace() or _is_unspaced(tail[place]):
                return start + place
        return position if start else 0

    def opening(self, end: int) -> str:
        """The first `end` characters, closed like a sentence so that a needle can follow."""
        text = self.text(0, end).rstrip(" \t\n,;:，、；：-—")
        if not text or _ends_sentence(text):
            return text
        return text + ("。" if _is_unspaced(text[-1]) else ".")


def sentence_starts(text: str, near: int) -> list[int]:
    """The sentence boundaries on either side of a position. Both ends of the text are ones."""
    low, high = max(0, near - _REACH), min(len(text), near + _REACH)
    edges = [edge for edge in (0, len(text)) if low <= edge <= high]
    found = [
        match.end()
        for match in _SENTENCE_END.finditer(text, low, high)
        if match.end() < high and not _is_false_end(text, match)
    ]
    for pattern in _LESSER_ENDS:
        found = found or [match.end() for match in pattern.finditer(text, low, high)]
    places = sorted({*(found or [near]), *edges})
    return [*[p for p in places if p <= near][-1:], *[p for p in places if p > near][:1]]


def paragraph_starts(text: str, near: int) -> list[int]:
    """Those on either side of a position. Both ends of the text are ones."""
    before, after = text.rfind(BREAK, 0, near), text.find(BREAK, near)
    return [
        0 if before < 0 else before + len(BREAK),
        len(text) if after < 0 else after + len(BREAK),
    ]


def with_paragraph(text: str, position: int, paragraph: str) -> str:
    return BREAK.join(filter(None, [text[:position].rstrip(), paragraph, text[position:]]))


def with_insertions(text: str, insertions: list[tuple[int, str]]) -> str:
    """Insertions at one place keep their order."""
    parts, done = [], 0
    for position, sentence in sorted(insertions, key=lambda insertion: insertion[0]):
        if position > done:
            parts.append(text[done:position])
        if parts and not parts[-1][-1].isspace():
            parts.append(" ")
        parts.append(sentence if position == len(text) else f"{sentence} ")
        done = position
    return "".join([*parts, text[done:]])


def _ends_sentence(text: str) -> bool:
    tail = text[-6:] + " "
    return any(match.end() == len(tail) for match in _SENTENCE_END.finditer(tail))


def _is_false_end(text: str, match: re.Match[str]) -> bool:
    if "\n\n" in match[0] or match[0][0] in "。！？":
        return False
    before = text[max(0, match.start() - 6) : match.start()]
    return text[match.end()].islower() or (
        match[0][0] == "." and bool(_ABBREVIATION.search(before))
    )


def _is_unspaced(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"
