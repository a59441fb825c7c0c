"""What every contest's page shares, in a real browser."""

import base64
import csv
import gzip
import os
import re
import shlex

import pytest

import podium
from podium.engine.reader import read_journal
from podium.records import Question
from tests.support.browser import CHROMIUM, open_page
from tests.support.fake_openai import error_response
from tests.support.in_process import podium_command
from tests.support.runs import add

MARKUP = "</script></svg><img src=x onerror=alert(1)><!--"
NAME = "<i>amy<u>"
SECRET = "zebrafish"
SEATS = [word for name in (NAME, "bob", "cat") for word in ("-m", f"{name}=openai/{len(name)}")]
COMMANDS = {
    "quiz": ["clues.csv", "-n", 6, "--category", "c0", "--category", "c1", "--system", SECRET],
    "jeopardy": ["clues.csv", "--short", "--ties", "seeded"],
    "needle": [
        *["--lengths", "200:300:2", "--depths", "0,50.5", "--needle", f"It is {SECRET}."],
        *["--question", f"What {SECRET} {MARKUP}?", "--answer", SECRET],
    ],
    "tictactoe": ["--games", 2, "--board", "3x4", "--illegal", "forfeit"],
    "rank": ["--prompts", "clues.csv", "-n", 6],
}


@pytest.fixture
def play(serve, folder, monkeypatch):
    # Charts hold only names and figures. They are slow to save, and have tests of their own.
    monkeypatch.setattr("podium.workspace.export.save_chart", lambda *_: [])
    said = f'{{"response": "{SECRET} {MARKUP}", "confidence": 50, "buzz": true}}'
    serve(respond=lambda request: f"<think>{SECRET} thought</think>{said}")
    with (folder / "clues.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [[f"c{n % 7}", f"{SECRET} {MARKUP} {n}", f"{SECRET}{n}"] for n in range(42)]
        csv.writer(file).writerows([["category", "question", "answer"], *rows])
    return lambda contest, *words: podium_command(contest, *COMMANDS[contest], *SEATS, *words)


def with_packs_opened(path):
    text = path.read_bytes()
    packs = re.findall(rb">(H4sI[\w+/=]+)<", text)
    return b" ".join([text, *(gzip.decompress(base64.b64decode(pack)) for pack in packs)])


def leaks(run):
    files = [path for path in run.rglob("*") if path.is_file()]
    return {path.name for path in files if SECRET.encode() in with_packs_opened(path)}


@pytest.mark.parametrize("contest", COMMANDS)
def test_text_is_redacted_or_stays_text_and_the_command_plays_again(play, folder, require, contest):
    run = folder / "run"
    play(contest, "--out", "run", "--redact")
    podium_command("export", "run", "--format", "jsonl")
    assert leaks(run) == {"journal.sqlite"} and (run / "report.html").is_file()

    podium_command("report", "run", "--no-redact")
    assert "report.html" in leaks(run)
    url, phone = (run / "report.html").as_uri(), {"width": 360, "height": 800}
    with open_page(require(*CHROMIUM), url, viewport=phone, color_scheme="dark") as page:
        if contest == "tictactoe":
            page.click("#moves button >> nth=-1")
        else:
            page.wait_for_selector("#evidence article")
            assert MARKUP in page.inner_text(".asked >> nth=0")
        assert MARKUP in page.inner_text("main") and NAME in page.inner_text("tbody")
        assert page.locator("img, u").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        command = shlex.split(page.inner_text("footer pre"))
        assert "Reported as 3" in page.inner_text("footer")
    podium_command("resume", "run", "--no-report")
    assert leaks(run) == {"journal.sqlite"}
    # The run would refuse any setting that differed.
    podium_command(*command[1:], "--out", "run", "--no-report")


@pytest.mark.slow
@pytest.mark.parametrize("is_asked_later", [False, True])
def test_a_run_stays_redacted_however_it_is_continued(play, folder, is_asked_later):
    play("quiz", "--out", "run", "--no-report", *["--redact"] * (not is_asked_later))
    if is_asked_later:
        podium_command("report", "run", "--redact")
    play("quiz", "--out", "run", "-n", 8)
    podium_command("export", "run")
    assert leaks(folder / "run") == {"journal.sqlite"}


def test_one_redacted_contest_of_several_leaks_nowhere(play, folder):
    (folder / "podium.yaml").write_text(
        f"contests:\n  quiz: {{file: clues.csv, n: 6, system: {SECRET}, redact: true}}\n  rank:",
        encoding="utf-8",
    )
    podium_command("run", *SEATS, "--out", "all")
    assert leaks(folder / "all") == {"journal.sqlite"}


def test_a_crowd_with_long_names_fits_a_phone(sums, require):
    names = [f"claude-sonnet-4-5-20250929-thinking-{n}" for n in range(6)]
    result = podium.quiz(sums(4), dict.fromkeys(names, add))
    url, phone = result.report.resolve().as_uri(), {"width": 360, "height": 800}
    with open_page(require(*CHROMIUM), url, viewport=phone) as page:
        labels = page.locator(".narrow >> nth=0").locator("text")
        shown = [text for text in labels.all_text_contents() if "thinking" in text]
        assert len(set(shown)) == 6
        name, value = (labels.filter(has_text=t).first.bounding_box() for t in ("think", "100.0%"))
        assert name["x"] + name["width"] < value["x"]
        assert not page.is_visible(".fold table")
        page.click("text=Real gaps: 0 of 15 pairs.")
        assert page.locator(".fold tbody tr:visible").count() == 15
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator(".grid thead th").all_inner_texts() == list("123456")
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 718, "height": 1000})
        assert page.evaluate("document.documentElement.scrollWidth") <= 718
        cut = "boxes => boxes.filter((box) => box.scrollWidth > box.clientWidth).length"
        assert page.eval_on_selector_all(".scroll", cut) == 0


