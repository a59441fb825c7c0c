"""What a run would ask and cost, worked out without calling anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from podium.engine.caller import identify
from podium.engine.contest import Contest
from podium.engine.cost import BATCH_TIER, estimate_prompt_tokens
from podium.engine.manifest import Manifest
from podium.engine.reader import read_journal
from podium.engine.reuse import Pool
from podium.engine.schema import JOURNAL_NAME
from podium.engine.seat import Seat
from podium.models.base import Application, SizedForRun
from podium.models.batches import batch_service
from podium.records import Request, Usage

# Nobody knows how much a model will write, so the estimate is given for two cases.
PLAIN_REPLY_TOKENS = 100
REASONING_REPLY_TOKENS = 2000


@dataclass
class SeatPlan:
    name: str
    role: str
    local: bool
    # Dollars with plain replies, and with reasoning. None if the price is unknown.
    cost: float | None
    cost_with_reasoning: float | None
    calls: int = 0
    input_tokens: int = 0


@dataclass(frozen=True)
class Plan:
    """A judge's figures are upper bounds, since rules settle some replies."""

    seats: list[SeatPlan]
    test_calls: int
    first_request: Request | None
    # What each of the user's own applications would get first, by its seat.
    first_given: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The contest's own keys for `--json`.
    about: dict[str, Any] = field(default_factory=dict)


def plan_calls(
    contest: Contest, seats: Sequence[Seat], manifest: Manifest, folder: Path | None
) -> Plan:
    stored: Manifest | None = None
    finished: dict[str, float | None] = {}
    pool = None
    if folder is not None and (folder / JOURNAL_NAME).is_file():
        with read_journal(folder) as journal:
            stored, finished = journal.check_continues(manifest), journal.finished_trials()
            pool = Pool(manifest, journal)
    pool = pool or Pool(manifest, None)
    plans = {seat: _empty_plan(seat) for seat in seats}
    tiers = {s: BATCH_TIER if manifest.batch and batch_service(s.model) else "" for s in seats}
    first, given = None, {}
    waiting = {
        seat for seat in seats if seat.role == "contestant" and isinstance(seat.model, Application)
    }
    for trial, seat, request, tokens in contest.expected_calls():
        if trial not in finished and not (
            manifest.reuse and pool.covers(identify(seat, request)[2], seat.name)
        ):
            request = seat.prepare(request)
            first = first or request
            if seat in waiting and isinstance(seat.model, Application):
                given[seat.name] = seat.model.given(request)
                waiting.remove(seat)
            _add(plans[seat], seat, request, tokens or estimate_prompt_tokens(request), tiers[seat])
    pool.close()
    idle = {s for s in seats if isinstance(s.model, SizedForRun) and not plans[s].calls}
    untested = [s for s in seats if s not in idle and not (stored and stored.has_tested(s))]
    return Plan(
        list(plans.values()), sum(s.model.info.needs_test_call for s in untested), first, given
    )


def _empty_plan(seat: Seat) -> SeatPlan:
    cost = None if seat.price is None else 0.0
    return SeatPlan(seat.name, seat.role, bool(seat.price and seat.price.is_local), cost, cost)


def _add(plan: SeatPlan, seat: Seat, request: Request, tokens: int, tier: str) -> None:
    plan.calls += 1
    plan.input_tokens += tokens
    if seat.price is None:
        return
    plain, reasoning = (
        seat.price.cost(Usage(tokens, min(reply, request.output_limit or reply)), tier) or 0.0
        for reply in (PLAIN_REPLY_TOKENS, REASONING_REPLY_TOKENS)
    )
    plan.cost = (plan.cost or 0.0) + plain
    plan.cost_with_reasoning = (plan.cost_with_reasoning or 0.0) + reasoning
