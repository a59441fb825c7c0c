"""Cleaning of Jeopardy! data, which comes scraped from web pages. Other data is left as written."""

import html
import re

CATEGORY_PREFIX = re.compile(r"([^a-z]{1,100}?):\s+")

_ESCAPE = re.compile(r"""\\+(['"])|(\\+)""")
_ENTITY = re.compile(r"&#?\w{1,10};")
_BREAK = re.compile(r"</?(?:br|p|div)\s*/?>", re.IGNORECASE)
_POWER = re.compile(r"<sup>(?!(?:st|nd|rd|th)<)", re.IGNORECASE)
# Named one by one, so that "x<y and y>z" stays.
_TAG = re.compile(
    r"</?(?:a|b|big|del|em|font|i|img|s|small|span|strike|strong|sub|sup|u)"
    r"(?:\s[^<>=]*=[^<>]*|\s*/?)>",
    re.IGNORECASE,
)
# Matched against lower case. "Here" alone is often just the place that the clue asks for.
_MEDIA = re.compile(
    r"<(?:a|img)\s[^<>]{0,200}(?:href|src)|https?://\S{1,200}\.(?:jpe?g|png|gif|mp[34]|wmv|mov)\b"
    r"|\b(?:seen|heard|shown|pictured|depicted|illustrated|displayed|demonstrated|highlighted"
    r"|you see|you hear) here\b|\b(?:audio|video) (?:clue|clip)\b"
    r"|[(\[](?:audio(?: daily double| dd)?|video|instrumental)[)\]]"
)
_MEDIA_WORDS = ("here", "<", "http", "audio", "video", "instrumental")


def needs_media(clue: str) -> bool:
    """Whether a clue, before cleaning, points to a picture or a sound."""
    clue = clue.lower()
    return any(word in clue for word in _MEDIA_WORDS) and _MEDIA.search(clue) is not None


def is_wrapped(clue: str) -> bool:
    return len(clue) > 1 and clue[0] == clue[-1] == "'"


def clean(text: str) -> str:
    """The text without escapes, tags, entities and runs of space."""
    if "\\" in text:
        text = _ESCAPE.sub(lambda match: match[1] or match[2], text)
    if "<" in text:
        # Without its tag, 10<sup>23</sup> would read 1023.
        text = _TAG.sub("", _POWER.sub("^", _BREAK.sub(" ", text)))
    return " ".join(decode_entities(text).split())


def decode_entities(text: str) -> str:
    """Only those that end in a semicolon: html.unescape alone would change 'R&regional'."""
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text
