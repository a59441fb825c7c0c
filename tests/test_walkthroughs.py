"""The README, the tutorial and the recipes run as written, and print what they show."""

import json
import re
import shutil

import pytest

from examples import app
from tests.support.fake_openai import json_response
from tests.support.in_process import podium_command
from tests.support.runs import is_test_call
from tests.test_docs import ROOT, blocks, commands

pytestmark = pytest.mark.slow
CHARGES = {"gpt-5": 0.001, "gpt-5-mini": 0.0002, "gpt-5-nano": 0.00004}


def answer(model, prompt):
    """The two dearer models do the examples' tasks well, and the cheapest does not."""
    is_good = model != "gpt-5-nano"
    if replies := re.findall(r"(?s)<reply-[AB]-\w+>\n(.*?)\n</reply", prompt):
        return json.dumps({"reason": "It helps.", "winner": "A" if "Thank" in replies[0] else "B"})
    if "criterion" in prompt.lower():
        return json.dumps({"reason": "It does.", "correct": "Thank you" in prompt})
    if "invoice no." in prompt:
        return json.dumps(app.careful(prompt.replace("Invoice: ", ""))) if is_good else "{}"
    if order := re.search(r"A\d{3}", prompt):
        return app.reply({"order": order[0]}) if is_good else "Noted."
    return (app.keywords if is_good else app.hasty)({"text": prompt.rpartition("Input:")[2]})


def respond(request):
    text = "OK" if is_test_call(request) else answer(request.model, "\n".join(request.texts))
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 900, "completion_tokens": 5, "cost": CHARGES[request.model]}
    return json_response({"choices": [choice], "usage": usage})


@pytest.fixture
def follow(folder, serve):
    """Runs a page's commands in a copy of the examples, and gives what each one printed."""
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    serve(respond=respond)

    def run(name):
        page = ROOT / name
        printed = [" ".join(podium_command(*words).out.split()) for words in commands(page)]
        for line in "".join(text for source, text in blocks("text") if source == page).split("\n"):
            assert any(" ".join(line.split()) in one for one in printed), line
        return printed

    return run


def test_the_readme_leads_to_a_recommendation(follow):
    (printed,) = follow("README.md")
    assert "Use gpt-5-mini" in printed


def test_the_tutorial(follow):
    _, dry, switch, resumed, reused = follow("docs/tutorial.md")
    assert "can detect a gap" in dry
    assert all("Use small" in one and "per 1,000 calls" in one for one in (switch, resumed))
    assert "Reused 200 of 200" in reused


def test_the_recipes(follow):
    shown = [
        "Macro-F1",
        "total",
        "The prompt matters most",
        "It thanks the customer",
        "the judge favours gpt-5-mini",
        "sheet.csv",
        "Use gpt-5-mini",
        "100.0%",
        "100.0%",
        "Use small",
    ]
    for words, printed in zip(shown, follow("docs/recipes.md"), strict=True):
        assert words in printed


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_rows_shown_are_the_examples(page):
    (shown,) = (text for source, text in blocks("csv") if source == ROOT / page)
    assert (ROOT / "examples/tickets.csv").read_text("utf-8").startswith(shown)
