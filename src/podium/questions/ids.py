"""A question's id, which follows from its content."""

import hashlib
import unicodedata
from collections import Counter, defaultdict

import msgspec

from podium.questions.drafts import Draft


def question_ids(drafts: list[Draft]) -> list[str]:
    ids = list(map(_digest, drafts))
    repeated = {digest for digest, count in Counter(ids).items() if count > 1}
    groups = defaultdict(list)
    for place, digest in enumerate(ids):
        if digest in repeated:
            groups[digest].append(place)
    for digest, places in groups.items():
        # By content and not by row, so that sorting the file does not swap two repeats.
        places.sort(key=lambda place: _differences(drafts[place]))
        for count, place in enumerate(places[1:], 2):
            ids[place] = f"{digest}-{count}"
    return ids


def _digest(draft: Draft) -> str:
    parts = draft.turns, draft.pictures, draft.tools
    beside = [msgspec.json.encode(parts, order="deterministic").decode()] if any(parts) else []
    content = "\x1f".join(
        (draft.category, draft.text, draft.context, *sorted(draft.options), *draft.named, *beside)
    )
    return hashlib.blake2b(
        unicodedata.normalize("NFC", content).encode(), digest_size=8
    ).hexdigest()


def _differences(draft: Draft) -> tuple[object, ...]:
    return draft.answers, draft.options, draft.date, draft.value
