from types import SimpleNamespace

import pytest

import podium
from podium.cli import running
from podium.engine.plan import Plan, SeatPlan
from podium.report.charts import tradeoffs
from podium.report.grids import category_grid
from podium.report.result import placings, without_quotes


def test_whoever_a_race_dropped_is_not_tied_for_first():
    places = placings(dict.fromkeys("abc", (0.5, None)), [], None, beaten=["c"])
    assert [(p.best_place, p.worst_place) for p in places.values()] == [(1, 3), (1, 3), (2, 3)]


def test_a_category_says_when_a_seat_saw_only_part_of_it():
    answers = [
        {"contestant": name, "question_id": n, "category": "xy"[n % 2], "outcome": "right"}
        for name, asked in (("stayed", 20), ("dropped", 4))
        for n in [*range(asked)] * 5
    ]
    (_, cells), _ = category_grid(["stayed", "dropped"], answers).rows
    assert [(c.text, c.detail) for c in cells] == [("10", ""), ("100%", ""), ("100%", "of 2")]


def test_a_dry_run_labels_every_role_but_the_contestants(capsys):
    seats = [SeatPlan("a", role, True, 0, 0) for role in ("contestant", "judge", "embedder")]
    running._print_plan(Plan(seats, 0, None))
    printed = capsys.readouterr().out
    assert "a (judge)" in printed and "a (embedder)" in printed and "(contestant)" not in printed


def test_a_redacted_warning_loses_what_it_quotes():
    short, long = "it's", 'say "it\'s" so'
    warning = f"a's and b (x)'s answers differ, as {short!r} does from {long!r}.\nThe service said"
    assert without_quotes([warning]) == [
        "a's and b (x)'s answers differ, as REDACTED does from REDACTED."
    ]


def test_seats_of_one_colour_get_different_marks():
    seat = {"n": 1, "accuracy": 0.5, "ci": (0, 1), "cost": 1, "latency": None}
    seats = [SimpleNamespace(name=name, **seat) for name in "abc"]
    figure = tradeoffs(seats, {"a": "red", "b": "blue", "c": "red"})["tradeoffs"](9)
    assert [mark.get_marker() for mark in figure.legends[0].legend_handles] == ["o", "o", "s"]


def test_a_latency_tick_stands_where_its_label_says():
    seats = [
        SimpleNamespace(name=name, n=9, accuracy=0.5, ci=(0.2, 0.8), cost=None, latency=latency)
        for name, latency in (("a", 0.002), ("b", 0.0052))
    ]
    [axes] = tradeoffs(seats, {"a": "red", "b": "blue"})["tradeoffs"](9).axes
    for tick, label in zip(axes.get_xticks(), axes.get_xticklabels(), strict=True):
        assert label.get_text() == f"{round(tick * 1000, 6):g} ms"


def test_a_log_axis_has_ticks_enough_to_read_it_by():
    seats = [
        SimpleNamespace(name=name, n=1000, accuracy=0.5, ci=(0.2, 0.8), cost=cost, latency=None)
        for name, cost in (("a", 0.15), ("b", 3.6))
    ]
    [axes] = tradeoffs(seats, {"a": "red", "b": "blue"})["tradeoffs"](9).axes
    low, high = axes.get_xlim()
    assert [tick for tick in axes.get_xticks() if low <= tick <= high] == [1, 10]


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "is_shown"), [("green", True), ('["green", "pink"]', False)])
def test_no_page_has_a_grid_of_gaps_that_were_misread(reply, is_shown, folder, monkeypatch):
    monkeypatch.setattr("podium.report.charts._WIDTHS_IN", {})  # Charts are slow to draw.
    rows = [{"question": f"Colours of flag {n}?", "answer": ["red", "blue"]} for n in range(12)]
    played = podium.quiz(
        rows, {"a": lambda row: reply, "b": lambda row: "red", "c": lambda row: "blue"}
    )
    for result in (played, podium.compare(played.run)):
        assert ("Everyone against everyone" in result.report.read_text("utf-8")) == is_shown
