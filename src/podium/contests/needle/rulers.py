"""Converts between a haystack's characters and one contestant's tokens."""

import bisect
import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from podium.contests.needle.haystack import Haystack
from podium.engine.cost import estimate_prompt_tokens
from podium.models.base import Tokenizer
from podium.records import BYTES_PER_TOKEN, Request

Counting = Literal["tokenizer", "calibrated", "estimated"]
# Blocks are small where one token matters, and larger further in.
_BLOCK_CHARACTERS = (200, 2000)
_BLOCKS_PER_BATCH = 64
# Probes that disagree by less than this come from text of one kind.
_EVEN_TEXT = 0.1
# The share of the expected tokens below which a service must have cut the prompt.
_CUT_BELOW, _CUT_BELOW_IN_MIXED_TEXT = 0.88, 0.8


class Calibration(NamedTuple):
    """What a service reported for the probes."""

    # The prompt without any haystack: its tokens, and its bytes.
    frame: tuple[int, int]
    # Tokens per byte of haystack, up to each number of bytes; the last rate goes on for ever.
    rates: list[tuple[int, float]]

    @property
    def is_even(self) -> bool:
        rates = [rate for _, rate in self.rates]
        return len(rates) > 1 and max(rates) - min(rates) < _EVEN_TEXT * max(rates)


class Ruler:
    """By a tokenizer, else by a calibration, else at four bytes a token."""

    def __init__(
        self,
        haystack: Haystack,
        tokenizer: Tokenizer | None = None,
        calibration: Calibration | None = None,
        unseen_tokens: int = 0,
    ) -> None:
        """`unseen_tokens` are what a service adds to a prompt, beyond the tokenizer's count."""
        self._unseen_tokens = unseen_tokens
        self.tokenizer = tokenizer
        self.calibration = calibration
        self.method: Counting = (
            "tokenizer" if tokenizer else "calibrated" if calibration else "estimated"
        )
        self._haystack = haystack
        # The running totals at the end of each block of the haystack.
        self._characters, self._tokens, self._bytes = [0.0], [0.0], 0

    def along(self, haystack: Haystack) -> "Ruler":
        return Ruler(haystack, self.tokenizer, self.calibration, self._unseen_tokens)

    def tokens_in(self, characters: float) -> float:
        while self._characters[-1] <= characters:
            self._measure_more()
        return _interpolate(characters, self._characters, self._tokens)

    def characters_in(self, tokens: float) -> int:
        while self._tokens[-1] <= tokens:
            self._measure_more()
        return int(_interpolate(max(0.0, tokens), self._tokens, self._characters))

    def count(self, request: Request) -> int:
        """Exact with a tokenizer. Otherwise meant for a prompt that has no haystack in it."""
        if self.tokenizer:
            return self.tokenizer.count_prompt(request) + self._unseen_tokens
        if self.calibration is None:
            return estimate_prompt_tokens(request)
        tokens, size = self.calibration.frame
        return round(tokens + (prompt_bytes(request) - size) * self.calibration.rates[0][1])

    def was_cut(self, request: Request, reported: int | None, unprobed: str = "") -> bool:
        """Whether the service counted too few tokens even for the haystack's cheapest text.

        The prompt's `unprobed` text may be as much as twice as cheap.
        """
        if self.calibration is None or not reported:
            return False
        tokens, size = self.calibration.frame
        size += len(unprobed.encode()) // 2
        lowest = min(rate for _, rate in self.calibration.rates)
        share = _CUT_BELOW if self.calibration.is_even else _CUT_BELOW_IN_MIXED_TEXT
        return reported < share * (tokens + (prompt_bytes(request) - size) * lowest)

    def _measure_more(self) -> None:
        edges = [int(self._characters[-1])]
        for _ in range(_BLOCKS_PER_BATCH):
            step = min(max(edges[-1] // 50, _BLOCK_CHARACTERS[0]), _BLOCK_CHARACTERS[1])
            edges.append(self._haystack.word_end(edges[-1] + step))
        blocks = [self._haystack.text(*span) for span in itertools.pairwise(edges)]
        counts = self.tokenizer.count(blocks) if self.tokenizer else map(self._by_rate, blocks)
        for edge, count in zip(edges[1:], counts, strict=True):
            self._characters.append(edge)
            # Some tokenizers drop white space, and the totals must still rise.
            self._tokens.append(self._tokens[-1] + max(count, 1))

    def _by_rate(self, block: str) -> float:
        size = len(block.encode())
        rates = self.calibration.rates if self.calibration else [(0, 1 / BYTES_PER_TOKEN)]
        rate = next((rate for end, rate in rates if self._bytes + size / 2 < end), rates[-1][1])
        self._bytes += size
        return size * rate


def prompt_bytes(request: Request) -> int:
    return sum(len(message.content.encode()) for message in request.messages)


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    after = bisect.bisect_right(xs, x)
    share = (x - xs[after - 1]) / (xs[after] - xs[after - 1])
    return ys[after - 1] + share * (ys[after] - ys[after - 1])
