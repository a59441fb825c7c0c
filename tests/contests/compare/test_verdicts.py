import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest

import podium
from tests.contests.compare.logs import STRONG, WEAK, inspect_log, long_table, save, write
from tests.support.browser import CHROMIUM, open_page
from tests.support.in_process import podium_command

pytestmark = pytest.mark.usefixtures("folder")
USUAL = [int(n % 10 > 0) for n in range(1000)]


def behind(points):
    return [int(score and n >= points * 10 / 0.9) for n, score in enumerate(USUAL)]


def priced(**models):
    rows = [
        f"{n},{name},{score},{cost},{latency}"
        for name, (scores, cost, latency) in models.items()
        for n, score in enumerate(scores)
    ]
    return write("scores.csv", "id,model,score,cost,latency", *rows)


def test_the_cheapest_that_is_no_worse_is_recommended():
    table = priced(
        big=(USUAL, 0.01, 2),
        mid=(USUAL, 0.005, 1),
        small=(behind(0.3), 0.002, 0.5),
        close=(behind(1.5), 0.001, 1),
        tiny=(behind(10), 0.0001, 1),
        unpriced=(USUAL, "", 1),
    )
    said = podium_command("compare", table, "--baseline", "big", "--json", "--no-report").json
    decision = said["decision"]
    assert {key: decision[key] for key in ("baseline", "margin", "recommended")} == {
        "baseline": "big",
        "margin": 0.02,
        "recommended": "small",
    }
    assert decision["no_worse"] == ["small", "mid", "unpriced"]
    assert (decision["worse"], decision["undecided"]) == (["tiny"], ["close"])
    for words in ("Use small", "saves $8.00 per 1,000", "500 ms against 2.0 s", "more rows"):
        assert words in said["finding"]


@pytest.mark.parametrize(
    ("other", "recommended", "words"),
    [
        ((USUAL, "", 1), None, "without a price"),
        ((USUAL, 0.5, 1), "big", "Keep big"),
        ((behind(10), 0.001, 1), "big", "surely worse"),
        ((behind(1.5), 0.001, 1), None, "more rows would settle"),
        ((USUAL, 0.01, 1), "other", "1.0 s against 2.0 s"),
        (([*USUAL[:970], *[""] * 30], 0.001, 1), None, "unscored answers could decide"),
    ],
)
def test_nothing_is_recommended_without_proof_and_a_saving(other, recommended, words):
    table = priced(big=(USUAL, 0.01, 2), other=other)
    result = podium.compare(table, baseline="big", report=False)
    assert result.decision.recommended == recommended and words in result.finding


def test_matching_a_baseline_that_is_never_right_earns_nothing():
    seats = {"big": ([0] * 1000, 0.01, 2), "tiny": ([0] * 1000, 0.001, 1)}
    result = podium.compare(priced(**seats), baseline="big", report=False)
    assert result.decision.recommended is None and result.decision.undecided == ["tiny"]
    assert result.finding.startswith("No recommendation: big scores 2 points at most")
    result = podium.compare(priced(**seats, mid=(USUAL, 0.005, 1)), baseline="big", report=False)
    assert result.decision.recommended == "mid"


def test_a_few_equal_answers_prove_nothing():
    result = podium.compare(long_table({"a": STRONG, "b": STRONG}), baseline="a", report=False)
    assert result.decision.undecided == ["b"]


def test_a_tie_names_its_cheapest():
    table = priced(
        a=(USUAL, 0.065, 1), b=(behind(0.1), 0.001, 1), c=(USUAL, "", 1), d=(WEAK * 20, 0, 1)
    )
    finding = podium.compare(table, report=False).finding
    assert "b is the cheapest of them that has a price: $1.00 per 1,000 calls" in finding


def test_different_items_get_an_unpaired_test():
    table = long_table({"a": STRONG * 4, "b": WEAK * 4, "c": STRONG * 4}, first={"b": 1000})
    result = podium.compare(table, report=False)
    assert [(pair.paired, pair.significant) for pair in result.pairs] == [
        (False, True),
        (True, False),
        (False, True),
    ]
    assert "unpaired" in result.finding and "at random" in result.warnings[0]


def test_rows_that_a_table_lacks_are_unscored_unless_they_were_never_asked():
    table = long_table({"a": WEAK * 10, "b": [1] * 100})
    result = podium.compare(table, report=False)
    assert result.winner is None and "--common" in result.warnings[0]
    assert podium.compare(table, common=True, report=False).winner == "b"


