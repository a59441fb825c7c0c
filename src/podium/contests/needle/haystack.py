"""The text that needles are hidden in, and where it can be cut. All of it works on characters."""

import re
import unicodedata

from podium.contests.needle import prose

_BREAK = "\n\n"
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
                parts.append((self._documents or prose.paragraph(self._seed, self._parts)) + _BREAK)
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
