"""Chooses a device and a dtype, and knows how much memory there is."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from transformers import AutoConfig

from podium.errors import InputError
from podium.models.hf.checkpoint import Checkpoint

logger = logging.getLogger("podium")

# Weights may take this share of a device. The rest is for batches and other programs.
_WEIGHTS_SHARE = 0.7
# Larger batches are no faster on a CPU.
_MOST_CPU_CACHE_BYTES = 2 << 30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype
    weight_bytes: int


def place(checkpoint: Checkpoint) -> Placement:
    """Goes by total memory, not free memory, so that a machine always picks the same dtype."""
    source = checkpoint.weights
    config = AutoConfig.from_pretrained(
        source.folder, trust_remote_code=checkpoint.trust_remote_code
    )
    stored = config.dtype if isinstance(config.dtype, torch.dtype) else torch.float32
    stored_bytes = sum((source.folder / name).stat().st_size for name in source.weight_files)
    device = _choose_device(checkpoint.device)
    _, total = memory(device)

    def size_as(dtype: torch.dtype) -> int:
        return stored_bytes * dtype.itemsize // stored.itemsize

    if checkpoint.dtype not in (None, "auto"):
        dtype = getattr(torch, str(checkpoint.dtype))
    elif checkpoint.dtype or device.type != "cpu":
        dtype = stored
    elif size_as(torch.float32) <= total * _WEIGHTS_SHARE:
        dtype = torch.float32  # Most CPUs compute half precision far more slowly.
    else:
        dtype = torch.bfloat16
        logger.info("%s is too large for float32 here, so it runs in bfloat16.", source.place)
    if size_as(dtype) > total:
        raise InputError(
            f"Its weights take {size_as(dtype) / 1e9:,.1f} GB, and {device} has "
            f"{total / 1e9:,.1f} GB. Choose a smaller model or dtype, or another device."
        )
    return Placement(device, dtype, size_as(dtype))


def fits(placement: Placement, loaded: list[Placement]) -> bool:
    free, total = memory(placement.device)
    # Weights mapped from a file still count as free memory, so the total is checked too.
    together = placement.weight_bytes + sum(other.weight_bytes for other in loaded)
    return placement.weight_bytes <= free * _WEIGHTS_SHARE and together <= total * _WEIGHTS_SHARE


def cache_budget(placement: Placement) -> int:
    """Bytes for a model's batches: a third of what is free, since regrouping copies them."""
    free, total = memory(placement.device)
    share = min(free, total - placement.weight_bytes) // 3
    return min(share, _MOST_CPU_CACHE_BYTES) if placement.device.type == "cpu" else share


def memory(device: torch.device) -> tuple[int, int]:
    """Free and total bytes."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)
    system = psutil.virtual_memory()
    if device.type == "mps":
        total = torch.mps.recommended_max_memory()
        return min(system.available, total - torch.mps.driver_allocated_memory()), total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or "max".
            if (limit := int(Path(path).read_bytes())) < system.total:
                return min(system.available, limit - psutil.Process().memory_info().rss), limit
    return system.available, system.total


def return_memory(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an error type for it."""
    signs = ("out of memory", "can't allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)


def _choose_device(wanted: str | None) -> torch.device:
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        present.append("mps")
    present.append("cpu")
    name = "cuda:0" if wanted == "cuda" else wanted or present[0]
    if name not in present:
        raise InputError(f"There is no device {wanted}. This machine has: {', '.join(present)}.")
    return torch.device(name)
