"""The finding and the cost, before any scrolling on a small phone."""

import json

import pytest

import podium
from podium.report.bill import Charge, bill_of
from tests.support import duels, every_contest
from tests.support.browser import CHROMIUM, open_page
from tests.support.fake_embeddings import Embeddings
from tests.support.in_process import podium_command

PHONE = {"width": 375, "height": 667}


def bill_on(page, path):
    """The total, and the lines that show. They and the finding must be on the first screen."""
    page.goto(path.resolve().as_uri())
    for part in ("h1", "#bill"):
        box = page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= PHONE["height"], path
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    # A contest's part and a shared one must not take the same id.
    ids = page.eval_on_selector_all("[id]:not(svg *)", "all => all.map((one) => one.id)")
    assert len(ids) == len(set(ids)), path
    lines = page.locator("#bill li:visible").all_inner_texts()
    return page.inner_text("#bill strong"), dict(line.split("\n") for line in lines)


def amount(dollars):
    return float(dollars.split()[0].strip("$"))


@pytest.mark.slow
def test_every_report_opens_with_what_each_seat_cost(serve, folder, require, monkeypatch):
    monkeypatch.setattr("podium.report.charts._WIDTHS_IN", {})  # They come later, and are slow.

    def respond(request):
        is_duel = "Write about" in request.texts[-1]
        verdict = json.dumps({"reason": "Alike.", "winner": "tie"})
        return verdict if is_duel else every_contest.respond(request)

    Embeddings().attach(serve(respond=respond))
    every_contest.write_inputs(folder)
    commands = {
        "eval": "clues.csv -n 3 --judge openai/judge --split 0.5 --rag --embedder openai/words",
        "quiz": "clues.csv -n 3",
        "duel": f"{duels.write_prompts(2)} --judge openai/judge",
        "compare": "quiz",
        "judge": "quiz --judge openai/judge",
        "jeopardy": "clues.csv --short --ties seeded",
        "needle": "--lengths 300 --depths 50",
        "tictactoe": "--games 2",
        "rank": "--prompts clues.csv -n 8",
    }
    results = {
        name: podium_command(name, *words.split(), "--out", name, "--json").json
        for name, words in commands.items()
    }
    results["scorecard"] = podium_command("report", "eval", "duel", "needle", "--json").json
    seats = {}
    with open_page(require(*CHROMIUM), "data:,", viewport=PHONE) as page:
        for name, result in results.items():
            total, seats[name] = bill_on(page, folder / result["report"])
            assert amount(total) == pytest.approx(result["cost"], rel=0.05)
            for seat in result["contestants"] if name not in ("eval", "judge", "scorecard") else ():
                assert amount(seats[name][seat["name"]]) == pytest.approx(seat["cost"], rel=0.05)
                assert seat["cost"] > 0
    for name in ("eval", "scorecard"):
        assert {"judge (judge)", "words (embedder)"} <= set(seats[name])
    assert "judge (judge)" in seats["duel"] and list(seats["judge"]) == ["judge (judge)"]


@pytest.mark.slow
def test_a_crowd_is_folded_and_what_is_unknown_is_not_free(serve, sums, folder, require):
    serve()
    seats = [
        {"name": f"meta-llama/Llama-3.1-{n}B-Instruct-Turbo", "model": f"openai/m{n}"}
        | {"price": {"input": 100 * n, "output": 0}}
        for n in range(1, 31)
    ]
    result = podium.quiz(sums(2), [*seats, lambda category, clue: 1 / 0], out="crowd")
    (folder / "votes.csv").write_text("model_a,model_b,winner\na,b,tie\n", encoding="utf-8")
    podium_command("compare", "votes.csv", "--out", "votes")
    podium_command("report", "crowd", "votes", expect=3)
    with open_page(require(*CHROMIUM), "data:,", viewport=PHONE) as page:
        _, lines = bill_on(page, result.report)
        assert page.is_visible("[role=alert]") and len(lines) == 6
        assert all(f"-{30 - n}B" in name for n, name in enumerate(lines))
        page.click("text=25 more seats")
        assert page.locator("#bill li:visible").count() == 31
        votes = bill_on(page, folder / "votes" / "report.html")
        assert votes == ("unknown", {"a": "unknown", "b": "unknown"})
        assert bill_on(page, folder / "scorecard.html")[0].startswith("more than $")
        assert page.locator("#scores td:last-child").all_inner_texts()[-2:] == ["unknown"] * 2


def test_a_seat_that_is_unknown_in_one_run_is_unknown_in_all():
    charges = [Charge("a", 1.0), Charge("a", None), Charge("b", 0.5), Charge("b", 0.25)]
    bill = bill_of([*charges, Charge("c", 0.0, local=True)], None)
    assert (bill.total, bill.note) == ("more than $0.75", "No price or no token counts for 1 seat.")
    assert [line.cost for line in bill.shown] == ["$0.75", "$0 (local)", "unknown"]
    assert bill_of([Charge("a", None), Charge("c", 0.0)], None).total == "unknown"
