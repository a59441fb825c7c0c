"""The settings for the split and for retrieval, and the sides that they give."""

import datetime
import logging
from typing import Annotated, Literal

from pydantic import BeforeValidator

from podium.api.config import Name, RagK
from podium.api.settings import QuestionSettings
from podium.errors import InputError
from podium.questions.reader import QuestionFile
from podium.questions.split import Sides, Split, parse_split, split_questions
from podium.text import count_of

logger = logging.getLogger("podium")


def _corpus(source: object) -> str:
    if not (name := str(source).strip()):
        raise ValueError("should be a question file, an index, or a folder of text documents")
    return name


class SplitSettings(QuestionSettings):
    split: Annotated[Split, BeforeValidator(parse_split)] | None = None


class RagSettings(SplitSettings):
    rag: bool = False
    rag_k: RagK | None = None
    rag_corpus: Annotated[str, BeforeValidator(_corpus)] | None = None
    embedder: Name | None = None
    search: Literal["auto", "exact", "hnsw"] = "auto"


def sides_of(read: QuestionFile, split: Split | None, seed: int) -> Sides:
    """Without a split, every question is on the test side."""
    if split is None:
        return Sides([], read.questions, 0)
    if isinstance(split, datetime.date) and read.date_problem:
        raise InputError(read.date_problem)
    sides = split_questions(read.questions, split, seed)
    if sides.repeats:
        logger.info(
            "Left out of the test side: %s that the earlier side has too.",
            count_of(sides.repeats, "question"),
        )
    return sides
