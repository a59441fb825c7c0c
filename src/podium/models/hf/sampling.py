"""Chooses each row's next token."""

from typing import Any

import torch
from transformers import RepetitionPenaltyLogitsProcessor, TopKLogitsWarper, TopPLogitsWarper

from podium.models.hf.options import Decoding
from podium.models.hf.row import Row
from podium.seeds import derive_seed


def choose_tokens(logits: torch.Tensor, rows: list[Row]) -> list[tuple[int, float]]:
    """Each row's token, with its log-probability before any temperature or penalty."""
    tokens = logits.argmax(dim=-1)
    for index, row in enumerate(rows):
        decoding = row.job.decoding
        if decoding.temperature or decoding.repetition_penalty != 1:
            tokens[index] = _choose(logits[index : index + 1].cpu(), row)
    logprobs = logits.log_softmax(dim=-1).gather(1, tokens[:, None])[:, 0]
    return list(zip(tokens.tolist(), logprobs.tolist(), strict=True))


def _choose(scores: Any, row: Row) -> int:
    decoding = row.job.decoding
    seen: Any = torch.tensor([row.tokens])
    if decoding.repetition_penalty != 1:
        scores = RepetitionPenaltyLogitsProcessor(decoding.repetition_penalty)(seen, scores)
    return draw(scores, decoding, str(row.written))


def draw(scores: Any, decoding: Decoding, key: str) -> int:
    """A place in one row of scores: the highest, or with sampling on a seeded draw."""
    unused: Any = None  # These warpers do not look at the tokens so far.
    if not decoding.temperature:
        return int(scores.argmax())
    scores = (scores - scores.max()).double() / decoding.temperature
    if decoding.top_k:
        scores = TopKLogitsWarper(decoding.top_k)(unused, scores)
    if decoding.top_p < 1:
        scores = TopPLogitsWarper(decoding.top_p)(unused, scores)
    # The Gumbel-max trick. Unlike a walk along cumulative probabilities, it is almost never
    # swayed by rounding, which differs from batch to batch.
    generator = torch.Generator().manual_seed(derive_seed(decoding.seed, key))
    noise = torch.empty_like(scores).exponential_(generator=generator)
    return int((scores - noise.log()).argmax())
