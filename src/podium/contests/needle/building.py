"""Builds one cell's prompt to its length, and learns how a service counts the haystack."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from podium.contests.needle.haystack import (
    Haystack,
    paragraph_starts,
    sentence_starts,
    with_insertions,
    with_paragraph,
)
from podium.contests.needle.rulers import Calibration, Ruler, prompt_bytes
from podium.contests.needle.tasks import Task, Wording
from podium.engine.seat import Seat
from podium.engine.trial import NoReplyError, Trial
from podium.records import Request

# Longer prompts are measured block by block, since tokenizing each whole would take seconds.
_LONGEST_COUNTED = 20_000
# Where a prompt is not counted, aiming a little short keeps it within its length.
_AIM = 0.988
_CLOSE_ENOUGH = 0.995
_MOST_TRIES = 6
# A passage goes between two others, unless that misses its depth by more of the haystack than this.
_NEAR_ITS_DEPTH = 0.05


class Built(NamedTuple):
    request: Request
    tokens: int
    # Of the main needle, as a percentage of the haystack's tokens.
    depth: float
    characters: int


class Builder(NamedTuple):
    haystack: Haystack
    wording: Wording
    ruler: Ruler
    # Adds the seat's own settings, whose system prompt takes room too.
    prepare: Callable[[Request], Request]

    def within(self, haystack: Haystack) -> "Builder":
        return self._replace(haystack=haystack, ruler=self.ruler.along(haystack))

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

            def miss(position: int) -> float:
                return abs(ruler.tokens_in(position) - target)

            between = paragraph_starts(text, near) if task.is_passage else []
            close = [position for position in between if miss(position) <= _NEAR_ITS_DEPTH * total]
            return min(close or sentence_starts(text, near), key=miss)

        insertions = [(place(depth), sentence) for sentence, depth in task.needles]
        if task.is_passage and insertions:
            context = with_paragraph(text, *insertions[0])
        else:
            context = with_insertions(text, insertions)
        request = self.wording.request(context, task.question)
        above = ruler.tokens_in(insertions[task.main][0]) if insertions else 0
        depth = 100 * above / total if total else 0.0
        return Built(request, round(total), round(depth, 2), len(text))


# Bytes of haystack: two openings, then excerpts from all that the longest prompt will use.
_OPENINGS = (1500, 6000)
_EXCERPTS, _EXCERPT_BYTES = 12, 500
_BYTES_PER_TOKEN_AT_MOST = 5
# A probe that counts for this much less than the first was cut short by the service.
_LOWEST_RATE_SHARE = 0.6
# Unless it is in another script, which shows in its characters per byte.
_SAME_SCRIPT = 0.15


class _Point(NamedTuple):
    tokens: int
    size: int
    characters: int


def probe_requests(haystack: Haystack, wording: Wording, longest: int) -> list[Request]:
    """The frame alone comes first. Probes that the grid has no use for are left out."""

    def text(start: int, size: int) -> str:
        return haystack.text(start, start + size).encode()[:size].decode(errors="ignore")

    reach = longest * _BYTES_PER_TOKEN_AT_MOST
    contexts = ["", text(0, _OPENINGS[0])]
    if reach > 2 * _OPENINGS[0]:
        contexts.append(text(0, _OPENINGS[1]))
    if reach > 2 * _OPENINGS[1]:
        first = len(contexts[-1])
        step = (reach * first // _OPENINGS[1] - first) // _EXCERPTS
        starts = (haystack.word_end(first + number * step) for number in range(_EXCERPTS))
        contexts.append("".join(text(start, _EXCERPT_BYTES) for start in starts))
    return [wording.probe(context) for context in contexts]


async def fit_to_service(trial: Trial, seat: Seat, builder: Builder, longest: int) -> Builder:
    """The builder, measuring as the service does, and without a system prompt that it refuses."""
    haystack, wording, tokenizer = builder.haystack, builder.wording, builder.ruler.tokenizer
    points, refusal = await _send(trial, seat, "probe", probe_requests(haystack, wording, longest))
    if not points and seat.system is None and "system" in refusal.lower():
        bare = replace(wording, system="")
        points, refusal = await _send(
            trial, seat, "bare-probe", probe_requests(haystack, bare, longest)
        )
        wording = bare if points or not refusal else wording
    if len(points) < 2 or points[1].tokens <= points[0].tokens:
        return builder._replace(wording=wording)
    counted = tokenizer.count_prompt(seat.prepare(wording.probe(""))) if tokenizer else 0
    # A chat template can add far more than its markers, such as today's date.
    unseen = max(0, points[0].tokens - counted)
    ruler = Ruler(haystack, tokenizer, _from_points(points), unseen)
    return builder._replace(wording=wording, ruler=ruler)


async def _send(
    trial: Trial, seat: Seat, name: str, requests: list[Request]
) -> tuple[list[_Point], str]:
    """What was counted, up to the first probe that is not; and the refusal, if that is why."""
    points: list[_Point] = []
    for number, request in enumerate(requests):
        key = f"needle/{name}/{number}/seat/{seat.name}"
        try:
            reply = await trial.ask_shared(key, seat, request, lambda reply: reply)
        except NoReplyError as error:
            if not error.failure.permanent:
                raise
            return points, error.failure.message
        if reply.usage is None:
            break
        sent = seat.prepare(request)
        characters = sum(len(message.content) for message in sent.messages)
        points.append(_Point(reply.usage.input_tokens, prompt_bytes(sent), characters))
    return points, ""


def _from_points(points: list[_Point]) -> Calibration:
    frame = points[0]
    rates: list[tuple[int, float]] = []
    first_script = (points[1].characters - frame.characters) / (points[1].size - frame.size)
    # The second opening extends the first; the excerpts stand alone.
    for point, before in zip(points[1:], (frame, points[1], frame), strict=False):
        size = point.size - before.size
        rate = (point.tokens - before.tokens) / size
        script = (point.characters - before.characters) / size
        lowest = rates[0][1] if rates and abs(script - first_script) < _SAME_SCRIPT else 0
        if rate <= _LOWEST_RATE_SHARE * lowest:
            break
        rates.append((point.size - frame.size, rate))
    return Calibration((frame.tokens, frame.size), rates)
