"""Learns how a service counts the haystack, from the usage that it reports for fixed probes."""

from podium.contests.needle.haystack import Haystack
from podium.contests.needle.prompts import Wording
from podium.contests.needle.rulers import Calibration, prompt_bytes
from podium.engine.contestant import Contestant
from podium.engine.trial import NoReplyError, Trial
from podium.records import Request

# Bytes of haystack: two openings, then excerpts from all that the longest prompt will use.
_OPENINGS = (1500, 6000)
_EXCERPTS, _EXCERPT_BYTES = 12, 500
_BYTES_PER_TOKEN_AT_MOST = 5
# A probe that counts for this much less than the first was cut short by the service.
_LOWEST_RATE_SHARE = 0.6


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


async def calibrate(trial: Trial, seat: Contestant, requests: list[Request]) -> Calibration | None:
    """None if the service reports no counts that rise with the text."""
    points = []
    for number, request in enumerate(requests):
        key = f"needle/probe/{number}/seat/{seat.name}"
        try:
            reply = await trial.ask_shared(key, seat, request, lambda reply: reply)
        except NoReplyError as error:
            if not error.failure.permanent:
                raise
            break
        if reply.usage is None:
            break
        points.append((reply.usage.input_tokens, prompt_bytes(seat.prepare(request))))
    return _from_points(points) if len(points) > 1 and points[1][0] > points[0][0] else None


def _from_points(points: list[tuple[int, int]]) -> Calibration:
    frame = points[0]
    rates: list[tuple[int, float]] = []
    # The second opening extends the first; the excerpts stand alone.
    for (tokens, size), before in zip(points[1:], (frame, points[1], frame), strict=False):
        rate = (tokens - before[0]) / (size - before[1])
        if rates and rate < _LOWEST_RATE_SHARE * rates[0][1]:
            break
        rates.append((size - frame[1], rate))
    return Calibration(frame, rates)
