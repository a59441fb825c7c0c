"""Keeps a model's thinking apart from its answer."""

import re

from msgspec.structs import replace

from podium.records import Reply

_NAMES = "think|thinking|thought|reasoning"
_OPENING = re.compile(rf"\s*<({_NAMES})>", re.IGNORECASE)
_BARE_CLOSING = re.compile("</think>", re.IGNORECASE)
_LATER_BLOCK = re.compile("<(think)>", re.IGNORECASE)
# Other families' marks for the start and the end of reasoning, which opens a reply.
_OTHER_MARKS = {
    r"\[THINK\]": r"\[/THINK\]",
    r"<\|channel>thought": r"<channel\|>",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<seed:think>": r"</seed:think>",
    r"◁think▷": r"◁/think▷",
    # gpt-oss, with its control tokens and as a server that hides them gives it.
    r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)<\|message\|>": (
        r"(?:<\|end\|>\s*)?(?:<\|start\|>)?(?:assistant)?<\|channel\|>final.{0,40}?<\|message\|>"
    ),
    r"analysis(?=[\s\S]*assistantfinal)": r"assistantfinal",
}
_OTHER_OPENING = re.compile(rf"\s*(?:{'|'.join(_OTHER_MARKS)})")
_LATER_OPENING = re.compile("|".join(list(_OTHER_MARKS)[:-1]))
_OTHER_CLOSING = re.compile("|".join(_OTHER_MARKS.values()))
_CLOSING_SIGN = re.compile(r"THINK\]|\|>|:think>|▷|assistantfinal")
_TURN_END = re.compile(r"<\|(?:return|end)\|>\s*$")
# In the chat template of a model that thinks, and the room that its thoughts are given.
THINKING_SIGNS = re.compile(r"</?think>|enable_thinking|reasoning_effort")
THINKING_TOKENS = 8192
# A tokenizer may flag these as special, and a reply must keep them.
MARK_TOKENS = frozenset(
    {"<think>", "</think>", "[THINK]", "[/THINK]", "<|channel>", "<channel|>"}
    | {"<|channel|>", "<|message|>", "<seed:think>", "</seed:think>"}
)


def split_reasoning(text: str) -> tuple[str, str, bool]:
    """Return the answer, the reasoning, and whether every reasoning block was closed."""
    start = _OTHER_OPENING.match(text)
    if start or (_CLOSING_SIGN.search(text) and _OTHER_CLOSING.search(text)):
        thought, *rest = _OTHER_CLOSING.split(text[start.end() if start else 0 :], maxsplit=1)
        if not rest:
            return "", thought.strip(), False
        # Any further block is one that the rule for <think> can take.
        later = _OTHER_CLOSING.sub("</think>", _LATER_OPENING.sub("<think>", rest[0]))
        said, more, closed = split_reasoning(_TURN_END.sub("", later))
        return said, "\n\n".join(filter(None, [thought.strip(), more])), closed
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
