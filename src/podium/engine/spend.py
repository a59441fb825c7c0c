"""What each seat's stored calls used and cost."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader


@dataclass
class Tokens:
    """`input` includes `cached`, and `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    reasoning: int = 0

    @classmethod
    def total(cls, counts: Iterable[object]) -> "Tokens | None":
        """Of whatever has these fields. None if none was reported."""
        known = [[getattr(one, part) for part in vars(cls())] for one in counts if one]
        return cls(*map(sum, zip(*known, strict=True))) if known else None


@dataclass
class Spend:
    """Every call counts, test calls and unusable replies too, since each was paid for."""

    calls: int = 0
    # None if the model reported no counts.
    tokens: Tokens | None = None
    # Dollars. None if the price, or any call's token count, is unknown.
    cost: float | None = 0.0
    local: bool = False
    reported_models: set[str] = field(default_factory=set)


def spend_by_seat(
    journal: JournalReader, manifest: Manifest, prefix: str = ""
) -> dict[tuple[str, str], Spend]:
    """By role and name, for the calls whose keys start with `prefix`."""
    spends: defaultdict[tuple[str, str], Spend] = defaultdict(Spend)
    for seat in manifest.seats:
        spends[seat.role, seat.name].local = seat.price is not None and seat.price.is_local
    for _, _, role, name, reply, cost in journal.paid_calls(prefix):
        spend = spends[role, name]
        spend.calls += 1
        spend.cost = None if cost is None or spend.cost is None else spend.cost + cost
        spend.local &= not cost
        if reply.model:
            spend.reported_models.add(reply.model)
        if usage := reply.usage or reply.estimated_usage:
            tokens = spend.tokens = spend.tokens or Tokens()
            tokens.input += usage.input_tokens
            tokens.output += usage.output_tokens
            tokens.cached += usage.cached_tokens
            tokens.reasoning += usage.reasoning_tokens
    for seat in manifest.seats:
        if seat.price is None and not spends[seat.role, seat.name].calls:
            spends[seat.role, seat.name].cost = None
    return dict(spends)
