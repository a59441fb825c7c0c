from podium.cli import running
from podium.engine.plan import Plan, SeatPlan
from podium.report.grids import category_grid
from podium.report.headline import placings


def test_whoever_a_race_dropped_is_not_tied_for_first():
    places = placings(dict.fromkeys("abc", (0.5, None)), [], None, beaten=["c"])
    assert [(p.best_place, p.worst_place) for p in places.values()] == [(1, 3), (1, 3), (2, 3)]


def test_a_category_says_when_a_seat_saw_only_part_of_it():
    answers = [
        {"contestant": name, "question_id": n, "category": "xy"[n % 2], "outcome": "right"}
        for name, asked in (("stayed", 20), ("dropped", 4))
        for n in range(asked)
    ]
    (_, cells), _ = category_grid(["stayed", "dropped"], answers).rows
    assert [(c.text, c.detail) for c in cells] == [("10", ""), ("100%", ""), ("100%", "of 2")]


def test_a_dry_run_labels_every_role_but_the_contestants(capsys):
    seats = [SeatPlan("a", role, True, 0, 0) for role in ("contestant", "judge", "embedder")]
    running._print_plan(Plan(seats, 0, None))
    printed = capsys.readouterr().out
    assert "a (judge)" in printed and "a (embedder)" in printed and "(contestant)" not in printed