def test_judge_tests_the_gaps_of_labelled_answers_to_different_questions():
    rows = [
        f"Which is {model}{n}?,{n},{n if score else -1},{model},{score}"
        for model, own in (("a", STRONG * 3), ("b", WEAK * 3))
        for n, score in enumerate(own)
    ]
    table = write("saved.csv", "question,answer,response,model,correct", *rows)
    result = podium.judge(table, report=False)
    assert (result.agreement, result.winner, result.pairs[0].paired) == (1, "a", False)
    assert "agree with" in result.finding and "unpaired" in result.finding


@pytest.mark.slow
def test_gates_and_junit_hold_partial_scores_to_an_earlier_run():
    rng = random.Random(0)
    usual = [round(rng.uniform(0.7, 0.9), 3) for _ in range(200)]
    podium.compare(long_table({"a<&": usual, "b": usual}), out="before", report=False)
    table = long_table({"a<&": usual, "b": [s - 0.2 for s in usual], "new": usual})
    checks = ["--fail-if-worse-than", "before", "--fail-under", "0.7", "--junit", "out/j.xml"]
    assert "b got worse by 20.0" in podium_command("compare", table, *checks, expect=1).err
    root = ElementTree.parse("out/j.xml").getroot()
    cases = {(c.get("classname"), c.get("name")): c[0].tag for c in root.iter("testcase")}
    assert cases == {
        (f"podium.fail-{check}", name): outcome
        for check, new in (("under", "system-out"), ("if-worse-than", "skipped"))
        for name, outcome in (("a<&", "system-out"), ("b", "failure"), ("new", new))
    }
    assert (root.get("tests"), root.get("failures"), root.get("skipped")) == ("6", "2", "1")


@pytest.mark.slow
def test_it_is_an_ordinary_run(require):
    log = inspect_log("<b>a</b>", STRONG)
    log["samples"][0]["input"] = "<script>alert(1)</script>"
    other = inspect_log("b", WEAK)
    other["samples"][0]["input"] = log["samples"][0]["input"]
    files = [save("a.eval", log), save("b.eval", other)]
    first = podium.compare(files, baseline="b", out="run")
    for path in files:
        path.unlink()
    assert podium_command("report", "run", "--json").json == json.loads(json.dumps(first.to_dict()))
    assert podium.resume("run").finding == first.finding
    podium_command("export", "run")
    assert "Reply 49" in Path("run/export/answers.csv").read_text(encoding="utf-8")
    with open_page(require(*CHROMIUM), first.report.resolve().as_uri()) as page:
        assert page.locator("#evidence-rows .asked").first.inner_text().startswith("<script>")
        assert page.get_by_role("heading", name="Who can replace b?").is_visible()
    podium.compare(long_table({"b": WEAK, "c": STRONG}), out="other")
    card = podium_command("report", "run", "other", "--json").json
    assert [one["winner"] for one in card["contests"]] == ["<b>a</b>", "c"]


def test_thirty_contestants_fit_two_screens():
    rng = random.Random(0)
    models = {f"m{n}": ([int(rng.random() < 0.7) for _ in range(60)], n, 1) for n in range(30)}
    done = podium_command("compare", priced(**models), "--baseline", "m29", "--no-report")
    assert len(done.out.splitlines()) <= 64 and all(f"{name} " in done.out for name in models)


def test_shared_items_that_tell_another_story_keep_the_test_paired():
    hard = [f"{n},{m},{int(m == 'big')}" for n in range(100) for m in ("big", "small")]
    own = [f"{m}{n},{m},{int(m == 'small' or n % 2)}" for n in range(400) for m in ("big", "small")]
    result = podium.compare(
        write("t.csv", "id,model,score", *hard, *own), baseline="big", report=False
    )
    assert (result.pairs[0].paired, result.winner, result.decision.no_worse) == (True, None, [])


@pytest.mark.parametrize("points", [0, 0.9, 1.2, 2.9, 3.2, 5])
def test_a_verdict_agrees_with_the_interval_beside_it(points):
    table = long_table({"big": USUAL, "other": behind(points)})
    (one,) = podium.compare(table, baseline="big", report=False).decision.challengers
    assert (one.verdict == "no_worse", one.verdict == "worse") == (
        one.ci[0] > -0.02,
        one.ci[1] < -0.02,
    )


def test_a_gate_does_not_pass_on_a_table_that_has_lost_rows():
    podium.compare(long_table({"a": USUAL}), out="before", report=False)
    words = ["compare", long_table({"a": USUAL[:900]}), "--fail-if-worse-than", "before"]
    assert "unscored answers could hide" in podium_command(*words, "--no-report", expect=1).err
