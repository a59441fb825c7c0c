"""Keeps the Hugging Face libraries off the terminal, and from reporting on their use."""

import logging
import os
import warnings


def quiet_hub() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Otherwise transformers asks a hosted service to convert checkpoints that are pickled.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import disable_progress_bars

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The variable is only read on import.
    warnings.filterwarnings("ignore", module=r"(huggingface_hub|transformers)(\.|$)")
    if "HF_HUB_VERBOSITY" not in os.environ:
        logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    if "HF_HUB_DISABLE_PROGRESS_BARS" not in os.environ:
        disable_progress_bars()


def quiet_transformers() -> None:
    quiet_hub()
    from transformers.utils import logging as their_logging

    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        their_logging.set_verbosity(logging.CRITICAL)
        their_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
