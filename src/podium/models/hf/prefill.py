"""Reads prompts into keys and values, computing what they share only once."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import torch
from transformers import DynamicCache

from podium.models.hf.network import Network

# For each layer, one sequence's keys and values, shaped (heads, tokens, size).
Memory = list[tuple[torch.Tensor, torch.Tensor]]

# Fewer shared tokens than this do not repay a pass of their own.
_WORTH_SHARING = 32
_MOST_PADDING = 0.1


class Prefiller:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._pass_tokens = 512 if network.placement.device.type == "cpu" else 2048
        # The last shared text. It outlives its batch, since the next one tends to start alike.
        self._trunk: list[int] = []
        self._trunk_memory: Memory = []

    def forget(self) -> None:
        self._trunk, self._trunk_memory = [], []

    def use_smaller_passes(self) -> bool:
        """False if they are as small as they go."""
        before, self._pass_tokens = self._pass_tokens, max(self._pass_tokens // 2, 128)
        return self._pass_tokens < before

    def read(self, prompts: dict[int, list[int]]) -> Iterator[tuple[int, Memory]]:
        """Yield each prompt's number with its memory, in whichever order is cheapest."""
        # A lone prompt is kept whole, since it is not yet known where the next one will part.
        if len(prompts) == 1 and len(lone := min(prompts.values())) >= _WORTH_SHARING:
            self._grow_trunk(lone)
        return self._read_branch(prompts)

    def _read_branch(self, prompts: dict[int, list[int]]) -> Iterator[tuple[int, Memory]]:
        if len(prompts) == 1:
            # Nothing else here needs it, so it does not take the trunk's place.
            [(number, tokens)] = prompts.items()
            yield number, self._remember(tokens) or self._extend([], [tokens])[0]
            return
        ordered = sorted(prompts.values())
        openings = [one[: _shared_length(one, other)] for one, other in pairwise(ordered)]
        # One long pass over the deepest shared text is cheaper than one to each fork on the way.
        if len(deepest := max(openings, key=len)) >= _WORTH_SHARING:
            self._grow_trunk(deepest)
        shared = min(map(len, openings))
        branches: defaultdict[tuple[int, ...], dict[int, list[int]]] = defaultdict(dict)
        for number, tokens in prompts.items():
            branches[tuple(tokens[shared : shared + _WORTH_SHARING])][number] = tokens
        twigs: dict[int, list[int]] = {}
        boughs = []
        for start, branch in branches.items():
            long = any(len(tokens) - shared > self._pass_tokens for tokens in branch.values())
            if len(start) == _WORTH_SHARING and (long or len(branch) > 1):
                boughs.append(branch)
            else:
                twigs |= {number: tokens[shared:] for number, tokens in branch.items()}
        if twigs:
            trunk = self._grow_trunk(deepest[:shared])
            for group in self._group_by_length(twigs, shared):
                memories = self._extend(trunk, [twigs[number] for number in group])
                yield from zip(group, memories, strict=True)
        # Those along the trunk go first, before another replaces it.
        boughs.sort(key=lambda branch: -_shared_length(self._trunk, min(branch.values())))
        for branch in boughs:
            yield from self._read_branch(branch)

    def logits_along(
        self, prompt: list[int], replies: list[list[int]]
    ) -> Iterator[tuple[int, torch.Tensor]]:
        """Yield each reply's number with the logits for each of its tokens, and for one more."""
        trunk = self._grow_trunk(prompt[:-1])
        twigs = {number: prompt[-1:] + reply for number, reply in enumerate(replies)}
        for group in self._group_by_length(twigs, len(prompt)):
            tokens, cache, positions = _pass_after(trunk, [twigs[number] for number in group])
            rows = self._network.last_logits(tokens, cache, len(tokens[0]), position_ids=positions)
            for number, logits in zip(group, rows, strict=True):
                yield number, logits[: len(twigs[number])]

    def _grow_trunk(self, tokens: list[int]) -> Memory:
        memory = self._remember(tokens)
        if _shared_length(self._trunk, tokens) < len(tokens):
            self._trunk, self._trunk_memory = tokens, memory
        return memory

    def _remember(self, tokens: list[int]) -> Memory:
        """Take what the trunk has of them, and read the rest in passes of equal size."""
        known = _shared_length(self._trunk, tokens)
        memory = _first(self._trunk_memory, known) if known else []
        if unread := len(tokens) - known:
            size = math.ceil(unread / math.ceil(unread / self._pass_tokens))
            for start in range(known, len(tokens), size):
                [memory] = self._extend(memory, [tokens[start : start + size]])
        return memory

    def _group_by_length(self, twigs: dict[int, list[int]], shared: int) -> Iterator[list[int]]:
        group: list[int] = []
        real = 0
        for number in sorted(twigs, key=lambda number: len(twigs[number])):
            length = len(twigs[number])
            padded = length * (len(group) + 1)
            too_large = padded > self._pass_tokens or shared * len(group) > 16 * self._pass_tokens
            wasteful = padded - real - length > self._pass_tokens * _MOST_PADDING
            if group and (too_large or wasteful):
                yield group
                group, real = [], 0
            group.append(number)
            real += length
        yield group

    def _extend(self, memory: Memory, endings: list[list[int]]) -> list[Memory]:
        if memory and not any(endings):
            return [memory] * len(endings)
        tokens, cache, positions = _pass_after(memory, endings)
        known = cache.get_seq_length()
        self._network.forward(tokens, cache, position_ids=positions)
        layers = [(keys, values) for keys, values, *_ in cache]
        return [
            _first([(keys[row], values[row]) for keys, values in layers], known + len(ending))
            for row, ending in enumerate(endings)
        ]


def _pass_after(
    memory: Memory, endings: list[list[int]]
) -> tuple[list[list[int]], DynamicCache, torch.Tensor]:
    """The tokens, cache and positions of a pass in which every ending follows the memory.

    Padding goes on the right, where no real token looks, so it needs no mask.
    """
    count = len(endings)
    width = max(map(len, endings)) or 1  # Even an empty memory needs its shape.
    cache = DynamicCache()
    for layer, (keys, values) in enumerate(memory):
        cache.update(keys.expand(count, -1, -1, -1), values.expand(count, -1, -1, -1), layer)
    known = cache.get_seq_length()
    tokens = [ending + [0] * (width - len(ending)) for ending in endings]
    return tokens, cache, torch.arange(known, known + width).expand(count, -1)


def _first(memory: Memory, length: int) -> Memory:
    return [(keys[:, :length], values[:, :length]) for keys, values in memory]


def _shared_length(one: list[int], other: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
