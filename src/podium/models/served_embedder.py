"""Embeddings from a server: by OpenAI's protocol, or by Ollama's own."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from podium.models.embedder import Embedded, EmbeddingLimits, Purpose, unit_rows
from podium.models.endpoint import Endpoint
from podium.models.events import SHAPE_ERRORS, Event, misshapen, token_count
from podium.models.http import HttpClient
from podium.records import Usage

# By the name in the price catalogue. A token is at least a byte, so bytes bound a request's tokens.
_LIMITS = {
    # OpenAI takes 2,048 texts, but that many long vectors would pass the limit on a reply's size.
    "openai": EmbeddingLimits(window=8191, texts=256, bytes=300_000),
    "azure": EmbeddingLimits(window=8191, texts=256, bytes=300_000),
    "google": EmbeddingLimits(window=2048, texts=100, bytes=60_000),
}
# Small models have a window of 512 tokens or less, and Mistral takes 16,384 in a request.
_CAUTIOUS_LIMITS = EmbeddingLimits(window=512, texts=32, bytes=16_000)
_MOST_IN_FLIGHT = 4
_BYTES_PER_TOKEN = 3


class ServedEmbedder:
    def __init__(self, name: str, endpoint: Endpoint, params: Mapping[str, Any]) -> None:
        info = endpoint.describe(name)
        self.info = replace(info, concurrency=min(info.concurrency, _MOST_IN_FLIGHT))
        self.limits = _LIMITS.get(endpoint.service.catalogue or "", _CAUTIOUS_LIMITS)
        self._is_ollama = endpoint.service.protocol == "ollama"
        self._params = params
        self._client = HttpClient(endpoint, name)

    def count(self, text: str) -> int:
        return -(-len(text.encode()) // _BYTES_PER_TOKEN)

    async def embed(self, texts: Sequence[str], purpose: Purpose) -> Embedded:
        body = {"model": self.info.name, "input": list(texts), **self._params}
        if self._is_ollama:
            # It would cut a long text without a word.
            reply = await self._client.fetch("/api/embed", {"truncate": False, **body})
        else:
            reply = await self._client.fetch("/embeddings", body)
        try:
            rows, tokens = _from_ollama(reply) if self._is_ollama else _from_openai(reply)
            return Embedded(unit_rows(rows, len(texts)), Usage(tokens) if tokens else None)
        except SHAPE_ERRORS as error:
            raise misshapen(error) from None

    async def close(self) -> None:
        await self._client.close()


def _from_ollama(reply: Event) -> tuple[Any, int]:
    return reply["embeddings"], token_count(reply, "prompt_eval_count")


def _from_openai(reply: Event) -> tuple[Any, int]:
    # The order is not promised, and Gemini leaves out an index of 0.
    items = sorted(reply["data"], key=lambda item: item.get("index") or 0)
    usage = reply.get("usage")
    tokens = token_count(usage, "prompt_tokens") or token_count(usage, "total_tokens")
    return [item["embedding"] for item in items], tokens
