"""One small call to each model, so that a bad key, URL or name stops a run before it starts."""

from podium.engine.caller import Caller
from podium.engine.contestant import Contestant
from podium.errors import Cause, InputError
from podium.records import Failure, Message, Request

TEST_REQUEST = Request((Message("user", "Reply with the word OK."),), answer_tokens=8)
# Other failures, such as an overloaded service, are left for the run to ride out.
_USERS_TO_FIX = {
    Cause.BAD_KEY,
    Cause.NOT_AN_API,
    Cause.NOT_FOUND,
    Cause.REJECTED,
    Cause.SETUP,
    Cause.UNREACHABLE,
}


async def make_test_call(seat: Contestant, caller: Caller) -> None:
    if not seat.model.info.needs_test_call:
        return
    result = await caller.ask(f"check/{seat.role}/{seat.name}", seat, TEST_REQUEST, is_test=True)
    if isinstance(result, Failure) and result.cause in _USERS_TO_FIX:
        raise InputError(f"{seat.label}: {result.message}")
