"""Retrieval in a run: done at once for all of its questions, and then read from the journal."""

import asyncio
import time
import uuid
from collections.abc import Mapping, Sequence

import msgspec

from podium.engine.caller import Caller
from podium.engine.trial import Trial
from podium.models.threads import in_thread
from podium.records import Failure, Reply, Request
from podium.retrieval.chunks import Chunk, query_for
from podium.retrieval.embedding import Embedding, Texts
from podium.retrieval.records import Pending, RetrievalSetup, Retrieved
from podium.retrieval.search import Graph, choose_method, search_exactly


class Retriever:
    """Does what is pending. What the journal has needs no corpus, no embedder and no retriever."""

    def __init__(
        self, pending: Pending, corpora: Mapping[RetrievalSetup, Sequence[Chunk]], using: Embedding
    ) -> None:
        self.embedding = using
        self._pending = pending
        self._corpora = corpora
        self._turn = asyncio.Lock()
        self._failure: Failure | None = None
        if next(using.batches(self.texts), None) is None:
            using.skip_test_call()

    @property
    def texts(self) -> Texts:
        return {
            "document": [chunk.text for setup in self._pending for chunk in self._corpora[setup]],
            "query": [query_for(q) for waiting in self._pending.values() for q in waiting],
        }

    def stand_ins(self, setup: RetrievalSetup) -> list[str]:
        """As many texts as would be retrieved, spread over the corpus, to size a prompt by."""
        chunks = self._corpora.get(setup, ())  # A resumed run reads only the corpora it needs.
        return [chunk.text for chunk in chunks[:: max(1, len(chunks) // setup.k)][: setup.k]]

    async def retrieve(self, trial: Trial, setup: RetrievalSetup) -> None:
        """The first trial does the work while the others wait. A failure fails them all."""
        async with self._turn:
            if setup in self._pending and not self._failure:
                self._failure = await self._retrieve(trial.caller, setup)
        if setup in self._pending:
            trial.unless_failed(self._failure)

    async def _retrieve(self, caller: Caller, setup: RetrievalSetup) -> Failure | None:
        questions, chunks, cache = self._pending[setup], self._corpora[setup], self.embedding.cache
        documents, queries = [chunk.text for chunk in chunks], list(map(query_for, questions))
        method = choose_method(setup.search, len(chunks), len(questions))
        began = time.monotonic()
        if failure := await self._embed(caller, {"document": documents}):
            return failure
        vectors = await in_thread(lambda: cache.vectors(documents, "document"))
        graph = await in_thread(lambda: Graph.build(vectors)) if method == "hnsw" else None
        indexed = time.monotonic()
        if failure := await self._embed(caller, {"query": queries}):
            return failure
        asked = cache.vectors(queries, "query")
        found = await in_thread(
            lambda: (
                graph.search(asked, setup.k) if graph else search_exactly(vectors, asked, setup.k)
            )
        )
        times = [span / len(questions) for span in (time.monotonic() - indexed, indexed - began)]
        for question, nearest in zip(questions, found, strict=True):
            hits = tuple(chunks[place].hit(score) for place, score in nearest)
            caller.journal.add_note(setup.key(question.id), Retrieved(hits, method, *times))
        caller.journal.flush()
        del self._pending[setup]
        return None

    async def _embed(self, caller: Caller, texts: Texts) -> Failure | None:
        seat = self.embedding.seat

        async def receipt(count: int, reply: Reply, cost: float | None) -> None:
            # The cache is what spares a second call, so this row is only the bill.
            request = msgspec.json.encode(Request((), fields={"texts": str(count)}))
            await caller.journal.add_call(
                f"embed/{uuid.uuid4().hex}", "", seat, request, reply, cost
            )

        failure = await self.embedding.fill_cache(texts, caller.lines[seat], caller.policy, receipt)
        return failure and Failure(failure.cause, f"{seat.label}: {failure.message}")
