"""The values that pass between layers.

They are stored in run folders as JSON, with defaults left out. So a field may be added if it has
a default, but none may be renamed, and no default may change.
"""

import datetime
import hashlib
import re
from typing import Any, Literal

from msgspec import Struct, field, json


class Record(Struct, frozen=True, omit_defaults=True):
    """Base of everything that is stored."""


class Picture(Record, frozen=True):
    """A run's file, by its hash; or a web address, which is passed on and never fetched."""

    hash: str = ""
    media_type: str = ""
    url: str = ""
    # Filled in only on the way to a model.
    data: bytes = b""


class Tool(Record, frozen=True):
    name: str
    description: str = ""
    # A JSON Schema of an object.
    parameters: dict[str, Any] = {}


class ToolCall(Record, frozen=True):
    name: str
    # As the model wrote them, which need not be valid JSON.
    arguments: str = "{}"
    id: str = ""


class Message(Record, frozen=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    # A user's.
    pictures: tuple[Picture, ...] = ()
    # An assistant's; and for a tool's result, the id of the call that it answers.
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""


class Question(Record, frozen=True):
    """One question. With `choices`, `answers` holds the right option's letter.

    `id` comes from the content, so it survives a file being sorted or saved another way;
    `row` is where a person finds the question in the file.
    """

    id: str
    text: str
    answers: tuple[str, ...]
    category: str = ""
    value: int | None = None
    date: datetime.date | None = None
    choices: tuple[str, ...] = ()
    context: str = ""
    row: int = 0
    # Questions with the same one are not independent.
    group: str = ""
    # Every cell of its row by column, the key's too. Kept only where something may need them.
    fields: dict[str, Any] = {}
    # If it is a conversation: all that is sent. `text` is then the user's last turn.
    turns: tuple[Message, ...] = ()
    pictures: tuple[Picture, ...] = ()
    tools: tuple[Tool, ...] = ()

    def __hash__(self) -> int:
        return hash((self.id, self.text, self.answers))


_COPY = re.compile(r"([0-9a-f]{16})-[0-9]+")


def json_hash(
    value: object, length: int = 16, order: Literal["deterministic", "sorted"] | None = None
) -> str:
    """Runs store these, so a caller's arguments must not change."""
    return hashlib.sha256(json.encode(value, order=order)).hexdigest()[:length]


def content_id(question_id: str) -> str:
    """The same for every copy of a question, since copies are no further evidence."""
    copy = "-" in question_id and _COPY.fullmatch(question_id)
    return copy[1] if copy else question_id


LIMIT_PARAMS = (
    *("max_tokens", "max_completion_tokens", "max_new_tokens", "max_gen_len"),
    *("num_predict", "maxTokens", "max_output_tokens"),
)


class Request(Record, frozen=True):
    """What a model is asked. Adapters translate the named fields and send `params` verbatim."""

    messages: tuple[Message, ...]
    temperature: float | None = None
    repetition_penalty: float | None = None
    max_tokens: int | None = None
    # Room for a full answer, reasoning aside: for models that need a limit when none was set.
    answer_tokens: int = 1024
    schema: dict[str, Any] | None = None
    # The only replies wanted. A model that can, picks the likeliest; the prompt must do for others.
    allowed: tuple[str, ...] = ()
    # Names of the fields above that are left out if the service refuses them.
    optional: tuple[str, ...] = ()
    # The question's own parts, by name, for Python functions.
    fields: dict[str, str] = {}
    params: dict[str, Any] = {}
    # The question's row without its key, for a user's application that takes it.
    row: dict[str, Any] | None = None
    seed: int | None = None
    # A game's clock, in seconds. Waiting for a slot or a retry does not count.
    clock_s: float | None = None
    # Offered to the model. Podium never runs one.
    tools: tuple[Tool, ...] = ()
    # Characters from the start of the messages' text, system first, that many calls share.
    cached_opening: int = 0
    # Its one message is the whole prompt, with no chat template around it.
    raw: bool = False

    @property
    def output_limit(self) -> int | None:
        """The user's, under whichever name a service has for it."""
        nested = (self.params.get(name) for name in ("options", "inferenceConfig"))
        for params in (one for one in (*nested, self.params) if isinstance(one, dict)):
            for limit in map(params.get, LIMIT_PARAMS):
                if isinstance(limit, int) and limit > 0:
                    return limit
        return self.max_tokens


BYTES_PER_TOKEN = 4


class Usage(Record, frozen=True):
    """Tokens. Input includes cached and cache-write tokens; output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


Ending = Literal["finished", "cut_off", "refused", "malformed", "late"]


class Reply(Record, frozen=True):
    """What a model said. `text` never holds its reasoning."""

    text: str
    reasoning: str = ""
    ending: Ending = "finished"
    usage: Usage | None = None
    # Mean log-probability of the generated tokens.
    logprob: float | None = None
    # The model's name or version as the service reported it.
    model: str = ""
    # Seconds for the successful attempt. The engine fills it in unless the adapter knows better.
    latency: float | None = None
    # In place of `usage`, for a reply that broke off before the service had counted it.
    estimated_usage: Usage | None = None
    # Dollars, where the service says what it charged.
    charge: float | None = None
    # The tier that the service says it used, such as priority or flex.
    tier: str = ""
    # Only if the request offered tools.
    calls: tuple[ToolCall, ...] = ()
    # If it is reused: when another run paid for it, in seconds since 1970.
    paid_at: float | None = None


class Failure(Record, frozen=True):
    """Why there is no result. It never counts against a model."""

    cause: str
    message: str
    permanent: bool = False


Method = Literal["rule", "estimate", "model"]
LOWEST_RATING, HIGHEST_RATING = 1, 10


class Score(Record, frozen=True):
    """Whether a reply is wholly right (None: undecided), and how that was reached."""

    correct: bool | None
    method: Method
    # The answer that the judge found in the reply.
    extracted: str = ""
    reason: str = ""
    # 1 to 10, where a judge model graded against a long reference.
    rating: int | None = field(default=None, name="score")
    # Where a reply can be partly right.
    share: float | None = None
    # Why there was nothing to score, such as broken JSON.
    no_answer: str = ""
    # Measures to be averaged by name, such as a field's accuracy or another scorer's value.
    parts: dict[str, float] = {}
    # Counts to be summed by name, from which a micro F1 follows.
    counts: dict[str, int] = {}

    @property
    def value(self) -> float | None:
        """From 0 to 1."""
        if self.correct is None:
            return None
        return float(self.correct) if self.share is None else self.share


class SavedAnswer(Record, frozen=True):
    """A reply that was given earlier, to be graded now."""

    question: Question
    response: str
    contestant: str = ""
    repeat: int = 0
    ending: Ending = "finished"
    # A person's verdict, where there is one.
    label: bool | None = None
    # The verdict that a run gave it.
    earlier: Score | None = None
    calls: tuple[ToolCall, ...] = ()
