import csv
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import podium
from podium.api.stats import gather_games
from podium.contests.jeopardy.standings import game_stats
from podium.contests.jeopardy.tables import csv_rows, tables
from podium.stats.resampling import resampled_interval, resampling_weights
from tests.support.browser import CHROMIUM, open_page
from tests.support.runs import command, command_json


def mock(games, models=(), out="run", report=False):
    return podium.jeopardy(
        models=models, mock=True, games=games, short=True, out=out, report=report
    )


def test_the_figures_agree_with_a_direct_count(folder):
    result = mock(4)
    for seat in result.contestants:
        answers = result.to_pandas("answers").query("player == @seat.name")
        belief, right = answers.confidence / 100, answers.correct.astype(float)
        bins = (belief - right).groupby(np.minimum(answers.confidence // 10, 9))
        board = answers[answers.value > 0]
        assert seat.calibration_error == pytest.approx(
            np.average(bins.mean().abs(), weights=bins.size())
        )
        assert seat.brier_score == pytest.approx(((belief - right) ** 2).mean())
        assert seat.confidence_when_wrong == pytest.approx(belief[right == 0].mean())
        assert seat.buzz_accuracy == pytest.approx(board[board.buzz].correct.mean())
        assert seat.sealed_score == (board.value * (2 * board.correct - 1)).sum() / 4
        assert seat.mean_score == np.mean([game.scores[seat.name] for game in result.games])
        assert seat.ci["accuracy"][0] < seat.accuracy == right.mean() < seat.ci["accuracy"][1]
    assert sum(seat.wins for seat in result.contestants) == 4


@pytest.mark.parametrize(("games", "least"), [(10, 0.92), (40, 0.93)])
def test_resampled_intervals_cover(games, least):
    weights, rng = resampling_weights(games, 0), np.random.default_rng(games)
    intervals = [
        resampled_interval(weights @ rng.normal(size=games) / games, games) for _ in range(1000)
    ]
    assert least <= np.mean([low <= 0 <= high for low, high in intervals]) <= 0.97


def test_enough_games_name_a_winner(folder):
    result = podium.jeopardy(
        models=["bot/scholar", lambda category, clue: ""], games=8, report=False
    )
    assert (result.winner, result.pairs[0].n) == ("scholar", 8)
    assert "its lead is real" in result.finding


def test_stats_pools_runs_and_logs_once_and_writes_csv(folder):
    result = mock(3, {"bob": "bot/x", "=SUM(A1)": "bot/x"})
    pooled = command_json("stats", *sorted(folder.glob("run/games/*.json")), "run")
    assert pooled["games"] == 3
    assert pooled["contestants"] == json.loads(json.dumps(result.to_dict()["contestants"]))
    assert "Calibration error" in command("stats", "run").stdout
    for path in (folder / "stats.csv", folder / "run" / "stats.csv"):
        rows = {
            row["name"]: row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
        }
        assert set(rows) == {"bob", "'=SUM(A1)"}
        assert float(rows["bob"]["mean_score_low"]) == result.contestants[0].ci["mean_score"][0]


@pytest.fixture
def log(folder):
    return mock(1).games[0].log


def test_a_log_reads_as_people_save_it(log):
    (original,) = gather_games([log])
    log.write_text(log.read_text("utf-8"), encoding="utf-16", newline="\r\n")
    assert gather_games([log.parent]) == [original]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer version"),
        (lambda text: text[:5000], "not a whole Podium game log"),
        (
            lambda text: text.replace('"change": ', '"change": 1', 1).replace("1-", "-1"),
            "do not follow",
        ),
        (lambda text: "{}", "not a Podium game log"),
    ],
)
def test_a_damaged_or_newer_log_is_named(log, change, message):
    log.write_text(change(log.read_text("utf-8")), encoding="utf-8")
    with pytest.raises(podium.InputError, match=message):
        gather_games([log])


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(), st.sampled_from([None, -1, 10**40, 1e308, "x", True, [], {}]))
def test_a_log_with_any_value_changed_gives_figures_or_an_error(log, rng, value):
    content = parent = json.loads(log.read_bytes())
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.85):
            break
        parent = parent[key]
    parent[key] = value
    changed = log.with_name("changed.json")
    changed.write_text(json.dumps(content))
    try:
        stats = game_stats(gather_games([changed]))
    except podium.InputError as error:
        assert "changed.json" in str(error)
    else:
        assert (
            len(csv_rows(stats.contestants))
            == len(tables(stats.contestants, [], None)[0].rows)
            == 3
        )


def test_the_report_has_its_charts_and_links_to_the_replays(require, folder):
    result = mock(2, {"<i>amy</i>": "bot/x", "bob": "bot/x"}, report=True)
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri()) as page:
        assert page.inner_text("h1").startswith("Simulated players: ")
        scores, reliability = page.locator("figure svg:visible").all()
        assert "Final" in scores.locator("text").all_text_contents()
        assert {"<i>amy</i>", "Confidence"} <= set(reliability.locator("text").all_text_contents())
        page.get_by_role("link", name="Replay of seed 1").click()
        assert page.url == result.games[1].replay.resolve().as_uri()
