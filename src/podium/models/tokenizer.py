"""Counts tokens with a tokenizer that the user names, without torch."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from podium.errors import InputError
from podium.records import Request
from podium.text import shorten

_FILE_NAME = "tokenizer.json"
# A service's chat template is not ours to see. These are what OpenAI's adds.
_TOKENS_PER_MESSAGE, _TOKENS_PER_PROMPT = 4, 3


class NamedTokenizer:
    """`name` is a model on the Hub, a folder, or a tokenizer.json."""

    window: int | None = None

    def __init__(self, name: str) -> None:
        import tokenizers

        data = _find(name.removeprefix("hf/")).read_bytes()
        self.version = hashlib.sha256(data).hexdigest()[:12]
        try:
            self._tokenizer = tokenizers.Tokenizer.from_buffer(data)
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{name} is not a tokenizer: {shorten(str(error), 200)}") from None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def count(self, texts: Sequence[str]) -> list[int]:
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        return [len(encoding) for encoding in encodings]

    def count_prompt(self, request: Request) -> int:
        counts = self.count([message.content for message in request.messages])
        return sum(counts) + _TOKENS_PER_MESSAGE * len(counts) + _TOKENS_PER_PROMPT


def _find(name: str) -> Path:
    from podium.models.hf.quiet import quiet_hub
    from podium.models.hf.sources import find_source

    if name.endswith(".json"):
        if not Path(name).is_file():
            raise InputError(f"There is no file {name}.")
        return Path(name)
    quiet_hub()
    source = find_source(name, None, _FILE_NAME)
    return source.folder / _FILE_NAME
