"""How a question is put to a model."""

import difflib
import itertools
import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, Literal

from msgspec.structs import replace

from podium.errors import InputError
from podium.questions.cells import text_of
from podium.questions.choices import inline_options
from podium.questions.tools import shown_calls
from podium.records import Message, Picture, Question, Record, Request

Style = Literal["jeopardy", "plain", "choice"]

_PLACEHOLDERS = ("question", "clue", "category", "choices", "context")
# An answer that is a question already. A title's verb has a capital, or an apostrophe.
_OPENER = re.compile(r"(?i:who|what|where|when) (?:is|are|was|were) ")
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
    # The columns that the template names, and placeholders that are the same in every row.
    columns: tuple[str, ...] = ()
    constants: dict[str, str] = {}
    schema: dict[str, Any] | None = None
    # To a function that takes (category, clue).
    gives_category: bool = True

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
        own = self.constants | {name: _as_prose(question.fields[name]) for name in self.columns}
        text, *rest = _pieces(self.template, tuple(own), *empty)
        values |= own
        asked = text + "".join(
            values[name] + after for name, after in zip(rest[::2], rest[1::2], strict=True)
        )
        system = (Message("system", self.system),) if self.system else ()
        turns = _with_question(question, asked)
        return Request(
            (*system * (turns[0].role != "system"), *self.example, *turns),
            tools=question.tools,
            answer_tokens=self.answer_tokens,
            schema=self.schema,
            optional=("schema",) if self.schema else (),
            fields={"category": question.category * self.gives_category, "clue": in_full(question)},
        )


def _with_question(question: Question, asked: str) -> list[Message]:
    """In a conversation, the wording is that of the user's last turn."""
    turns = list(question.turns) or [Message("user", "")]
    at = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=0)
    is_as_written = question.turns and asked.strip() == question.text
    text = turns[at].content if is_as_written else asked
    turns[at] = replace(turns[at], content=text, pictures=(*turns[at].pictures, *question.pictures))
    return turns


def pictures_of(question: Question) -> tuple[Picture, ...]:
    return (*(one for turn in question.turns for one in turn.pictures), *question.pictures)


def other_turns(question: Question) -> str:
    """A conversation without the question itself, as text."""
    last = len(question.turns) - 1
    return "\n".join(
        " ".join([f"[{turn.role}]", turn.content, *shown_calls(turn.calls)]).strip()
        for at, turn in enumerate(question.turns)
        if at < last or turn.role != "user"
    )


def _as_prose(cell: Any) -> str:
    is_texts = isinstance(cell, list | tuple) and all(isinstance(item, str) for item in cell)
    return "\n".join(cell) if is_texts else text_of(cell)


