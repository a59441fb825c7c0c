"""Rows that are given their next token together."""

import math
from typing import Any, Protocol

import numpy as np
import torch
from transformers.cache_utils import Cache, DynamicLayer

from podium.models.hf.network import Network
from podium.models.hf.prefill import Memory, Prefiller
from podium.models.hf.row import Row

# Steps that a batch has room for. After that it is built anew.
SPARE_TOKENS = 64


class Batch(Protocol):
    rows: list[Row]

    @property
    def cells(self) -> int:
        """How many tokens it holds memory for."""

    def next_logits(self) -> torch.Tensor:
        """Read each row's last token."""

    def drop_settled(self) -> None: ...


def _zeros(like: torch.Tensor, *shape: int) -> torch.Tensor:
    if like.device.type != "cpu":
        return like.new_zeros(shape)
    # numpy asks the system for large pages that are zero already; torch would write to each one.
    data = np.zeros(math.prod(shape) * like.element_size(), np.uint8)
    return torch.from_numpy(data).view(like.dtype).view(shape)


class _RoomyLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Writes in place. Its parent copies itself at each step, which costs as much as the step."""

    def __init__(self, like: tuple[torch.Tensor, torch.Tensor], rows: int, width: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        # Zeros, because a masked NaN would still spread.
        self.stores = [
            _zeros(part, rows, part.shape[0], width + SPARE_TOKENS, part.shape[2]) for part in like
        ]
        self.is_initialized = True
        self.device, self.dtype = like[0].device, like[0].dtype
        self.show(rows, width)

    def show(self, rows: int, width: int) -> tuple[torch.Tensor, torch.Tensor]:
        keys, values = (store[:rows, :, :width] for store in self.stores)
        self.keys, self.values = keys, values
        return keys, values

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        keys, values = self.show(len(key_states), self.get_seq_length() + 1)
        keys[:, :, -1:], values[:, :, -1:] = key_states, value_states
        return keys, values


class PaddedBatch:
    """Rows end in the same column, so distances are kept and sliding windows stay right.

    It remembers every token of a row but the last, which the next step reads.
    """

    def __init__(
        self, network: Network, prefiller: Prefiller, new: list[Row], old: "PaddedBatch | None"
    ) -> None:
        self._network = network
        kept = old.rows if old else []
        self.rows: list[Row] = kept + new
        self.width = max(len(row.tokens) for row in self.rows) - 1
        self._capacity = self.width + SPARE_TOKENS
        self._cells = len(self.rows) * self._capacity
        self._layers: list[_RoomyLayer] = []
        if old:
            for slot in range(len(kept)):
                self._put(slot, old._memory(slot))
        if new:
            prompts = {slot: row.tokens[:-1] for slot, row in enumerate(new, len(kept))}
            for slot, memory in prefiller.read(prompts):
                self._put(slot, memory)

    @property
    def cells(self) -> int:
        return self._cells

    @property
    def full(self) -> bool:
        return self.width == self._capacity

    def next_logits(self) -> torch.Tensor:
        positions = torch.tensor([[len(row.tokens) - 1] for row in self.rows])
        mask = torch.arange(self.width + 1) >= self.width - positions
        logits, _ = self._network.forward(
            [row.tokens[-1:] for row in self.rows],
            Cache(layers=list(self._layers)),
            attention_mask=mask.long(),
            position_ids=positions,
        )
        self.width += 1
        return logits

    def drop_settled(self) -> None:
        """The last row moves into each gap, so that the others are not copied."""
        for slot in reversed(range(len(self.rows))):
            if self.rows[slot].job.wanted:
                continue
            last = self.rows.pop()
            if slot < len(self.rows):
                self.rows[slot] = last
                for layer in self._layers:
                    for store in layer.stores:
                        store[slot, :, : self.width] = store[len(self.rows), :, : self.width]

    def _memory(self, slot: int) -> Memory:
        used = slice(self.width - len(self.rows[slot].tokens) + 1, self.width)
        stores = (layer.stores for layer in self._layers)
        return [(keys[slot, :, used], values[slot, :, used]) for keys, values in stores]

    def _put(self, slot: int, memory: Memory) -> None:
        if not self._layers:
            self._layers = [_RoomyLayer(like, len(self.rows), self.width) for like in memory]
        for layer, parts in zip(self._layers, memory, strict=True):
            for store, part in zip(layer.stores, parts, strict=True):
                store[slot, :, self.width - part.shape[1] : self.width] = part


class SingleRow:
    """The slower path: one row, with whatever cache the model makes for itself."""

    def __init__(self, network: Network, row: Row) -> None:
        self.rows = [row]
        self._network = network
        self._cache: Any = None

    @property
    def cells(self) -> int:
        return sum(len(row.tokens) + SPARE_TOKENS for row in self.rows)

    def next_logits(self) -> torch.Tensor:
        tokens = self.rows[0].tokens
        unread = tokens if self._cache is None else tokens[-1:]
        logits, self._cache = self._network.forward([unread], self._cache)
        return logits

    def drop_settled(self) -> None:
        self.rows = [row for row in self.rows if row.job.wanted]
