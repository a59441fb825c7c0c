"""Randomness that depends on the run's seed and a key, and on nothing else."""

import hashlib
import random


def derive_seed(seed: int, key: str) -> int:
    """A 63-bit number that is the same on every platform and Python version."""
    digest = hashlib.blake2b(f"{seed}/{key}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def derive_rng(seed: int, key: str) -> random.Random:
    return random.Random(derive_seed(seed, key))
