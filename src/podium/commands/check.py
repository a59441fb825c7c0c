"""Tests each model of a line-up, and says what to fix."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from podium.engine.cost import Price, cost_of
from podium.engine.preflight import call_unrecorded
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.records import Failure
from podium.runs.session import run_to_end
from podium.runs.starting import open_bot
from podium.seats.lineup import Lineup
from podium.settings import shared

_AS_ASKED = re.compile(r"\bok(ay)?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Checked:
    name: str
    role: str
    ok: bool
    # What to fix; or, if it is ok, anything worth knowing.
    message: str = ""
    latency: float | None = None
    reported_model: str = ""
    price: Price | None = None
    reply: str | None = None


class CheckSettings(shared.CallSettings):
    models: shared.Contestants
    judge: shared.Judge
    raw: shared.Raw
    seed: shared.Seed


def check_models(settings: CheckSettings) -> list[Checked]:
    """One seat's mistake does not hide another's."""
    lineup = Lineup(settings.config, settings.cluster, partial(open_bot, None))
    models, judge = settings.models, settings.judge

    def contestant(spec: str) -> Seat:
        return lineup.contestants([spec], shared.Defaults(raw=settings.raw))[0]

    specs = models or lineup.listed_names
    seated = [_try_seating(spec, "contestant", partial(contestant, spec)) for spec in specs]
    if judge or not models:
        seated.append(_try_seating(judge or "judge", "judge", partial(lineup.judge, judge)))
    if not any(seated):
        raise InputError("Nothing to check. Name models with -m, or list them in podium.yaml.")
    seats = [seat for seat in seated if isinstance(seat, Seat)]
    results = run_to_end(_test_all(seats, settings.concurrency, settings.seed))
    return [results[one] if isinstance(one, Seat) else one for one in seated if one]


def _try_seating(name: str, role: str, seat: Callable[[], Seat | None]) -> Seat | Checked | None:
    try:
        return seat()
    except InputError as error:
        return Checked(name, role, ok=False, message=str(error))


async def _test_all(seats: list[Seat], concurrency: int | None, seed: int) -> dict[Seat, Checked]:
    try:
        replies = await call_unrecorded(seats, concurrency, seed)
    finally:
        await asyncio.gather(*(seat.model.close() for seat in seats))
    results = {}
    for seat in seats:
        checked, reply = Checked(seat.name, seat.role, ok=True, price=seat.price), replies.get(seat)
        if reply is None:
            checked = replace(checked, message="It loads; functions and bots get no test call.")
        elif isinstance(reply, Failure):
            checked = replace(checked, ok=False, message=reply.message)
        else:
            advice = ""
            if cost_of(reply, seat.price) is None:
                advice = "It reports no token counts, so its cost will be unknown."
                if seat.price is None:
                    advice = "Its price is unknown; set `price` in podium.yaml to see costs."
            # A base model goes on with a text, and follows no instruction.
            if reply.text and not seat.raw and not _AS_ASKED.search(reply.text):
                advice = f"It was asked for the word OK: is this a working model? {advice}".strip()
            checked = replace(checked, message=advice, reply=reply.text)
            checked = replace(checked, latency=reply.latency, reported_model=reply.model)
        results[seat] = checked
    return results
