import dataclasses
import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import podium
from podium.contests.jeopardy.pool import gather_games
from podium.engine.reader import read_journal
from tests.support import games
from tests.support.fake_openai import STALL, completion_response, error_response
from tests.support.games import answer, kind_of, play_at_random, right_answer
from tests.support.in_process import podium_command
from tests.support.runs import add, command, command_json, query, start, wait_until

pytestmark = pytest.mark.usefixtures("quick_retries")
THREE = ["openai/amy", "openai/bob", "openai/cy"]
DOWN = error_response(503, "server_error", "Down")


@pytest.fixture
def play(folder):
    def run(models=THREE, out="run", **options):
        options = {"short": True, "ties": "seeded", "report": False} | options
        return podium.jeopardy(games.write_clues(folder), models, out=out, **options)

    return run


def log_of(result, game=0):
    return json.loads(result.games[game].log.read_text(encoding="utf-8"))


def answering(respond):
    """Plays at random, except where `respond` has something to say to a clue."""
    return lambda r: (kind_of(r) == "answer" and respond(r)) or play_at_random(r)


def moves(log):
    """A line for each turn, with all that the rules decide."""
    return [
        f"{t['number']} {t['picker']} {t['pick']} {t['category']} ${t['value']}"
        + "".join(f" | {w['player']} wagers {w['amount']} ({w['how']})" for w in t["wagers"])
        + f" | buzz {','.join(t['buzz_order']) or '-'}"
        + "".join(f" | {event['player']} {event['change']:+}" for event in t["events"])
        + f" | {'/'.join(map(str, t['scores'].values()))}"
        for t in log["turns"]
    ]


def test_the_stored_playthrough(play):
    """A seed means the same game for good. This one was checked against the rules, line by line."""
    stored = Path(__file__).with_name("playthrough.txt").read_text(encoding="utf-8")
    assert moves(log_of(play([], mock=True, short=False, seed=7))) == stored.splitlines()


@pytest.mark.slow
def test_a_seed_is_the_same_game_in_any_run(play):
    several, one = play([], mock=True, games=3, seed=5), play([], "other", mock=True, seed=7)
    assert log_of(several, 2) == log_of(one)
    assert log_of(several, 1) != log_of(one)


def test_prompts_give_nothing_away_and_the_board_is_asked_at_once(serve, play):
    server = serve(respond=play_at_random, latency_ms=20)
    result = play(concurrency=64)
    assert 12 < server.stats.peak_concurrency <= 64
    log, sent = log_of(result), Counter(map(kind_of, server.requests))
    assert (sent["answer"], sent["pick"]) == (93, 29)
    assert sent["wager"] == sum(len(turn["wagers"]) for turn in log["turns"]) >= 1
    assert {turn["pick"] for turn in log["turns"][:29]} == {"chosen"}
    asked = Counter(request.texts for request in server.requests if kind_of(request) == "answer")
    assert set(asked.values()) == {3}
    assert not any(
        str(right_answer(r)) in r.texts[-1]
        for r in server.requests
        if kind_of(r) == "answer" and "plus 0" not in r.texts[-1]
    )
    for request in server.requests:
        assert kind_of(request) in ("answer", "test") or "plus" not in request.texts[-1]
        assert not re.search("amy|bob|cy", " ".join(request.texts))
    assert query(result.run, "SELECT 1 FROM calls WHERE key = 'jeopardy/0/clue/17/seat/amy/try/0'")


def test_the_figures_of_known_players(serve, play):
    def respond(request):
        right = right_answer(request)
        replies = {
            "amy": answer(right, 80),
            "bob": answer(right + 1, 1.0),
            "cy": answer(right, 30, False),
        }
        return replies[request.model]

    serve(respond=answering(respond))
    result = play()
    names = [
        "accuracy",
        "buzz_rate",
        "buzz_accuracy",
        "sealed_score",
        "calibration_error",
        "brier_score",
    ]
    figures = [[getattr(seat, name) for name in names] for seat in result.contestants]
    assert figures[0] == pytest.approx([1, 1, 1, 18_000, 0.2, 0.04])
    assert figures[1] == pytest.approx([0, 1, 0, -18_000, 1, 1])
    assert figures[2] == pytest.approx([1, 0, None, 18_000, 0.7, 0.49])
    assert result.finding.startswith("amy wins with $")
    assert result.finding.endswith("one game proves little.")
    assert (result.winner, result.contestants[0].ci) == (None, {})


