import json
import re
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import podium
from podium.contests.jeopardy.log import GameLog
from podium.contests.jeopardy.logs import redacted
from podium.contests.jeopardy.replay import render_replay
from tests.support.awkward_game import LONG_NAME, MARKUP, REASONING, awkward_game
from tests.support.browser import CHROMIUM, open_page

GAME = awkward_game()
OTHER = replace(awkward_game(3), source="another file")
DESKTOP, PHONE = {"width": 1280, "height": 760}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def tab(require):
    """Playwright's clock stands still in it, until a test moves it."""
    with open_page(require(*CHROMIUM), "about:blank") as page:
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        yield page


@pytest.fixture
def show(tab, tmp_path):
    def load(log=GAME, address="?paused", size=DESKTOP, motion="reduce"):
        path = tmp_path / "game.replay.html"
        path.write_text(render_replay(log, REASONING), encoding="utf-8")
        tab.set_viewport_size(size)
        tab.emulate_media(reduced_motion=motion)
        tab.goto(path.as_uri() + address)
        return tab

    return load


@contextmanager
def serving(folder):
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    )
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def moment(page):
    return page.get_attribute("#stage", "data-moment"), int(page.input_value("#seek"))


def scores(page):
    shown = page.locator(".score").all_text_contents()
    return [int(re.sub("[$,]", "", text).replace("−", "-")) for text in shown]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def choose(page, *contents):
    encoded = [c if isinstance(c, bytes) else msgspec.json.encode(c) for c in contents]
    files = [{"name": "x.json", "mimeType": "application/json", "buffer": one} for one in encoded]
    page.set_input_files("#files", files)


def with_first_turn(**changes):
    return replace(OTHER, turns=[replace(OTHER.turns[0], **changes), *OTHER.turns[1:]])


def test_a_whole_game_plays_to_its_logged_scores(show, folder):
    podium.jeopardy(mock=True, short=True, out="run", report=False)
    log = msgspec.json.decode((folder / "run/games/0.json").read_bytes(), type=GameLog)
    page = show(log, "")
    page.select_option("#speed", "8")
    page.clock.run_for(300_000)
    assert moment(page) == ("end", 32)
    assert scores(page) == [log.scores[player.name] for player in log.players]
    expect(page.locator(".standings h2")).to_have_text(f"{log.winners[0]} wins")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")
    page.click("#play")
    assert moment(page) == ("opening", 0)


def test_verdicts_come_one_by_one(show):
    page, seen = show(OTHER), []
    for _ in range(7):
        press(page, "Shift+ArrowRight")
        seen.append((moment(page)[0], scores(page)[:2], page.locator(".said").count()))
    assert seen == [
        *((kind, [0, 0], 0) for kind in ("round", "pick", "clue", "buzz")),
        ("verdict", [0, -200], 1),
        ("verdict", [200, -200], 2),
        ("answer", [200, -200], 3),
    ]
    expect(page.locator(".meter")).to_have_text(["95% sure", "80% sure", "60% sure"])
    expect(page.locator(".verdict")).to_have_text(["✗ Wrong −$200", "✓ Right +$200"])
    expect(page.locator(".unscored")).to_have_text("Never got a turn; would have been right")
    expect(page.locator(".lectern[data-control] .name")).to_have_text("amy")
    expect(page.locator("[aria-live]")).to_contain_text("The answer: the Nile. Scores: amy $200")


def test_scores_are_shown_as_logged_even_against_the_rules(show):
    odd = with_first_turn(scores=dict.fromkeys(OTHER.scores, 77))
    assert scores(show(odd, "?paused#clue=1")) == [77, 77, 77]


