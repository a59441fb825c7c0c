"""From a model's name to its adapter."""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from podium.engine.manifest import SeatRecord
from podium.errors import InputError
from podium.models.base import Model
from podium.models.cluster.connection import Cluster
from podium.models.endpoint import Endpoint, Timeouts, find_endpoint
from podium.models.files import is_path
from podium.models.services import SERVICES
from podium.settings.config import Api
from podium.text import suggest
from podium.tuning.store import Store

logger = logging.getLogger("podium")

PROVIDERS = (*SERVICES, "hf", "python", "bot")


def split_model(model: str, seats: Mapping[str, object]) -> tuple[str, str]:
    """The provider and its name for the model. `seats` are the other names that were allowed."""
    provider, slash, name = model.partition("/")
    if not slash:
        store = Store()
        others = f" Or name a seat of podium.yaml. {suggest(model, seats)}" if seats else ""
        if tuned := store.names():
            others += f" Or name a tuned model. {suggest(model, tuned)}"
        else:
            others += f" There are no tuned models in {store.folder}."
        raise InputError(
            f"{model!r} needs a provider, as in openai/{model} or ollama/{model}.{others}"
        )
    if provider not in PROVIDERS:
        raise InputError(
            f"{model!r} has an unknown provider. {suggest(provider, PROVIDERS)} "
            f"A model on the Hugging Face Hub is written hf/{model}."
        )
    if not name.strip():
        raise InputError(f"{model!r} needs a model's name after the slash.")
    return provider, name


def is_file_to_serve(name: str, api: Api | None, earlier: SeatRecord | None) -> bool:
    """For llamacpp/. A server that is running already may call its model by a path too."""
    if not is_path(name):
        return False
    if earlier and earlier.model.name == name:
        return not earlier.model.endpoint.startswith("http")
    if api and api.base_url:
        return False
    # The path's own methods raise for a name that is too long, or an unknown user's home.
    exists = os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111
    if os.environ.get("LLAMACPP_BASE_URL", "").strip():
        if exists:
            logger.warning(
                "LLAMACPP_BASE_URL is set, so that server answers for %s, whichever model it "
                "holds. Unset it to have a server started for the file.",
                name,
            )
        return False
    return exists or name.lower().endswith(".gguf")


def open_model(
    provider: str,
    name: str,
    params: Mapping[str, Any],
    api: Api | None,
    timeouts: Timeouts,
    adapter: Path | None = None,
    cluster: Cluster | None = None,
) -> Model:
    """`adapter`, a folder of LoRA weights, and `cluster` are for hf/ models."""
    if provider == "hf":
        from podium.models import hf
        from podium.models.cluster.model import ClusterModel

        local = hf.open_model(name, params, adapter)
        return ClusterModel(local, cluster) if cluster else local
    api = api or Api()
    protocol = SERVICES[provider].protocol
    if protocol == "bedrock":
        from podium.models.bedrock import BedrockModel

        return BedrockModel(name, params, api.base_url, api.api_key_env, timeouts)
    from podium.models.anthropic import AnthropicModel
    from podium.models.ollama import OllamaModel
    from podium.models.openai import OpenAIModel

    adapters: dict[str, Callable[[str, Endpoint], Model]] = {
        "openai": OpenAIModel,
        "anthropic": AnthropicModel,
        "ollama": OllamaModel,
    }
    return adapters[protocol](
        name, find_endpoint(provider, api.base_url, api.api_key_env, timeouts)
    )