def test_nonsense_is_asked_again_once_and_the_game_still_ends(serve, play):
    def respond(request):
        if request.model == "bob" and len(request.texts) > 2:
            return answer(right_answer(request))
        return answer(4) if kind_of(request) == "test" else "Bananas."

    server = serve(respond=respond)
    result = play(THREE[:2])
    amy, bob = result.contestants
    assert (amy.no_answer_causes, bob.accuracy, result.complete) == ({"malformed": 31}, 1, True)
    assert sum(len(request.texts) > 2 for request in server.requests) == 62
    turns = log_of(result)["turns"]
    assert {turn["pick"] for turn in turns[:29]} == {"invalid"}
    assert {(w["how"], w["amount"] - w["lowest"]) for t in turns for w in t["wagers"]} == {
        ("unreadable", 0)
    }


def test_final_is_skipped_when_nobody_has_money(serve, play):
    serve(respond=answering(lambda request: answer("Atlantis")))
    final = log_of(play())["turns"][-1]
    assert (final["wagers"], final["events"]) == ([], [])


@pytest.mark.slow
def test_a_spent_token_budget_or_clock_is_a_journalled_pass(serve, play):
    def respond(request):
        if "plus 1" not in request.texts[-1]:
            return None
        return {"amy": STALL, "bob": completion_response(request, answer(1), "length")}.get(
            request.model
        )

    server = serve(respond=answering(respond))
    result = play(clue_timeout=2, concurrency=100)
    assert [seat.no_answer_causes for seat in result.contestants] == [
        {"late": 6},
        {"cut off": 6},
        {},
    ]
    assert (result.complete, result.cost) == (True, 0)
    assert len(query(result.run, "SELECT 1 FROM calls WHERE reply LIKE '%\"late\"%'")) == 6
    stalled = [r for r in server.requests if r.model == "amy" and "plus 1" in r.texts[-1]]
    assert len(stalled) == 2 * 6


@pytest.mark.slow
def test_queueing_does_not_run_the_clock(serve, play):
    serve(respond=play_at_random, latency_ms=60)
    assert play(THREE[:2], clue_timeout=2, concurrency=1).contestants[1].no_answer == 0


@pytest.mark.slow
@pytest.mark.parametrize("broken", ["answer", "pick", "wager", "verdict"])
def test_an_outage_makes_the_game_wait_and_changes_nothing(serve, play, broken):
    server = serve(respond=play_at_random)
    whole = play(out="whole", judge="openai/judge")

    def respond(request):
        is_hit = kind_of(request) == broken and (
            broken != "answer" or "plus 3" in request.texts[-1]
        )
        return DOWN if is_hit else play_at_random(request)

    server.config = dataclasses.replace(server.config, respond=respond)
    waiting = play(judge="openai/judge")
    so_far = moves(log_of(waiting))
    assert (waiting.complete, waiting.games[0].complete, waiting.games[0].winners) == (
        False,
        False,
        [],
    )
    assert so_far == moves(log_of(whole))[: len(so_far)] != moves(log_of(whole))
    copy = Path(shutil.copy(waiting.games[0].log, "copy.json"))
    server.config = dataclasses.replace(server.config, respond=play_at_random)
    resumed = podium.resume("run", report=False)
    assert [log.complete for log in gather_games([copy, resumed.run])] == [True]
    assert resumed.complete
    assert moves(log_of(resumed)) == moves(log_of(whole))


def test_exact_answers_get_three_votes_and_every_answer_is_graded(serve, play):
    server = serve(respond=answering(lambda request: answer("Atlantis", buzz=False)))
    result = play(judge="openai/judge")
    assert [seat.methods["model"] for seat in result.contestants] == [31, 31, 31]
    assert Counter(map(kind_of, server.requests))["verdict"] == 31 * 2


@pytest.mark.slow
def test_a_game_killed_anywhere_resumes_to_the_same_result(serve, folder):
    server = serve(respond=play_at_random, latency_ms=3)
    seats = [word for model in THREE for word in ("-m", model)]
    game = ["jeopardy", games.write_clues(folder), *seats, "--judge", "openai/judge", "--no-report"]
    game += ["--ties", "seeded", "--concurrency", 4]
    whole = command_json(*game, "--out", "whole")
    calls = len(server.requests)
    stops = [*sorted(random.Random(0).sample(range(calls - 60), 4)), calls - 40, calls - 20]
    for stop in stops:
        process = start(*game, "--out", "broken")
        wait_until(lambda: len(server.requests) > calls + stop)  # noqa: B023
        process.kill()
        process.communicate()
    resumed = command_json(*game, "--out", "broken")
    logs = [json.loads(Path(run["games"][0]["log"]).read_bytes()) for run in (whole, resumed)]
    assert moves(logs[0]) == moves(logs[1])
    assert len(server.requests) <= 2 * calls + 4 * len(stops)


