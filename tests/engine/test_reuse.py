import itertools
import shlex
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import podium
from podium.errors import InputError
from tests.support import every_contest
from tests.support.in_process import podium_command
from tests.support.runs import add, is_test_call, query, questions_sent

PRICED = {"model": "openai/fake", "price": {"input": 1000, "output": 1000}}


def quiz(out, models="openai/fake", **settings):
    return podium.quiz("sums.csv", models, out=out, **{"n": "all", "report": False} | settings)


def edit(old, new):
    text = Path("sums.csv").read_text(encoding="utf-8")
    assert old in text
    Path("sums.csv").write_text(text.replace(old, new), encoding="utf-8")


def change(run, statement):
    with closing(sqlite3.connect(f"{run}/journal.sqlite")) as journal, journal:
        journal.execute(statement)


def numbered():
    """A server that never gives one reply twice."""
    numbers = itertools.count(10**6)
    return lambda request: None if is_test_call(request) else str(next(numbers))


def texts(run):
    found = query(Path(run), "SELECT key, reply ->> 'text' FROM calls WHERE key LIKE 'quiz/%'")
    return dict(found)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["quiz", "eval"])
def test_only_what_changed_is_asked_with_the_command_that_a_refusal_gives(serve, sums, command):
    server, _ = serve(), sums(1000)
    words = [command, "sums.csv", "-m", "openai/fake", "-m", "openai/fake-acc70", "-n", "all"]
    podium_command(*words, "--out", "old", "--no-report")
    edit("What is 5 plus 11?,16", "What is 5 plus 12?,17")
    edit("What is 7 plus 15?,22", "What is 7 plus 15?,23")
    edit("answer\n", "answer\nWhat is 1 plus 1?,2\n")
    with pytest.raises(InputError) as refusal:
        (podium.quiz if command == "quiz" else podium.evaluate)(
            "sums.csv", words[3:6:2], n="all", out="old"
        )
    advised = shlex.split(str(refusal.value).splitlines()[-1])[1:]
    assert advised[-2:] == ["--reuse", "old"]
    server.requests.clear()

    assert podium_command(*advised, "--dry-run", "--json").json["calls"] == 4
    result = podium_command(*advised, "--out", "new", "--no-report", "--json").json

    assert Counter(r.model for r in questions_sent(server)) == {"fake": 2, "fake-acc70": 2}
    assert (result["reused"]["replies"], result["reused"]["of"]) == (1998, 2002)
    assert result["contestants"][0]["accuracy"] == 1000 / 1001


def test_runs_are_reused_from_as_deep_as_they_are_listed(serve, sums):
    server, _ = serve(), sums(3)
    quiz("runs/a/b/c/old")
    assert quiz("new", reuse="runs").complete and len(questions_sent(server)) == 3


def test_a_dry_run_knows_a_limit_under_any_name(serve, sums):
    serve(), sums(3)

    def cost(params):
        seat = f"{{model: openai/fake, price: {{input: 1, output: 9}}, params: {params}}}"
        Path("podium.yaml").write_text(f"contestants: [{seat}]", encoding="utf-8")
        return podium_command("quiz", "sums.csv", "--dry-run", "--json").json["cost_with_reasoning"]

    assert cost("{max_completion_tokens: 5}") == cost("{max_tokens: 5}") < cost("{max_tokens: 50}")


def test_a_run_stands_alone_and_says_what_it_paid(serve, sums):
    server, _ = serve(), sums(10)
    old = quiz("runs/old", PRICED)
    change("runs/old", "UPDATE calls SET time = time - 3 * 86400")
    ((test_call,),) = query(old.run, "SELECT cost FROM calls WHERE key LIKE 'check/%'")

    new = quiz("runs/new", PRICED, reuse="runs", budget=test_call * 2, report=True)

    assert new.complete and new.cost == pytest.approx(old.cost)
    assert new.contestants[0].cost == pytest.approx(old.contestants[0].cost)
    assert new.reused.paid == pytest.approx(test_call)
    said = "Reused 10 of 10 replies, 3 days old. This run paid"
    assert said in new.report.read_text(encoding="utf-8")
    shutil.rmtree("runs/old")
    change("runs/new", "DELETE FROM trials")
    assert said in podium_command("resume", "runs/new", "--budget", 1).out
    assert len(questions_sent(server)) == 10
    assert quiz("third", PRICED, reuse="runs").reused.oldest_days == pytest.approx(3, abs=0.01)


