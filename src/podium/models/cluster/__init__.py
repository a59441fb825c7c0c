"""Runs hf/ models and local embedders on the workers of a Dask cluster.

`model` and `embedder` stand in for the local ones, and hand batches to the `connection`. The
workers run `tasks`. Replies come back to this process, which alone writes the journal.
"""
