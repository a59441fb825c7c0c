"""Plays a contest into a journal. Resuming is the same thing: stored calls return at once."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from podium.engine.batching import batch_lines, batching, refuse_to_strand
from podium.engine.budget import Budget
from podium.engine.caller import Caller, identify, open_lines
from podium.engine.contest import Contest
from podium.engine.folder import keep_out_of_git
from podium.engine.journal import Journal
from podium.engine.limiter import Limiter
from podium.engine.manifest import Manifest
from podium.engine.openings import find_openings
from podium.engine.pictures import store_pictures
from podium.engine.preflight import make_test_call, try_parts
from podium.engine.progress import Progress
from podium.engine.retries import RetryPolicy
from podium.engine.reuse import Pool
from podium.engine.scheduler import Scheduler, together
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.models.base import SizedForRun
from podium.questions.intake import Intake
from podium.records import Request
from podium.text import listed


@dataclass(frozen=True)
class Controls:
    """What may change between the processes of one run, because it changes no result."""

    concurrency: int | None = None
    budget: float | None = None
    # By endpoint. Runs that are played one after another hand on what these have learnt.
    limiters: dict[str, Limiter] = field(default_factory=dict)
    retries: RetryPolicy = field(default_factory=RetryPolicy)
    # What reading the files found, unless the run is being resumed.
    intake: Intake = field(default_factory=Intake)


class Stops(NamedTuple):
    """Why any seat, or the budget, stopped early."""

    reasons: list[str]
    over_budget: bool


async def run_contest(
    contest: Contest,
    seats: Sequence[Seat],
    manifest: Manifest,
    journal: Journal,
    controls: Controls,
    progress: Progress,
) -> Stops:
    """Play what is missing."""
    pool = None
    try:
        stored = journal.check_continues(manifest)
        if stored is not None:
            refuse_to_strand(journal, stored, seats)
            _apply_corrected_prices(stored, seats, journal)
        require_prices(controls.budget, seats)
        progress.spent = spent_before = journal.spent()
        budget = Budget(controls.budget, progress, seats)
        for seat in seats if controls.budget is not None else ():
            budget.recall(seat, *journal.dearest_reply(seat.role, seat.name))
        lines = open_lines(seats, controls.concurrency, budget, progress, controls.limiters)
        lines |= batch_lines(lines, journal, controls.retries, manifest)
        caller = Caller(journal, lines, manifest.seed, controls.retries)
        caller.pool = pool = Pool(manifest, journal) if manifest.reuse else None
        idle = _size_servers(contest, seats, caller, controls.concurrency)
        untested = [s for s in seats if s not in idle and not (stored and stored.has_tested(s))]
        await together(make_test_call(seat, caller, contest) for seat in untested)
        if untested and (controls.intake.has_parts or controls.intake.album):
            await try_parts(untested, caller, contest)
        if stored is None:
            keep_out_of_git(journal.folder)
        if album := controls.intake.album:
            store_pictures(album, [*contest.inputs, manifest.setup], journal.folder)
        journal.begin(manifest, contest.inputs)

        # A call that went ahead to fill a cache would hold the others back for a whole batch.
        live = (seat for seat in seats if not lines[seat].wants_all_calls)
        caller.openings = find_openings(live, _calls_ahead(contest, journal))
        scheduler = Scheduler(contest, journal, caller, progress)
        progress.began = time.monotonic()
        async with batching(caller, contest):
            await scheduler.play(budget)
        journal.flush()
    finally:
        if pool:
            pool.close()
        await asyncio.gather(
            *(model.close() for model in {id(s.model): s.model for s in seats}.values())
        )
    stops = [
        f"{seat.label} was stopped ({reason.cause}).\n{reason.message}"
        for seat, line in lines.items()
        if (reason := line.stop_reason)
    ]
    over_budget = [scheduler.budget_stop.message] if scheduler.budget_stop else []
    overshoot = budget.overshoot() if budget.spent > spent_before else None
    return Stops([*stops, *over_budget, *filter(None, [overshoot])], bool(over_budget))


def _size_servers(
    contest: Contest, seats: Sequence[Seat], caller: Caller, concurrency: int | None
) -> set[Seat]:
    """Return the seats that reuse every reply, whose servers no test call should start."""
    models = {seat: seat.model for seat in seats if isinstance(seat.model, SizedForRun)}
    if not models:
        return set()
    finished, reusing, asking = caller.journal.finished_trials(), set[Seat](), set[Seat]()
    for trial, seat, request, tokens in contest.expected_calls():
        if seat in models and trial not in finished:
            request, _, digest = identify(seat, request)
            (reusing if caller.pool and caller.pool.has(digest) else asking).add(seat)
            models[seat].expect(request, tokens, concurrency or seat.limits.concurrency)
    return reusing - asking


def _calls_ahead(contest: Contest, journal: Journal) -> Iterator[tuple[Seat, Request]]:
    """Those whose prompts are known."""
    finished = journal.finished_trials()
    for call in contest.expected_calls():
        if call.trial not in finished and call.tokens is None:
            yield call.seat, call.request


def _apply_corrected_prices(stored: Manifest, seats: Sequence[Seat], journal: Journal) -> None:
    """A price that the user gives or corrects applies to earlier calls; a list price does not."""
    for seat in seats:
        before = stored.seat(seat.role, seat.name)
        if before is None or seat.price is None or before.price == seat.price:
            continue
        if before.price is None or seat.price.source == "user":
            journal.reprice(seat)


def require_prices(limit: float | None, seats: Sequence[Seat]) -> None:
    unpriced = [seat.name for seat in seats if seat.price is None]
    if limit is not None and unpriced:
        raise InputError(
            f"A budget needs every price, and the price of {listed(unpriced)} is unknown. In "
            "podium.yaml, add `price: {input: …, output: …}` in dollars per million tokens."
        )
