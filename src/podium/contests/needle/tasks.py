"""What is hidden, what is asked and in which words, and what counts as found."""

import random
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from podium.contests.needle.indirect import SUBJECTS
from podium.errors import InputError
from podium.records import Message, Record, Request
from podium.text import listed

SYSTEM = "You answer questions about a document. Be brief and direct."
# The document comes first, so that cells share as long an opening as they can.
TEMPLATE = (
    "Document:\n{context}\n\nQuestion: {question}\n"
    "Answer concisely, with only what the document says."
)
# The order and the requests are the small-model study's. The words are ours.
SLM_SYSTEM = "You answer questions about a text. Give short and direct replies."
SLM_TEMPLATE = (
    "{context}\n\nGive only the answer to the question below, as concisely as possible.\n\n"
    "Question: {question}"
)
_PLACEHOLDER = re.compile(r"\{(context|question)\}")


class Wording(Record, frozen=True):
    template: str
    system: str
    # A preset's sampling. A service that refuses either does without it.
    temperature: float | None = None
    repetition_penalty: float | None = None
    max_tokens: int | None = None
    answer_tokens: int = 200

    def request(self, context: str, question: str) -> Request:
        values = {"context": context, "question": question}
        asked = Message("user", _PLACEHOLDER.sub(lambda match: values[match[1]], self.template))
        return Request(
            (Message("system", self.system), asked) if self.system else (asked,),
            temperature=self.temperature,
            repetition_penalty=self.repetition_penalty,
            max_tokens=self.max_tokens,
            answer_tokens=self.answer_tokens,
            optional=("temperature", "repetition_penalty"),
        )

    def probe(self, context: str) -> Request:
        return replace(self.request(context, "Reply with the word OK."), answer_tokens=8)


def check_template(template: str) -> str:
    template = template.replace("{retrieval_question}", "{question}")
    names = _PLACEHOLDER.findall(template)
    if names.count("context") != 1 or "question" not in names:
        raise InputError(
            "The prompt needs {context} exactly once, and {question} or {retrieval_question}."
        )
    return template


TaskName = Literal[
    "single", "multikey", "multivalue", "multiquery", "multihop", "frequent", "indirect", "qa"
]

_COLOURS = [
    "amber",
    "azure",
    "cobalt",
    "crimson",
    "emerald",
    "indigo",
    "ivory",
    "jade",
    "lilac",
    "maroon",
    "ochre",
    "scarlet",
]
_ANIMALS = [
    "badger",
    "falcon",
    "gecko",
    "heron",
    "ibex",
    "jackal",
    "lemur",
    "marten",
    "narwhal",
    "otter",
    "puffin",
    "walrus",
]
_SEVERAL = 4
# How often each word comes in the `frequent` task. The first three are the answer.
_WORD_COUNTS = (8, 7, 6, 3, 3, 3, 2, 2, 2)
_LISTS = 6
# In the `indirect` task, of whom the question fits one.
PEOPLE = 6


class OwnNeedle(Record, frozen=True):
    needle: str
    question: str
    answer: str
    key_phrase: str


CLASSIC = OwnNeedle(
    "The best thing to do in San Francisco is eat a sandwich and sit in Dolores Park "
    "on a sunny day.",
    "What is the best thing to do in San Francisco?",
    "eat a sandwich and sit in Dolores Park on a sunny day",
    "eat a sandwich and sit in Dolores Park",
)


class Task(NamedTuple):
    # Sentences and their depths in percent.
    needles: list[tuple[str, float]]
    question: str
    answers: list[str]
    # What the lenient score looks for, one for each answer.
    key_phrases: list[str]
    # Naming one of these costs credit, so that listing everything earns little.
    decoys: tuple[str, ...] = ()
    # Which of the needles is at the cell's depth.
    main: int = 0
    # The needle is a paragraph of its own, and one of the answers is enough.
    is_passage: bool = False

    @property
    def shown_answer(self) -> str:
        return (" | " if self.is_passage else ", ").join(self.answers)


def own_task(own: OwnNeedle, depth: float) -> Task:
    return Task([(own.needle, depth)], own.question, [own.answer], [own.key_phrase])


def fresh_task(name: TaskName, depth: float, rng: random.Random) -> Task:
    """Random facts, which no model can have memorised."""
    return _MAKERS[name](depth, rng)


def _single(depth: float, rng: random.Random) -> Task:
    (vault,), (code,) = _vaults(1, rng), _codes(1, rng)
    return Task([(_fact(vault, code), depth)], _what_code(vault), [code], [code])


