import pytest
from playwright.sync_api import expect

import podium
from tests.support.browser import CHROMIUM, open_page


@pytest.mark.slow
def test_a_ranking_of_a_run_shows_the_replies_as_they_were_given(folder, require):
    (folder / "one.csv").write_text("question,answer\nCapital of France?,Paris\n")
    replies = {"a": "It is on the Seine.\nAnswer: Paris", "b": "PARIS!", "c": "I don't know."}
    seats = {name: lambda prompt, said=said: said for name, said in replies.items()}
    podium.quiz("one.csv", seats, out="quiz", report=False)
    podium.rank("quiz", out="first", report=False)
    result = podium.rank("first")
    rows = result.answer_rows()
    assert {row["contestant"]: row["response"] for row in rows} == replies
    assert [row["compared"] for row in rows] == ["paris", "paris", ""]
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri()) as page:
        for text in ("It is on the Seine.", "Compared as: paris", "I don't know."):
            expect(page.locator("#evidence")).to_contain_text(text)
    hidden = podium.rank("quiz", redact=True)
    assert "Seine" not in hidden.report.read_text(encoding="utf-8")
