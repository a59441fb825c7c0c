"""Hugging Face models, run in this process through transformers.

A request goes from `model` (the event loop's side) to `worker` (one thread, which decides whose
weights are in memory), to that model's `runner` (which forms batches), and so to the `network`.
Only the modules from `runner` down import torch.
"""

import logging
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from podium.errors import missing_extra

if TYPE_CHECKING:
    from podium.models.hf.model import LocalModel

logger = logging.getLogger("podium")


def open_model(name: str, params: Mapping[str, Any], adapter: Path | None = None) -> "LocalModel":
    """Check `ORG/MODEL`, `ORG/MODEL@revision` or a folder. The first call loads the weights."""
    if not all(map(find_spec, ["torch", "transformers", "psutil"])):
        raise missing_extra("hf/ models", "local")
    if adapter and not find_spec("peft"):
        raise missing_extra("A tuned model", "tune")
    from podium.models.hf.checkpoint import find_checkpoint
    from podium.models.hf.model import LocalModel
    from podium.models.hf.options import read_options

    options = read_options(params)
    if not options.use_cache:
        logger.warning(
            "use_cache: false has no effect on %s. Keys and values are always cached, which "
            "saves time and takes memory, and computes the same reply.",
            name,
        )
    return LocalModel(name, find_checkpoint(name, options, adapter), params)
