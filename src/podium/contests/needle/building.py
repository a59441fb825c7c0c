"""Builds one cell's prompt: as much haystack as fits, with each needle at its depth."""

from collections.abc import Callable
from typing import NamedTuple

from podium.contests.needle.haystack import Haystack, sentence_starts, with_insertions
from podium.contests.needle.prompts import Wording
from podium.contests.needle.rulers import Ruler
from podium.contests.needle.tasks import Task
from podium.records import Request

# Longer prompts are measured block by block, since tokenizing each whole would take seconds.
_LONGEST_COUNTED = 20_000
# Where a prompt is not counted, aiming a little short keeps it within its length.
_AIM = 0.988
_CLOSE_ENOUGH = 0.995
_MOST_TRIES = 6


class Built(NamedTuple):
    request: Request
    tokens: int
    # Of the first needle, as a percentage of the haystack's tokens.
    depth: float
    characters: int


class Builder(NamedTuple):
    haystack: Haystack
    wording: Wording
    ruler: Ruler
    # Adds the seat's own settings, whose system prompt takes room too.
    prepare: Callable[[Request], Request]

    def frame_tokens(self, task: Task) -> int:
        """The prompt with its needles and no haystack."""
        needles = " ".join(sentence for sentence, _ in task.needles)
        return self.ruler.count(self.prepare(self.wording.request(needles, task.question)))

    def build(self, task: Task, length: int) -> Built | None:
        """None if the wording and the needles alone are longer than `length`."""
        frame = self.frame_tokens(task)
        if frame > length:
            return None
        if self.ruler.tokenizer is None or length > _LONGEST_COUNTED:
            built = self._with_room(task, length * _AIM - frame)
            return built._replace(tokens=frame + built.tokens)
        best, room = self._with_room(task, 0)._replace(tokens=frame), float(length - frame)
        for _ in range(_MOST_TRIES):
            built = self._with_room(task, room)
            tokens = self.ruler.count(self.prepare(built.request))
            if best.tokens < tokens <= length:
                best = built._replace(tokens=tokens)
            if best.tokens >= _CLOSE_ENOUGH * length:
                break
            room += length - tokens - (tokens > length)
        return best

    def _with_room(self, task: Task, room: float) -> Built:
        """Its `tokens` are the haystack's alone."""
        ruler = self.ruler
        text = self.haystack.opening(self.haystack.word_end(ruler.characters_in(room)))
        total = ruler.tokens_in(len(text))

        def place(depth: float) -> int:
            target = total * depth / 100
            near = min(len(text), ruler.characters_in(target))
            return min(sentence_starts(text, near), key=lambda p: abs(ruler.tokens_in(p) - target))

        insertions = [(place(depth), sentence) for sentence, depth in task.needles]
        request = self.wording.request(with_insertions(text, insertions), task.question)
        depth = 100 * ruler.tokens_in(insertions[0][0]) / total if insertions and total else 0.0
        return Built(request, round(total), round(depth, 2), len(text))