def _multikey(depth: float, rng: random.Random) -> Task:
    vaults, codes = _vaults(_SEVERAL, rng), _codes(_SEVERAL, rng)
    depths = [depth, *(rng.uniform(0, 100) for _ in range(_SEVERAL - 1))]
    needles = list(zip(map(_fact, vaults, codes), depths, strict=True))
    return Task(needles, _what_code(vaults[0]), codes[:1], codes[:1], tuple(codes[1:]))


def _multivalue(depth: float, rng: random.Random) -> Task:
    (vault,), codes = _vaults(1, rng), _codes(_SEVERAL, rng)
    facts = [f"One of the access codes for the {vault} vault is {code}." for code in codes]
    question = f"What are all the access codes for the {vault} vault?"
    return Task(_spread(facts, depth), question, codes, codes)


def _multiquery(depth: float, rng: random.Random) -> Task:
    vaults, codes = _vaults(_SEVERAL, rng), _codes(_SEVERAL, rng)
    question = f"What are the access codes for the {listed(rng.sample(vaults, _SEVERAL))} vaults?"
    return Task(_spread(list(map(_fact, vaults, codes)), depth), question, codes, codes)


def _multihop(depth: float, rng: random.Random) -> Task:
    names, codes = [word.upper() for word in _coined(2 * _SEVERAL, rng)], _codes(2, rng)
    chains = names[:_SEVERAL], names[_SEVERAL:]
    wanted, other = (
        [
            f"Variable {name} is set to {value}."
            for name, value in zip(chain, [code, *chain], strict=False)
        ]
        for chain, code in zip(chains, codes, strict=True)
    )
    needles = _spread(wanted, depth) + _spread(other, rng.uniform(0, 100))
    question = f"Which variables end up with the value {codes[0]}, directly or through others?"
    return Task(needles, question, chains[0], chains[0], tuple(chains[1]))


def _frequent(depth: float, rng: random.Random) -> Task:
    words = _coined(len(_WORD_COUNTS), rng)
    said = [word for word, count in zip(words, _WORD_COUNTS, strict=True) for _ in range(count)]
    rng.shuffle(said)
    lists = [f"Signal log: {', '.join(said[start::_LISTS])}." for start in range(_LISTS)]
    question = "Which three words appear most often in all the signal logs together?"
    return Task(_spread(lists, depth), question, words[:3], words[:3], tuple(words[3:]))


def _indirect(depth: float, rng: random.Random) -> Task:
    subject, names = rng.choice(SUBJECTS), [word.title() for word in _coined(PEOPLE, rng)]
    asked = rng.sample(sorted(subject.links), PEOPLE)
    facts = [
        subject.fact.format(subject.links[one], name=name)
        for one, name in zip(asked, names, strict=True)
    ]
    # At any depth it is as likely to come first as last, so that no guess by position pays.
    main = rng.randrange(PEOPLE)
    before = [rng.uniform(0, depth) for _ in range(main)]
    after = [rng.uniform(depth, 100) for _ in range(PEOPLE - main - 1)]
    needles = list(zip(facts, sorted([*before, depth, *after]), strict=True))
    question, name = f"{subject.question.format(asked[main])} Give their name.", names.pop(main)
    return Task(needles, question, [name], [name], tuple(names), main)


def _spread(sentences: list[str], depth: float) -> list[tuple[str, float]]:
    """In order: the first at the depth, and the rest evenly from there to the end."""
    return [(text, depth + (100 - depth) * n / len(sentences)) for n, text in enumerate(sentences)]


def _fact(vault: str, code: str) -> str:
    return f"The access code for the {vault} vault is {code}."


def _what_code(vault: str) -> str:
    return f"What is the access code for the {vault} vault?"


def _vaults(count: int, rng: random.Random) -> list[str]:
    pairs = zip(rng.sample(_COLOURS, count), rng.sample(_ANIMALS, count), strict=True)
    return [" ".join(pair) for pair in pairs]


def _codes(count: int, rng: random.Random) -> list[str]:
    return [str(code) for code in rng.sample(range(10**6, 10**7), count)]


def _coined(count: int, rng: random.Random) -> list[str]:
    """Words of no language, each with its own first letter."""
    return [
        first + "".join(map(rng.choice, ("aiou", "kvz", "aiou", "kvz")))
        for first in rng.sample("bdfgjlmnprt", count)
    ]


_MAKERS: dict[TaskName, Callable[[float, random.Random], Task]] = {
    "single": _single,
    "multikey": _multikey,
    "multivalue": _multivalue,
    "multiquery": _multiquery,
    "multihop": _multihop,
    "frequent": _frequent,
    "indirect": _indirect,
}
