"""When to try a call again, and when to take a model for down."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from podium.errors import Cause, TransientError

# Jitter only spreads the load. It decides no result, so it is not seeded.
_jitter = random.Random()
T = TypeVar("T")


@dataclass(frozen=True)
class RetryPolicy:
    attempts: int = 8
    # A call that timed out may have been billed, and has used up minutes already.
    timeouts: int = 3
    first_delay_s: float = 0.25
    longest_delay_s: float = 10.0
    # Being refused costs no attempts while the model still answers someone.
    refused_patience_s: float = 90.0
    longest_retry_after_s: float = 600.0
    # A model is down once this many calls in a row gave up with no success in between.
    calls_until_down: int = 3
    # For one attempt, on top of the adapter's own timeouts.
    deadline_s: float | None = None
    test_deadline_s: float = 120.0
    is_test: bool = False

    def impatient(self) -> "RetryPolicy":
        """Enough tries to ride out a hiccup, few enough to report a wrong URL at once."""
        return replace(
            self,
            attempts=3,
            timeouts=2,
            refused_patience_s=0,
            longest_retry_after_s=5,
            deadline_s=self.test_deadline_s,
            is_test=True,
        )


class Attempts:
    """One call's failures so far."""

    def __init__(self, policy: RetryPolicy) -> None:
        self.first_failure = math.inf
        self._policy = policy
        self._failures = self._timeouts = self._refusals = 0

    def next_delay(self, error: TransientError, last_success: float) -> float | None:
        """Seconds until the next attempt, or None to give up."""
        policy, now = self._policy, time.monotonic()
        self.first_failure = min(self.first_failure, now)
        if error.cause == Cause.RATE_LIMITED:
            self._refusals += 1
            silence = now - max(self.first_failure, last_success)
            gives_up = silence > policy.refused_patience_s and self._refusals > 2
        else:
            self._failures += 1
            self._timeouts += error.cause == Cause.TIMEOUT
            gives_up = self._failures >= policy.attempts or self._timeouts >= policy.timeouts
        asked = error.retry_after or 0.0
        if gives_up or asked > policy.longest_retry_after_s:
            return None
        doublings = min(self._failures + self._refusals - 1, 16)
        backoff = min(policy.first_delay_s * 2**doublings, policy.longest_delay_s)
        return max(asked * _jitter.uniform(1.0, 1.1), backoff * _jitter.uniform(0.5, 1.0))


async def with_retries(
    call: Callable[[], Awaitable[T]], policy: RetryPolicy, on_retry: Callable[[], object] = bool
) -> T:
    """For a call that is harmless to repeat, outside any trial."""
    attempts = Attempts(policy)
    while True:
        try:
            return await call()
        except TransientError as error:
            if (delay := attempts.next_delay(error, 0.0)) is None:
                raise
            on_retry()
            await asyncio.sleep(delay)
