"""Helpers for tests that call an adapter."""

import pytest

from podium.records import Message, Request

KEY = "sk-planted/0123456789abcdef"


def ask(text="Name a fruit.", **settings):
    return Request((Message("system", "Be brief."), Message("user", text)), **settings)


async def failure(model, kind, request=None):
    with pytest.raises(kind) as caught:
        await model.complete(request or ask())
    return caught.value
