"""Embeddings from a sentence-transformers model, run in this process."""

import functools
import json
import logging
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

from podium.errors import Cause, FatalError, InputError, missing_extra
from podium.models.base import ModelInfo
from podium.models.embedder import Embedded, EmbeddingLimits, Purpose, Vectors, unit_rows
from podium.models.hf.quiet import quiet_hub, quiet_transformers
from podium.models.hf.sources import Source, find_source
from podium.models.threads import in_thread
from podium.models.tokenizer import NamedTokenizer
from podium.records import Usage
from podium.text import shorten

_OPTIONS = ("device", "revision", "trust_remote_code")
_TOKENIZER = "tokenizer.json"
# Where a model says how many tokens it reads. The smallest counts.
_WINDOWS = {
    "sentence_bert_config.json": "max_seq_length",
    "tokenizer_config.json": "model_max_length",
    "config.json": "max_position_embeddings",
}
_USUAL_WINDOW = 512
_SPECIAL_TOKENS = 2


class EmbeddingModel(NamedTuple):
    """All that a process needs to load the same model."""

    # A repository on the Hub, or a folder.
    place: str
    revision: str | None = None
    device: str | None = None
    trust_remote_code: bool = False


def embed_batch(model: EmbeddingModel, texts: Sequence[str], purpose: Purpose) -> Vectors:
    """It can be sent to another process, which then keeps the model loaded."""
    loaded = _load(model)
    encode = loaded.encode_query if purpose == "query" else loaded.encode_document
    return unit_rows(encode(list(texts), show_progress_bar=False), len(texts))


@functools.lru_cache(maxsize=1)
def _load(model: EmbeddingModel) -> Any:
    quiet_transformers()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(
        model.place,
        revision=model.revision,
        device=model.device,
        trust_remote_code=model.trust_remote_code,
    )


class LocalEmbedder:
    """The weights are loaded by the first batch, so a full cache costs no loading."""

    def __init__(self, name: str, params: Mapping[str, Any]) -> None:
        if not find_spec("sentence_transformers"):
            raise missing_extra("A local embedder", "rag")
        if unknown := sorted(set(params).difference(_OPTIONS)):
            raise InputError(f"A local embedder has no {unknown[0]}. It has {', '.join(_OPTIONS)}.")
        quiet_hub()
        source = find_source(name, params.get("revision"), _TOKENIZER)
        self.model = EmbeddingModel(
            source.place,
            source.version if source.on_hub else None,
            params.get("device"),
            params.get("trust_remote_code") is True,
        )
        self.info = ModelInfo(
            "hf",
            source.place,
            endpoint=f"embedder:{source.place}",
            version=source.version,
            local=True,
            concurrency=1,
            timing="batched",
            needs_test_call=False,
        )
        self.limits = EmbeddingLimits(_window(source), texts=128, bytes=64_000)
        self._tokenizer = NamedTokenizer(str(source.folder / _TOKENIZER))

    def count(self, text: str) -> int:
        return self._tokenizer.count([text])[0] + _SPECIAL_TOKENS

    async def embed(self, texts: Sequence[str], purpose: Purpose) -> Embedded:
        try:
            vectors = await in_thread(lambda: embed_batch(self.model, texts, purpose))
        except Exception as error:  # Loaders and models' own code raise every kind.
            message = f"Cannot run {self.info.name}: {shorten(str(error), 400)}"
            raise FatalError(Cause.SETUP, message) from None
        return Embedded(vectors, Usage(sum(self._tokenizer.count(texts))))

    async def close(self) -> None:
        _load.cache_clear()


def _window(source: Source) -> int:
    names = [name for name in _WINDOWS if name in source.files]
    try:
        if absent := [name for name in names if not (source.folder / name).exists()]:
            source.fetch(absent)
        said = [json.loads((source.folder / n).read_bytes()).get(_WINDOWS[n]) for n in names]
    except Exception as error:  # The types of network errors differ between the hub's versions.
        raise InputError(f"Cannot read {source.place}: {shorten(str(error), 200)}") from None
    return min((n for n in said if isinstance(n, int) and 0 < n < 10**6), default=_USUAL_WINDOW)
