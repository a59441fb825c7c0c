"""Pages lead back to where the reader came from, and never to a page that is not there."""

import json
import shutil
import threading

import pytest

import podium
from podium.workspace.view import Viewer
from tests.support.browser import CHROMIUM, open_page
from tests.support.in_process import podium_command
from tests.support.runs import add


def links(page):
    page.wait_for_selector("#back:not([aria-busy])", state="attached")
    return page.locator("a:not([href^='#'])").all_inner_texts()


@pytest.mark.slow
def test_pages_link_back_as_files_and_when_served(serve, sums, folder, require, monkeypatch):
    monkeypatch.setattr("podium.report.charts._WIDTHS_IN", {})  # Charts are slow to draw.
    serve()
    settings = {"contests": {"quiz": {"file": str(sums(2))}}}
    (folder / "podium.yaml").write_text(json.dumps(settings), encoding="utf-8")
    podium_command("run", "-m", "openai/a", "--out", "played")
    series = (folder / "played").rename(folder / "all #1")
    podium.quiz(sums(2), [add], out="lone")
    podium_command("report", "lone", series, "--out", "both #2.html")
    (sent := folder / "sent" / "on").mkdir(parents=True)
    shutil.copy(series / "quiz" / "report.html", sent / "quiz.html")
    shutil.copy(series / "report.html", sent / "card.html")

    with Viewer([folder], 0) as server, open_page(require(*CHROMIUM), "data:,") as page:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        page.goto((series / "quiz" / "report.html").as_uri())
        assert links(page) == ["Scorecard"]
        page.click("text=Scorecard")
        assert links(page) == ["Full report"] and page.url == (series / "report.html").as_uri()

        page.goto(card := (folder / "both #2.html").as_uri())
        page.click("text=Full report >> nth=0")
        page.click("#back a")
        assert page.url == card
        for away in ("", "#from=//127.0.0.1/x.html", "#from=javascript:alert(1)//.html"):
            page.goto("data:,")
            page.goto((folder / "lone" / "report.html").as_uri() + away)
            assert links(page) == []

        page.goto(server.url)
        page.click("text=all #1/quiz")
        assert links(page) == ["All runs", "Scorecard"]
        page.click("text=Scorecard")
        assert links(page) == ["All runs", "Full report"]
        page.click("text=All runs")
        page.click("a:text-is('lone')")
        assert links(page) == ["All runs"]
        server.shutdown()

        # A tab of its own, since looking for a missing file is logged as an error.
        alone = page.context.browser.new_page()
        for copy in ("quiz.html", "card.html"):
            alone.goto((sent / copy).as_uri())
            assert links(alone) == []
        assert "Full report (not beside this copy)" in alone.inner_text("main")
