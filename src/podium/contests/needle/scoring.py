"""The strict and lenient scores of a reply, each from 0 to 1."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence

from podium.contests.needle.tasks import Task

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
# A number keeps its sign and decimals; C++ and C# keep their marks.
_WORD = re.compile(
    rf"(?<!{_LETTER})-?\d+(?:\.\d+)?(?!{_LETTER})|{_LETTER}+(?:\+\+|#)?|[{_UNSPACED}]"
)
_THOUSANDS = re.compile(r"(?<=\d)[,\u202f](?=\d{3}(?!\d))")
_QUOTES = str.maketrans("‘’“”", "''\"\"", "*`")
_IRREGULAR = {
    form: forms.split()[0]
    for forms in [
        "eat ate eaten",
        "sit sat",
        "go went gone",
        "take took taken",
        "make made",
        "see saw seen",
        "buy bought",
        "drink drank drunk",
        "run ran",
        "ride rode ridden",
        "swim swam swum",
        "write wrote written",
        "give gave given",
        "find found",
        "hide hid hidden",
        "keep kept",
        "child children",
        "man men",
        "woman women",
        "person people",
        "mouse mice",
        "foot feet",
        "tooth teeth",
        "goose geese",
    ]
    for form in forms.split()
}


def strict_score(task: Task, reply: str) -> float:
    """The whole answer is there as written, case, spacing and emphasis aside."""
    plain = plain_text(reply)
    return _credit(task.answers, task.decoys, lambda phrase: has_exactly(plain, phrase))


def lenient_score(task: Task, reply: str) -> float:
    """The key phrase is there, whatever its case, punctuation, accents and inflection."""
    stems = _stems(reply)

    def has(phrase: str) -> bool:
        wanted = _stems(phrase)
        return (bool(wanted.strip()) and wanted in stems) or has_exactly(plain_text(reply), phrase)

    return _credit(task.key_phrases, task.decoys, has)


def _credit(answers: Sequence[str], decoys: Sequence[str], has: Callable[[str], bool]) -> float:
    found = sum(map(has, answers))
    return found / max(len(answers), found + sum(map(has, decoys)))


def plain_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).casefold().split())


def has_exactly(plain: str, phrase: str) -> bool:
    phrase = plain_text(phrase).strip(".!。\"' ") or phrase.casefold().strip()
    before = rf"(?<!{_LETTER})" if re.match(_LETTER, phrase) else ""
    after = rf"(?!{_LETTER}|\+\+)" if re.match(_LETTER, phrase[-1]) else ""
    # Not a part of a longer number, and not its negative.
    before += r"(?<!\d[.,])(?<!\s-)(?<!^-)" if phrase[0].isdigit() else ""
    after += r"(?![.,]\d{1,3}(?!\d))" if phrase[-1].isdigit() else ""
    return re.search(before + re.escape(phrase) + after, plain) is not None


def _stems(text: str) -> str:
    """Words between spaces, so that a phrase matches only at their edges."""
    letters = unicodedata.normalize(
        "NFKD", plain_text(_THOUSANDS.sub("", text)).replace("&", " and ")
    )
    bare = re.sub("[\u0300-\u036f]|'s\\b|'", "", letters)
    return f" {' '.join(map(_stem, _WORD.findall(bare)))} "


@functools.lru_cache(maxsize=10_000)
def _stem(word: str) -> str:
    import snowballstemmer

    if not word.isalpha() or len(word) > 30:
        return word
    return str(snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(word, word)))
