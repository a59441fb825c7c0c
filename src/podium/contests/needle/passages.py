"""For `--task qa`: what is stored of the user's questions, and what each may be hidden among."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from podium.contests.needle.scoring import has_exactly, plain_text
from podium.contests.needle.tasks import Task
from podium.records import Question, Record
from podium.scoring.answer.vocabulary import YES_OR_NO
from podium.scoring.panel import Scoring

_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
# Characters. Passages do not share so long a sentence by chance.
_TELLING_SENTENCE = 60
# One that this many of the first passages share is a footer or the like, and tells nothing.
_BOILERPLATE, _FIRST = 8, 16


class Documents(Record, frozen=True):
    """As much of the user's haystack as the grid could need; or one of a file's passages."""

    text: str
    # The questions that the file asks of a passage, as plain text.
    questions: tuple[str, ...] = ()


class Asked(Record, frozen=True):
    # Its context is its passage.
    question: Question
    # With its options, and the form of reply that its scorer needs.
    worded: str

    def task(self, depth: float) -> Task:
        needles, answers = [(self.question.context, depth)], list(self.question.answers)
        return Task(needles, self.worded, answers, [], is_passage=True)


class OwnQuestions(Record, frozen=True):
    # By id.
    asked: dict[str, Asked]
    scoring: Scoring

    @property
    def chance(self) -> float:
        """What a random choice among the labels or the options finds."""
        counts = [len(self.scoring.labels or one.question.choices) for one in self.asked.values()]
        return sum(1 / count for count in counts if count) / len(counts)


def others_for(
    question: Question, scoring: Scoring, passages: Sequence[Documents]
) -> Iterator[str]:
    """The passages that neither give its answer away, nor answer it in another way."""
    own, asked = plain_text(question.context), plain_text(question.text)
    sentences = (one for one in _SENTENCE_BREAK.split(own) if len(one) >= _TELLING_SENTENCE)
    first = _plain_texts(tuple(passage.text for passage in passages[:_FIRST]))
    parts = [own, *(one for one in sentences if sum(one in text for text in first) < _BOILERPLATE)]
    answers = [] if scoring.labels else _answers_of(question)
    for passage in passages:
        text = plain_text(passage.text)
        if not (
            asked in passage.questions
            or text in own
            or any(part in text for part in parts)
            or any(has_exactly(text, answer) for answer in answers)
        ):
            yield passage.text


@lru_cache(maxsize=1)
def _plain_texts(texts: tuple[str, ...]) -> list[str]:
    return list(map(plain_text, texts))


def _answers_of(question: Question) -> list[str]:
    """A passage with the word "no" in it tells nothing."""
    options = question.choices
    texts = (options[ord(key) - ord("A")] if options else key for key in question.answers)
    return [text for text in texts if text.strip() and plain_text(text) not in YES_OR_NO]
