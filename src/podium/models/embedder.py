"""The seam between retrieval and every kind of embedding model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

from podium.models.base import ModelInfo
from podium.records import Usage

if TYPE_CHECKING:
    import numpy as np

# A row of float32 for each text, of length 1, so that a dot product is a cosine.
Vectors: TypeAlias = "np.ndarray[Any, np.dtype[np.float32]]"
# Some models are trained to embed the two differently.
Purpose = Literal["document", "query"]


class EmbeddingLimits(NamedTuple):
    # Tokens in one text.
    window: int
    # In one request.
    texts: int
    bytes: int


class Embedded(NamedTuple):
    vectors: Vectors
    usage: Usage | None


class Embedder(Protocol):
    """Like a model's adapter, it sorts errors into `ModelError`s, and never retries."""

    @property
    def info(self) -> ModelInfo: ...

    @property
    def limits(self) -> EmbeddingLimits: ...

    def count(self, text: str) -> int:
        """Tokens, as the window counts them. An estimate errs on the high side."""

    async def embed(self, texts: Sequence[str], purpose: Purpose) -> Embedded: ...

    async def close(self) -> None: ...


def unit_rows(rows: Any, count: int) -> Vectors:
    """Raises ValueError unless there are `count` vectors of one size. Zero stays zero."""
    import numpy as np

    vectors = np.asarray(rows, dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != count:
        raise ValueError("there is not one vector for each text")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (vectors.size and np.isfinite(lengths).all()):
        raise ValueError("a vector is empty or not a number")
    return np.asarray(vectors / np.where(lengths, lengths, 1), dtype=np.float32)
