"""Regenerates docs/images from the examples. No model takes part, and the pictures say so.

Run from the repository's root: python -m docs.make_pictures
"""

import contextlib
import csv
import io
import random
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

import podium
from podium.contests.jeopardy.log import Turn
from podium.contests.jeopardy.logs import log_path, read_log
from podium.settings.config import TOUR_FILE
from podium.workspace.export import export_run
from podium.workspace.series import SeriesSettings, prepare_series
from tests.support import fake_openai, matches

IMAGES = Path(__file__).parent / "images"
TICKETS = Path(__file__).parents[1] / "examples" / "tickets.csv"
SEED = 0
REPORT_WIDTH = 1000
# Each simulated model's share of right answers, and its dollars for a million tokens.
MODELS = {"big": (0.95, 5.0), "small": (0.95, 0.6), "tiny": (0.7, 0.1)}


def sort_ticket(request: fake_openai.ChatRequest) -> str:
    labels = dict(csv.reader(TICKETS.read_text("utf-8").splitlines()))
    text = request.texts[-1].rpartition("Input: ")[2]
    knows = random.Random(text).random() < MODELS[request.model][0]
    return labels.get(text, "OK") if knows else "billing"


def drama(turn: Turn) -> tuple[bool, int, int]:
    """Highest for a clue that is lost and then won, with everyone buzzing and joking."""
    stolen = [event.correct for event in turn.events] == [False, True]
    return stolen, sum(bool(said.quip) for said in turn.responses), len(turn.buzz_order)


def save(shown: Page | Locator, name: str) -> None:
    picture = Image.open(io.BytesIO(shown.screenshot())).convert("RGB")
    # 64 levels a channel halve the file. A palette would be smaller, but shows bands in gradients.
    reduced = picture.point(lambda level: round(level * 63 / 255) * 255 // 63)
    reduced.save(IMAGES / f"{name}.png", optimize=True)


def picture_replay(page: Page) -> None:
    run = podium.jeopardy(mock=True, seed=SEED, out="jeopardy").run.resolve()
    log, replay = read_log(log_path(run, SEED)), log_path(run, SEED, "replay.html").as_uri()
    assert log
    page.goto(f"{replay}?paused#clue={max(log.turns, key=drama).number}")
    page.wait_for_selector("#solution")
    page.wait_for_selector("#report")
    save(page, "replay-clue")


def picture_report(page: Page) -> None:
    with fake_openai.running(fake_openai.Config(respond=sort_ticket)) as server:
        seats = [
            {"name": f"{name} (simulated)", "model": name, "api": {"base_url": server.base_url}}
            | {"price": {"input": price, "output": 4 * price}}
            for name, (_, price) in MODELS.items()
        ]
        result = podium.evaluate(
            shutil.copy(TICKETS, "."), seats, baseline=seats[0]["name"], margin=0.05, out="eval"
        )
    save_first_section(page, result.run.resolve() / "report.html", "eval-report")


def picture_scorecard(page: Page) -> None:
    card = prepare_series(SeriesSettings(config=TOUR_FILE, out=Path("tour"), seed=SEED)).play()
    assert card.report
    save_first_section(page, card.report.resolve(), "scorecard")


def picture_tictactoe(page: Page) -> None:
    result = podium.tictactoe([matches.first_empty, "bot/perfect"], seed=SEED, out="tictactoe")
    page.set_viewport_size({"width": REPORT_WIDTH, "height": 760})
    page.goto((result.run.resolve() / "report.html").as_uri())
    page.locator("#moves button", has_text="??").first.click()
    save(page.locator("#replay"), "tictactoe-replay")


def picture_ranks() -> None:
    run = podium.rank(simulate=True, seed=SEED, out="rank", report=False).run
    export_run(run, run, [], redact=None)
    for chart, name in (("ranks", "rank-report"), ("simulation", "rank-simulation")):
        shutil.copy(run / f"{chart}.png", IMAGES / f"{name}.png")


def save_first_section(page: Page, report: Path, name: str) -> None:
    """The finding and the first card, with an even margin and nothing of what follows."""
    page.set_viewport_size({"width": REPORT_WIDTH, "height": 760})
    page.goto(report.as_uri())
    card = page.locator("section").first.bounding_box()
    assert card
    page.locator("section").nth(1).evaluate("next => next.style.visibility = 'hidden'")
    height = round(card["y"] + card["height"] + card["x"])
    page.set_viewport_size({"width": REPORT_WIDTH, "height": height})
    save(page, name)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium, and put it on PATH.")
    IMAGES.mkdir(exist_ok=True)
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
    ):
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 760}, reduced_motion="reduce")
        picture_replay(page)
        # Twice the pixels keep the reports' small text sharp.
        page = browser.new_page(device_scale_factor=2)
        picture_report(page)
        picture_scorecard(page)
        picture_tictactoe(page)
        picture_ranks()


if __name__ == "__main__":
    main()
