"""The replay: one HTML file that holds a game and shows it as a TV quiz."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from string import Template

import msgspec

from podium.contests.jeopardy.log import GameLog, ReasoningLog
from podium.report.colors import PALETTE
from podium.report.scripts import policy_hash, shared_scripts

# "<" could end the script element or open a comment in it; some tools end a line at the others.
_JSON_ESCAPES = {"<": "\\u003c", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def render_replay(
    log: GameLog, reasoning: ReasoningLog | None, pictures: Mapping[str, str] = {}
) -> str:
    """The page, to be saved as UTF-8. A redacted log's page never holds reasoning."""
    template, parts = _page()
    game = {"log": log, "reasoning": None if log.redacted else reasoning, "pictures": pictures}
    return template.substitute(parts, game=_script_json(game))


@cache
def _page() -> tuple[Template, dict[str, str]]:
    # The scripts share one scope and only declare things, so their order does not matter.
    shared = f"const PALETTE = {_script_json(PALETTE)};\n{shared_scripts('missing.js')}"
    script = f'"use strict";\n{shared}\n{_joined("scripts", ".js")}\nmain();\n'
    style = _joined("styles", ".css")
    # The page checks the logs that it is given against the same types that Python reads.
    schemas = {"log": msgspec.json.schema(GameLog), "reasoning": msgspec.json.schema(ReasoningLog)}
    return Template(files(__name__).joinpath("page.html").read_text("utf-8")), {
        "script": script,
        "script_hash": policy_hash(script),
        "style": style,
        "style_hash": policy_hash(style),
        "schemas": _script_json(schemas),
    }


def _joined(folder: str, suffix: str) -> str:
    found = sorted(files(__name__).joinpath(folder).iterdir(), key=lambda file: file.name)
    return "\n".join(file.read_text("utf-8") for file in found if file.name.endswith(suffix))


def _script_json(value: object) -> str:
    text = msgspec.json.encode(value).decode()
    for character, escape in _JSON_ESCAPES.items():
        text = text.replace(character, escape)
    return text
