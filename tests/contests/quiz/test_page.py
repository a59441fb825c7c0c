import pytest

import podium
from tests.support.browser import CHROMIUM, open_page
from tests.support.runs import add

MARKUP = "</svg><img src=x onerror=alert(1)> $x^$ 東京"


@pytest.mark.parametrize("width", [1200, 360])
def test_the_report_has_the_chart_and_the_table(require, sums, width):
    result = podium.quiz(sums(20), {"bob": lambda category, clue: "1", MARKUP: add})
    size = {"width": width, "height": 800}
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri(), viewport=size) as page:
        assert page.inner_text("h1").startswith(f"{MARKUP} is best")
        first_row = page.locator("tbody tr").first.locator("td").all_inner_texts()
        assert first_row[:3] == [MARKUP, "100.0%", "83.9-100.0%"]
        chart = page.locator("figure svg:visible").first
        assert {"100.0%", "5.0%", "bob"} <= set(chart.locator("text").all_text_contents())
        assert chart.locator("[id^=LineCollection]").count() == 2
        assert page.locator("img, [role=alert]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_an_incomplete_run_says_so_and_a_stale_report_goes(sums):
    models = [add, lambda category, clue: 1 / 0]
    report = podium.quiz(sums(3), models, out="run").report
    assert "This run is incomplete" in report.read_text(encoding="utf-8")
    podium.quiz(sums(3), models, out="run", report=False)
    assert not report.exists()
