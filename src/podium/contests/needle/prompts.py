"""The wording around a haystack."""

import re

from msgspec.structs import replace

from podium.errors import InputError
from podium.records import Message, Record, Request

SYSTEM = "You answer questions about a document. Be brief and direct."
# The document comes first, so that cells share as long an opening as they can.
TEMPLATE = (
    "Document:\n{context}\n\nQuestion: {question}\n"
    "Answer concisely, with only what the document says."
)
_PLACEHOLDER = re.compile(r"\{(context|question)\}")
_ANSWER_TOKENS = 200


class Wording(Record, frozen=True):
    template: str
    system: str
    # A preset's sampling. A service that refuses either does without it.
    temperature: float | None = None
    repetition_penalty: float | None = None
    max_tokens: int | None = None

    def request(self, context: str, question: str) -> Request:
        values = {"context": context, "question": question}
        asked = Message("user", _PLACEHOLDER.sub(lambda match: values[match[1]], self.template))
        return Request(
            (Message("system", self.system), asked) if self.system else (asked,),
            temperature=self.temperature,
            repetition_penalty=self.repetition_penalty,
            max_tokens=self.max_tokens,
            answer_tokens=_ANSWER_TOKENS,
            optional=("temperature", "repetition_penalty"),
        )

    def probe(self, context: str) -> Request:
        return replace(self.request(context, "Reply with the word OK."), answer_tokens=8)


def check_template(template: str) -> str:
    names = _PLACEHOLDER.findall(template)
    if names.count("context") != 1 or "question" not in names:
        raise InputError("The prompt needs {context} exactly once, and {question}.")
    return template