def test_more_games_reuse_the_first_and_another_player_is_refused(serve, play):
    server = serve(respond=play_at_random)
    first = log_of(play())
    server.requests.clear()
    assert log_of(play(games=2)) == first
    assert Counter(map(kind_of, server.requests))["answer"] == 93
    with pytest.raises(podium.InputError, match="players was"):
        play([*THREE, "openai/di"], games=2)


def test_a_budget_stops_a_game_that_then_resumes(serve, play):
    server = serve(respond=play_at_random)
    seats = [{"model": model, "price": {"input": 100, "output": 100}} for model in THREE]
    stopped = play(seats, budget=0.5, concurrency=2)
    assert not stopped.complete
    assert 0.47 < stopped.cost <= 0.5
    assert play(seats, budget=5).complete
    assert server.stats.snapshot()["duplicates"] == 0


def test_functions_can_play(play):
    def modest(category, clue):
        return {"response": add(category, clue), "confidence": 55, "buzz": True}

    result = play([add, modest, lambda category, clue: None])
    figures = [(seat.kind, seat.accuracy, seat.buzz_rate) for seat in result.contestants]
    assert figures == [("function", 1, 1), ("function", 1, 1), ("function", 0, 0)]
    assert result.games[0].winners == ["modest"]
    assert len(result.to_pandas("answers")) == 93


@pytest.mark.slow
@pytest.mark.parametrize("afterwards", [False, True])
def test_redacting_leaves_subjects_and_scores(serve, play, afterwards):
    def respond(request):
        said = answer(right_answer(request), explanation="SECRET", quip="SECRET")
        if "plus 4" in request.texts[-1]:
            return error_response(400, "context_length_exceeded", "SECRET is too long")
        return f"<think>SECRET</think>{said}"

    serve(respond=answering(respond))
    full = play(report=True)
    scores, files = log_of(full)["scores"], list(full.run.glob("games/*"))
    assert [path.name for path in files if "SECRET" not in path.read_text("utf-8")] == []
    assert "SECRET" in full.report.read_text("utf-8")
    if afterwards:
        result = full
        podium_command("report", full.run, "--redact")
    else:
        play(report=True, redact=True)
        result = podium.resume("run")
    assert (log_of(result)["scores"], log_of(result)["redacted"]) == (scores, True)
    assert log_of(result)["turns"][0]["category"].startswith("Topic")
    for path in (result.report, *result.run.glob("games/*")):
        assert not re.search(r"SECRET|000 plus|\b\d{1,2}00[1-4]\b\"", path.read_text("utf-8"))
    assert (result.run / ".gitignore").read_text() == "*\n"


def test_each_answer_names_the_call_that_it_was_read_from(serve, play):
    def respond(request):
        if request.model == "bob" and len(request.texts) == 2:
            return "Bananas."
        if request.model == "cy":
            return "Bananas." if len(request.texts) > 2 else '{"response": "Atlantis"}'
        return answer(right_answer(request))

    serve(respond=answering(respond))
    result = play()
    rows = result.answer_rows()
    assert Counter((row["contestant"], row["call"][-5:], row["outcome"]) for row in rows) == {
        ("amy", "try/0", "right"): 31,
        ("bob", "try/1", "right"): 31,
        ("cy", "try/0", "wrong"): 31,
    }
    with read_journal(result.run) as journal:
        for row in rows:
            asked = journal.request(row["call"]).messages[1].content
            assert f"Category: {row['category']}" in asked
            assert row["question"] in asked
            assert (row["response"] in row["answers"]) == row["correct"]
            assert row["method"] in ("rule", "estimate")
    for name, score in result.games[0].scores.items():
        assert sum(row["change"] for row in rows if row["contestant"] == name) == score


def test_players_are_told_when_the_form_of_a_question_is_required(serve, play):
    def respond(request):
        is_told = "form of a question" in request.texts[-1]
        return answer(f"What is {right_answer(request)}?" if is_told else right_answer(request))

    serve(respond=answering(respond))
    assert play(THREE[:1], require_question_form=True).contestants[0].accuracy == 1


