import csv
import json
from statistics import fmean

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import podium
from podium.contests.jeopardy.logs import read_log
from podium.contests.jeopardy.page import charts
from podium.contests.jeopardy.pool import gather_games, write_stats
from podium.contests.jeopardy.standings import game_stats
from podium.contests.jeopardy.tables import csv_rows, tables
from podium.engine.reader import read_journal
from podium.engine.schema import JOURNAL_NAME
from podium.scoring.scoreboard import UNGRADABLE
from podium.stats.resampling import resampled_interval, resampling_weights
from tests.support.browser import CHROMIUM, open_page
from tests.support.games import clues
from tests.support.runs import command, command_json

EXPLANATION = "The two numbers are added column by column and nothing needs to be carried. " * 5


def mock(games, models=(), out="run", report=False):
    return podium.jeopardy(
        models=models, mock=True, games=games, short=True, out=out, report=report
    )


def test_the_figures_agree_with_a_direct_count(folder):
    result = mock(4)
    for seat in result.contestants:
        answers = result.to_pandas("answers").query("contestant == @seat.name")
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
    assert result.leaders == ["scholar"]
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
    log.write_text(json.dumps(json.loads(log.read_bytes(), parse_int=float)))
    assert gather_games([log]) == [original]


def test_a_run_shared_without_its_journal_is_read_from_its_logs(log, folder):
    expected = gather_games([folder / "run"])
    (folder / "run" / JOURNAL_NAME).unlink()
    assert gather_games([folder / "run"]) == expected


def test_the_csv_never_replaces_a_log(log):
    with pytest.raises(podium.InputError, match="names the CSV file"):
        write_stats(game_stats(gather_games([log])), [log], out=log)


def test_mixed_games_are_pointed_out_and_ways_of_playing_kept_apart(log, caplog):
    def vary(content):
        content["source"], content["players"][0]["kind"] = "other.csv", "stated"

    other = log.with_name("other.json")
    other.write_text(edited(vary)(log.read_text("utf-8")))
    names = [seat.name for seat in game_stats(gather_games([log, other])).contestants]
    assert names == ["scholar (simulated)", "gambler", "worrier", "scholar (stated)"]
    assert "different questions are mixed here: other.csv and the starter pack" in caplog.text


def test_stats_names_no_winner_where_the_run_names_none(folder):
    rows = [f"{q.category},{q.text},{q.answers[0]}. {EXPLANATION}" for q in clues()]
    (folder / "long.csv").write_text("\n".join(["category,question,answer", *rows]))
    result = podium.jeopardy("long.csv", mock=True, short=True, report=False)
    assert game_stats(gather_games([result.games[0].log])).finding == result.finding == UNGRADABLE


def test_charts_stand_alone(folder):
    result = mock(2, {f"HuggingFaceTB/SmolLM2-Instruct-{n}": "bot/x" for n in "123"})
    with read_journal(result.run) as journal:
        drawn = charts(result, journal.required_manifest())
    scores = drawn["scores"](3.6)
    assert [text.get_text() for text in scores.legends[0].texts] == list(result.games[0].scores)
    ends = [line.get_ydata()[-1] for line in scores.axes[0].lines[:3]]
    assert ends == [seat.mean_score for seat in result.contestants]
    assert len({axes.get_title("left") for axes in drawn["reliability"](9).axes}) == 3


def edited(change):
    def rewrite(text):
        content = json.loads(text)
        change(content)
        return json.dumps(content)

    return rewrite


def drop_final(log):
    log["turns"].pop()
    log["scores"] = scores = log["turns"][-1]["scores"]
    log["winners"] = [max(scores, key=scores.get)]


def reverse_the_verdicts(log):
    for response in next(turn for turn in log["turns"] if turn["events"])["responses"]:
        response["correct"] = not response["correct"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer version"),
        (lambda text: text[:5000], "not a whole Podium game log"),
        (
            lambda text: text.replace('"change": ', '"change": 1', 1).replace("1-", "-1"),
            "do not follow",
        ),
        (lambda text: text.replace('"method": "rule"', '"method": "Rule."'), "Invalid enum"),
        (edited(lambda log: log["winners"].clear()), "winners do not follow"),
        (edited(lambda log: log["turns"][3]["scores"].update(worrier=7)), "scores of turn 4"),
        (edited(drop_final), "turns are missing"),
        (edited(reverse_the_verdicts), "do not follow from its verdicts"),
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


def test_the_report_has_its_charts_its_wagers_and_links_to_the_replays(require, folder):
    result = mock(2, {"<i>amy</i>": "bot/x", "bob": "bot/x"}, report=True)
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri()) as page:
        assert page.inner_text("h1").startswith("Simulated players: ")
        scores, reliability = page.locator("figure svg:visible").all()
        assert "Final" in scores.locator("text").all_text_contents()
        assert {"<i>amy</i>", "Confidence"} <= set(reliability.locator("text").all_text_contents())
        turns = [turn for game in result.games for turn in read_log(game.log).turns]
        events = [event for turn in turns if turn.wagers for event in turn.events]
        for name in ("<i>amy</i>", "bob"):
            won = [event.correct for event in events if event.player == name]
            row = page.get_by_label("How did they wager?").locator("tr", has_text=name)
            assert row.locator("[data-label='Win rate']").inner_text() == f"{fmean(won):.1%}"
        page.get_by_role("link", name="Replay of seed 1").click()
        assert page.url == result.games[1].replay.resolve().as_uri()
