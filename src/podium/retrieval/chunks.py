"""The texts that can be retrieved: past questions, and pieces of documents that fit an embedder."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from podium.engine.folder import is_folder
from podium.errors import InputError
from podium.models.embedder import Embedder
from podium.questions import limits
from podium.questions.documents import read_documents
from podium.questions.split import Keys, answer_texts, learnt_keys
from podium.records import Question, Record, json_hash
from podium.retrieval.records import Hit

logger = logging.getLogger("podium")

MOST_CHUNKS = 2_000_000
_DOCUMENT_SUFFIXES = (".txt", ".md", ".markdown", ".rst")
# No text has longer tokens than this, and counting those of a whole book is slow.
_MOST_CHARACTERS_PER_TOKEN = 20
# Ten chunks of this size still fit the prompt of a small model.
MOST_CHUNK_TOKENS = 256
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_WORD = re.compile(r"[^\W_]")
# As Markdown and reStructuredText mark one, and as plain text does not.
_HEADING = re.compile(r"#{1,6} .{1,120}|([-=~^*#]{3,}\n)?.{1,120}\n[-=~^*#]{3,}")
_SHORT_LINE = re.compile(r".{0,60}[^\W_]")
# Where a long paragraph is divided, best first.
_BREAKS = tuple(map(re.compile, (r"[.!?][\"'”’)]?\s+|[。！？]", r"\n", r"\s+")))


class Chunk(Record, frozen=True):
    text: str
    # Where a person finds it: a row, or a document's name.
    source: str
    # The keys of the question that it holds. Empty for a document.
    question: str = ""
    answered: str = ""
    words: str = ""

    @property
    def keys(self) -> Keys:
        return Keys(self.question, self.answered, self.words)

    def hit(self, score: float) -> Hit:
        return Hit(self.text, self.source, round(score, 4))


def query_for(question: Question) -> str:
    """Without the options and the context, since the answer is in them."""
    return f"{question.category}: {question.text}" if question.category else question.text


def question_chunks(questions: Sequence[Question]) -> list[Chunk]:
    return distinct(
        Chunk(f"{query_for(q)}\nAnswer: {_key_of(q)}", f"row {q.row}", *keys)
        for q, keys in zip(questions, learnt_keys(questions), strict=True)
    )


def _key_of(question: Question) -> str:
    return "; ".join(answer_texts(question)[: None if question.choices else 1])


def document_chunks(name: str, text: str, fits: Callable[[str], bool]) -> Iterator[Chunk]:
    """A chunk for each paragraph. A heading stays with its paragraph, and no word is dropped."""
    lines = unicodedata.normalize("NFC", text).replace("\xa0", " ").split("\n")
    text = "\n".join(map(str.rstrip, lines))
    paragraphs = [
        part for part in map(str.strip, _PARAGRAPH_BREAK.split(text)) if _WORD.search(part)
    ]
    heading = ""
    for number, paragraph in enumerate(paragraphs, 1):
        # A run of short lines is a list, and not a stack of headings.
        is_heading = _HEADING.fullmatch(paragraph) or (
            not heading and _SHORT_LINE.fullmatch(paragraph)
        )
        if is_heading and number < len(paragraphs):
            heading += f"{paragraph}\n"
            continue
        yield from (Chunk(piece, name) for piece in _pieces(heading + paragraph, fits))
        heading = ""


def distinct(chunks: Iterable[Chunk]) -> list[Chunk]:
    """Copies would crowd the others out. Sorted, so that ties do not depend on a file's order."""
    first: dict[str, Chunk] = {}
    for chunk in chunks:
        first.setdefault(chunk.text, chunk)
    return [first[text] for text in sorted(first)]


def fingerprint(chunks: Iterable[Chunk]) -> str:
    return json_hash([chunk.text for chunk in chunks])


def _pieces(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halves a text, at the best break near its middle, until the pieces fit."""
    if len(text) < 2 or fits(text):
        yield text
        return
    size = len(text)
    ends = ([m.end() for m in kind.finditer(text, size // 5, size * 4 // 5)] for kind in _BREAKS)
    cut = min(next(filter(None, ends), [size // 2]), key=lambda end: abs(end - size // 2))
    for half in filter(None, (text[:cut].strip(), text[cut:].strip())):
        yield from _pieces(half, fits)


def holds_documents(source: str) -> bool:
    return is_folder(source) or source.lower().endswith(_DOCUMENT_SUFFIXES)


def read_chunks(path: Path, embedder: Embedder, quiz_file: str | None = None) -> list[Chunk]:
    """The quiz's own file is never a document, since it holds the answers."""
    most = min(MOST_CHUNK_TOKENS, embedder.limits.window)

    def fits(text: str) -> bool:
        return len(text) <= most * _MOST_CHARACTERS_PER_TOKEN and embedder.count(text) <= most

    chunks: list[Chunk] = []
    size = 0
    for name, text in read_documents(path):
        limits.check_size(str(path), size := size + len(text), limits.MAX_BYTES, "characters")
        if str((path / name if path.is_dir() else path).resolve()) == quiz_file:
            logger.info("Left out of the documents: %s, which is the quiz itself.", name)
            continue
        chunks += document_chunks(name, text, fits)
        limits.check_size(str(path), len(chunks), MOST_CHUNKS, "chunks")
    if not chunks:
        raise InputError(f"{path} holds no text. Give text documents, or a question file.")
    return distinct(chunks)
