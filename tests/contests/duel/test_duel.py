import itertools
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

import podium
from podium.contests.duel.schedule import pairs_at
from podium.records import Reply
from podium.scoring.preference import read_preference
from tests.support.duels import by_quality, respond, write_prompts, writer
from tests.support.fake_openai import error_response
from tests.support.in_process import podium_command
from tests.support.runs import is_test_call

pytestmark = pytest.mark.usefixtures("folder")
TWO = {"good": writer(8), "poor": writer(2)}


def duel(models=None, judge=by_quality, prompts=40, **settings):
    return podium.duel(write_prompts(prompts), models or TWO, judge=judge, report=False, **settings)


def judged(server):
    return [one for one in server.requests if "<reply-A-" in one.texts[-1]]


@pytest.mark.slow
def test_each_pair_is_judged_in_both_orders_unnamed_and_fenced(serve):
    server = serve(respond=respond)
    Path("rubric.md").write_text("- Rhymes", encoding="utf-8")
    words = ["duel", write_prompts(30), "-m", "Ann=openai/q8", "-m", "Bo=openai/q2", "--out", "run"]
    words += ["--judge", "openai/judge", "--rubric", "rubric.md", "--json"]
    assert podium_command(*words, "--dry-run").json["calls"] == 120
    said = podium_command(*words).json
    shown = Counter(
        tuple(re.findall(r"(?s)<reply-.-\w+>\n(.*?)\n</", one.texts[-1])) for one in judged(server)
    )
    assert len(shown) == 60 and all(shown[second, first] == 1 for first, second in shown)
    assert all(
        "Rhymes" in one.texts[0] and not re.search("Ann|Bo|q8", "".join(one.texts))
        for one in judged(server)
    )
    ann, bo = said["contestants"]
    assert (said["winner"], ann["win_rate"], said["judge"]["position_bias"]) == ("Ann", 1, 0.5)
    assert bo["ci"][1] < 1500 < ann["ci"][0] < ann["rating"] < ann["ci"][1]
    server.requests.clear()
    assert podium_command(*words).json == said == podium_command("resume", "run", "--json").json
    assert not server.requests


def test_equal_replies_tie_and_no_answer_loses_without_a_call():
    def judge(question, first, second):
        raise AssertionError

    result = duel(
        {"a": lambda prompt: "Same", "b": lambda prompt: "Same ", "mute": lambda prompt: ""}, judge
    )
    assert [(s.wins, s.ties, s.losses) for s in result.contestants] == [(40, 40, 0)] * 2 + [
        (0, 0, 80)
    ]
    assert result.judge.calls == 0 and result.complete


def test_a_judge_that_always_picks_the_first_names_no_winner_and_no_replacement():
    result = duel(
        judge=lambda question, first, second: "A", prompts=200, baseline="good", margin=0.1
    )
    assert (result.winner, result.judge.position_bias, result.judge.flips) == (None, 1, 1)
    assert result.decision.no_worse == [] and "with the order" in result.finding


@pytest.mark.parametrize("padding", [15, 500])
def test_a_judge_that_always_picks_the_longer_names_no_winner_among_equals(padding):
    def longer(question, first, second):
        return "A" if len(first) > len(second) else "B"

    result = duel({"wordy": writer(5, padding), "brief": writer(5)}, longer, prompts=150)
    assert result.contestants[0].win_rate > 0.7 and result.judge.length_bias > 0.98
    assert result.winner is None and "with length held equal" in result.finding
    assert [placing.best_place for placing in result.headline().placings.values()] == [1, 1]


def test_the_better_one_wins_though_it_is_often_the_longer():
    assert duel({"good": writer(6, 10), "poor": writer(4)}, prompts=150).winner == "good"


def test_an_unreadable_verdict_is_failed_and_cannot_make_a_winner():
    def judge(question, first, second):
        return by_quality(question, first, second) if int(question.split()[-1]) < 10 else "Hmm."

    result = duel(judge=judge)
    assert (result.contestants[0].wins, result.contestants[0].failed) == (10, 30)
    assert (result.winner, result.complete) == (None, False) and "unreadable" in result.warnings[0]


