"""Messages as one text, for a model that is asked without a chat template."""

from collections.abc import Sequence

from msgspec.structs import replace

from podium.models.parts import parts_of, require_text_only
from podium.records import Message, Request

_LABELS = {"system": "", "user": "User: ", "assistant": "Assistant: "}
# A base model has no end-of-turn token: it goes on to the next turn, or to endless blank lines.
NEXT_TURN = ("\nUser:", "\nAssistant:", "\n\n\n\n")


def transcript(messages: Sequence[Message]) -> str:
    return "\n\n".join([*(_LABELS[turn.role] + turn.content for turn in messages), "Assistant:"])


def as_raw(request: Request, *, labelled: bool = False) -> Request:
    """One turn follows any system prompt as it is. Several need labels to say who spoke."""
    # The limit is always named, since a completion endpoint's own may be 16 tokens.
    request = replace(request, raw=True, max_tokens=request.max_tokens or request.answer_tokens)
    if parts_of(request):
        return request  # Whole, so that it is refused.
    text, params = raw_text(request), request.params
    if isinstance(stop := params.get("stop"), str):
        # Ollama refuses a lone string, and llama.cpp's completions ignore one.
        params = params | {"stop": [stop]}
    if labelled or sum(message.role != "system" for message in request.messages) > 1:
        text, params = transcript(request.messages), {"stop": list(NEXT_TURN)} | params
    return replace(request, messages=(Message("user", text),), params=params)


def raw_text(request: Request) -> str:
    require_text_only(request, "A raw seat")
    return "\n\n".join(message.content for message in request.messages)