def test_a_failure_that_quotes_a_question_is_redacted_too(serve, sums):
    serve(respond=lambda r: error_response(400, "no", SECRET) if "0 plus" in r.texts[-1] else None)
    result = podium.quiz(sums(3), ["openai/a"], redact=True)
    assert result.contestants[0].failed == 1
    assert SECRET.encode() not in with_packs_opened(result.report)


def test_the_evidence_can_be_searched_filtered_paged_and_linked(serve, sums, require):
    def respond(request):
        number = int(re.findall(r"\d+", f"-1 {request.texts[-1]}")[-2:][0])
        replies = {3: "", 4: error_response(400, "no", "too odd"), 5: "0"}
        if number == 7 or (request.model == "bob" and number in replies):
            return replies.get(number, "wrong key?")
        return (
            f"<think>{request.model} adds</think>{add('', request.texts[-1])}"
            if number > 1
            else None
        )

    serve(respond=respond)
    result = podium.quiz(sums(130), ["openai/amy", "openai/bob"])
    with read_journal(result.run) as journal:
        last = max(journal.inputs(Question), key=lambda question: question.row)
    url = f"{result.report.resolve().as_uri()}#q-{last.id}"
    with open_page(require(*CHROMIUM), url) as page:

        def asked():
            return [int(text.split()[2]) for text in page.locator(".asked").all_inner_texts()]

        assert last.text in page.inner_text("article.linked")
        assert page.inner_text("#evidence-count") == "Showing 121 to 130 of 130."
        page.click("article.linked summary")
        page.wait_for_selector("article.linked pre")
        headings = page.locator("article.linked h4").all_inner_texts()
        assert headings == ["Prompt: everyone", "Reasoning: amy", "Reasoning: bob"]
        assert page.inner_text("article.linked pre >> nth=0").endswith(last.text)
        page.click("#evidence-previous")
        assert asked() == list(range(100, 120))

        page.focus("input[value=All]")
        for expected in ([3, 5], [3], [4], [7]):
            page.keyboard.press("ArrowRight")
            assert asked() == expected
        page.check("input[value=Failed]")
        assert "too odd" in page.inner_text(".replies")
        page.check("input[value=All]")
        page.fill("#evidence-search", "KEY? wrong")
        assert asked() == [7]
        page.emulate_media(media="print")
        assert page.is_visible(".asked") and not page.is_visible("#evidence-search")


def test_the_tour_plays_all_five_and_opens_their_scorecard(folder, require, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    os.environ["BROWSER"] = "any"
    podium_command("tour")
    with open_page(require(*CHROMIUM), *opened) as page:
        headers = [text.split()[0] for text in page.locator(".grid thead th").all_inner_texts()]
        assert headers == [*COMMANDS, "Cost"]
        names = page.locator(".grid tbody th").all_inner_texts()
        assert len(names) == 3 and all(name.endswith("(simulated)") for name in names)
        assert page.inner_text("h1").startswith("Scholar (simulated) is best at quiz")
        assert page.locator("[role=alert]").count() == 0
        assert page.get_by_role("link", name="Full report").count() == 5
        page.set_viewport_size({"width": 360, "height": 800})
        last = page.locator(".grid td >> nth=-1").bounding_box()
        assert last["x"] + last["width"] < 360


def test_a_seats_parameters_are_redacted_but_for_settings(serve, sums):
    serve()
    params = {"prediction": {"type": "content", "content": SECRET}, "stop": [SECRET], "top_p": 0.25}
    result = podium.quiz(sums(1), [{"model": "openai/a", "params": params}], redact=True)
    page = result.report.read_text(encoding="utf-8")
    assert SECRET not in page and "0.25" in page


def test_redacting_reaches_every_contest_of_several_and_their_scorecard(play, folder, caplog):
    def listing(*contests):
        quizzes = (f"{{contest: quiz, file: clues.csv, n: 1, {own}}}" for own in contests)
        lines = (f"  q{n}: {quiz}" for n, quiz in enumerate(quizzes))
        (folder / "podium.yaml").write_text("\n".join(["contests:", *lines]), encoding="utf-8")

    listing(f"system: {SECRET}, redact: false")
    podium_command("run", *SEATS[:2], "--out", "all")
    podium_command("export", "all")
    said = podium_command("report", "all/q0", "--redact").err + caplog.text
    assert leaks(folder / "all") == {"journal.sqlite", "answers.csv"}
    assert "Exported earlier, and not redacted now" in said

    podium_command("report", "all", "--redact")
    listing(f"system: {SECRET}", "redact: false")
    podium_command("run", *SEATS[:2], "--out", "all", "--no-report")
    podium_command("export", "all")
    assert leaks(folder / "all") == {"journal.sqlite"}


def test_a_baseline_stays_redacted_when_a_run_is_restored(play, folder):
    for name in ("base", "new"):
        play("quiz", "--out", name, "--redact", "--no-report")
    podium_command("report", "new", "--no-redact", "--fail-if-worse-than", "base")
    assert "report.html" in leaks(folder / "new") and leaks(folder / "base") == {"journal.sqlite"}
    assert SECRET.encode() not in with_packs_opened(folder / "scorecard.html")
