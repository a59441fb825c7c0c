"""Counts a local model's tokens as the worker will, without loading its weights."""

from collections.abc import Mapping, Sequence
from typing import Any

from transformers import AutoConfig

from podium.models.hf.chat import Chat
from podium.models.hf.checkpoint import Checkpoint
from podium.models.hf.network import load_tokenizer, window_of
from podium.models.hf.options import read_options
from podium.records import Request


class LocalTokenizer:
    def __init__(self, checkpoint: Checkpoint, params: Mapping[str, Any]) -> None:
        for source in {checkpoint.weights, checkpoint.tokenizer}:
            source.fetch(source.settings_files)
        config = AutoConfig.from_pretrained(
            checkpoint.weights.folder, trust_remote_code=checkpoint.trust_remote_code
        )
        self.window = window_of(config.get_text_config(decoder=True))
        # A copy of its own, since a tokenizer cannot serve two threads.
        self._tokenizer = load_tokenizer(checkpoint)
        self._chat = Chat(self._tokenizer)
        self._template_arguments = read_options(params).chat_template_kwargs

    def count(self, texts: Sequence[str]) -> list[int]:
        encoded = self._tokenizer(list(texts), add_special_tokens=False, truncation=False)
        return [len(tokens) for tokens in encoded["input_ids"]]

    def count_prompt(self, request: Request) -> int:
        return len(self._chat.prompt_for(request, self._template_arguments).tokens)
