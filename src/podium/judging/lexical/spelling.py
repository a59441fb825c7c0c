"""Tells another spelling of a word from another word.

Edit distance alone cannot: Austria and Australia, or Monet and Manet, are closer than most
variants are. So only changes that keep the sound count.
"""

import re
from functools import lru_cache

_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        ("(?<=l)ves$", "f"),
        ("ae$", "a"),
        (r"(?<=\w{4})(?:ation|ary|ing|ed|ism|es|s)$", ""),
        (r"(?<=\w{5})(?:ical|ic|al|ist|ive|ion|ry|ment)$", ""),
        ("ph", "f"),
        ("ck|c(?!h)|kh|q", "k"),
        ("z", "s"),
        ("x", "ks"),
        ("y|ie$", "i"),
        ("our", "or"),
        ("ae|oe", "e"),
        ("re$", "er"),
        ("ie", "ei"),
        (r"(.)\1+", r"\1"),
        (r"(?<=\w{4})e$", ""),
    ]
]
_SHORTEST, _LONGEST = 4, 40


def sound_of(word: str) -> str:
    """Equal for "colour" and "color", or "Erikson" and "Ericsson"."""
    return _sound(word) if _SHORTEST <= len(word) <= _LONGEST and word.isalpha() else word


@lru_cache(maxsize=20_000)
def _sound(word: str) -> str:
    for pattern, sound in _SOUNDS:
        word = pattern.sub(sound, word)
    return word


def is_slip(one: str, other: str) -> bool:
    """Whether two sounds are one slip apart. It counts only beside a word that matches."""
    if one[0] != other[0] or not _SHORTEST < min(len(one), len(other)) <= _LONGEST:
        return False
    from rapidfuzz.distance import OSA

    # Endings carry meaning: nitrate and nitrite, Niger and Nigeria.
    return one[-2:] == other[-2:] and OSA.distance(one, other, score_cutoff=1) <= 1
