"""Simulated players, for trying the game offline. They are handed the answer, and throw dice."""

import json
import math
import random
import re
from dataclasses import dataclass

from podium.records import Question, Reply, Request

_GUESSES = ("Zanzibar", "a marmoset", "Nebuchadnezzar", "the bassoon", "Ruritania", "a trebuchet")
_FINAL_DIFFICULTY = 1400
# Optional words and alternatives, which no player would say.
_BRACKETED = re.compile(r"(?:^|\s)\([^()]*\)(?=\s|$)")


def crib(question: Question, value: int) -> dict[str, str]:
    """What a simulated player needs, to be right or wrong on purpose."""
    answer = " ".join(_BRACKETED.sub(" ", question.answers[0]).split()) or question.answers[0]
    letters = [chr(ord("A") + place) for place in range(len(question.choices))]
    wrong = [guess for guess in letters or _GUESSES if guess.lower() not in answer.lower()]
    return {
        "right": answer if letters else f"What is {answer}?",
        "wrong": json.dumps(wrong if letters else [f"What is {guess}?" for guess in wrong]),
        "difficulty": str(value or _FINAL_DIFFICULTY),
    }


@dataclass(frozen=True)
class Persona:
    # On the scale of log-odds: how much it knows, and how much more it believes that it does.
    skill: float
    bravado: float
    buzzes_above: float
    # Where in the legal range its wagers fall, from 0 to 1.
    daring: float
    quips: tuple[str, ...]

    def __call__(self, request: Request) -> Reply:
        rng = random.Random(request.seed)
        if not request.allowed:
            return self._answer(request.fields, rng)
        options = request.allowed
        if options[0].startswith("$") and " for " not in options[0]:
            return Reply(options[round(rng.triangular(0, 1, self.daring) * (len(options) - 1))])
        return Reply(rng.choice(options))

    def _answer(self, fields: dict[str, str], rng: random.Random) -> Reply:
        odds = self.skill - int(fields["difficulty"]) / 900 + rng.gauss(0, 2)
        chance, belief = (1 / (1 + math.exp(-x)) for x in (odds, odds + self.bravado))
        is_right = rng.random() < chance
        said = {
            "response": fields["right"] if is_right else rng.choice(json.loads(fields["wrong"])),
            "explanation": "",
            "confidence": round(100 * belief),
            "buzz": belief > self.buzzes_above,
            "quip": rng.choice(self.quips) if rng.random() < 0.2 else "",
        }
        reasoning = f"Simulated: a {chance:.0%} chance of being right, believed to be {belief:.0%}."
        return Reply(json.dumps(said), reasoning, latency=round(rng.uniform(0.4, 3), 3))


PERSONAS = {
    "scholar": Persona(1.7, 0, 0.55, 0.5, ("I have read about this.", "The footnotes agree.")),
    "gambler": Persona(1.2, 2, 0.5, 1, ("Doubt is for other people.", "Fortune, be kind.")),
    "worrier": Persona(1.9, -1.2, 0.6, 0.1, ("Let me just check again.", "Was that too bold?")),
}
