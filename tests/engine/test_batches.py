import json
import multiprocessing
import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest

import podium
from podium.engine import batch, batching
from podium.errors import InputError
from podium.models import batches
from podium.runs.registry import spec_of
from podium.runs.starting import Resuming, start
from podium.workspace.series import SeriesSettings, prepare_series, reopen_series
from podium.workspace.stored import read_series
from tests.support.fake_batches import RESPONSES, UNRUN, error, fake_batches, is_test, prompt_of
from tests.support.runs import add, query

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])
PLAYED = "FROM calls WHERE reply IS NOT NULL AND key NOT LIKE 'check/%'"


@pytest.fixture
def service(sums, monkeypatch, quick_retries):
    monkeypatch.setattr(batching, "LULL_S", 0.02)
    monkeypatch.setattr(batch, "FIRST_POLL_S", 0.002)
    monkeypatch.setattr(batch, "LONGEST_POLL_S", 0.01)
    sums(8)
    price = {"input": 1000, "output": 4000, "cached": 100}
    seats = [
        {"name": f"{provider}-{name}", "model": f"{provider}/{name}", "price": price}
        for provider in ("openai", "anthropic")
        for name in ("plain", "wordy", "judge", "pro")
    ]
    Path("podium.yaml").write_text(json.dumps({"contestants": seats}), encoding="utf-8")
    with fake_batches() as fake:
        os.environ.update(OPENAI_BASE_URL=f"{fake.url}/v1", ANTHROPIC_BASE_URL=fake.url)
        yield fake


def play(*models, out="run", batch=True, **more):
    return podium.quiz("sums.csv", list(models), out=out, batch=batch, report=False, **more)


def resume(**more):
    return podium.resume("run", report=False, **more)


def stored(what, run="run"):
    return query(Path(run), f"SELECT {what} {PLAYED}")


def assert_each_billed_once(service, calls):
    assert list(service.billed.values()) == [1] * calls
    assert stored("count(*)") == [(calls,)]


def interrupt_when_sent(service, *models, **more):
    """Leaves a run whose first batch is still running."""

    def at(step):
        if step == "after poll" and service.batches:
            service.at = lambda step: False
            os.kill(os.getpid(), signal.SIGINT)

    service.is_holding, service.at = True, at
    with pytest.raises(KeyboardInterrupt):
        play(*models, **more)
    service.is_holding = False


@pytest.mark.slow
@both
def test_the_result_is_a_live_runs_at_half_the_cost(service, provider):
    seats, judge = [f"{provider}-plain", f"{provider}-wordy"], f"{provider}-judge"
    live = play(*seats, judge=judge, out="live", batch=None)
    asked, service.live = service.billed.copy(), []
    batched = play(*seats, judge=judge)

    assert service.billed == asked + asked
    assert [service.sizes(model) for model in ("plain", "wordy", "judge")] == [[8]] * 3
    assert all(map(is_test, service.live))
    ours, theirs = batched.to_dict(), live.to_dict()
    assert [one["score"] for one in ours["contestants"]] == [1, 0.5]
    assert all(ours[key] == theirs[key] for key in ("pairs", "winner", "complete"))
    calls = "key, hash, json_extract(reply, '$.text'), cost * {}"
    assert sorted(stored(calls.format(2))) == sorted(stored(calls.format(1), "live"))
    assert [one["latency"] for one in ours["contestants"]] == [None, None]
    assert any("Latency was not measured" in " ".join(t.notes) for t in batched.tables())


KILLS = [
    (provider, f"{when} {step}", "contestant")
    for provider, steps in (("openai", "upload create download"), ("anthropic", "create download"))
    for step in steps.split()
    for when in ("before", "after")
] + [("openai", "after create", "judge"), ("anthropic", "after create", "judge")]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("provider", "step", "turn"), KILLS)
def test_a_kill_at_any_step_pays_for_nothing_twice(service, provider, step, turn):
    child = multiprocessing.get_context("fork").Process(
        target=play, args=[f"{provider}-wordy"], kwargs={"judge": f"{provider}-judge"}
    )
    met = []

    def at(now):
        met.append(now)
        if is_due := now == step and met.count(step) == 1 + (turn == "judge"):
            os.kill(child.pid, signal.SIGKILL)
        return is_due

    service.at = at
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert resume().complete
    assert (service.sizes("wordy"), service.sizes("judge")) == ([8], [8])
    assert_each_billed_once(service, 16)


