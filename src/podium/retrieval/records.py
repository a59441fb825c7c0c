"""What runs and indexes store about retrieval."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from podium.engine.reader import JournalReader
from podium.records import Question, Record, json_hash

# Ends the name of a seat that retrieves.
TWIN_SUFFIX = "+rag"


class EmbedderRecord(Record, frozen=True):
    """What decides an embedder's vectors."""

    # As `--embedder` takes it.
    model: str
    version: str = ""
    endpoint: str = ""
    params: dict[str, Any] = {}

    def __str__(self) -> str:
        params = (f"{name}={value}" for name, value in sorted(self.params.items()))
        details = [self.version[:12], self.endpoint, *params]
        return f"{self.model} ({', '.join(filter(None, details))})"


class Hit(Record, frozen=True):
    text: str
    # A row, or a document's name.
    source: str
    # The cosine between it and the query.
    score: float


class Retrieved(Record, frozen=True):
    """For one question, nearest first."""

    hits: tuple[Hit, ...]
    method: Literal["exact", "hnsw"]
    # This question's share of the time to embed the queries and search, and to index the corpus.
    seconds: float
    index_seconds: float


class RetrievalSetup(Record, frozen=True):
    """How texts are retrieved for a seat."""

    k: int
    search: Literal["auto", "exact", "hnsw"]
    embedder: EmbedderRecord
    # The corpus's name, a hash of its chunks, and how many there are.
    corpus: str
    fingerprint: str
    chunks: int
    are_questions: bool
    # Where to read the corpus again, if a run stops before retrieving. None: the earlier side.
    path: str | None = None

    def __hash__(self) -> int:
        return hash((self.k, self.fingerprint))

    @property
    def fixed(self) -> dict[str, Any]:
        """What decides the texts, under the names that users know."""
        return {
            "rag_k": self.k,
            "rag_corpus": self.fingerprint,
            "embedder": str(self.embedder),
            "search": self.search,
        }

    def key(self, question_id: str) -> str:
        """Made from all that decides the texts, so those of another corpus are never found."""
        digest = json_hash(self.fixed)
        return f"retrieval/{digest}/{question_id}"

    def stored(self, journal: JournalReader, question_id: str) -> Retrieved | None:
        return journal.note(self.key(question_id), Retrieved)


Pending = dict[RetrievalSetup, list[Question]]


def not_retrieved(
    setups: Iterable[RetrievalSetup], questions: Sequence[Question], journal: JournalReader | None
) -> Pending:
    pending = {
        setup: [q for q in questions if journal is None or not setup.stored(journal, q.id)]
        for setup in setups
    }
    return {setup: waiting for setup, waiting in pending.items() if waiting}
