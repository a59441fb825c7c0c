"""A clue's rationale is for people: the log and the replay have it, and no player is sent it."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import podium
from podium.questions import hle
from tests.questions.test_hle import exam
from tests.support.browser import CHROMIUM, open_page

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def clues():
    rows = [
        f"Topic {n % 7},What follows {n}?,{n + 1},Counting on from {n} <b>gives</b> {n + 1}"
        for n in range(42)
    ]
    Path("clues.csv").write_text("\n".join(["category,question,answer,rationale", *rows]))
    return "clues.csv"


def turns(result):
    return json.loads(result.games[0].log.read_text(encoding="utf-8"))["turns"]


def test_it_is_logged_but_never_sent_and_can_be_redacted(clues):
    sent = []

    def player(row, prompt):
        sent.append(f"{row} {prompt}")
        return "7"

    result = podium.jeopardy(clues, [player], short=True, report=False, out="run")
    assert sent and not any("Counting" in text for text in sent)
    assert not any("rationale" in warning for warning in result.warnings)
    for turn in turns(result):
        assert turn["rationale"].endswith(f"<b>gives</b> {turn['answers'][0]}")
    hidden = podium.jeopardy(clues, [player], short=True, out="run", redact=True)
    pages = [hidden.report, *Path("run/games").iterdir()]
    assert not any("Counting on" in page.read_text(encoding="utf-8") for page in pages)


@pytest.mark.parametrize(("without", "rationale"), [((), "Because."), (("rationale",), "")])
def test_the_exam_gives_its_own(without, rationale, monkeypatch):
    rows = [(f"What follows {n}?", str(n + 1), "exactMatch", "") for n in range(42)]
    Path("exam.parquet").write_bytes(exam(without, rows))
    monkeypatch.setattr(hle.hub, "download", lambda _: Path("exam.parquet"))
    result = podium.jeopardy("hle", mock=True, short=True, report=False)
    assert {turn["rationale"] for turn in turns(result)} == {rationale}


@pytest.mark.slow
def test_the_replay_shows_it_under_why(clues, require):
    result = podium.jeopardy(clues, mock=True, short=True)
    url = result.games[0].replay.resolve().as_uri()
    with open_page(require(*CHROMIUM), f"{url}?paused#clue=3") as page:
        page.click("#why-0")
        shown = f"The clue's rationale{turns(result)[2]['rationale']}"
        expect(page.locator("#why-body")).to_contain_text(shown)
