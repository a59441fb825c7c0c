"""How a question is put to a model."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Literal

from msgspec.structs import replace

from podium.errors import InputError
from podium.records import Message, Question, Record, Request

Style = Literal["jeopardy", "plain", "choice"]

# Doubled braces, and those of a LaTeX command, are text.
_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]+\})\}|(\\[A-Za-z]+\{[A-Za-z_]+\})|\{([A-Za-z_]+)\}")
_PLACEHOLDERS = ("question", "clue", "category", "choices", "context")
# A resumed run must send the same words, so these never change.
_PAST_QUESTIONS = (
    "These are past questions with their answers, for reference only. Do not answer them; "
    "they may or may not help with a new question."
)
_PASSAGES = "These passages are for reference only. They may or may not help with a new question."


class Prompt(Record, frozen=True):
    """A wording. It is stored with a run, so that a resumed run asks in the same words."""

    template: str
    system: str = ""
    # A worked example, as earlier turns: small models copy a form that they do not follow.
    example: tuple[Message, ...] = ()
    answer_tokens: int = 1024
    # Leave out the template's lines whose placeholder is empty.
    drops_empty_lines: bool = False

    def request(self, question: Question) -> Request:
        choices = lettered(question.choices)
        values = {
            "question": question.text,
            "clue": question.text,
            "category": question.category,
            "choices": choices,
            "context": question.context,
        }
        empty = [name for name, value in values.items() if not value and self.drops_empty_lines]
        asked = _as_format(self.template, *empty).format_map(values)
        system = (Message("system", self.system),) if self.system else ()
        return Request(
            (*system, *self.example, Message("user", asked)),
            answer_tokens=self.answer_tokens,
            fields={"category": question.category, "clue": in_full(question)},
        )


@lru_cache(maxsize=64)
def _as_format(template: str, *empty: str) -> str:
    """For `str.format`, without the lines that hold an `empty` placeholder."""
    lines = [line for line in template.split("\n") if set(_placeholders(line)).isdisjoint(empty)]
    # Splitting gives text, then the pattern's three groups, and so on.
    parts = _PLACEHOLDER.split("\n".join(lines))
    return "".join(
        f"{{{part}}}" if place % 4 == 3 else part.replace("{", "{{").replace("}", "}}")
        for place, part in enumerate(parts)
        if part
    )


class Prompts(Record, frozen=True):
    """The wording for questions without options, and for those with them."""

    free: Prompt
    choice: Prompt

    def request(self, question: Question) -> Request:
        return (self.choice if question.choices else self.free).request(question)


JEOPARDY = Prompt(
    # Told to respond "in the form of a question", small models turn the clue into a real one.
    system="You are a Jeopardy! champion. Respond to each clue with the correct name, "
    'in the form "What is X?"',
    example=(
        Message("user", "Category: CITIES\nClue: Gondolas glide along the canals of this city"),
        Message("assistant", "What is Venice?"),
    ),
    template="Context: {context}\nCategory: {category}\nClue: {clue}\n{choices}",
    answer_tokens=256,
    drops_empty_lines=True,
)
PLAIN = Prompt(
    system="Answer the question. If it needs working out, do that first. End with a line "
    'that starts with "Answer:" and holds only your final answer.',
    template="Context: {context}\nCategory: {category}\n{question}\n{choices}",
    drops_empty_lines=True,
)
# For references that are explanations, where a short final answer would be marked down.
EXPLAINED = Prompt(
    system="Answer the question fully and accurately.",
    template=PLAIN.template,
    drops_empty_lines=True,
)
CHOICE = Prompt(
    system="Answer the multiple-choice question. If it needs working out, do that first. End "
    'with a line that starts with "Answer:" and holds the letter of the one right option.',
    example=(
        Message("user", "Which city is known for its gondolas?\nA. Oslo\nB. Lima\nC. Venice"),
        Message("assistant", "Answer: C. Venice"),
    ),
    template="Context: {context}\nCategory: {category}\n{question}\n{choices}",
    drops_empty_lines=True,
)


def with_retrieved(request: Request, texts: Sequence[str], *, are_questions: bool) -> Request:
    """The texts take a turn of their own: beside the question, small models answer one of them."""
    heading = _PAST_QUESTIONS if are_questions else _PASSAGES
    shown = "\n\n".join([heading, *texts])
    system = [message for message in request.messages if message.role == "system"]
    # Anything that looks like a response here, a small model repeats as its answer.
    turns = (Message("user", shown), Message("assistant", "Noted."))
    return replace(
        request,
        messages=(*system, *turns, *request.messages[len(system) :]),
        fields=request.fields | {"clue": f"{shown}\n\nNew question: {request.fields['clue']}"},
    )


def built_in(style: Style, questions: list[Question], *, long_references: bool) -> Prompts:
    if style == "jeopardy":
        return Prompts(JEOPARDY, JEOPARDY)
    if style == "choice" and not all(question.choices for question in questions):
        raise InputError(
            "--style choice needs options for every question. Name their columns with "
            "--columns choices=…, or leave --style out."
        )
    free = EXPLAINED if long_references else PLAIN
    is_overridden = style == "plain" and all(question.choices for question in questions)
    return Prompts(free, PLAIN if is_overridden else CHOICE)


def from_template(template: str, questions: list[Question]) -> Prompts:
    """The user's own wording, sent as the only message. Other braces stay as written."""
    used = set(_placeholders(template))
    for name in sorted(used.difference(_PLACEHOLDERS)):
        nearest = difflib.get_close_matches(name.lower(), _PLACEHOLDERS, n=1)
        known = ", ".join(f"{{{known}}}" for known in nearest or _PLACEHOLDERS)
        raise InputError(
            f"The prompt has an unknown placeholder, {{{name}}}. "
            f"Use {known}, or double its braces to keep it as text."
        )
    if not used & {"question", "clue"}:
        raise InputError("The prompt needs a {question} placeholder.")
    for name in ("choices", "context"):
        if name not in used and any(getattr(question, name) for question in questions):
            raise InputError(f"The questions have {name}, so the prompt needs {{{name}}}.")
    prompt = Prompt(template.strip())
    return Prompts(prompt, prompt)


def _placeholders(template: str) -> list[str]:
    return [name for _, _, name in _PLACEHOLDER.findall(template) if name]


def lettered(choices: tuple[str, ...]) -> str:
    return "\n".join(f"{ascii_uppercase[index]}. {text}" for index, text in enumerate(choices))


def in_full(question: Question) -> str:
    """The question with its context and options, for those who take it as one text."""
    if not question.context and not question.choices:
        return question.text
    return "\n".join(filter(None, [question.context, question.text, lettered(question.choices)]))
