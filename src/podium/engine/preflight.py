"""One small call to each model, so that a bad key, URL or name stops a run before it starts."""

from dataclasses import replace

from podium.engine.contestant import Contestant
from podium.engine.retries import RetryPolicy
from podium.errors import Cause
from podium.records import Failure, Message, Request

TEST_REQUEST = Request((Message("user", "Reply with the word OK."),), answer_tokens=8)
_USERS_TO_FIX = {
    Cause.BAD_KEY,
    Cause.NOT_FOUND,
    Cause.UNREACHABLE,
    Cause.NOT_AN_API,
    Cause.REJECTED,
    Cause.SETUP,
}


def impatient(policy: RetryPolicy) -> RetryPolicy:
    """Enough tries to ride out a hiccup, few enough to report a wrong URL at once."""
    return replace(
        policy,
        attempts=3,
        timeouts=1,
        refused_patience_s=0,
        longest_retry_after_s=5,
    )


def is_users_to_fix(failure: Failure) -> bool:
    """Other failures, such as an overloaded service, are left for the run to ride out."""
    return failure.cause in _USERS_TO_FIX


def describe(seat: Contestant, failure: Failure) -> str:
    who = f"The judge {seat.name}" if seat.role == "judge" else seat.name
    return f"{who}: {failure.message}"
