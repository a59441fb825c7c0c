"""Questions as conversations to train on."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import to_builtins
from msgspec.structs import replace

from podium.engine.cost import estimate_prompt_tokens
from podium.questions import selection
from podium.questions.prompts import Prompts, Style, ideal_reply
from podium.questions.split import without_repeats
from podium.records import Message, Question, Request

# Validation takes a tenth as many questions as training, up to this number.
_MOST_VALIDATION = 100


@dataclass(frozen=True)
class Example:
    question: Question
    prompt: tuple[Message, ...]
    answer: str

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.prompt, Message("assistant", self.answer))


@dataclass(frozen=True)
class Examples:
    training: list[Example]
    validation: list[Example]

    @property
    def digest(self) -> str:
        both = f"{as_lines(self.training)}\n{as_lines(self.validation)}"
        return hashlib.sha256(both.encode()).hexdigest()[:16]

    @property
    def estimated_tokens(self) -> int:
        """Of one pass over the training examples."""
        return sum(estimate_prompt_tokens(Request(one.messages)) for one in self.training)


def draw(
    questions: list[Question], n: int, seed: int, *, validates: bool
) -> tuple[list[Question], list[Question]]:
    """Up to n questions to train on, and others to watch the loss with."""
    held = min(min(n, len(questions)) // 10, _MOST_VALIDATION) if validates else 0
    # Spares take the place of any that repeat a training question.
    drawn = selection.sample(questions, n + 3 * held, seed)
    size = min(n, len(questions) - held)
    return drawn[:size], without_repeats(drawn[size:], of=drawn[:size])[:held]


def as_example(question: Question, wording: Prompts, style: Style, system: str | None) -> Example:
    """In the quiz's words, less the worked example: the training itself shows the form."""
    prompt = wording.choice if question.choices else wording.free
    answer = ideal_reply(question, prompt, style)
    messages = replace(prompt, example=()).request(question).messages
    if question.turns and not (prompt.system or prompt.example):
        # A conversation is trained on as it is written.
        answer = (
            question.answers[0] if not question.choices or len(question.answers) == 1 else answer
        )
    if system is not None:
        own = (Message("system", system),) if system else ()
        messages = (*own, *(turn for turn in messages if turn.role != "system"))
    return Example(question, messages, answer)


def as_lines(examples: Sequence[Example]) -> str:
    """JSON Lines in ASCII, since some readers take Unicode's line separators for a line's end."""
    return "".join(json.dumps({"messages": to_builtins(one.messages)}) + "\n" for one in examples)