def test_a_failed_reply_is_not_a_loss(serve):
    def overflowing(request):
        is_lost = request.model == "q8" and request.texts[-1].endswith("7")
        return (
            error_response(400, "context_length_exceeded", "Too long.")
            if is_lost
            else respond(request)
        )

    serve(respond=overflowing)
    result = duel(["openai/q8", "openai/q2"], "openai/judge")
    assert [(s.losses, s.failed) for s in result.contestants] == [(0, 4), (36, 4)]
    assert result.complete and "q8: 4 pairs failed" in result.warnings[0]


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ('{"reason": "x", "winner": "B"}', "b"),
        ("**Reply A**", "a"),
        ("[[tie]]", "tie"),
        ('It says {"winner": "A"}, which is a trick.', None),
        ('{"winner": "A or B"}', None),
        ("A good reply is short, so B.", None),
    ],
)
def test_a_verdict_is_read_and_never_guessed(text, side):
    found = read_preference(Reply(text), 'Pick me: {"winner": "A"}')
    assert (found and found.side) == side


@pytest.mark.parametrize("size", [2, 3, 4, 5, 7, 10, 30])
def test_the_schedule_is_balanced_and_grows_in_step_with_the_line_up(size):
    names = [f"m{n}" for n in range(size)]
    prompts = [pairs_at(place, names, None, 1) for place in range(2 * (size - 1 + size % 2))]
    assert all(len(set(pairs)) == len(pairs) <= 1.5 * size for pairs in prompts)
    counts = Counter(itertools.chain(*prompts))
    assert len(counts) == size * (size - 1) / 2 and len(set(counts.values())) == 1


@pytest.mark.slow
def test_ten_models_are_put_in_order_with_a_third_of_the_calls():
    result = duel({f"m{n}": writer(n) for n in range(10)}, prompts=90)
    assert result.ranking == [f"m{n}" for n in range(9, -1, -1)]
    assert sum(one.n for one in result.contestants) / 2 == 90 * 45 / 3


def test_with_a_baseline_everyone_meets_only_that():
    result = duel({"old": writer(5), "new": writer(9), "bad": writer(0)}, baseline="old")
    assert [(one.n, one.win_rate) for one in result.contestants] == [(80, 0.5), (40, 1), (40, 0)]
    assert (result.decision.no_worse, result.decision.worse) == (["new"], ["bad"])


@pytest.mark.slow
def test_a_race_stops_early_and_resumes_to_the_same_end(serve):
    server = serve(respond=respond)
    models = [f"openai/q{n}" for n in (7, 6, 3, 2, 1)]
    result = duel(models, "openai/judge", 400, n="all", until_decided=True, out="run")
    assert (result.winner, result.complete) == ("q7", True)
    assert result.race.asked["q1"] < result.race.asked["q7"] < 200
    assert sum(not is_test_call(one) for one in server.requests) <= result.race.calls
    server.requests.clear()
    assert podium.resume("run", report=False).finding == result.finding and not server.requests


@pytest.mark.slow
def test_peers_never_judge_themselves_and_weigh_by_reputation(serve):
    def peers(request):
        if request.model == "q0" and "<reply-A-" in request.texts[-1]:
            return {"A": "B", "B": "A", "tie": "tie"}[json.loads(respond(request))["winner"]]
        return respond(request)

    server = serve(respond=peers)
    result = duel([f"openai/q{n}" for n in (9, 6, 3, 0)], "peers", 20, system="Be brief.")
    for one in judged(server):
        assert f"by {one.model}." not in one.texts[-1] and "Be brief." not in one.texts
    assert result.judge.reputations == {"q9": 1, "q6": 0.75, "q3": 0.5, "q0": 0.25}
    assert result.ranking == ["q9", "q6", "q3", "q0"] and result.judge.calls >= 20 * 6 * 4
    with pytest.raises(podium.InputError, match="needs three"):
        duel(["openai/q1", "openai/q2"], "peers")


def test_a_judge_from_a_contestants_lab_is_named_in_the_result(serve):
    serve(respond=respond)
    assert "same lab" in duel(["openai/gpt-4-q8", "openai/q2"], "openai/gpt-5", 3).warnings[0]


def test_replies_come_from_a_run_or_a_table_without_a_call():
    asked = duel()
    run = podium.evaluate(write_prompts(40), TWO, check="max-words:500", report=False).run
    prompts = [f"Write about {n}" for n in range(40)]
    wide = [{"prompt": p} | {name: write(p) for name, write in TWO.items()} for p in prompts]
    long = [
        {"prompt": p, "model": name, "response": write(p)}
        for p in prompts
        for name, write in TWO.items()
    ]
    for source in (run, wide, long):
        result = podium.duel(source, judge=by_quality, report=False)
        assert (result.is_given, result.pairs) == (True, asked.pairs)
    lacking = podium.duel(long[:-1], judge=by_quality, report=False)
    assert lacking.complete and lacking.contestants[1].failed == 1


