"""Exact search against HNSW, by the size of the index.

python benchmarks/retrieval_search.py [--sizes 1000,200000]
"""

import argparse
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from podium.models.embedder import unit_rows
from podium.retrieval.chunks import Chunk
from podium.retrieval.index import Index, write_index
from podium.retrieval.records import EmbedderRecord
from podium.retrieval.search import Graph

DIMENSIONS, TOPICS, QUERIES, TIMED_EXACT_QUERIES, K = 384, 1000, 1000, 50, 10


def clustered(count, seed):
    """Each vector is a topic's centre plus noise of the same length; queries are new draws."""
    centres = np.random.default_rng(0).standard_normal((TOPICS, DIMENSIONS), np.float32)
    rng = np.random.default_rng(seed)
    vectors = rng.standard_normal((count, DIMENSIONS), np.float32)
    vectors += centres[rng.integers(TOPICS, size=count)]
    return unit_rows(vectors, count)


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def one_at_a_time(index, queries, method):
    """The median seconds for a query."""
    searches = (partial(index.search, query[None], K, method) for query in queries)
    return statistics.median(timed(search)[1] for search in searches)


def open_and_answer(path, query):
    index = Index(path)
    index.chunk(index.search(query, K, "hnsw")[0][0][0])
    return index


def measure(size, path):
    vectors, queries = clustered(size, seed=1), clustered(QUERIES, seed=2)
    graph, building = timed(lambda: Graph.build(vectors))
    chunks = [Chunk(f"Chunk {place}, " + "of usual length. " * 7, "made") for place in range(size)]
    write_index(path, EmbedderRecord("none"), "made", chunks, vectors, graph)
    index, opening = timed(lambda: open_and_answer(path, queries[:1]))
    exact = one_at_a_time(index, queries[:TIMED_EXACT_QUERIES], "exact")
    truth, batch = timed(lambda: index.search(queries, K, "exact"))
    hnsw = one_at_a_time(index, queries, "hnsw")
    found = index.search(queries, K, "hnsw")
    shared = sum(len(dict(a).keys() & dict(b).keys()) for a, b in zip(truth, found, strict=True))
    saved = batch / QUERIES - hnsw
    return [
        f"{size:,}",
        f"{exact * 1000:.2f} ms",
        f"{batch / QUERIES * 1000:.2f} ms",
        f"{hnsw * 1000:.2f} ms",
        f"{exact / hnsw:.1f}×",
        f"{shared / (K * QUERIES):.3f}",
        f"{building:.1f} s",
        f"{building / saved:,.0f} queries" if saved > 0 else "never",
        f"{opening:.2f} s",
        f"{path.stat().st_size / 1e6:,.0f} MB",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="1000,5000,20000,50000,200000")
    print(
        "| Vectors | Exact, alone | Exact, in a batch | HNSW | Speed-up | Recall@10 | Build "
        "| Repaid after | Open | File |\n" + "|---" * 10 + "|"
    )
    for size in map(int, parser.parse_args().sizes.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {' | '.join(measure(size, Path(folder, 'made.index')))} |", flush=True)


if __name__ == "__main__":
    main()