def test_buttons_keys_and_links(show):
    page = show(address="")
    press(page, "Space")
    page.clock.run_for(60_000)
    assert moment(page) == ("opening", 0)
    for button, place in (("next", 1), ("next", 2), ("previous", 1)):
        page.click(f"#{button}")
        assert moment(page) == ("answer", place)
    press(page, "Space")  # Not another click on the button that was last clicked.
    page.clock.run_for(4000)
    assert moment(page) == ("pick", 2)
    page.click("#play")
    for key, place in (("ArrowRight", 3), ("ArrowLeft", 2), ("End", 6), ("Home", 0)):
        press(page, key)
        assert moment(page)[1] == place
    page.locator("#seek").fill("4")
    page.click("#link")
    expect(page.get_by_role("alert")).to_contain_text("game.replay.html#clue=4")
    page.click("#dismiss")
    expect(page.locator("#message")).to_be_hidden()
    page.reload()
    assert moment(page) == ("wager", 4)
    page.goto(page.url.replace("clue=4", "clue=99"))
    expect(page.get_by_role("alert")).to_contain_text("does not have")


def test_speed_and_length_set_a_clues_time(show):
    page = show(address="#clue=1")
    page.clock.run_for(3000)
    assert moment(page) == ("buzz", 1)
    page = show(address="?again#clue=3")
    page.clock.run_for(30_000)
    assert moment(page) == ("clue", 3)
    page.select_option("#speed", "8")
    page.clock.run_for(7800)
    assert moment(page) == ("answer", 3)


def test_a_played_cell_replays_its_clue(show):
    page = show(address="?paused#clue=end")
    page.click("#browse")
    page.get_by_role("button", name="Round one").click()
    assert page.locator(".cell[data-played]").count() == 3
    page.get_by_role("button", name=re.compile(r"Maths for \$400, won by Hugging")).click()
    assert moment(page) == ("clue", 2)
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    page.click("#browse")
    page.get_by_role("button", name="The Final").click()
    assert moment(page) == ("wager", 5)


def test_the_keyboard_alone_is_enough(show):
    page = show(address="?paused#clue=2")
    press(page, "b", "Tab")
    expect(page.locator("#cell-1")).to_be_focused()
    expect(page.locator("#cell-1")).to_have_css("outline-style", "solid")
    press(page, "Enter", "Space", "ArrowRight", "Tab", "Tab", "Tab", "Space")
    expect(page.locator("#why-title")).to_have_text(f"{LONG_NAME} on clue 2")
    press(page, "Escape")
    expect(page.locator("#why")).to_be_hidden()
    expect(page.locator("#why-1")).to_be_focused()


def test_text_stays_text(show):
    page = show(address="?paused#clue=1")
    assert page.locator(".said").first.text_content() == MARKUP
    assert page.locator(".quip").first.text_content() == MARKUP
    page.click("#why-0")
    assert f"ReasoningDeep {MARKUP}" in page.text_content("#why-body")
    page.click("#why-close")
    page.click("#why-1")
    assert f"Explanation{MARKUP}Reasoning summaryIn short." in page.text_content("#why-body")
    assert page.locator("img, .lectern b").count() == 0
    assert page.locator("script").count() == 3
    assert "url(" not in page.locator(".lectern").nth(1).get_attribute("style")
    assert "default-src 'none'" in page.content()
    assert "unsafe-" not in page.content()


def test_unusual_moments_are_explained(show):
    page = show(address="?paused#clue=3")
    expect(page.locator(".tag")).to_have_text(["log-prob", "function", *["simulated"] * 5])
    expect(page.locator("#solution")).to_contain_text("T. Signal number 19")
    for key, phrases in (
        ("Escape", ["Nobody buzzed", "No answer: cut off", "Failed: context overflow"]),
        ("Shift+ArrowLeft", ["Everyone answers in private"]),
        ("Shift+ArrowLeft", ["made an invalid pick"]),
        ("ArrowRight", ["Daily Double", "Asked for $99,999; clamped", "Would have been wrong"]),
        ("ArrowRight", ["Unreadable wager, so the minimum"]),
        ("End", [f"amy and {LONG_NAME} share the win", "−$2,000", "1 failed"]),
    ):
        press(page, key)
        for phrase in phrases:
            assert phrase in page.text_content("#stage")
    skipped = replace(GAME.turns[-1], wagers=[], events=[])
    page = show(replace(GAME, turns=[*GAME.turns[:-1], skipped]), "?skipped#clue=5")
    expect(page.locator("#stage")).to_contain_text("The Final is skipped")


