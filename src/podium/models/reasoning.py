"""Keeps a model's thinking apart from its answer."""

import re

from msgspec.structs import replace

from podium.records import Reply

_NAMES = "think|thinking|thought|reasoning"
_OPENING = re.compile(rf"\s*<({_NAMES})>", re.IGNORECASE)
_BARE_CLOSING = re.compile("</think>", re.IGNORECASE)
_LATER_BLOCK = re.compile("<(think)>", re.IGNORECASE)


def split_reasoning(text: str) -> tuple[str, str, bool]:
    """Return the answer, the reasoning, and whether every reasoning block was closed."""
    if "<" not in text:
        return text.strip(), "", True
    answer, thoughts, position = [], [], 0
    # Some chat templates write the opening tag themselves, so a reply has only the closing one.
    closing = _BARE_CLOSING.search(text)
    if closing and not _LATER_BLOCK.search(text, 0, closing.start()):
        thoughts.append(text[: closing.start()])
        position = closing.end()
    closed = True
    while opening := _OPENING.match(text, position) or _LATER_BLOCK.search(text, position):
        closing = re.compile(f"</{opening[1]}>", re.IGNORECASE).search(text, opening.end())
        before = text[position : opening.start()]
        if closing is None and before.strip() and not before.rstrip(" ").endswith("\n"):
            break  # An answer that mentions the tag in a sentence.
        answer.append(before)
        if closing is None:
            thoughts.append(text[opening.end() :])
            position, closed = len(text), False
            break
        thoughts.append(text[opening.end() : closing.start()])
        position = closing.end()
    answer.append(text[position:])
    return "".join(answer).strip(), "\n\n".join(filter(None, map(str.strip, thoughts))), closed


def with_reasoning_apart(reply: Reply) -> Reply:
    """Move tagged reasoning out of the text. A block that never closes means it was cut off."""
    answer, thoughts, closed = split_reasoning(reply.text)
    if answer == reply.text:
        return reply
    return replace(
        reply,
        text=answer,
        reasoning="\n\n".join(filter(None, [reply.reasoning, thoughts])),
        ending="cut_off" if not closed and reply.ending == "finished" else reply.ending,
    )
