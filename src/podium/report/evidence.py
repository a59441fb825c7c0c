"""Packs every question and reply for a page's browser, which unpacks only what is looked at."""

import base64
import gzip
import io
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from podium.engine.reader import JournalReader
from podium.questions.tools import shown_calls
from podium.records import Message
from podium.report.answers import AnswerRow, redacted
from podium.text import printable

_QUESTIONS_PER_PACK = 100
_METHODS = {"rule": "By rule", "estimate": "Estimated from the wording", "model": "By the judge"}


class Evidence(NamedTuple):
    # Base64 of gzipped JSON: every question with its replies, and then prompts and reasoning.
    questions: str
    details: list[str]
    questions_per_pack: int = _QUESTIONS_PER_PACK


def pack_evidence(
    answers: Iterable[AnswerRow],
    journal: JournalReader | None,
    *,
    redact: bool,
    prompt_of: Callable[[AnswerRow], Sequence[Message]] | None = None,
) -> Evidence:
    """Prompts and reasoning come from the journal; `prompt_of` stands in for very long prompts."""
    by_question = defaultdict(list)
    for answer in answers:
        by_question[answer["question_id"]].append(answer)
    return pack_questions(by_question.values(), journal, redact=redact, prompt_of=prompt_of)


def pack_questions(
    questions: Iterable[Sequence[AnswerRow]],
    journal: JournalReader | None,
    *,
    redact: bool,
    prompt_of: Callable[[AnswerRow], Sequence[Message]] | None = None,
) -> Evidence:
    """From the answers to one question after another, of which only a few are held at a time."""
    details, packed, seen = [], io.BytesIO(), Counter[str]()
    remaining = iter(questions)
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as stream:
        stream.write(b"[")
        while batch := list(itertools.islice(remaining, _QUESTIONS_PER_PACK)):
            stream.write(b"," * bool(seen))
            shown = [_question(answers, redact) for answers in batch]
            for question in shown:
                seen[link := question["id"]] += 1
                question["id"] = f"{link}.{seen[link]}" if seen[link] > 1 else link
            stream.write(msgspec.json.encode(shown)[1:-1])
            if journal and not redact:
                details.append(_pack([_details(answers, journal, prompt_of) for answers in batch]))
        stream.write(b"]")
    return Evidence(base64.b64encode(packed.getvalue()).decode(), details)


def _question(answers: Sequence[AnswerRow], redact: bool) -> dict[str, Any]:
    differ = len({one["compared"] for one in answers if one.get("outcome") == "answered"}) > 1
    worths = _worths(answers)
    if redact:
        answers = list(map(redacted, answers))
    first = answers[0]
    is_repeated = any(one.get("repeat") for one in answers)
    options = [f"{chr(ord('A') + n)}. {text}" for n, text in enumerate(first.get("choices") or ())]
    return {
        "id": str(first["question_id"]),
        "row": first.get("row"),
        "category": first.get("category"),
        "context": _shown("\n".join(filter(None, map(first.get, ("conversation", "context"))))),
        **({"pictures": first["pictures"]} if first.get("pictures") else {}),
        "text": _shown("\n".join(filter(None, [first.get("question"), *options]))),
        "answer": _shown(" | ".join(first.get("expected_calls") or first.get("answers") or ())),
        "differ": differ,
        "replies": [
            [
                one["contestant"],
                one.get("outcome"),
                _shown(one["response"]),
                _shown(_note(one, first, is_repeated)),
                worth,
                *filter(None, [_shown(one.get("final"))]),
            ]
            for one, worth in zip(answers, worths, strict=True)
        ],
    }


def _worths(answers: Sequence[AnswerRow]) -> list[Any]:
    """What two seats' replies are compared by. None where a reply is unscored.

    That is a score; in a duel, the points `against` each opponent; and without an answer key, a
    name that equal answers share, which gives no text away.
    """
    alike: dict[Any, str] = {}

    def worth(one: AnswerRow) -> Any:
        if "against" in one:
            return one["against"]
        if one.get("outcome") in ("failed", None):
            return None
        if "compared" in one:
            return alike.setdefault(one["compared"] or None, str(len(alike)))
        return one.get("score") or int(one["outcome"] == "right")

    return list(map(worth, answers))


def _note(answer: AnswerRow, first: AnswerRow, is_repeated: bool) -> str:
    """The question is shown as `first` had it, and another run may have had another key."""
    own = answer.get("answers")
    key = f"Its key: {' | '.join(own)}" if own and own != first.get("answers") else ""
    # What tells one contestant's replies to the same question apart.
    occasion = answer.get("occasion") or (f"Repeat {answer['repeat'] + 1}" if is_repeated else "")
    share = f"Scores {answer['score']:.0%}" if 0 < (answer.get("score") or 0) < 1 else ""
    return "\n".join(filter(None, [occasion, key, share, _how(answer)]))


def _how(answer: AnswerRow) -> str:
    method = _METHODS.get(answer.get("method") or "")
    basis = answer.get("cause") if answer.get("outcome") in ("failed", "no_answer") else method
    return ": ".join(filter(None, dict.fromkeys([basis, answer.get("reason")])))


def _details(
    answers: Sequence[AnswerRow],
    journal: JournalReader,
    prompt_of: Callable[[AnswerRow], Sequence[Message]] | None,
) -> list[tuple[str, list[str], str]]:
    """Each kind of text, whose it is, and the text. Seats mostly share one prompt."""
    seats: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for answer in answers:
        key = answer.get("call")
        if prompt_of:
            messages = prompt_of(answer)
        else:
            messages = request.messages if key and (request := journal.request(key)) else ()
        texts = {
            "Prompt": "\n\n".join(
                "\n".join([f"[{m.role}]", m.content, *shown_calls(m.calls)]) for m in messages
            ),
            "Retrieved": "\n\n".join(answer.get("retrieved") or ()),
            "Explanation": answer.get("explanation"),
            "Reasoning": reply.reasoning if key and (reply := journal.reply(key)) else "",
        }
        for kind, text in texts.items():
            if text:
                seats[kind, text][answer["contestant"]] = None
    return [(kind, list(names), printable(text)) for (kind, text), names in seats.items()]


def _shown(text: str | None) -> str | None:
    return text and printable(text.replace("\r\n", "\n"))


def _pack(value: object) -> str:
    return base64.b64encode(gzip.compress(msgspec.json.encode(value), 6, mtime=0)).decode()
