"""One seat's line to its model: waits for a slot, calls with retries, and stores the result."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace

from podium.engine.budget import Budget
from podium.engine.contestant import Contestant
from podium.engine.cost import estimate_prompt_tokens
from podium.engine.limiter import Limiter
from podium.engine.pacer import Pacer
from podium.engine.progress import Progress
from podium.engine.retries import Attempts, RetryPolicy
from podium.errors import CallError, Cause, FatalError, StorageError, TransientError
from podium.models.reasoning import with_reasoning_apart
from podium.records import Failure, Reply, Request

logger = logging.getLogger("podium")

Store = Callable[[Reply | Failure, float | None], Awaitable[None]]


def is_doubtful(result: Reply | Failure) -> bool:
    """An outage can look like this too, so a line leaves it to its caller to store."""
    if isinstance(result, Reply):
        return result.ending == "late" and result.usage is None
    return result.permanent and result.cause == Cause.REJECTED


class Line:
    def __init__(
        self, seat: Contestant, limiter: Limiter, budget: Budget, progress: Progress
    ) -> None:
        self.seat = seat
        self.limiter = limiter
        # Why this seat makes no more calls.
        self.stop_reason: Failure | None = None
        self.doubtful_in_a_row = 0
        self.budget = budget
        self.progress = progress
        paced = seat.limits.requests_per_minute or seat.limits.tokens_per_minute
        self._pacer = Pacer(seat.limits) if paced else None
        self._stopped = asyncio.Event()
        self._refused_fields: set[str] = set()
        self._last_success = 0.0
        self._last_output_tokens = 0
        self._gave_up_in_a_row = 0

    async def call(self, request: Request, policy: RetryPolicy, store: Store) -> Reply | Failure:
        attempts = Attempts(policy)
        while not (obstacle := self._obstacle()):
            try:
                result = await self._attempt(request, policy, store)
            except FatalError as error:
                self.stop(Failure(error.cause, str(error)))
            except TransientError as error:
                delay = attempts.next_delay(error, self._last_success)
                if delay is None:
                    return self._give_up(error, attempts, policy)
                self.progress.retries += 1
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopped.wait(), delay)
            else:
                if result is not None:
                    return result
        return obstacle

    def stop(self, reason: Failure) -> None:
        self.stop_reason = self.stop_reason or reason
        self._stopped.set()

    def _obstacle(self) -> Failure | None:
        return self.stop_reason or self.budget.obstacle(self.seat)

    async def _attempt(
        self, request: Request, policy: RetryPolicy, store: Store
    ) -> Reply | Failure | None:
        """None means that nothing was decided, and the caller should look again.

        The slot is kept until the result is on disk, so a crash repeats only calls in flight.
        """
        estimate = await self._take_slot(request)
        is_disk_broken = False
        try:
            result = None if self._obstacle() else await self._send(request, policy)
            if result is not None and is_doubtful(result):
                self.doubtful_in_a_row += 1
            elif isinstance(result, Reply):
                self._settle_pace(estimate, result)
                await store(result, self.budget.charge(self.seat, result))
            elif result is not None and result.permanent:
                await store(result, None)
            return result
        except StorageError:
            is_disk_broken = True
            raise
        finally:
            if not is_disk_broken:
                self.limiter.release(self.seat)

    async def _send(self, request: Request, policy: RetryPolicy) -> Reply | Failure | None:
        sent, clock = self._without_refused_fields(request), request.clock_s
        deadline = clock or policy.deadline_s
        try:
            # A model in this process has its own queue, and may have weights to download first.
            if deadline is None or self.seat.model.info.timing == "batched":
                reply = await self._complete(sent)
            else:
                reply = await asyncio.wait_for(self._complete(sent), deadline)
        except TimeoutError:
            if clock:
                return Reply("", ending="late", latency=clock)
            silence = f"{self.seat.model.info.endpoint} gave no reply in {deadline:g} s."
            raise TransientError(Cause.TIMEOUT, silence) from None
        except CallError as error:
            if self._learn_refused_field(error, sent):
                return None
            return Failure(error.cause, str(error), error.permanent)
        is_late = (
            clock and self.seat.model.info.timing == "batched" and (reply.latency or 0) > clock
        )
        return replace(reply, ending="late") if is_late else reply

    def _settle_pace(self, estimate: int, reply: Reply) -> None:
        if self._pacer and reply.usage:
            self._last_output_tokens = reply.usage.output_tokens
            self._pacer.settle(estimate, reply.usage.input_tokens + reply.usage.output_tokens)

    async def _take_slot(self, request: Request) -> int:
        """Return the tokens that the call was paced for."""
        if self._pacer is None:
            await self.limiter.acquire(self.seat)
            return 0
        estimate = estimate_prompt_tokens(request) + self._last_output_tokens
        async with self._pacer.turn(estimate, self._stopped):
            await self.limiter.acquire(self.seat)
        return estimate

    async def _complete(self, request: Request) -> Reply:
        self.progress.in_flight += 1
        began = time.monotonic()
        try:
            reply = await self.seat.model.complete(request)
        except TransientError as error:
            if error.cause == Cause.RATE_LIMITED:
                self.limiter.shrink()
            raise
        finally:
            self.progress.in_flight -= 1
        self._last_success = time.monotonic()
        self._gave_up_in_a_row = self.doubtful_in_a_row = 0
        self.limiter.grow()
        latency = self._last_success - began if reply.latency is None else reply.latency
        return with_reasoning_apart(replace(reply, latency=round(latency, 6)))

    def _without_refused_fields(self, request: Request) -> Request:
        refused = self._refused_fields.intersection(request.optional)
        return replace(request, **dict.fromkeys(refused)) if refused else request

    def _learn_refused_field(self, error: CallError, sent: Request) -> bool:
        name = error.parameter
        if name is None or name not in sent.optional or getattr(sent, name) is None:
            return False
        if name not in self._refused_fields:
            self._refused_fields.add(name)
            logger.info(
                "%s does not accept a %s, so none is sent.", self.seat.name, name.replace("_", " ")
            )
        return True

    def _give_up(self, error: TransientError, attempts: Attempts, policy: RetryPolicy) -> Failure:
        failure = Failure(error.cause, str(error))
        if self._last_success < attempts.first_failure:
            self._gave_up_in_a_row += 1
            if self._gave_up_in_a_row >= policy.calls_until_down:
                self.stop(failure)
        return failure
