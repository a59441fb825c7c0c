"""Loads a model, and hides how architectures and versions of transformers differ."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from podium.errors import InputError
from podium.models.hf.chat import Chat
from podium.models.hf.checkpoint import Checkpoint
from podium.models.hf.devices import Placement
from podium.text import count_of

_CACHE_NAMES = ("cache", "past_key_values", "cache_params", "state")
_WINDOW_NAMES = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")


class AbandonedError(Exception):
    """Nobody waits for this computation any more."""


class Network:
    def __init__(self, model: Any, tokenizer: Any, placement: Placement, label: str) -> None:
        self.chat = Chat(tokenizer)
        self.placement = placement
        self.label = label
        config = model.config.get_text_config(decoder=True)
        self.window = window_of(config)
        ends = model.generation_config.eos_token_id
        self.vocabulary_size: int = model.get_input_embeddings().weight.shape[0]
        self.end_tokens: set[int] = {
            token
            for token in (*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id)
            if token is not None and 0 <= token < self.vocabulary_size
        }
        self._model = model
        self._accepts = set(inspect.signature(model.forward).parameters)
        self._cache_name = next((name for name in _CACHE_NAMES if name in self._accepts), None)
        self.can_batch = (
            self._cache_name is not None
            and "position_ids" in self._accepts
            and _has_plain_cache(config)
        )
        self.bytes_per_token = _cache_values_per_token(config) * placement.dtype.itemsize

    def stop_when(self, abandoned: Callable[[], bool]) -> None:
        """Check before every layer, since one pass over a long prompt can take minutes."""

        def check(module: torch.nn.Module, inputs: object) -> None:
            if abandoned():
                raise AbandonedError

        for module in self._model.modules():
            if next(module.parameters(recurse=False), None) is not None:
                module.register_forward_pre_hook(check)

    def forward(
        self, tokens: list[list[int]], cache: Any, **inputs: torch.Tensor
    ) -> tuple[torch.Tensor, Any]:
        """Return each row's logits for the next token, and the cache, if the model keeps one."""
        output = self._run(tokens, cache, 1, inputs)
        return output.logits[:, -1].float(), output.get(self._cache_name)

    def last_logits(
        self, tokens: list[list[int]], cache: Any, count: int, **inputs: torch.Tensor
    ) -> torch.Tensor:
        """Return each row's logits after each of its last `count` tokens."""
        logits: torch.Tensor = self._run(tokens, cache, count, inputs).logits
        return logits[:, -count:].float()

    def _run(
        self, tokens: list[list[int]], cache: Any, count: int, inputs: dict[str, torch.Tensor]
    ) -> Any:
        device = self.placement.device
        arguments: dict[str, Any] = {name: value.to(device) for name, value in inputs.items()}
        if self._cache_name:
            arguments |= {self._cache_name: cache, "use_cache": True}
        if "logits_to_keep" in self._accepts:
            arguments["logits_to_keep"] = count
        return self._model(input_ids=torch.tensor(tokens, device=device), **arguments)


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    trust = checkpoint.trust_remote_code
    advice = "Set tokenizer to the model or folder that has it."
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            checkpoint.tokenizer.folder, trust_remote_code=trust
        )
    except Exception as error:
        raise InputError(f"Its tokenizer did not load. {advice} ({error})") from error
    # Without its files, transformers makes up a tokenizer that knows no words.
    if not tokenizer.decode(tokenizer.encode("a"), skip_special_tokens=True):
        raise InputError(f"It has no tokenizer. {advice}")
    return tokenizer


def load(checkpoint: Checkpoint, placement: Placement) -> Network:
    tokenizer = load_tokenizer(checkpoint)
    model = load_weights(checkpoint, placement)
    if checkpoint.adapter:
        from peft import PeftModel

        # Merged, so that a tuned model runs as fast as its base.
        adapted = PeftModel.from_pretrained(model, checkpoint.adapter.folder, torch_device="cpu")
        model = adapted.merge_and_unload()
    label = f"{checkpoint.weights.place}@{checkpoint.weights.version[:12]}"
    return Network(model.to(placement.device).eval(), tokenizer, placement, label)


def load_weights(checkpoint: Checkpoint, placement: Placement) -> Any:
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        checkpoint.weights.folder,
        dtype=placement.dtype,
        trust_remote_code=checkpoint.trust_remote_code,
        output_loading_info=True,
    )
    model, report = loaded
    # transformers would fill the gaps with random numbers.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"Its files lack {count_of(len(missing), 'tensor')}, such as {missing[0]}. "
            "Name a complete causal language model."
        )
    return model


def window_of(config: Any) -> int | None:
    sizes = (getattr(config, name, None) for name in _WINDOW_NAMES)
    window = next((size for size in sizes if isinstance(size, int) and size > 0), None)
    rope = getattr(config, "rope_parameters", None) or {}
    if window and rope.get("rope_type") == "yarn" and rope.get("factor"):
        original = rope.get("original_max_position_embeddings") or window
        return max(window, int(original * rope["factor"]))
    return window


def _has_plain_cache(config: Any) -> bool:
    """Whether all it remembers is a key and a value per token, which can be padded and shared."""
    layers = DynamicCache(config=config).layers
    return (
        len(layers) == getattr(config, "num_hidden_layers", None)
        and all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
        and not getattr(config, "attention_chunk_size", None)
        and not getattr(config, "block_types", None)
        # Its position encoding changes with the longest row of the batch.
        and "longrope" not in str(getattr(config, "rope_parameters", ""))
    )


def _cache_values_per_token(config: Any) -> int:
    width: int = getattr(config, "hidden_size", 4096)
    heads = getattr(config, "num_attention_heads", None)
    if isinstance(heads, int):
        shared_heads = getattr(config, "num_key_value_heads", None)
        head_size = getattr(config, "head_dim", None) or width // heads
        width = head_size * (shared_heads if isinstance(shared_heads, int) else heads)
    return 2 * width * int(getattr(config, "num_hidden_layers", 32))
