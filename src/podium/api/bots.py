"""The built-in players, `bot/NAME`, by the contest that they can play."""

from collections.abc import Mapping

from podium.api.validation import suggest
from podium.contests.jeopardy.simulated import PERSONAS
from podium.contests.tictactoe.bots import STRATEGIES, refuse_prompt
from podium.errors import InputError
from podium.models.bot import Behaviour, Bot

BOTS: dict[str, Mapping[str, Behaviour]] = {
    "jeopardy": PERSONAS,
    "tictactoe": dict.fromkeys(STRATEGIES, refuse_prompt),
}


def open_bot(name: str, contest: str | None) -> Bot:
    """With no contest, as for `podium check`, any bot will do."""
    homes = [home for home, bots in BOTS.items() if name in bots]
    if not homes:
        known = BOTS.get(contest or "") or [known for bots in BOTS.values() for known in bots]
        raise InputError(f"There is no bot/{name}. {suggest(name, known)}")
    if contest is not None and contest not in homes:
        raise InputError(f"bot/{name} can only be a contestant in podium {homes[0]}.")
    return Bot(name, BOTS[contest or homes[0]][name])
