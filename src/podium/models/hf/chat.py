"""Turns messages into a model's tokens, and its tokens back into text."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from jinja2 import TemplateError

from podium.errors import CallError, Cause
from podium.models.bare import NEXT_TURN, raw_text, transcript
from podium.models.reasoning import MARK_TOKENS, THINKING_SIGNS
from podium.records import Message, Request
from podium.text import shorten, well_formed

_THINKING_TAGS = ("<think>", "</think>")
_MARKUP = re.compile(r"<.+>|\[.+\]")
_TEMPLATE_FAULTS = (TemplateError, TypeError, ValueError)
_PRIVATE_USE = 0xF0000
_PROBE = "Mind the gap"


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    # The reply's first characters, where the template wrote them.
    opening: str = ""
    thinks: bool = False
    stop: tuple[str, ...] = ()
    # The tokens of each allowed reply, and those that end a turn besides the model's end tokens.
    replies: dict[str, list[int]] = field(default_factory=dict)
    line_breaks: tuple[int, ...] = ()


class Chat:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._template: str = tokenizer.get_chat_template() if tokenizer.chat_template else ""
        added = tokenizer.added_tokens_decoder
        self._hidden = {
            index
            for index, token in added.items()
            if token.special and token.content not in MARK_TOKENS
        }
        # Some tokenizers do not flag their turn markers as special.
        controls = [
            re.escape(token.content)
            for token in added.values()
            if len(token.content) > 1 and (token.special or _MARKUP.fullmatch(token.content))
        ]
        self._control_start = re.compile(f"(?={'|'.join(controls) or '(?!)'}).", re.DOTALL)
        self._takes_system = not self._template or self._shows_system_role()

    def prompt_for(self, request: Request, arguments: dict[str, Any]) -> Prompt:
        if request.raw:
            return self._bare(well_formed(raw_text(request)), request.allowed)
        return self.prompt(request.messages, arguments, request.allowed)

    def prompt(
        self,
        messages: tuple[Message, ...],
        arguments: dict[str, Any],
        allowed: tuple[str, ...] = (),
    ) -> Prompt:
        if not self._takes_system:
            messages = _fold_system(messages)
        # A seam inside each control string keeps the tokenizer from seeing it as one token.
        texts = [*(message.content for message in messages), *allowed]
        seam = next(
            mark
            for mark in map(chr, count(_PRIVATE_USE))
            if not any(mark in text for text in texts)
        )

        def seamed(text: str) -> str:
            return self._control_start.sub(rf"\g<0>{seam}", well_formed(text))

        def replies(space: str) -> dict[str, list[int]]:
            return {
                reply: self._encode_pieces(["", *(space + seamed(reply)).split(seam)])
                for reply in allowed
            }

        turns = [Message(turn.role, seamed(turn.content)) for turn in messages]
        if not self._template:
            tokens = self._encode_pieces(transcript(turns).split(seam))
            return Prompt(
                self._start_tokens() + tokens,
                stop=NEXT_TURN,
                replies=replies(" "),
                line_breaks=self._line_breaks(),
            )
        try:
            text = self._render(turns, arguments)
        except _TEMPLATE_FAULTS as error:
            reason = shorten(str(error), 200)
            raise CallError(Cause.REJECTED, f"The chat template refused: {reason}") from None
        if allowed:
            text = self._up_to_the_answer(text, turns, arguments)
            # A space belongs to the token of the word after it.
            head = text.rstrip(" ")
            return Prompt(self._encode_pieces(head.split(seam)), replies=replies(text[len(head) :]))
        opening, closing = _THINKING_TAGS
        end = text.rstrip()
        return Prompt(
            self._encode_pieces(text.split(seam)),
            opening=opening if end.endswith(opening) else "",
            # A template turns thinking off by writing an empty block.
            thinks=bool(THINKING_SIGNS.search(self._template)) and not end.endswith(closing),
        )

    def decode(self, tokens: list[int]) -> str:
        shown = [token for token in tokens if token not in self._hidden]
        return str(self._tokenizer.decode(shown, clean_up_tokenization_spaces=False))

    def end_of_turn(self, end_tokens: set[int], arguments: dict[str, Any]) -> int:
        """Of a model's end tokens, the one that its template closes a reply with."""
        if self._template:
            with suppress(*_TEMPLATE_FAULTS, StopIteration):
                turns = [Message("user", "Hi"), Message("assistant", _PROBE)]
                after = self._render(turns, arguments, done=True).rpartition(_PROBE)[2]
                return next(token for token in self._encode(after) if token in end_tokens)
        usual: int | None = self._tokenizer.eos_token_id
        return usual if usual in end_tokens else min(end_tokens)

    def _bare(self, text: str, allowed: tuple[str, ...]) -> Prompt:
        """Special tokens count as such, so that a user can write a template out by hand."""
        # A space belongs to the token of the word after it.
        head = text.rstrip(" ") if allowed else text
        space = text[len(head) :] or ("" if text[-1:].isspace() else " ")
        tokens, start = self._encode(head), self._start_tokens()
        return Prompt(
            tokens if tokens[:1] == start else start + tokens,
            replies={reply: self._encode_pieces(["", space + reply]) for reply in allowed},
            line_breaks=self._line_breaks(),
        )

    def _line_breaks(self) -> tuple[int, ...]:
        return self._encode("\n")[-1], self._encode("\n\n")[-1]

    def _up_to_the_answer(self, text: str, turns: list[Message], arguments: dict[str, Any]) -> str:
        """The prompt, with whatever the model writes before an answer, and no thoughts."""
        with suppress(*_TEMPLATE_FAULTS):
            answered = self._render([*turns, Message("assistant", _PROBE)], arguments, done=True)
            if answered.startswith(text) and _PROBE in answered[len(text) :]:
                text = answered[: answered.index(_PROBE, len(text))]
        opening, closing = _THINKING_TAGS
        if text.rstrip().endswith(opening):
            return f"{text.rstrip()}\n\n{closing}\n\n"
        if closing in self._template and not text.rstrip().endswith(closing):
            return f"{text}{opening}\n\n{closing}\n\n"
        return text

    def _render(
        self, messages: list[Message], arguments: dict[str, Any], done: bool = False
    ) -> str:
        turns = [{"role": message.role, "content": message.content} for message in messages]
        return str(
            self._tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=not done, **arguments
            )
        )

    def _shows_system_role(self) -> bool:
        """Some templates refuse a system message, and some leave it out without a word."""
        try:
            return _PROBE in self._render([Message("system", _PROBE), Message("user", "Hi")], {})
        except TemplateError:
            return False

    def _start_tokens(self) -> list[int]:
        start = [self._tokenizer.bos_token_id]
        return start if self._tokenizer.encode("a")[:1] == start else []

    def _encode_pieces(self, pieces: list[str]) -> list[int]:
        tokens = self._encode(pieces[0])
        for piece in pieces[1:]:
            # SentencePiece puts a space before a text's first word, so something else goes first.
            lead, led = self._encode("\n"), self._encode("\n" + piece)
            tokens += led[len(lead) :] if led[: len(lead)] == lead else self._encode(piece)
        return tokens

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, truncation=False))


def _fold_system(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    system = [message.content for message in messages if message.role == "system"]
    turns = [message for message in messages if message.role != "system"]
    if system and turns and turns[0].role == "user":
        system.append(turns.pop(0).content)
    return (Message("user", "\n\n".join(system)), *turns) if system else messages