def test_incomplete_and_redacted_logs_say_so(show):
    log = replace(redacted(GAME), complete=False, winners=[])
    assert "In short." not in render_replay(log, REASONING)
    page = show(log, "?paused#clue=1")
    expect(page.locator("#notices p")).to_contain_text(["Incomplete", "Redacted"])
    expect(page.locator(".clue")).to_have_text("This clue is redacted")
    choose(page, replace(log, turns=[], players=GAME.players[:1], scores={"amy": 0}))
    expect(page.locator(".lectern")).to_have_count(1)
    press(page, "b", "End")
    expect(page.locator(".standings h2")).to_have_text("This game is not finished")


def test_latex_is_maths_and_money_is_money(show):
    page = show(address="?paused#clue=2")
    assert page.text_content(".clue").startswith("It cost $200 and $400. Let α12≤x3, x∈ℝ and ∑")
    shapes = ("mfrac", "mroot", "msqrt", "msubsup", "munderover", "mtd")
    assert [page.locator(f".clue {shape}").count() for shape in shapes] == [2, 1, 1, 1, 1, 4]
    expect(page.locator(".clue .source")).to_have_text(r"\mystery{z}")
    expect(page.locator(".said mfrac, #solution mfrac")).to_have_text(["12", "12"])
    plain = ["$200-$400", "$5 or 10$", "US$ and CA$", r"$\frac{1$", r"C:\temp", f"${'{' * 999}$"]
    choose(page, with_first_turn(choices=[*plain, r"\$3 or $5 for $x^2$"]))
    expect(page.locator("#about")).to_contain_text("another file")
    press(page, "ArrowRight")
    assert page.locator(".options .prose").all_text_contents() == [*plain, "$3 or $5 for x2"]


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_moment_fits_the_screen(show, size):
    page = show(size=size)
    spills = """[...document.querySelectorAll("html, #stage, .score, .cell, .answer, .reading")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.outerHTML)"""
    while moment(page)[0] != "end":
        press(page, "Shift+ArrowRight")
        assert page.evaluate(spills) == []
    expect(page.locator("#open")).to_be_in_viewport(ratio=1)
    # These names differ only at their ends.
    is_cut = "all => all.some((name) => name.scrollHeight > name.clientHeight + 3)"
    assert not page.eval_on_selector_all(".desk .name", is_cut)
    page.locator("#seek").fill("3")
    assert page.locator(".clue").evaluate("n => parseFloat(getComputedStyle(n).fontSize)") >= 16
    page.locator(".options li").last.scroll_into_view_if_needed()
    expect(page.locator(".options li").last).to_be_in_viewport()


@pytest.mark.parametrize(("motion", "animation"), [("reduce", "none"), ("no-preference", "zoom")])
def test_reduced_motion(show, motion, animation):
    expect(show(motion=motion).locator(".title-card h2")).to_have_css("animation-name", animation)


def test_a_log_can_be_dropped_or_chosen(show, tmp_path):
    page = show()
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "7.json"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    older = msgspec.to_builtins(OTHER)
    del older["turns"][0]["responses"][0]["quip"]  # A field with a default may be absent.
    page.evaluate(drop, json.dumps(older))
    expect(page.locator(".lectern")).to_have_count(3)
    (tmp_path / "7.reasoning.json").write_bytes(msgspec.json.encode(REASONING))
    with page.expect_file_chooser() as chooser:
        page.click("#open")
    chooser.value.set_files(tmp_path / "7.reasoning.json")
    expect(page.get_by_role("alert")).to_contain_text("reasoning was added")
    press(page, "Escape", "ArrowRight")
    page.click("#why-1")
    expect(page.locator("#why-body")).to_contain_text("In short.")


