import pytest

import podium
from podium.contests.tictactoe import page
from podium.contests.tictactoe.page import render_report
from podium.engine.reader import read_journal
from tests.support.browser import CHROMIUM, open_page
from tests.support.matches import first_empty

pytestmark = pytest.mark.usefixtures("folder")
MARKUP = "</script><img src=x onerror=alert(1)>"


def awkward(category, clue):
    if "refused" not in clue:
        return MARKUP
    return f"<think>private plans</think>{first_empty(category, clue)}"


@pytest.fixture
def result():
    """The first two seats fill the board in order, so X wins on a diagonal at turn 7."""
    seats = {"<b>amy</b>": awkward, "bob": first_empty, "perfect": "bot/perfect"}
    return podium.tictactoe(seats, games=2, openings="none")


def test_a_game_is_replayed_move_by_move(result, require):
    phone = {"width": 360, "height": 700}
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri(), viewport=phone) as page:

        def board():
            return "".join(text or "." for text in page.locator(".cell").all_inner_texts())

        detail = page.locator("#detail")
        assert board() == "........." and page.locator("figure .narrow svg").count() == 2
        page.click("#next")
        assert board() == "X........"
        assert detail.locator("h3").inner_text() == "<b>amy</b> plays row 1, column 1"
        assert detail.locator("pre").first.inner_text() == MARKUP
        assert "Illegal. No move could be read" in detail.inner_text()
        assert "private plans" in detail.locator("details").text_content()

        page.keyboard.press("ArrowRight")
        assert board() == "XO......." and page.locator(".cell.blunder").inner_text() == "O"
        assert "Blunder: threw away a draw. Better: row 2, column 2." in detail.inner_text()
        assert page.locator(".cell").nth(4).evaluate("cell => cell.matches('.better')")
        assert page.locator("#moves button").all_inner_texts()[:3] == ["Start", "1 X!", "2 O??"]
        page.get_by_role("button", name="Back").click()
        assert board() == "X........"
        assert "Latency was not measured" not in page.inner_text("main")

        page.locator("#moves button").nth(6).click()
        page.click("#play")
        assert board() == "XOXOXOX.." and page.locator(".cell.line").count() == 3
        assert "<b>amy</b> wins." in detail.inner_text()
        page.click("#play")
        assert board() == "........."
        page.wait_for_selector(".cell.latest")

        page.select_option("#game", index=5)
        assert page.locator("#players li").all_inner_texts() == ["Xperfect", "Obob"]
        assert board() == "........." and page.inner_text("#play") == "Play"
        assert page.evaluate("document.documentElement.scrollWidth") == phone["width"]


def test_a_missed_block_in_a_lost_game_is_not_shown_as_good(require):
    moves = iter([(1, 1), (1, 2), (2, 2), (2, 1), (3, 3)])

    def scripted(category, clue):
        return "ROW: {}, COLUMN: {}".format(*next(moves))

    report = podium.tictactoe([scripted, scripted], games=1, openings="none").report
    with open_page(require(*CHROMIUM), report.resolve().as_uri()) as page:
        page.locator("#moves button").nth(4).click()
        assert page.inner_text("#detail .bad").startswith("Already lost, missed a block.")


def test_a_redacted_report_holds_no_reply(result):
    said = ("onerror=", "private plans", "Thinking.")
    assert all(text in result.report.read_text(encoding="utf-8") for text in said)
    with read_journal(result.run) as journal:
        page = render_report(result, journal, redact=True)
    assert not any(text in page for text in said) and "threw away a draw" in page


def test_the_report_of_a_large_match_stays_small():
    report = podium.tictactoe(["bot/random", "bot/perfect"], games=1000).report
    assert report.stat().st_size < 300_000
    assert "200 of the 1,000 games" in report.read_text(encoding="utf-8")


def test_long_replies_are_abridged_openly(monkeypatch):
    def wordy(category, clue):
        return "a" * 20_000 + first_empty(category, clue)

    monkeypatch.setattr(page, "MOST_BYTES", 30_000)
    with read_journal(podium.tictactoe([wordy, wordy], report=False).run) as journal:
        data = page.replay_data(journal, redact=False)
    text = data["pairings"][0]["games"][0]["turns"][0]["replies"][0]["text"]
    assert data["count"] < 4 and "14,033 more characters" in text and text.endswith("}")


@pytest.mark.slow
def test_back_and_forward_bring_a_game_back_under_its_own_name(result, require, folder):
    url = result.report.resolve().as_uri()
    (folder / "away.html").write_text("")
    with open_page(require(*CHROMIUM), url) as page:

        def shown():
            players = page.locator("#players li").all_inner_texts()
            return page.input_value("#game"), players, page.locator(".cell:not(:empty)").count()

        page.click("#next")
        page.select_option("#game", index=5)
        page.click("#next")
        page.click("#next")
        first, last = ("0", ["X<b>amy</b>", "Obob"], 1), ("5", ["Xperfect", "Obob"], 2)
        page.goto((folder / "away.html").as_uri())
        page.go_back()
        assert shown() == last
        page.go_back()
        assert shown() == first
        page.go_forward()
        assert shown() == last
        page.goto(f"{url}#game=99&step=1e9x")
        assert shown() == first
