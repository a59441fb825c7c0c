"""What a quiz's seats were shown, and what retrieval did for them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from podium.contests.quiz.records import QuizSetup, Slot
from podium.engine.reader import JournalReader
from podium.questions.split import answer_texts, normalised
from podium.records import Question
from podium.report import figures
from podium.report.tables import Table, table_of
from podium.retrieval.records import TWIN_SUFFIX, Hit
from podium.scoring.answer.final_answer import without_opener
from podium.stats.intervals import LEVEL, Interval
from podium.stats.pairs import Pair
from podium.text import count_of, listed

_BRACKETS = re.compile(r"\([^()]*\)")
_ARTICLE = re.compile(r"^(the|an?) ")
_POSSESSIVE = re.compile(r"['’]s\b", re.IGNORECASE)
# A table's bar, and each character of Chinese and Japanese, which put no spaces between words.
_WORD_OF_ITS_OWN = re.compile("[|\u3040-\u30ff\u3400-\u9fff]")
# A shorter question may turn up in a document by chance.
_QUOTED_WORDS = 5


@dataclass(frozen=True)
class RetrievalGain:
    """A seat with retrieval against the same seat without. These are also keys of `--json`."""

    name: str
    plain: str
    # In accuracy, on the `n` questions that were scored for both.
    n: int
    gain: float | None
    ci: Interval
    p: float
    # The share of questions whose answer was in what was retrieved.
    answer_in_context: float | None
    # How many questions the retrieved texts hold word for word.
    quoted: int
    # For each question: embedding it, and searching.
    seconds: float | None
    # In all: embedding what the cache lacked of the corpus, and building any graph.
    index_seconds: float
    k: int
    corpus: str
    chunks: int
    embedder: str
    methods: list[str]


def stored_hits(journal: JournalReader, setup: QuizSetup, slot: Slot) -> tuple[Hit, ...]:
    retrieval = setup.retrieval.get(slot.contestant)
    found = retrieval.stored(journal, slot.question) if retrieval else None
    return found.hits if found else ()


def holds_answer(hits: Sequence[Hit], question: Question) -> bool:
    """As whole words, with or without an article and what is in brackets."""
    texts = [f" {_words(hit.text)} " for hit in hits]
    forms = {
        _ARTICLE.sub("", _words(form))
        for answer in map(without_opener, answer_texts(question))
        for form in (answer, _BRACKETS.sub(" ", answer))
    }
    return any(f" {form} " in text for form in forms if form.strip() for text in texts)


def _quotes(hits: Sequence[Hit], question: Question, *, are_questions: bool) -> bool:
    """Documents are not filtered as question files are, since a FAQ may be what is tested.

    Past questions are, but one with words added or its columns swapped gets through.
    """
    words = _words(question.text)
    if len(words.split()) < _QUOTED_WORDS:
        return False
    if are_questions:
        return holds_answer([hit for hit in hits if words in _words(hit.text)], question)
    return words in _words("\n".join(hit.text for hit in hits))


def _words(text: str) -> str:
    return " ".join(_WORD_OF_ITS_OWN.sub(r" \g<0> ", normalised(_POSSESSIVE.sub("", text))).split())


def retrieval_gains(
    journal: JournalReader, setup: QuizSetup, pairs: Sequence[Pair]
) -> Iterator[RetrievalGain]:
    questions = journal.inputs(Question) if setup.retrieval else []
    for name, retrieval in setup.retrieval.items():
        plain = name.removesuffix(TWIN_SUFFIX)
        # A twin sits after its plain seat, so the pair holds the loss.
        pair = next(pair for pair in pairs if (pair.a, pair.b) == (plain, name))
        pair = pair.at_best_known().reversed()
        found = [(q, one) for q in questions if (one := retrieval.stored(journal, q.id))]
        helped = sum(holds_answer(one.hits, question) for question, one in found)
        yield RetrievalGain(
            name=name,
            plain=plain,
            n=pair.n,
            gain=pair.diff,
            ci=pair.ci,
            p=pair.p,
            answer_in_context=helped / len(found) if found else None,
            quoted=sum(
                _quotes(one.hits, q, are_questions=retrieval.are_questions) for q, one in found
            ),
            seconds=math.fsum(one.seconds for _, one in found) / len(found) if found else None,
            index_seconds=math.fsum(one.index_seconds for _, one in found),
            k=min(retrieval.k, retrieval.chunks),
            corpus=retrieval.corpus,
            chunks=retrieval.chunks,
            embedder=retrieval.embedder.model,
            methods=sorted({one.method for _, one in found}),
        )


def gains_table(gains: Sequence[RetrievalGain]) -> Table:
    return table_of(
        "What did retrieval add?",
        gains,
        {
            "Contestant": lambda g: g.name,
            "Gain": lambda g: figures.points(g.gain),
            "95% interval": lambda g: (
                " to ".join(map(figures.points, g.ci)) if g.n else figures.MISSING
            ),
            "Real?": lambda g: "yes" if g.p < LEVEL else "tied",
            "Answer retrieved": lambda g: figures.percent(g.answer_in_context),
            "Time per question": lambda g: _short_time(g.seconds),
        },
        [
            "Points of accuracy over the same model without retrieval.",
            *_sources(gains),
            *_doubts(gains),
        ],
    )


def _doubts(gains: Sequence[RetrievalGain]) -> Iterator[str]:
    for g in (gain for gain in gains if gain.quoted):
        yield (
            f"The texts shown to {g.name} hold {count_of(g.quoted, 'question')} word for "
            "word. If that is a copy of the test, the gain is overstated."
        )


def _short_time(seconds: float | None) -> str:
    return "<1 ms" if seconds is not None and seconds < 0.001 else figures.seconds(seconds)


def _sources(gains: Sequence[RetrievalGain]) -> Iterator[str]:
    seats: dict[str, list[str]] = {}
    for g in (gain for gain in gains if gain.methods):
        search = listed([{"hnsw": "HNSW"}.get(method, method) for method in g.methods])
        seats.setdefault(
            f"The nearest {g.k} of {count_of(g.chunks, 'chunk')} in {g.corpus}, by {search} "
            f"search; indexing took {_short_time(g.index_seconds)}.",
            [],
        ).append(g.name)
    for note, names in seats.items():
        yield f"{listed(names)}: {note}" if len(seats) > 1 else note