@both
@pytest.mark.parametrize("step", ["before create", "after create"])
def test_a_batch_whose_answer_is_lost_is_told_from_other_runs(service, provider, step):
    seat = f"{provider}-plain"
    play(seat, out="twin")
    twin = service.batches[0]

    def at(now):
        if now == step:
            service.at = lambda step: False
            # The same calls, sent by other runs in the meantime.
            for number in range(len(service.batches), len(service.batches) + 3):
                service.batches.append(type(twin)(**vars(twin) | {"id": f"batch_{number}"}))
        return now == step

    service.at = at
    assert play(seat).complete
    assert len(service.batches) == 5
    assert all(one.state == "completed" for one in service.batches)
    assert list(service.billed.values()) == [2] * 8


@both
def test_a_list_that_never_turns_its_page_ends_the_search_and_loses_nothing(
    service, provider, monkeypatch
):
    def without_cursor(step, path, query, *rest):
        pages.append(query)
        # A search that would never end is let go, to fail the test and not to hang it.
        kept = {"limit": query.get("limit")} if len(pages) < 100 else query
        return route(step, path, kept, *rest)

    def at(now):
        if now == "after create":
            service.at, sent = lambda step: False, service.batches[0]
            others = {"requests": {}, "created_with": sent.created_with | {"metadata": {}}}
            service.batches += [replace(sent, id=f"batch_{n}", **others) for n in (1, 2, 3)]
        return now == "after create"

    route, pages, service.at = service._route, [], at
    with monkeypatch.context() as patch:
        patch.setattr(service, "_route", without_cursor)
        assert "repeats a page" in " ".join(play(f"{provider}-plain").warnings)
    assert resume().complete
    assert_each_billed_once(service, 8)


@both
@pytest.mark.parametrize(
    "again", [resume, lambda seat: play(seat, batch=None)], ids=["resume", "live"]
)
def test_ctrl_c_leaves_the_batch_to_be_collected(service, provider, again, caplog):
    interrupt_when_sent(service, seat := f"{provider}-plain")
    assert "batches/batch_0/cancel" in caplog.text
    assert (again() if again is resume else again(seat)).complete
    assert_each_billed_once(service, 8)
    assert len(service.batches) == 1


def test_a_run_that_grows_without_the_flag_asks_only_the_rest_live(service):
    interrupt_when_sent(service, "openai-plain", n=5)
    assert play("openai-plain", batch=None, n=8).complete
    assert service.sizes("plain") == [5]
    assert_each_billed_once(service, 8)


def test_a_seat_with_a_batch_on_its_way_cannot_be_changed(service):
    interrupt_when_sent(service, "openai-plain")
    with pytest.raises(InputError, match="has a batch waiting"):
        play("openai-plain", temperature=1)


@both
def test_what_expired_or_met_a_passing_fault_is_sent_again(service, provider):
    fates = {
        "is 1 plus": UNRUN,
        "is 2 plus": error(500, "It broke.", "api_error"),
        "is 3 plus": error(400, "The prompt is too long."),
        "is 4 plus": error(400, "No."),
    }
    service.fate = lambda body, batch: next(
        (f for said, f in fates.items() if said in prompt_of(body) and batch.id == "batch_0"), None
    )
    play(f"{provider}-plain")
    assert service.sizes("plain") == [8, 2]
    assert_each_billed_once(service, 6)
    causes = query(
        Path("run"), "SELECT json_extract(failure, '$.cause') FROM calls WHERE failure > ''"
    )
    assert sorted(causes) == [("context overflow",), ("request rejected",)]