def test_repeats_and_twin_seats_never_share_a_reply(serve, sums):
    server, _ = serve(respond=numbered()), sums(5)
    quiz("runs/old", repeats=2)
    quiz("runs/copy", repeats=2, reuse="runs")
    assert texts("runs/copy") == texts("runs/old") and len(questions_sent(server)) == 10

    quiz("new", "renamed=openai/fake", repeats=3, reuse="runs")
    assert len(questions_sent(server)) == 15
    quiz("new", ["renamed=openai/fake", "twin=openai/fake"], repeats=3, reuse="runs")
    assert len(set(texts("new").values())) == 30


def test_a_dry_run_does_not_take_a_twins_reply_for_a_repeat(serve, sums):
    serve(), sums(5), quiz("old", ["x=openai/fake", "y=openai/fake"])
    words = ["quiz", "sums.csv", "-m", "openai/fake", "--repeats", 2, "--reuse", "old"]
    assert podium_command(*words, "--dry-run", "--json").json["calls"] == 5


def test_a_users_own_code_is_reused_with_a_warning(sums):
    sums(3), quiz("old", add)
    assert any("Replies of add were reused" in w for w in quiz("new", add, reuse="old").warnings)


def test_votes_are_reused_and_an_unreadable_one_is_not(serve, sums):
    verdicts = itertools.chain(["Hmm."], itertools.repeat('{"correct": false}'))

    def respond(request):
        if not is_test_call(request):
            return next(verdicts) if request.model == "judge" else "a great many"
        return None

    server, _ = serve(respond=respond), sums(2)
    old = quiz("old", judge="openai/judge", votes=3)
    asked = len(questions_sent(server))
    new = quiz("new", judge="openai/judge", votes=3, reuse="old")
    assert old.complete and new.complete and asked == len(questions_sent(server)) == 7
    assert new.reused.replies == new.reused.of == 6


def test_failures_are_asked_again(serve, sums):
    overflowing = {"What is 1 plus 3?"}

    def respond(request):
        if any(text in request.texts[-1] for text in overflowing):
            return every_contest.OVERFLOW
        return None

    server, _ = serve(respond=respond), sums(4)
    quiz("old")
    overflowing.clear()
    assert quiz("new", reuse="old").contestants[0].n == 4
    assert len(questions_sent(server)) == 5


@pytest.mark.parametrize(
    "other",
    [
        {"seed": 1},
        {"temperature": 0.5},
        {"system": "Be brief."},
        {"models": "fake=openai/fake-acc90"},
        {"models": {"model": "openai/fake", "params": {"top_p": 0.5}}},
    ],
)
def test_any_other_call_is_paid_for(serve, sums, other):
    server, _ = serve(), sums(3)
    quiz("old")
    result = quiz("new", reuse="old", **other)
    assert result.reused is None and len(questions_sent(server)) == 6
    assert any("No reply could be reused" in warning for warning in result.warnings)


def test_another_endpoint_is_another_model(serve, sums):
    serve(), sums(3), quiz("old")
    other = serve()
    assert quiz("new", reuse="old").reused is None and len(questions_sent(other)) == 3


def test_the_settings_file_turns_it_on_for_a_series_too(serve, sums):
    server, _ = serve(), sums(3)
    Path("podium.yaml").write_text(
        "reuse: runs\ncontestants: [openai/fake]\ncontests:\n  quiz: {file: sums.csv}\n"
    )
    first, second = (podium_command("run", "--no-report", "--json").json for _ in range(2))
    assert first["complete"] and second["complete"] and len(questions_sent(server)) == 3


def test_a_redacted_runs_replies_stay_off_the_page(serve, sums):
    serve(respond=lambda request: None if is_test_call(request) else "secret reply"), sums(3)
    quiz("old", redact=True)
    assert "secret reply" not in quiz("new", reuse="old", report=True).report.read_text("utf-8")


def test_a_wrong_name_stops_before_any_call_and_a_damaged_neighbour_does_not(serve, sums, caplog):
    server, _ = serve(), sums(3)
    with pytest.raises(InputError, match="is not a run, nor a folder that holds one"):
        quiz("new", reuse="rnus")
    assert not server.requests
    quiz("runs/old")
    Path("runs/bad").mkdir()
    Path("runs/bad/journal.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(InputError, match="damaged"):
        quiz("new", reuse="runs/bad")
    assert quiz("new", reuse="runs").reused.replies == 3 and "Not reused" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("contest", every_contest.CONTESTS)
def test_every_contest_plays_again_without_a_call(serve, folder, contest):
    server = serve(respond=every_contest.respond)
    every_contest.write_inputs(folder)
    words = [*every_contest.words_for(contest), "--no-report", "--json"]
    old = podium_command(*words, "--out", "old").json
    server.requests.clear()
    new = podium_command(*words, "--out", "new", "--reuse", "old").json
    assert all(map(every_contest.overflows, questions_sent(server)))
    assert new["finding"] == old["finding"]
    assert new["reused"]["replies"] == new["reused"]["of"]
