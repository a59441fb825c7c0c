"""Sees a detail in which a near match contradicts the reference, rather than leaving it out."""

from podium.judging.lexical.reading import Reading
from podium.judging.lexical.references import Form
from podium.judging.lexical.words import Word

_HALVES = {"am": "am", "morning": "am", "pm": "pm", "afternoon": "pm", "evening": "pm"}


def contradicts(reading: Reading, form: Form, span: range) -> bool:
    ours = _half_of_day(form.words)
    if ours and _half_of_day(reading.words[span.start : span.stop + 3]) not in ("", ours):
        return True
    return _skips_middle_name(form.words, reading.words[span.start : span.stop])


def _half_of_day(said: list[Word]) -> str:
    """What follows a number, as "pm" does in "9 pm", "9 p.m." and "9 in the evening"."""
    for index, word in enumerate(said):
        if word.number:
            after = [each.text for each in said[index + 1 : index + 3]]
            for text in (*after, "".join(after)):
                if text in _HALVES:
                    return _HALVES[text]
    return ""


def _skips_middle_name(name: list[Word], said: list[Word]) -> bool:
    """The second of two middle names alone is another person's: George W. and H. W. Bush."""
    if (len(name), len(said)) != (4, 3) or not all(word.capital for word in name):
        return False
    same_ends = (said[0].text, said[2].text) == (name[0].text, name[3].text)
    initialled = len(name[1].text) == 1 or len(said[1].text) == 1
    return same_ends and initialled and said[1].text[0] != name[1].text[0]
