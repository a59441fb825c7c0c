"""An exported chart stands alone."""

import itertools

import pytest
from matplotlib.figure import Figure

from podium.report.charts import save_chart
from podium.report.ticks import cell_ticks, round_ticks
from podium.workspace.stored import open_run
from tests.support import every_contest
from tests.support.browser import CHROMIUM, open_page
from tests.support.in_process import podium_command

LLAMAS = {"zoe": "meta-llama/Llama-3.3-70B-Instruct-Turbo"}
LLAMAS["li"] = "meta-llama/Llama-3.1-8B-Instruct-Turbo"
BOXES = "all => all.map((text) => [text.textContent, text.getBoundingClientRect().toJSON()])"


@pytest.mark.parametrize(
    ("span", "log", "expected"),
    [
        ((300, 9000), True, [500, 1000, 2000, 5000]),
        ((1000, 1_000_000), True, [1000, 10_000, 100_000, 1_000_000]),
        ((0, 100), False, [0, 20, 40, 60, 80, 100]),
        ((333, 333), False, [333]),
    ],
)
def test_ticks_are_round(span, log, expected):
    assert round_ticks(*span, 7, log=log) == expected


def test_a_heatmaps_tick_stands_where_its_value_would():
    axis = Figure().subplots().yaxis
    cell_ticks(axis, ["0%", "33%", "67%", "100%"], 3)
    assert [label.get_text() for label in axis.get_ticklabels()] == ["0%", "50%", "100%"]
    assert list(axis.get_ticklocs()) == pytest.approx([0.5, 2, 3.5])


@pytest.mark.parametrize(
    ("values", "most", "expected"),
    [
        ([1000, 2000, 4000, 8000, 16000], 4, "1,000 4,000 16,000"),
        ([500, 1000, 2000, 4000], 4, "500 1,000 2,000 4,000"),
        ([round(500 + 1548 * n / 34) for n in range(35)], 5, "500 1,000 1,500 2,000"),
        ([round(1000 * 1.225**n) for n in range(35)], 4, "1,000 10,000 100,000"),
        ([700], 1, "700"),
    ],
)
def test_a_heatmaps_ticks_are_round_and_keep_apart(values, most, expected):
    axis = Figure().subplots().xaxis
    cell_ticks(axis, [f"{value:,}" for value in values], most)
    assert [label.get_text() for label in axis.get_ticklabels()] == expected.split()


@pytest.mark.slow
def test_a_chart_has_a_title_a_key_and_whole_names_and_no_text_covers_another(
    serve, folder, require, monkeypatch
):
    serve(respond=every_contest.respond)
    monkeypatch.setattr(every_contest, "NAMES", LLAMAS | {"bob": "bob"})
    every_contest.write_inputs(folder)
    for contest in every_contest.CONTESTS:
        podium_command(*every_contest.words_for(contest), "--out", contest, "--no-report")
        manifest, result = stored = open_run(folder / contest)
        drawn = stored.spec.page().charts(result, manifest)
        if contest == "needle":
            svg, _ = save_chart(drawn["heatmaps"], folder / "heatmaps")
            assert ", by length in tokens and depth</text>" in svg.read_text(encoding="utf-8")
        charts = [draw for name, draw in drawn.items() if "heatmaps" not in name]
        assert charts and all(getattr(draw, "title", "") for draw in charts)

    podium_command("export", "quiz")
    with open_page(require(*CHROMIUM), "data:,") as page:
        for name, title in (("accuracy", "Accuracy of each"), ("tradeoffs", "Accuracy against")):
            page.goto((folder / "quiz" / "export" / f"{name}.svg").as_uri())
            texts = page.eval_on_selector_all("text", BOXES)
            assert min(texts, key=lambda text: text[1]["top"])[0].startswith(title)
            assert max(texts, key=lambda text: text[1]["top"])[0].startswith("20 questions from")
            assert {"95% interval", "Accuracy", *LLAMAS.values()} <= {text for text, _ in texts}
            for (one, a), (other, b) in itertools.combinations(texts, 2):
                across = min(a["right"], b["right"]) - max(a["left"], b["left"])
                down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
                assert min(across, down) < 2, (one, other)
