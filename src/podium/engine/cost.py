"""Dollars from tokens."""

from typing import Literal

from podium.records import Record, Request, Usage

BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4


class Rates(Record, frozen=True):
    """Dollars per million tokens, for calls with more than `above` input tokens."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None
    above: int = 0


class Price(Record, frozen=True):
    """What a model charges. `tiers` ascend, since some services charge more for long prompts."""

    tiers: tuple[Rates, ...]
    source: Literal["local", "user", "catalogue"]

    def cost(self, usage: Usage | None) -> float | None:
        """None if the service reported no usage, since a guess would look like a fact."""
        if usage is None:
            return 0.0 if self.is_free else None
        rates = self.tiers[0]
        for tier in self.tiers[1:]:
            if usage.input_tokens > tier.above:
                rates = tier
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        cached = rates.input if rates.cached is None else rates.cached
        cache_write = rates.input if rates.cache_write is None else rates.cache_write
        return (
            fresh * rates.input
            + usage.cached_tokens * cached
            + usage.cache_write_tokens * cache_write
            + usage.output_tokens * rates.output
        ) / 1e6

    @property
    def is_local(self) -> bool:
        return self.source == "local"

    @property
    def is_free(self) -> bool:
        return not any(tier.input or tier.output for tier in self.tiers)


LOCAL_PRICE = Price((Rates(0.0, 0.0),), "local")


def estimate_prompt_tokens(request: Request) -> int:
    """A rough count, for planning before a service has reported the real one."""
    return sum(
        len(message.content.encode()) // BYTES_PER_TOKEN + _TOKENS_PER_MESSAGE
        for message in request.messages
    )
