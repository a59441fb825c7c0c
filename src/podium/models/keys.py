"""Keeps keys out of replies and error messages, even when a server echoes them."""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from podium.errors import InputError

# Shorter values are placeholders, such as "EMPTY", and hiding them would damage replies.
_SHORTEST_SECRET = 8
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or another character that no key has.")
    return key or None


def environment_secrets() -> list[str]:
    return [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]


class Scrubber:
    def __init__(self, secrets: Iterable[str | None]) -> None:
        spellings = {
            spelling
            for secret in secrets
            if secret and len(secret) >= _SHORTEST_SECRET
            for spelling in (secret, quote(secret, safe=""), secret.replace("/", r"\/"))
        }
        self._secrets = sorted(spellings, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text