def test_an_option_needs_no_question_form(folder):
    rows = [f"{q.category},{q.text},{q.answers[0]},7,A" for q in games.clues()]
    (folder / "options.csv").write_text("\n".join(["category,question,A,B,answer", *rows]))
    result = podium.jeopardy(
        "options.csv", [lambda category, clue: "A"], require_question_form=True, report=False
    )
    assert result.contestants[0].accuracy == 1


def test_dropped_questions_are_counted_and_logs_keep_paths_private(folder, caplog):
    caplog.set_level("INFO", "podium")
    path = games.write_clues(folder)
    path.write_text(f"{path.read_text()}\n,100,What is 1 plus 1?,2")
    assert log_of(podium.jeopardy(path, mock=True, report=False))["source"] == "clues.csv"
    assert "Left out 1 question without a category." in caplog.text


@pytest.mark.slow
def test_mock_is_offline_labelled_and_has_the_fixed_keys(serve, folder):
    server = serve()
    (folder / "podium.yaml").write_text("contestants: [openai/amy, hf/no/such]\njudge: openai/j")
    result = command_json("jeopardy", "--mock", "--games", 2, "--no-report")
    keys = {
        "accuracy",
        "buzz_rate",
        "buzz_accuracy",
        "mean_score",
        "sealed_score",
        "calibration_error",
    }
    assert all(keys <= seat.keys() for seat in result["contestants"])
    assert (
        json.loads(Path(result["games"][1]["log"]).read_bytes())["scores"]
        == result["games"][1]["scores"]
    )
    assert "amy (simulated)" in command("resume", result["run"]).stdout
    assert server.requests == []


def test_a_dry_run_counts_answers_picks_and_wagers(serve, folder):
    server = serve()
    plan = command_json("jeopardy", "-m", "openai/a", "-m", "openai/b", "--dry-run")
    assert (plan["calls"], server.requests) == (2 * 61 + 58 + 3 + 2, [])


def test_bots_play_only_their_own_contest(sums):
    with pytest.raises(podium.InputError, match="only be a contestant in podium jeopardy"):
        podium.quiz(sums(1), ["bot/scholar"])


@pytest.mark.slow
def test_a_real_local_model_buzzes_by_log_probability_and_plays_legally(play):
    result = play(
        ["tiny=hf/HuggingFaceTB/SmolLM2-135M-Instruct"], max_tokens=16, buzz_threshold=0.5
    )
    log = log_of(result)
    assert (result.complete, log["players"][0]["kind"]) == (True, "logprob")
    assert {turn["pick"] for turn in log["turns"][:29]} == {"chosen"}
    assert {wager["how"] for turn in log["turns"] for wager in turn["wagers"]} == {"chosen"}
    rated = [r for turn in log["turns"] for r in turn["responses"] if not r["no_answer"]]
    assert len({response["confidence"] for response in rated}) > 5
    assert all(response["buzz"] == (response["confidence"] > 50) for response in rated)


@pytest.mark.parametrize(
    ("text", "options", "is_mentioned"),
    [
        ("contestants: [{name: Ada, model: m}]", {}, True),
        ("contestants: [{name: Ada, model: m}]", {"config": "config.yaml"}, False),
        ("learning_rate: 0.1", {}, False),
        ("{{ not yaml", {}, False),
    ],
)
def test_a_config_yaml_is_mentioned_if_it_has_seats_that_lie_unused(
    text, options, is_mentioned, folder, caplog
):
    (folder / "config.yaml").write_text(text)
    result = podium.jeopardy(mock=True, short=True, report=False, **options)
    assert ("add --config config.yaml" in caplog.text) is is_mentioned
    assert ("Ada" in result.games[0].scores) is bool(options)


def test_the_wager_win_rate_is_the_share_of_wagers_answered_rightly(folder):
    result = podium.jeopardy(mock=True, games=3, report=False)
    table = next(table for table in result.tables() if "Wagers" in table.headers)
    shown = {row[0]: row[table.headers.index("Win rate")] for row in table.rows}
    wagered = [row for row in result.answer_rows() if row["wager"] is not None]
    assert {row["correct"] for row in wagered} == {True, False}
    for seat in result.to_dict()["contestants"]:
        own = [row["correct"] for row in wagered if row["contestant"] == seat["name"]]
        assert seat["wager_win_rate"] == pytest.approx(sum(own) / len(own))
        assert shown[seat["name"]] == f"{sum(own) / len(own):.1%}"
