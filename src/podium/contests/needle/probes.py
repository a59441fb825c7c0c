"""Learns how a service counts the haystack, from the usage that it reports for fixed probes."""

from typing import NamedTuple

from msgspec.structs import replace

from podium.contests.needle.building import Builder
from podium.contests.needle.haystack import Haystack
from podium.contests.needle.prompts import Wording
from podium.contests.needle.rulers import Calibration, Ruler, prompt_bytes
from podium.engine.contestant import Contestant
from podium.engine.trial import NoReplyError, Trial
from podium.records import Request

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


async def fit_to_service(trial: Trial, seat: Contestant, builder: Builder, longest: int) -> Builder:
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
    trial: Trial, seat: Contestant, name: str, requests: list[Request]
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
