import json
import os

import pytest

import podium
from podium.commands.tune.prepare import tune
from podium.tuning.store import Store
from tests.support.browser import CHROMIUM, open_page
from tests.support.fake_tuning import STEPS, TRAINED_TOKENS
from tests.support.in_process import podium_command
from tests.support.runs import start, wait_until

KEY = "sk-planted-0123456789"


def tune_amy(clues, model="openai/base", **options):
    return tune(
        clues, model, **{"name": "amy", "split": "2011", "n": 20, "report": False} | options
    )


def test_a_job_is_sent_followed_priced_and_played(clues, service):
    os.environ["OPENAI_API_KEY"] = KEY
    result = tune_amy(clues, epochs=3, training_price=5, budget=1)

    (job,) = service.jobs
    assert (job["model"], job["suffix"]) == ("base", "amy")
    assert job["method"]["supervised"] == {"hyperparameters": {"n_epochs": 3}}
    training, validation = (
        service.files[job[f"{role}_file"]] for role in ("training", "validation")
    )
    assert (len(training), len(validation)) == (20, 2)
    assert not any(example in training for example in validation)
    assert "Late" not in json.dumps(service.files)
    assert {headers["Authorization"] for headers in service.headers_seen} == {f"Bearer {KEY}"}
    assert (result.version, result.cost) == (1, TRAINED_TOKENS * 5 / 1e6)
    assert [loss.training for loss in result.losses] == [3 - n / 4 for n in range(1, STEPS + 1)]
    assert [loss.validation for loss in result.losses if loss.validation] == [2.5, 2]
    record = (result.run / "record.json").read_text()
    assert KEY not in record and json.loads(record)["source"] == "clues.csv"

    podium.quiz(clues, ["amy", "openai/base"], n=1, report=False)
    *_, one, other = service.chats
    assert {one["model"], other["model"]} == {"ft:base:amy:0", "base"}
    assert one["messages"] == other["messages"]


@pytest.mark.slow
def test_a_killed_wait_goes_on_with_the_same_job(clues, service):
    service.ending = "running"
    words = ["tune", clues, "-m", "openai/base", "--name", "amy", "-n", 10, "--no-report"]
    with start(*words) as process:
        try:
            wait_until(lambda: service.polls)
            with pytest.raises(podium.InputError, match="Another Podium process is tuning amy"):
                tune_amy(clues)
        finally:
            process.kill()
    with pytest.raises(podium.InputError, match=r"examples differ.*\n  epochs was 2, now 5"):
        tune_amy(clues, epochs=5)
    service.ending = "succeeded"
    assert podium_command(*words, "--json").json["model"] == "ft:base:amy:0"
    assert (len(service.jobs), len(service.files)) == (1, 2)


def test_a_job_whose_answer_was_lost_is_found_and_not_started_again(clues, service):
    service.loses_answer = True
    service.refusals["GET /fine_tuning/jobs"] = (503, "Busy")
    for _ in range(2):
        unfinished = tune_amy(clues)
        assert (unfinished.complete, unfinished.version) == (False, None)
        assert "give the same command again" in unfinished.warnings[0]
    service.refusals.clear()
    assert tune_amy(clues).job == "ftjob-0"
    assert len(service.jobs) == 1


def test_a_job_that_never_began_is_started_by_the_next_try(clues, service):
    service.refusals["POST /fine_tuning/jobs"] = (500, "Oops")
    assert not tune_amy(clues).complete
    service.refusals.clear()
    assert tune_amy(clues).complete
    assert (len(service.jobs), len(service.files)) == (1, 2)


def test_the_same_task_is_paid_for_once(clues, service):
    made = [tune_amy(clues, seed=seed) for seed in (0, 0, 1, 0, 0)]
    assert [(one.version, one.job[-1]) for one in made] == list(
        zip((1, 1, 2, 3, 3), "00100", strict=True)
    )
    assert len(service.jobs) == 2


def test_a_parameter_for_playing_starts_no_job_and_stops_none(clues, service):
    def tune_at(heat):
        return tune_amy(clues, {"model": "openai/base", "params": {"temperature": heat}})

    service.refusals["GET /fine_tuning/jobs/ftjob-0"] = (503, "Busy")
    assert not tune_at(0).complete
    service.refusals.clear()
    assert [tune_at(heat).version for heat in (0.5, 1)] == [1, 2]
    podium.quiz(clues, "amy", n=1, report=False)
    assert (len(service.jobs), service.chats[-1]["temperature"]) == (1, 1)


def test_going_back_to_earlier_settings_never_drops_a_running_job(clues, service):
    tune_amy(clues)
    tune_amy(clues, seed=1)
    service.refusals["GET /fine_tuning/jobs/ftjob-2"] = (404, "No such job")
    assert "To give it up, cancel its job" in tune_amy(clues, seed=2).warnings[0]
    with pytest.raises(podium.InputError, match="seed was 2, now 0"):
        tune_amy(clues)
    service.refusals.clear()
    assert tune_amy(clues, seed=2).job == "ftjob-2"


