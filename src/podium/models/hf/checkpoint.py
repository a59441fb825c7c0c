"""Names one loadable copy of a model, and refuses what could never be loaded."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from podium.errors import InputError
from podium.models.hf.options import Options
from podium.models.hf.quiet import quiet_hub, quiet_transformers
from podium.models.hf.sources import Source, find_source, gguf_only

_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_NOT_GENERATORS = ("MaskedLM", "Classification", "QuestionAnswering", "BertModel", "RobertaModel")


@dataclass(frozen=True)
class Checkpoint:
    """Seats with equal checkpoints share the loaded weights."""

    weights: Source
    tokenizer: Source
    dtype: str | None
    device: str | None
    trust_remote_code: bool
    # LoRA weights, merged into the others on loading.
    adapter: Source | None = None

    @property
    def version(self) -> str:
        adapter = f" adapter {self.adapter.version[:12]}" if self.adapter else ""
        return self.base_version + adapter

    @property
    def base_version(self) -> str:
        parts = [self.weights.version, self.dtype]
        if self.tokenizer != self.weights:
            parts.append(f"tokenizer {self.tokenizer.version}")
        return " ".join(filter(None, parts))

    def fetch(self) -> None:
        self.weights.fetch(self.weights.settings_files + self.weights.weight_files)
        if self.tokenizer != self.weights:
            self.tokenizer.fetch(self.tokenizer.settings_files)
        if self.adapter:
            self.adapter.fetch([])


def find_checkpoint(name: str, options: Options, adapter: Path | None = None) -> Checkpoint:
    quiet_hub()
    revision = None if options.revision is None else str(options.revision)
    weights = tokenizer = find_source(name, revision, "config.json")
    _check_config(name, _read_config(weights), options.trust_remote_code)
    if not weights.weight_files:
        if any(file.endswith(".gguf") for file in weights.files):
            raise gguf_only(name)
        raise InputError(
            f"Found no weights for {name}: it needs model.safetensors or pytorch_model.bin, whole "
            "or in shards. If they are on the Hub, connect so that they can be downloaded."
        )
    if options.tokenizer:
        tokenizer = find_source(options.tokenizer, None, "tokenizer_config.json")
    device = None if options.device == "auto" else options.device
    lora = find_source(str(adapter.resolve()), None, _ADAPTER_WEIGHTS) if adapter else None
    return Checkpoint(weights, tokenizer, options.dtype, device, options.trust_remote_code, lora)


def _read_config(source: Source) -> dict[str, Any]:
    try:
        config = json.loads((source.folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the config.json of {source.place}: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"The config.json of {source.place} is not a JSON object.")
    return config


def _check_config(name: str, config: dict[str, Any], trusted: bool) -> None:
    kinds = [str(kind) for kind in config.get("architectures") or []]
    if config.get("is_encoder_decoder") or any(kind.endswith(_NOT_GENERATORS) for kind in kinds):
        raise InputError(
            f"{name} is a {kinds[0] if kinds else 'sequence-to-sequence model'}. hf/ runs causal "
            "language models: name a chat model or a base model."
        )
    if config.get("auto_map") and not trusted and not _is_built_in(config.get("model_type")):
        raise InputError(
            f"{name} only runs with Python code of its own. If you have read and trust that code, "
            "set trust_remote_code: true for this model."
        )


def _is_built_in(model_type: object) -> bool:
    quiet_transformers()
    from transformers import CONFIG_MAPPING

    return str(model_type) in CONFIG_MAPPING