@both
def test_a_fault_that_lasts_ends_the_run_and_a_resume_asks_again(service, provider):
    broke = error(500, "It broke.", "api_error")
    service.fate = lambda body, batch: "is 1 plus" in prompt_of(body) and broke
    assert not play(f"{provider}-plain").complete
    service.fate = lambda body, batch: None
    assert resume().complete
    assert service.sizes("plain") == [8, 1, 1, 1]


@both
def test_a_cancelled_batch_is_kept_as_far_as_it_got_and_not_sent_again(service, provider):
    service.fate = lambda body, batch: "is 1 plus" in prompt_of(body) and UNRUN
    service.on_create = lambda batch: service.end(batch, "cancelled")
    assert "batch_0 was cancelled" in " ".join(play(f"{provider}-plain").warnings)
    assert_each_billed_once(service, 7)
    service.fate = lambda body, batch: None
    assert resume(batch=False).complete
    assert len(service.batches) == 1
    assert_each_billed_once(service, 8)


def fail(batch, code):
    batch.state, batch.problem = "failed", {"code": code, "message": "Not like that."}


def test_a_failed_batch_gives_the_services_reason(service):
    service.on_create = lambda batch: fail(batch, "model_not_found")
    assert "failed: Not like that." in " ".join(play("openai-plain").warnings)
    service.on_create = lambda batch: None
    assert resume().complete
    assert service.sizes("plain") == [8, 8]


def test_a_full_queue_halves_the_batches(service):
    service.on_create = lambda b: len(b.requests) > 3 and fail(b, "token_limit_exceeded")
    assert play("openai-plain").complete
    assert service.sizes("plain") == [8, 4, 2, 2, 2, 2]