def test_a_price_that_is_corrected_later_is_kept(clues, service):
    costs = [tune_amy(clues, training_price=price).cost for price in (3, 30, None)]
    assert costs == [TRAINED_TOKENS * price / 1e6 for price in (3, 30, 30)]
    assert Store().find("amy").record.cost == costs[-1] and len(service.jobs) == 1


def test_a_refusal_is_passed_on_plainly(clues, service):
    os.environ["OPENAI_API_KEY"] = KEY
    service.refusals["POST /fine_tuning/jobs"] = (403, f"Tuning has closed for {KEY}")
    done = podium_command("tune", clues, "-m", "openai/base", "--name", "amy", expect=2)
    assert done.err.endswith("answered 403: Tuning has closed for [hidden].\n")
    assert Store().names() == []


@pytest.mark.parametrize(
    ("ending", "said"), [("failed", "failed: Line 3 is unsafe"), ("cancelled", "was cancelled")]
)
def test_a_job_that_ends_badly_registers_nothing_and_may_be_tried_anew(
    clues, service, ending, said
):
    service.ending = ending
    with pytest.raises(podium.InputError, match=said):
        tune_amy(clues)
    assert Store().names() == []
    service.ending = "succeeded"
    assert tune_amy(clues).job == "ftjob-1"


def test_a_service_without_events_still_tunes(clues, service):
    service.refusals["GET /fine_tuning/jobs/ftjob-0/events"] = (404, "No")
    result = tune_amy(clues, report=True)
    assert (result.complete, result.losses) == (True, ())
    assert "amy@1 is ready" in result.report.read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_report_opens_with_the_cost(clues, service, require):
    result = tune_amy(clues, report=True, training_price=5)
    phone = {"width": 375, "height": 667}
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri(), viewport=phone) as page:
        assert float(page.inner_text("#bill strong")[1:]) == pytest.approx(result.cost, rel=0.05)
        assert page.locator("#bill li:has-text('amy@1')").bounding_box()["y"] < 600


def test_the_report_has_both_curves_and_no_path_of_this_machine(clues, service, folder):
    page = tune_amy(clues, report=True).report.read_text(encoding="utf-8")
    assert page.count(">Step</text>") == 2 and "Validation loss went from 2.50 to 2.00" in page
    assert "from clues.csv" in page and folder.name not in page


def test_a_dry_run_and_a_small_budget_send_nothing(clues, service, folder):
    words = ["-m", "openai/base", "--name", "amy", "--split", "2011", "-n", 20]
    plan = podium_command(
        "tune", clues, *words, "--training-price", 1000, "--dry-run", "--json"
    ).json
    assert plan["cost"] == pytest.approx(plan["trained_tokens"] / 1000)
    assert 20 * 2 * 30 < plan["trained_tokens"] < 20 * 2 * 70
    assert not (folder / "tuned-models").exists()
    with pytest.raises(podium.InputError, match="Nothing was sent"):
        tune_amy(clues, training_price=1000, budget=plan["cost"])
    assert service.headers_seen == []


def test_a_tuned_model_is_reached_through_its_bases_api_block(clues, service, folder):
    del os.environ["OPENAI_BASE_URL"]
    os.environ["OWN_KEY"] = KEY
    api = f"{{base_url: '{service.base_url}', api_key_env: OWN_KEY}}"
    (folder / "podium.yaml").write_text(f"contestants: [{{name: own, model: base, api: {api}}}]")
    with pytest.raises(podium.InputError, match="another model's name"):
        tune_amy(clues, "own", name="own")
    tune_amy(clues, "own")
    podium.quiz(clues, "amy", n=1, report=False)
    assert service.chats[-1]["model"] == "ft:base:amy:0"
    assert service.headers_seen[-1]["Authorization"] == f"Bearer {KEY}"
    (folder / "podium.yaml").unlink()
    with pytest.raises(podium.InputError, match="through the api block of own"):
        podium.quiz(clues, "amy")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"name": "../amy"}, "lower-case letters"),
        ({"model": "ollama/llama"}, "cannot tune ollama/"),
        ({"lora_rank": 4}, "--lora-rank is for hf/ models"),
        ({"split": "1990"}, "leaves one side empty"),
    ],
)
def test_mistakes_are_named_before_anything_is_sent(clues, service, options, said):
    with pytest.raises(podium.InputError, match=said):
        tune_amy(clues, **options)
    assert service.headers_seen == []


@pytest.mark.parametrize(
    ("model", "kind"),
    [("azure/Llama-3.3-70B", "GlobalStandard"), ("azure/gpt-4.1", None), ("openai/base", None)],
)
def test_azure_is_told_how_to_train_open_weights(clues, service, model, kind):
    os.environ["AZURE_BASE_URL"] = service.base_url
    tune_amy(clues, model)
    assert service.jobs[0].get("trainingType") == kind
