"""The evidence in a browser: two seats, long replies, marks and the address."""

import pytest

import podium
from podium.report.evidence import pack_evidence
from podium.report.page import render
from tests.support import duels
from tests.support.browser import CHROMIUM, open_page
from tests.support.runs import add

pytestmark = pytest.mark.slow
MARKUP = "<img/src=x/onerror=alert(1)>"


def asked(page):
    page.wait_for_selector("#evidence:not([aria-busy])")
    return page.locator(".asked").all_inner_texts()


def counts(page):
    return [int(text) for text in page.locator("#evidence-filters span").all_inner_texts()]


def test_a_pair_a_search_and_a_page_come_back_with_the_address(sums, require):
    def wordy(category, clue):
        return f"{'Hm. ' * 150}{MARKUP} {'So. ' * 150}Answer: {add(category, clue)}"

    def odd(category, clue):
        return add(category, clue) if int(clue.split()[2]) % 2 else "0"

    result = podium.quiz(sums(50), {"amy": wordy, "b&b=#": odd, "cat": add})
    url = result.report.resolve().as_uri()
    with open_page(require(*CHROMIUM), url) as page:
        page.click("tr.pair:has-text('amy'):has-text('b&b') a")
        assert [int(text.split()[2]) for text in asked(page)] == list(range(0, 40, 2))
        said = "They differ on 25 of 50: amy is ahead on 25, and b&b=# on 0."
        assert page.inner_text("#evidence-pair-count") == said
        assert set(page.locator(".who b").all_inner_texts()) == {"amy", "b&b=#"}
        assert abs(page.locator("#evidence").bounding_box()["y"]) < 1

        reply = page.locator(".replies li").first
        assert reply.locator(".key").inner_text() == "Final answer 1"
        assert MARKUP not in reply.inner_text()
        reply.get_by_text("Show all").click()
        assert reply.locator(".said").inner_text() == wordy("", asked(page)[0])

        page.click("#evidence-next")
        page.locator("#evidence-search").press_sequentially("97?")
        page.fill("#evidence-search", f"97? {MARKUP.upper()}")
        searched = ["What is 48 plus 97?"], [1, 1, 0, 0, 0], ["97?", MARKUP]
        for _ in range(2):
            assert (asked(page), counts(page), page.locator("mark").all_inner_texts()) == searched
            assert page.inner_text("#evidence-pair-count").startswith("They differ on 1 of 1 found")
            assert page.locator("img").count() == 0
            page.reload()
        asked(page)
        page.go_back()
        assert (len(asked(page)), page.input_value("#evidence-search")) == (5, "")
        assert page.input_value("#evidence-b") == "b&b=#"
        page.go_back()
        page.go_back()
        assert (counts(page)[0], page.input_value("#evidence-a")) == (50, "")
        page.click(".grid .pair[data-a=amy][data-b=cat]")
        assert asked(page) == []
        page.goto(f"{url}#show=constructor&a=nobody&b=amy&page=x&row=none&search=%5C(")
        assert asked(page) == []
        page.fill("#evidence-search", "")
        assert len(asked(page)) == 20


def test_partial_scores_differ_and_an_unscored_answer_does_not(folder, require):
    scores = {
        "partly": ([0.3], [0.7]),
        "equal": ([0.1, 0.2], [0.15]),
        "unscored": ([1], [None]),
        "a repeat failed": ([1, None], [1]),
    }
    rows = [
        {"contestant": name, "question_id": key, "question": key, "response": "x", "score": score}
        | {"outcome": {None: "failed", 1: "right"}.get(score, "wrong")}
        for key, both in scores.items()
        for name, own in zip("ab", both, strict=True)
        for score in own
    ]
    evidence = pack_evidence(rows, None, redact=False)
    text = render("podium.report", "frame.html", kind="", heading="", evidence=evidence)
    (folder / "page.html").write_text(text, encoding="utf-8")
    with open_page(require(*CHROMIUM), (folder / "page.html").as_uri()) as page:
        page.select_option("#evidence-a", "a")
        page.select_option("#evidence-b", "b")
        assert asked(page) == ["partly"]
        assert page.inner_text("#evidence-pair-count") == (
            "They differ on 1 of 3: a is ahead on 0, and b on 1. Left out: 1 not scored for both."
        )


def test_a_duel_goes_by_the_pairs_own_verdicts_and_a_ranking_by_answers(sums, require):
    def saying(quality):
        return lambda prompt: f"Quality {quality:+06.2f}."

    def judge(question, first, second):
        """amy ties with bob, but only she beats cat."""
        return {"+03.00.+01.00.": "A", "+01.00.+03.00.": "B"}.get(first[-7:] + second[-7:], "tie")

    writers = {"amy": saying(3), "bob": saying(2), "cat": saying(1)}
    duel = podium.duel(duels.write_prompts(3), writers, judge=judge)
    seats = {"amy": add, "bob": add, "cat": lambda c, clue: "9" if "s 1 " in clue else add(c, clue)}
    ranking = podium.rank(podium.quiz(sums(8), seats, report=False).run, redact=True)
    with open_page(require(*CHROMIUM), "data:,") as page:
        for result, expected in ((duel, (0, 3)), (ranking, (0, 1))):
            page.goto(result.report.resolve().as_uri())
            for other, rows in zip(("bob", "cat"), expected, strict=True):
                page.click(f".grid .pair[data-a=amy][data-b={other}]")
                assert page.locator("article").count() == rows
