"""Bounds on a prompt's tokens: to size a window, and to notice a cut that a server kept quiet."""

import json
import re

from podium.errors import CallError, Cause
from podium.models.chat_format import chat_tools
from podium.records import Reply, Request

# No window is smaller, so a lower count is a gateway's placeholder.
_SMALLEST_WINDOW = 128
# For the few tokens that do span a space.
_MARGIN = 0.8
_WORD = re.compile(r"\w\S*")
# Kana and Chinese characters, which are written without spaces.
_UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]+")
_MOST_CHARACTERS_PER_TOKEN = 4
_BYTES_PER_TOKEN = 3
TEMPLATE_TOKENS = 256
# A picture's tokens depend on the model and on its size: enough for most, and for any.
_PICTURE_TOKENS, _MOST_PICTURE_TOKENS = 2048, 16_384


def fewest_tokens(request: Request) -> float:
    """A floor, not an estimate: tokenizers split at spaces, however repetitive the text."""
    text = "\n".join(message.content for message in request.messages)
    unspaced = 0 if text.isascii() else sum(map(len, _UNSPACED.findall(text)))
    return _MARGIN * max(_WORD.subn("", text)[1], unspaced / _MOST_CHARACTERS_PER_TOKEN)


def prompt_tokens(request: Request) -> tuple[int, int]:
    """The likely count and the highest. No text has more tokens than bytes."""
    texts = [message.content for message in request.messages]
    texts += [call.name + call.arguments for one in request.messages for call in one.calls]
    texts += map(json.dumps, chat_tools(request.tools))
    size = sum(len(text.encode()) for text in texts)
    pictures = sum(len(message.pictures) for message in request.messages)
    # A template explains how to call a tool.
    advice = TEMPLATE_TOKENS if request.tools else 0
    return (
        size // _BYTES_PER_TOKEN + advice + pictures * _PICTURE_TOKENS,
        size + advice + pictures * _MOST_PICTURE_TOKENS,
    )


def fail_if_hopeless(request: Request, trained_length: int) -> None:
    """The largest window takes much memory, so it is not loaded for a prompt that cannot fit."""
    if 0 < trained_length < fewest_tokens(request):
        most = f"{trained_length:,} tokens"
        raise CallError(Cause.OVERFLOW, f"The prompt is longer than the model's {most}.")


def cut_prompt(tokens_read: int) -> CallError:
    return CallError(
        Cause.TRUNCATED,
        f"The server cut the prompt to {tokens_read:,} tokens. "
        "Give the model a larger context window, or send less.",
    )


def fail_if_cut(request: Request, reply: Reply) -> None:
    usage = reply.usage
    if usage is None or usage.input_tokens < _SMALLEST_WINDOW:
        return
    # Some gateways leave cached tokens out of the input.
    most_read = usage.input_tokens + usage.cached_tokens + usage.cache_write_tokens
    # Counting words is slow on a long prompt, and a word needs a space before it.
    texts = [message.content for message in request.messages]
    if all(map(str.isascii, texts)) and most_read > sum(
        t.count(" ") + t.count("\n") for t in texts
    ):
        return
    if most_read < fewest_tokens(request):
        raise cut_prompt(usage.input_tokens).billing(reply)
