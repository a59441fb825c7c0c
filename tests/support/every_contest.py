"""Invented inputs, a command for each contest, and a server's way of playing them all.

Names and questions are not all ASCII, on purpose.
"""

import json
import random
import re

from tests.support import fake_openai, games, matches, needles
from tests.support.runs import is_test_call, is_test_clue

CONTESTS = ("quiz", "jeopardy", "needle", "tictactoe", "rank")
SKILLS = {"zoe": 0.9, "li": 0.7, "bob": 0.4}
NAMES = {"zoe": "Zoë", "li": "李", "bob": "Bob"}
CATEGORY = "Sommes très faciles 算"
OVERFLOW = fake_openai.error_response(
    400, "context_length_exceeded", "This model's maximum context length is 8 tokens."
)


def write_inputs(folder, categories=7, **settings):
    """clues.csv, with five sums in each category, and podium.yaml."""
    rows = [
        f"{CATEGORY} {q.category[-2:].strip()},{q.value},{q.text} ¿Cuánto?,{q.answers[0]}"
        for q in games.clues(categories)
    ]
    table = "\n".join(["category,points,question,answer", *rows, ""])
    (folder / "clues.csv").write_text(table, encoding="utf-8")
    price = {"input": 1, "output": 4}
    settings["contestants"] = [
        {"name": name, "model": f"openai/{model}", "price": price} for model, name in NAMES.items()
    ]
    (folder / "podium.yaml").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")


def words_for(contest, size=1):
    """A command whose calls grow in step with `size`. Its result does not depend on timing."""
    words = {
        "quiz": f"clues.csv -n {20 * size} --judge openai/judge --judge-all",
        "jeopardy": f"clues.csv --short --games {size} --ties seeded",
        "needle": f"--lengths 300,2500 --depths 0,50,100 --repeats {size}",
        "tictactoe": f"--games {2 * size}",
        "rank": f"--prompts clues.csv -n {20 * size} -m openai/zoe -m openai/li -m openai/bob",
    }
    return [contest, *words[contest].split()]


def respond(request):
    """For the fake server. The same prompt always gets the same reply."""
    rng, prompt = random.Random(request.key), request.texts[-1]
    if is_test_call(request):
        return games.answer(4) if is_test_clue(request) else "OK"
    if request.model == "judge":
        return json.dumps({"reason": "Vérifié.", "correct": _says_the_sum(prompt, request)})
    knows = rng.random() < SKILLS.get(request.model, 1)
    if matches.board_in(prompt):
        return matches.first_empty(None, prompt) if knows else "Je passe."
    if prompt.startswith("Document:"):
        return needles.reader(lambda *_: knows)(prompt)
    if "as concisely as possible" in prompt:
        return "Eat a sandwich."
    if "Pick a clue" in prompt:
        category, values = rng.choice(re.findall(rf"^({CATEGORY} \d+): (.*)$", prompt, re.M))
        return json.dumps({"category": category, "value": rng.choice(values.split(", "))})
    if "wager" in prompt:
        return json.dumps({"wager": rng.randrange(1000)})
    response = games.right_answer(request) + (0 if knows else rng.randint(1, 3))
    if "confidence" in "".join(request.texts):
        return games.answer(response, rng.choice([50, 70, 90]), rng.random() < 0.7, quip="Voilà ☺")
    return OVERFLOW if overflows(request) else f"Voilà.\nAnswer: {response}"


def overflows(request):
    """One model fails for good on the last sum of each category."""
    return request.model == "bob" and "plus 4?" in request.texts[-1]


def _says_the_sum(prompt, request):
    return str(games.right_answer(request)) in prompt.partition("<reply-")[2]
