"""Flags that the quiz, index and search commands share."""

from typing import Annotated

from typer import Option

Embedder = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="ORG/MODEL to run here, openai/MODEL or ollama/MODEL. "
        "Default: an index's own, or all-MiniLM-L6-v2.",
    ),
]
Search = Annotated[str, Option(metavar="METHOD", help="exact, hnsw, or auto to choose by size.")]
