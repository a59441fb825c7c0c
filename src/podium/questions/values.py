"""What a question is worth: dollars, points or a word for its difficulty."""

import re

_DIFFICULTY = {"easy": 200, "medium": 600, "hard": 1000}
_MISSING = {"", "none", "null", "nan", "na", "n/a", "-", "no value", "#n/a"}
_DECORATION = re.compile(r"^dd:|[$€£'’\s]|usd|points?$|pts$")
_WHOLE = re.compile(r"\+?(\d{1,3}(?:[,.]\d{3}){1,3}|\d{1,12})(?:[.,]00?)?")
_EXPONENT = re.compile(r"\d(?:\.\d+)?e\+?0?\d")


def is_missing(text: str) -> bool:
    """Whether a value or a date was left out. Never ask this of a question or an answer."""
    return text.lower() in _MISSING


def read_value(text: str) -> int | None:
    """A whole number, or None where the text is not one."""
    text = text.lower()
    if text in _DIFFICULTY:
        return _DIFFICULTY[text]
    text = _DECORATION.sub("", text)
    if match := _WHOLE.fullmatch(text):
        return int(re.sub(r"[,.]", "", match[1]))
    if _EXPONENT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return None
