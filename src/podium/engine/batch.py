"""One batch, from its creation to its results. Its ticket is on disk first, so it is made once."""

import asyncio
import itertools
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from podium.engine.journal import Journal
from podium.engine.progress import Progress
from podium.engine.retries import Attempts, RetryPolicy, with_retries
from podium.engine.seat import Seat
from podium.errors import Cause, ModelError, TransientError
from podium.models.batches import Answer, BatchService, Status
from podium.records import Failure, Record
from podium.text import count_of

logger = logging.getLogger("podium")
T = TypeVar("T")

FIRST_POLL_S, LONGEST_POLL_S = 1.0, 60.0
# A batch whose creation was cut short may take a moment to be listed.
_LOOKS_FOR_LOST = 5
_RESULTS_LAST_S = 29 * 86_400


class Ticket(Record, frozen=True):
    """From the moment this is stored, the batch may exist."""

    # Begins the id of each request, which tells this batch from another run's with the same calls.
    tag: str
    calls: tuple[str, ...]
    time: float = 0.0
    # The account's newest batch before this one, at which a search for it can stop.
    after: str = ""
    id: str = ""
    # Its results were downloaded once, or it turned out not to exist.
    is_over: bool = False


@dataclass(eq=False)
class Batch:
    ticket: Ticket
    # Among its seat's tickets. None until it is stored.
    number: int | None = None
    # An earlier process has dealt with its errors.
    is_stale: bool = False
    is_followed: bool = False
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    # By the calls' ids. Those without one get `failure`, or are sent again if there is none.
    answers: dict[str, Answer] = field(default_factory=dict)
    failure: Failure | None = None
    was_too_large: bool = False


class Courier:
    """Takes one seat's batches to its service, and brings back their results."""

    def __init__(
        self,
        seat: Seat,
        service: BatchService,
        journal: Journal,
        policy: RetryPolicy,
        progress: Progress,
    ) -> None:
        self.service = service
        self._seat, self._journal, self._policy, self._progress = seat, journal, policy, progress
        tickets = enumerate(tickets_of(journal, seat))
        self.batches = [Batch(ticket, n, is_stale=ticket.is_over) for n, ticket in tickets]

    @property
    def running(self) -> list[Ticket]:
        return [batch.ticket for batch in self.batches if not batch.ticket.is_over]

    async def deliver(self, batch: Batch, lines: Sequence[bytes] = ()) -> None:
        """Without `lines`, it is an earlier process's."""
        try:
            if lines:
                await self._create(batch, lines)
            elif not (batch.ticket.id or batch.ticket.is_over or await self._find(batch)):
                self._note(batch, is_over=True)
            if batch.ticket.id:
                await self._collect(batch, is_new=bool(lines))
        except ModelError as error:
            # Another project's key finds no batch either, so only age proves that it is gone.
            is_old = time.time() - batch.ticket.time > _RESULTS_LAST_S
            if error.cause == Cause.NOT_FOUND and batch.ticket.id and is_old:
                self._note(batch, is_over=True)
            else:
                batch.failure = Failure(error.cause, str(error))
        batch.settled.set()

    async def patiently(self, ask: Callable[[], Awaitable[T]]) -> T:
        def count() -> None:
            self._progress.retries += 1

        return await with_retries(ask, self._policy, count)

    async def _create(self, batch: Batch, lines: Sequence[bytes]) -> None:
        prepared = await self.patiently(partial(self.service.prepare, batch.ticket.tag, lines))
        self._note(batch, after=await self.patiently(self.service.newest), time=time.time())
        attempts = Attempts(self._policy)
        while not batch.ticket.id:
            try:
                self._note(batch, id=await self.service.create(prepared))
            except TransientError as error:
                was_refused = error.cause in (Cause.RATE_LIMITED, Cause.UNREACHABLE)
                if not was_refused and await self._find(batch):
                    break
                if (delay := attempts.next_delay(error, 0.0)) is None:
                    raise
                await asyncio.sleep(delay)
            except ModelError:
                self._note(batch, is_over=True)
                raise
        calls = count_of(len(lines), "call")
        logger.info("%s: sent %s as the batch %s.", self._seat.label, calls, batch.ticket.id)

    async def _find(self, batch: Batch) -> bool:
        """Neither service takes an idempotency key, so a lost batch is looked for in its list."""
        ticket, seen = batch.ticket, set()
        for look in range(_LOOKS_FOR_LOST):
            await asyncio.sleep(look and _pause(look - 1))
            for status in await self.patiently(partial(self.service.newer_than, ticket.after)):
                if status.id not in seen and await self._is_that_of(ticket, status):
                    self._note(batch, id=status.id)
                    return True
                seen.add(status.id)
        return False

    async def _is_that_of(self, ticket: Ticket, status: Status) -> bool:
        if status.tag is not None:
            return status.tag == ticket.tag
        if status.size != len(ticket.calls):
            return False
        try:
            status, _ = await self._wait_for(status.id)
            answers = await self.patiently(partial(self.service.answers, status))
        except ModelError as error:
            if error.cause == Cause.NOT_FOUND:  # Deleted, or too old to have results.
                return False
            raise
        return any(name.startswith(ticket.tag) for name in answers)

    async def _collect(self, batch: Batch, *, is_new: bool) -> None:
        status, was_running = await self._wait_for(batch.ticket.id)
        answers = await self.patiently(partial(self.service.answers, status))
        tag = batch.ticket.tag
        batch.answers = {name.removeprefix(tag): one for name, one in answers.items() if one}
        batch.was_too_large = status.state == "queue full" and len(batch.ticket.calls) > 1
        has_failed = status.state in ("failed", "queue full") and not batch.was_too_large
        if has_failed and not batch.is_stale:
            why = f"The batch {status.id} failed: {status.why_failed}"
            batch.failure = Failure("batch failed", f"{why} With --no-batch, calls are made live.")
        # Whoever cancels a batch under our eyes does not want it sent again.
        elif status.state == "cancelled" and (is_new or was_running):
            batch.failure = Failure("batch cancelled", f"The batch {status.id} was cancelled.")
        self._note(batch, is_over=True)

    async def _wait_for(self, batch: str) -> tuple[Status, bool]:
        """Its last status, and whether it was still running."""
        for polls in itertools.count():
            status = await self.patiently(partial(self.service.status, batch))
            if status.state != "running":
                break
            await asyncio.sleep(_pause(polls))
        return status, polls > 0

    def _note(self, batch: Batch, **changes: object) -> None:
        if batch.number is None:
            batch.number = len(self.batches)
            self.batches.append(batch)
        batch.ticket = replace(batch.ticket, **changes)
        self._journal.add_note(_key(self._seat, batch.number), batch.ticket)
        self._journal.flush()


def tickets_of(journal: Journal, seat: Seat) -> list[Ticket]:
    tickets: list[Ticket] = []
    while ticket := journal.note(_key(seat, len(tickets)), Ticket):
        tickets.append(ticket)
    return tickets


def _key(seat: Seat, number: int) -> str:
    return f"batch/{seat.role}/{seat.name}/{number}"


def _pause(polls: int) -> float:
    return float(min(FIRST_POLL_S * 2 ** min(polls, 16), LONGEST_POLL_S))