def test_a_bad_file_leaves_the_game_playing(show, tmp_path):
    page = show(address="#clue=1")
    for contents, message in (
        ([msgspec.json.encode(OTHER)[:-9]], "damaged or is not JSON"),
        ([None], "not a Podium game log"),
        ([replace(OTHER, version=2)], "newer version of Podium (log version 2"),
        ([with_first_turn(clue=5)], "log.turns.0.clue is not"),
        ([with_first_turn(column=6)], "clue 1 is out of place"),
        ([with_first_turn(buzz_order=["zed"])], "players of clue 1"),
        ([OTHER, replace(REASONING, seed=8)], "belongs to another game"),
        ([OTHER, OTHER], "one game at a time"),
    ):
        choose(page, *contents)
        expect(page.get_by_role("alert")).to_contain_text(message)
    with (tmp_path / "huge.json").open("wb") as huge:
        huge.truncate(100_000_001)
    page.set_input_files("#files", tmp_path / "huge.json")
    expect(page.get_by_role("alert")).to_contain_text("too large")
    page.clock.run_for(3000)
    assert (moment(page), len(scores(page))) == (("buzz", 1), 8)


def test_a_game_loads_from_its_own_site_only(show, tmp_path):
    page = show(address="?game=7.json")
    expect(page.get_by_role("alert")).to_contain_text("needs a web server")
    for name, content in (("7", OTHER), ("7.reasoning", REASONING), ("alone", OTHER)):
        (tmp_path / f"{name}.json").write_bytes(msgspec.json.encode(content))
    # Another tab, because the browser itself reports every missing file as an error.
    with (
        serving(tmp_path) as site,
        serving(tmp_path) as far,
        page.context.browser.new_page() as web,
    ):
        address = f"{site}/game.replay.html?paused&game="
        web.goto(f"{address}7.json#clue=1", wait_until="networkidle")
        assert scores(web) == [200, -200, 0]
        web.click("#why-1")
        expect(web.locator("#why-body")).to_contain_text("In short.")
        web.goto(f"{address}alone.json", wait_until="networkidle")
        assert (len(scores(web)), web.is_visible("#message")) == (3, False)
        for game, message in (
            (f"{far}/7.json", "only loads logs from"),
            ("no.json", "no game log"),
        ):
            web.goto(address + game)
            expect(web.get_by_role("alert")).to_contain_text(message)
            expect(web.locator(".lectern")).to_have_count(8)


@pytest.mark.slow
def test_it_links_to_its_report_and_back_returns_to_the_same_clue(tab, folder):
    result = podium.jeopardy(mock=True, short=True, out="run")
    replay = result.games[0].replay.resolve()
    tab.goto(f"{replay.as_uri()}?paused")
    press(tab, "ArrowRight", "ArrowRight")
    tab.click("#report")
    assert tab.url == result.report.resolve().as_uri()
    tab.go_back()
    assert moment(tab) == ("answer", 2) and "lue 2" in tab.inner_text("#where")
    press(tab, "ArrowRight")
    tab.clock.run_for(1000)
    tab.reload()
    assert moment(tab) == ("answer", 3)
    choose(tab, OTHER)
    expect(tab.locator("#report")).to_be_hidden()

    with serving(folder) as site:
        tab.goto(f"{site}/run/games/0.replay.html?paused")
        expect(tab.locator("#report")).to_be_visible()
    # A tab of its own, since looking for a missing file is logged as an error.
    with tab.context.browser.new_page() as alone:
        games = shutil.copytree(replay.parent, folder / "sent" / "games")
        for copy in (games / replay.name, replay.rename(folder / "run" / replay.name)):
            alone.goto(copy.as_uri())
            alone.wait_for_selector("#report:not([aria-busy])", state="attached")
            assert alone.is_visible("#stage > *") and not alone.is_visible("#report")
