"""One small call to each model, so that a bad key, URL or name stops a run before it starts."""

import asyncio
import io
import logging
from collections.abc import Sequence

from msgspec.structs import replace

from podium.engine.budget import Budget
from podium.engine.caller import TEST_REQUEST, Caller, open_lines
from podium.engine.contest import Contest, TestsSeats
from podium.engine.line import Call
from podium.engine.progress import Progress
from podium.engine.retries import RetryPolicy
from podium.engine.seat import Seat
from podium.errors import Cause, InputError, ModelError
from podium.models.base import Application
from podium.models.batches import batch_service
from podium.models.parts import parts_of
from podium.records import Failure, Picture, Reply, Request, Tool
from podium.seeds import derive_seed
from podium.text import listed

logger = logging.getLogger("podium")

_TEST_TOOL = Tool(
    "get_time",
    "Tells the time in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}},
)
# Other failures, such as an overloaded service, are left for the run to ride out.
_USERS_TO_FIX = {
    Cause.BAD_KEY,
    Cause.NOT_AN_API,
    Cause.NOT_FOUND,
    Cause.OVERFLOW,
    Cause.REJECTED,
    Cause.SETUP,
    Cause.TIMEOUT,
    Cause.UNREACHABLE,
}


def check_raw_seats(seats: Sequence[Seat], contest: Contest, *, batch: bool) -> None:
    """What bare text cannot carry is known without a call."""
    raw = [seat for seat in seats if seat.raw]
    for seat in raw:
        if batch and batch_service(seat.model):
            raise InputError(f"{seat.label} is raw, and batches hold chats. Leave out --batch.")
    endless: dict[str, None] = {}
    for _, seat, request, _ in contest.expected_calls() if raw else ():
        if not seat.raw:
            continue
        for part in parts_of(request):
            raise InputError(f"{seat.label} is raw, so it cannot take {part}, only text.")
        if not (request.allowed or "stop" in seat.prepare(request).params):
            endless[seat.name] = None
    if endless:
        logger.warning(
            "No `stop` is set for %s. A base model writes on until its limit, which may count as "
            'no answer. To end its replies, set params: {stop: "\\n"} in podium.yaml, and end its '
            'prompt where the answer begins, as with "Answer:", or the line may be empty.',
            listed(list(endless)),
        )


async def make_test_call(seat: Seat, caller: Caller, contest: Contest) -> None:
    async def ask(request: Request | None) -> Reply | None:
        key = f"check/{seat.role}/{seat.name}"
        result = await caller.ask(key, seat, request or TEST_REQUEST, is_test=True)
        if isinstance(result, Failure) and result.cause in _USERS_TO_FIX:
            raise InputError(f"{seat.label}: {result.message}")
        return result if isinstance(result, Reply) else None

    if seat.model.info.needs_test_call:
        await (contest.test_seat(seat, ask) if isinstance(contest, TestsSeats) else ask(None))


async def try_parts(seats: Sequence[Seat], caller: Caller, contest: Contest) -> None:
    """A further test call for each seat that is to be sent pictures or tools."""
    probes: dict[tuple[Seat, str], Request] = {}
    for _, seat, request, _ in contest.expected_calls():
        for picture in (picture for one in request.messages for picture in one.pictures):
            what = "pictures by web address" if picture.url else "pictures"
            if (seat, what) not in probes:
                shown = picture if picture.url else _test_picture()
                asked = replace(TEST_REQUEST.messages[0], pictures=(shown,))
                probes[seat, what] = replace(TEST_REQUEST, messages=(asked,))
        if request.tools:
            probes.setdefault((seat, "tools"), replace(TEST_REQUEST, tools=(_TEST_TOOL,)))
    for (seat, what), request in probes.items():
        if isinstance(seat.model, Application):
            # It gets no made-up question, but says what it could not be given.
            try:
                seat.model.given(request)
            except ModelError as error:
                raise InputError(str(error)) from None
        elif seat in seats:
            key = f"check/{seat.role}/{seat.name}/{what}"
            result = await caller.ask(key, seat, request, is_test=True)
            # Some servers report a part that they lack as a fault of their own.
            if isinstance(result, Failure) and result.cause in (*_USERS_TO_FIX, Cause.SERVER):
                raise InputError(f"{seat.label} cannot take {what}: {result.message}")


def _test_picture() -> Picture:
    from PIL import Image

    Image.new("RGB", (64, 64), "teal").save(file := io.BytesIO(), "PNG")
    return Picture(media_type="image/png", data=file.getvalue())


async def call_unrecorded(
    seats: Sequence[Seat], concurrency: int | None, seed: int
) -> dict[Seat, Reply | Failure]:
    """The test call outside any run, for each seat that takes one."""

    async def forget(result: Reply | Failure, cost: float | None) -> None:
        """There is no journal."""

    progress, request = Progress(), replace(TEST_REQUEST, seed=derive_seed(seed, "check"))
    lines = open_lines(seats, concurrency, Budget(None, progress), progress)
    tested = [seat for seat in seats if seat.model.info.needs_test_call]
    policy = RetryPolicy().impatient()
    calls = (lines[seat].call(Call(seat.prepare(request), policy, forget)) for seat in tested)
    return dict(zip(tested, await asyncio.gather(*calls), strict=True))