def test_results_that_are_not_all_there_are_not_paid_for_again(service, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(service, "_results", lambda batch, file: b"")
        assert "lacks some results" in " ".join(play("openai-plain").warnings)
    assert resume().complete
    assert_each_billed_once(service, 8)


def test_a_batch_that_the_key_cannot_see_is_not_sent_again(service):
    interrupt_when_sent(service, "openai-plain")
    service.has_batches = False
    assert not resume().complete
    assert not service.billed


@pytest.mark.parametrize(("limit", "most"), [("most_requests", 3), ("most_bytes", 2000)])
def test_batches_are_split_at_the_services_limits(service, monkeypatch, limit, most):
    monkeypatch.setattr(batches._OpenAIBatches, limit, most)
    assert play("openai-plain").complete
    sizes = service.sizes("plain") if limit == "most_requests" else map(len, service.files.values())
    assert most / 2 < max(sizes) <= most
    assert_each_billed_once(service, 8)


def test_a_model_with_only_the_responses_route_has_it_in_every_process(service):
    play("openai-pro", n=5)
    assert play("openai-pro", n=8).complete
    assert [one.route for one in service.batches] == [RESPONSES] * 2


def test_what_a_judge_refuses_is_learnt_before_its_batch(service):
    service.fate = lambda body, batch: "temperature" in body and error(400, "No temperature.")
    assert play("openai-wordy", judge="openai-judge").complete
    assert service.sizes("judge") == [8]


def test_a_limit_that_does_not_fit_beside_the_prompt_is_lowered(service):
    said = error(400, "input length and `max_tokens` exceed context limit: 9000 + 32000 > 20000")
    service.fate = lambda body, batch: batch and body["max_tokens"] > 11_000 and said
    play("anthropic-plain")
    assert_each_billed_once(service, 8)


def test_a_long_shared_opening_holds_no_call_back(service):
    assert play("anthropic-plain", system="Be exact. " * 600).complete
    assert service.sizes("plain") == [8]


def test_reused_replies_are_left_out_of_the_batch(service):
    play("openai-plain", n=5, out="earlier")
    assert play("openai-plain", n=8, reuse="earlier").complete
    assert service.sizes("plain") == [5, 3]
    assert_each_billed_once(service, 8)


def test_other_seats_play_live(service):
    os.environ["VLLM_BASE_URL"] = f"{service.url}/v1"
    assert play("openai-plain", "vllm/wordy", add, judge="anthropic-judge").complete
    assert [service.sizes(model) for model in ("plain", "wordy", "judge")] == [[8], [], [8]]


def test_a_compatible_server_without_batches_plays_live(service, caplog):
    service.has_batches = False
    assert play("openai-plain").complete
    assert "plays live" in caplog.text
    assert stored("DISTINCT json_extract(reply, '$.tier')") == [(None,)]


def test_a_budget_holds_and_leaves_the_seats_level(service):
    seats = "openai-plain", "anthropic-pro"
    assert not play(*seats, budget=1.1, max_tokens=10).complete
    counts = [sum(service.sizes(model)) for model in ("plain", "pro")]
    assert min(counts) >= max(2, max(counts) - 1)
    assert query(Path("run"), "SELECT total(cost) FROM calls")[0][0] <= 1.1
    assert resume(budget=100).complete
    assert_each_billed_once(service, 16)


def test_a_budget_of_nothing_still_collects(service):
    interrupt_when_sent(service, "openai-plain")
    assert resume(budget=0).complete


def test_a_dry_run_uses_the_batch_price(service):
    spec, given = spec_of("quiz"), {"file": "sums.csv", "models": ["openai-plain"]}
    live, batched = (
        start(spec, spec.settings.parse(given | {"batch": on})).plan().seats[0]
        for on in (False, True)
    )
    assert batched.cost == live.cost / 2 > 0


@pytest.mark.slow
def test_a_duel_and_a_needle_take_one_batch_for_each_seat(service):
    how = {"batch": True, "report": False}
    podium.duel("sums.csv", ["openai-plain", "openai-wordy"], judge="anthropic-judge", **how)
    assert [service.sizes(model) for model in ("plain", "wordy", "judge")] == [[8], [8], [16]]
    podium.needle(["anthropic-pro"], lengths=[1000], depths=[0, 100], repeats=1, **how)
    assert service.sizes("pro") == [2]


@pytest.mark.parametrize("game", ["jeopardy", "tictactoe"])
def test_a_game_says_that_it_cannot_batch(service, game):
    with pytest.raises(InputError, match=f"{game} cannot batch"):
        getattr(podium, game)(models=["openai-plain", "openai-wordy"], batch=True)
    assert not service.live


def test_podium_run_batches_what_it_can_and_a_resume_remembers(service, caplog):
    caplog.set_level("INFO", "podium")
    config = json.loads(Path("podium.yaml").read_text(encoding="utf-8"))
    contests = {
        "quiz": {"file": "sums.csv"},
        "tictactoe": {"models": ["bot/random", "bot/perfect"]},
    }
    Path("podium.yaml").write_text(json.dumps(config | {"contests": contests}), encoding="utf-8")
    given = {
        "models": ["openai-plain"],
        "out": "run",
        "batch": True,
        "budget": 0.2,
        "report": False,
    }
    assert not prepare_series(SeriesSettings.parse(given)).play().complete
    assert "tictactoe cannot batch" in caplog.text
    again = Resuming.parse({"run": "run", "budget": 100, "report": False})
    assert reopen_series(read_series(Path("run")), again).play().complete
    assert service.sizes("plain") == [8]


@pytest.mark.slow
@pytest.mark.parametrize("was_batched", [True, False])
def test_reused_replies_are_priced_as_the_new_run_is_sent(service, was_batched):
    play("openai-plain", out="old", batch=was_batched)
    fresh = play("openai-plain", out="fresh", batch=not was_batched)
    reusing = play("openai-plain", batch=not was_batched, reuse="old")
    assert reusing.reused.replies == 8 and reusing.cost == pytest.approx(fresh.cost)


@pytest.mark.slow
def test_a_race_takes_a_batch_for_each_round(service, sums):
    sums(300)
    raced = play("openai-plain", "anthropic-plain", n="all", until_decided=True, margin=0.1)
    assert raced.complete and len(service.sizes("plain")) > 2
    assert set(service.billed.values()) <= {1, 2} and all(map(is_test, service.live))