@lru_cache(maxsize=64)
def _pieces(template: str, names: tuple[str, ...] = (), *empty: str) -> list[str]:
    """Text and placeholders in turn, without the lines that hold an `empty` placeholder."""
    name = f"(?:{'|'.join([*map(re.escape, names), '[A-Za-z_]+'])})"
    # Doubled braces, and those of a LaTeX command, are text.
    pattern = re.compile(rf"\{{(\{{{name}\}})\}}|(\\[A-Za-z]+\{{[A-Za-z_]+\}})|\{{({name})\}}")
    lines = [
        line for line in template.split("\n") if not any(f"{{{one}}}" in line for one in empty)
    ]
    pieces = [""]
    # Splitting gives text, then the pattern's three groups, and so on.
    for place, part in enumerate(pattern.split("\n".join(lines))):
        if part and place % 4 == 3:
            pieces += [part, ""]
        else:
            pieces[-1] += part or ""
    return pieces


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
# For every question of a file in which some have several right options, so as not to say which.
SEVERAL = Prompt(
    system="Answer the multiple-choice question. One option or several may be right. If it needs "
    'working out, do that first. End with a line that starts with "Answer:" and holds the letter '
    "of every right option, with commas between them.",
    template=CHOICE.template,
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


def has_several_right(question: Question) -> bool:
    return bool(question.choices) and len(question.answers) > 1


def built_in(style: Style, questions: list[Question], *, long_references: bool) -> Prompts:
    if style == "jeopardy":
        return Prompts(JEOPARDY, JEOPARDY)
    if style == "choice" and not all(question.choices for question in questions):
        raise InputError(
            "--style choice needs options for every question. Name their columns with "
            "--columns choices=…, or leave --style out."
        )
    free = EXPLAINED if long_references else PLAIN
    if any(map(has_several_right, questions)):
        return Prompts(free, SEVERAL)
    is_overridden = style == "plain" and all(question.choices for question in questions)
    return Prompts(free, PLAIN if is_overridden else CHOICE)


def from_template(
    template: str,
    questions: Sequence[Question],
    columns: Sequence[str] = (),
    roles: Mapping[str, str] = {},
    constants: Mapping[str, str] = {},
) -> Prompts:
    """The user's own wording, sent as the only message. Other braces stay as written.

    `roles` has the header of each column that a usual placeholder stands for.
    """
    # A usual placeholder keeps its meaning, unless only a column can give it one.
    others = [c for c in columns if c not in _PLACEHOLDERS or c not in {*roles, "clue"}]
    used, known = set(_pieces(template, (*others,))[1::2]), [*_PLACEHOLDERS, *others, *constants]
    for name in sorted(used.difference(known)):
        nearest = difflib.get_close_matches(name.lower(), known, n=1)
        shown = ", ".join(f"{{{one}}}" for one in nearest or known[:30] if one)
        raise InputError(
            f"The prompt has an unknown placeholder, {{{name}}}. "
            f"Use {shown}, or double its braces to keep it as text."
        )
    named = tuple(sorted(used.intersection(others).difference(constants)))
    if not (named or used & {"question", "clue"} or _differ_by_picture_alone(questions)):
        raise InputError("The prompt needs a {question} placeholder, or a {column} of the file.")
    for name in ("choices", "context"):
        is_shown = name in used or (name in roles and used.issuperset(roles[name].split("+")))
        if not is_shown and any(_lacks(question, name) for question in questions):
            raise InputError(f"The questions have {name}, so the prompt needs {{{name}}}.")
    fixed = {name: text for name, text in constants.items() if name in used}
    prompt = Prompt(template.strip(), columns=named, constants=fixed)
    return Prompts(prompt, prompt)


def _differ_by_picture_alone(questions: Sequence[Question]) -> bool:
    return all(one.pictures for one in questions) and len({one.text for one in questions}) == 1


def _lacks(question: Question, part: str) -> bool:
    """Whether its text alone leaves that part out."""
    if part == "choices" and question.choices == inline_options(question.text)[1]:
        return False
    return bool(getattr(question, part))


def sent_by(prompt: Prompt, roles: Mapping[str, str]) -> list[str]:
    """The headers of the columns that it sends."""
    used = _pieces(prompt.template, prompt.columns)[1::2]
    own = (
        name if name in prompt.columns else roles.get({"clue": "question"}.get(name, name))
        for name in used
    )
    return list(dict.fromkeys(filter(None, own)))


def ideal_reply(question: Question, prompt: Prompt, style: Style, *, is_set: bool = False) -> str:
    """The key, in the form that the prompt asks for."""
    if is_set:
        return json.dumps(question.answers, ensure_ascii=False)
    answer = question.answers[0]
    if has_several_right(question):
        answer = ", ".join(question.answers)
    elif question.choices:
        option = question.choices[ord(answer) - ord("A")]
        answer = option if style == "jeopardy" else f"{answer}. {option}"
    if style == "jeopardy":
        return f"{'' if _OPENER.match(answer) else 'What is '}{answer.removesuffix('?')}?"
    return (
        f"Answer: {answer}"
        if prompt.system in (PLAIN.system, CHOICE.system, SEVERAL.system)
        else answer
    )


def lettered(choices: tuple[str, ...]) -> str:
    """Another tool's log may have more options than there are letters."""
    marks = itertools.chain(ascii_uppercase, itertools.count(len(ascii_uppercase) + 1))
    return "\n".join(f"{mark}. {text}" for mark, text in zip(marks, choices, strict=False))


def in_full(question: Question) -> str:
    """The question with its context and options, for those who take it as one text."""
    if not (question.context or question.choices or question.turns):
        return question.text
    parts = other_turns(question), question.context, question.text, lettered(question.choices)
    return "\n".join(filter(None, parts))