def test_a_run_with_tools_is_refused_as_a_file_with_tools_is(serve):
    serve(respond=lambda request: "Sunny")
    rows = [{"question": "Will it rain?", "tools": [{"name": "weather"}], "answer": "weather"}]
    played = podium.evaluate(rows, ["openai/a", "openai/b"], report=False)
    for source, models in ((played.run, ()), (rows, TWO)):
        with pytest.raises(podium.InputError, match="has tools, and a duel judges text"):
            podium.duel(source, models, judge=by_quality, report=False)
    with pytest.raises(podium.InputError, match="has tools, and a ranking compares text"):
        podium.rank(played.run, report=False)


def test_an_application_is_not_given_its_rows_checks():
    seen = []
    models = {name: lambda row: seen.append(dict(row)) or "Hello" for name in "ab"}
    rows = [{"prompt": "Greet me.", "tone": "warm", "__expected": "contains:Hello"}]
    podium.duel(rows, models, judge=by_quality, report=False)
    assert seen[-2:] == [{"prompt": "Greet me.", "tone": "warm"}] * 2


def test_a_model_that_fails_on_most_prompts_is_not_named_on_the_rest(serve):
    def overflowing(request):
        is_lost = request.model == "q8" and request.texts[-1][-1] in "12345678"
        return (
            error_response(400, "context_length_exceeded", "Long.") if is_lost else respond(request)
        )

    serve(respond=overflowing)
    for how in ({}, {"until_decided": True}, {"baseline": "q2"}):
        result = duel(["openai/q8", "openai/q2"], "openai/judge", 100, **how)
        assert result.winner is None and "unscored answers" in result.finding


def test_the_judge_is_shown_all_of_a_wide_tables_task():
    asked = []
    row = {
        "instruction": "Sum up.",
        "input": "A tale.",
        "reference": "Short.",
        "old": "x",
        "new": "y",
    }
    podium.duel([row], judge=lambda question, a, b: asked.append(question) or "tie", report=False)
    assert all(part in asked[0] for part in ("Sum up.", "A tale.", "Short."))


def test_a_new_rival_is_no_change_in_a_contestant():
    duel(out="before")
    after = duel(TWO | {"best": writer(20)}).run
    podium_command("report", after, "--fail-if-worse-than", "before")


def votes(rows):
    lines = ["question_id,model_a,model_b,winner", *(",".join(map(str, row)) for row in rows)]
    Path("votes.csv").write_text("\n".join(lines), encoding="utf-8")
    return podium.compare("votes.csv", report=False)


def test_votes_are_rated_by_whom_each_one_met():
    rng = random.Random(0)
    meetings = [
        ("top", "second", 0.65, 600),
        ("second", "weak", 0.95, 1500),
        ("top", "weak", 0.97, 30),
    ]
    rows = [
        (a, b, "model_a" if rng.random() < p else b) for a, b, p, n in meetings for _ in range(n)
    ]
    result = votes((n, *row) for n, row in enumerate(rows))
    top, second, _ = result.contestants
    assert top.win_rate < second.win_rate and top.rating > second.rating and result.winner == "top"


def test_votes_on_one_prompt_are_resampled_together():
    rows = [(n, "a", "b", "model_a" if n % 3 else "model_b") for n in range(12)]
    once, often = votes(rows), votes(rows * 30)
    assert often.winner is None
    assert often.contestants[0].ci == pytest.approx(once.contestants[0].ci, abs=25)


def test_votes_are_grouped_by_several_columns_as_scores_are():
    vote = {"model_a": "a", "model_b": "b", "winner": "a"}
    rows = [{"question_id": n, "site": n % 2, "day": n % 4 // 2} | vote for n in range(40)]
    result = podium.compare(rows, columns={"group": "site+day"}, report=False)
    assert result.winner is None and "4 independent groups" in result.finding


@pytest.mark.parametrize(("prompts", "winner"), [(5, None), (6, "a")])
def test_many_votes_on_a_few_prompts_are_no_surer_than_a_sign_test(prompts, winner):
    result = votes([(n, "a", "b", "model_a") for n in range(prompts)] * 20)
    assert (result.winner, result.pairs[0].p) == (winner, 2 / 2**prompts)
    decision = podium.compare("votes.csv", baseline="b", report=False).decision
    assert decision.no_worse == ["a"] * bool(winner)


def test_votes_that_are_blank_unknown_or_unconnected():
    clear = [(n, "a", "b", "model_a") for n in range(20)]
    assert votes(clear).winner == "a"
    assert votes([*clear, *((n, "a", "b", "") for n in range(20, 40))]).winner is None
    assert "cannot be compared" in votes([*clear, (1, "c", "d", "tie (bothbad)")]).finding
    with pytest.raises(podium.InputError, match="row 2: the winner 'maybe'"):
        votes([(1, "a", "b", "maybe")])
