import json
from pathlib import Path

import pytest
from scipy.stats import binomtest

import podium
from podium.questions import limits
from tests.contests.compare import logs
from tests.contests.compare.logs import STRONG, WEAK, inspect_log, long_table, save, write
from tests.support.in_process import podium_command

pytestmark = pytest.mark.usefixtures("folder")
BOTH = {"strong": STRONG, "weak": WEAK}


def compare(*files, **settings):
    return podium.compare(list(files), report=False, **settings)


def scores(result):
    return [(one.correct, one.n, one.failed) for one in result.contestants]


def inspect_files(suffix):
    return [save(f"logs/{m}.{suffix}", inspect_log(f"openai/{m}", s)) for m, s in BOTH.items()]


def promptfoo_lines():
    return [write("out.jsonl", *map(json.dumps, logs.promptfoo(BOTH)["results"]["results"]))]


WRITERS = {
    "eval": lambda: inspect_files("eval"),
    "json": lambda: inspect_files("json"),
    "both in a folder": lambda: [(inspect_files("eval") + inspect_files("json"))[0].parent],
    "lm-eval": lambda: [*{logs.lm_eval("out", model, own) for model, own in BOTH.items()}],
    "lm-eval's files": lambda: sorted(Path(WRITERS["lm-eval"]()[0]).glob("*/*")),
    "promptfoo": lambda: [save("out.json", logs.promptfoo(BOTH))],
    "promptfoo's lines": promptfoo_lines,
    "long": lambda: [long_table(BOTH)],
    "wide": lambda: [
        write("w.csv", ",strong,weak", *(f"{n},{STRONG[n] > 0},{WEAK[n]}" for n in range(50)))
    ],
    "a file each": lambda: [
        write(f"{model}.csv", "Case;Passed", *(f"{n};{s},0" for n, s in enumerate(own)))
        for model, own in BOTH.items()
    ],
    "shards": lambda: [
        long_table({m: s[:20] for m, s in BOTH.items()}, "a.csv"),
        long_table({m: s[20:] for m, s in BOTH.items()}, "b.csv", dict.fromkeys(BOTH, 20)),
    ],
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_tool_gives_the_same_scores_and_p(kind):
    result = compare(*WRITERS[kind]())
    assert scores(result) == [(43, 50, 0), (31, 50, 0)] and result.winner.endswith("strong")
    wins, losses = (sum(a - b == d for a, b in zip(STRONG, WEAK, strict=True)) for d in (1, -1))
    assert result.pairs[0].p == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_errors_and_missing_samples_are_failed_and_can_undo_a_winner():
    broken = [score or None for score in WEAK]
    stopped = inspect_log("b", WEAK, status="cancelled")
    del stopped["samples"][10:]
    strong = save("a.eval", inspect_log("a", STRONG))
    for files, failed in (
        ([strong, save("b.eval", inspect_log("b", broken))], 19),
        ([strong, save("c.eval", stopped)], 40),
        ([save("out.json", logs.promptfoo({"a": STRONG, "b": broken}))], 19),
        ([long_table({"a": STRONG, "b": broken})], 19),
    ):
        result = compare(*files)
        assert (result.contestants[1].failed, result.winner) == (failed, None)
        assert result.finding.startswith("No winner")


def test_epochs_and_repeats_are_no_further_evidence():
    once = compare(long_table(BOTH)).pairs[0]
    thrice = {model: [score for score in own for _ in range(3)] for model, own in BOTH.items()}
    for files in (
        [save(f"{m}.eval", inspect_log(m, own, epochs=3)) for m, own in thrice.items()],
        [save("out.json", logs.promptfoo(BOTH, repeats=3))],
    ):
        result = compare(*files)
        assert (result.items, result.contestants[0].n, result.pairs[0].p) == (50, 150, once.p)


def test_tokens_costs_and_latency_come_along():
    write("podium.yaml", "contestants: [{model: openai/weak, price: {input: 100, output: 200}}]")
    strong, weak = compare(*inspect_files("eval")).contestants
    assert (weak.tokens.input, weak.tokens.cached, weak.tokens.output) == (500, 100, 250)
    assert (strong.cost, weak.cost, weak.latency) == (None, pytest.approx(0.1), 0.5)
    listed = compare(save("gpt.json", inspect_log("openai/gpt-4o-mini", WEAK))).contestants[0]
    assert listed.cost == pytest.approx((400 * 0.15 + 100 * 0.075 + 250 * 0.6) / 1e6)
    result = compare(save("out.json", logs.promptfoo(BOTH)))
    assert [one.cost for one in result.contestants] == pytest.approx([0.05, 0.1])
    table = write("t.csv", "id,model,score,cost,latency_ms", "1,a,1,$0.5,30", "2,a,0,0.25,50")
    assert (compare(table).cost, compare(table).contestants[0].latency) == (0.75, 0.04)


def test_one_id_with_two_texts_is_refused_and_the_advice_works():
    shuffled = inspect_log("b", WEAK)
    for sample in shuffled["samples"]:
        sample["id"] = 51 - sample["id"]
    files = save("a.json", inspect_log("a", STRONG)), save("b.json", shuffled)
    with pytest.raises(podium.InputError, match=r"(?s)not the same item.*plus 1.*id=none"):
        compare(*files)
    assert compare(*files, columns="id=none").pairs[0].p == compare(long_table(BOTH)).pairs[0].p
    assert compare(*files, columns="question=none").items == 50


def test_the_metric_and_the_task_are_named_and_can_be_chosen():
    for model, own in BOTH.items():
        logs.lm_eval("out", model, own)
        logs.lm_eval("out", model, own[:10], task="more")
    logs.lm_eval("out", "strong", STRONG[:5], task="alone")
    result = compare("out")
    assert (result.tasks, result.scorer) == (["sums"], "exact_match,strict")
    assert "--task" in result.warnings[0] and "exact_match,lenient" in result.warnings[1]
    assert scores(compare("out", metric="lenient", task="more")) == [(10, 10, 0)] * 2
    pooled = compare("out", task="*")
    assert pooled.items == 60 and "alone" in pooled.warnings[0]
    with pytest.raises(podium.InputError, match="has only exact_match,strict and"):
        compare("out", metric="f1")


def test_two_tools_meet_once_their_metrics_are_named():
    files = save("a.eval", inspect_log("a", STRONG)), save("b.json", logs.promptfoo({"b": WEAK}))
    with pytest.raises(podium.InputError, match="--metric match --metric success"):
        compare(*files)
    result = compare(*files, metric=["match", "success"], columns="id=none")
    assert (result.winner, result.pairs[0].paired) == ("a", True)


def test_another_scale_and_lower_is_better_are_declared():
    table = long_table({"low": [2, 3] * 30, "high": [8, 10] * 30})
    with pytest.raises(podium.InputError, match=r"from 2 to 3.*--scale 1-10"):
        compare(table)
    result = compare(table, scale="1-10")
    assert (result.winner, result.contestants[1].mean) == ("high", pytest.approx(9))
    assert result.contestants[1].score == pytest.approx(8 / 9)
    assert compare(table, scale=(1, 10), lower_is_better=True).winner == "low"
    for model, own in BOTH.items():
        logs.lm_eval("out", model, own, higher_is_better={"sums": {"exact_match": False}})
    assert compare("out").winner == "weak" and "1 counts as 0%" in compare("out").describe()


def test_a_column_of_metrics_is_not_taken_for_repeats():
    rows = [f"{n},{m},{k},{int(k == 'f1')}" for n in range(9) for m in "ab" for k in ("f1", "em")]
    table = write("t.csv", "id,model,metric,value", *rows)
    assert scores(compare(table)) == [(9, 9, 0)] * 2
    assert scores(compare(table, metric="em")) == [(0, 9, 0)] * 2
    unknown = write("u.csv", "id,model,variant,value", *rows)
    assert "taken as repeats" in compare(unknown).warnings[0]
    assert len(compare(unknown, columns="model=model+variant").contestants) == 4


def test_two_runs_of_one_model_are_two_contestants():
    files = [save(f"{name}.eval", inspect_log("m", own)) for name, own in BOTH.items()]
    assert compare(*files).ranking == ["m (strong)", "m (weak)"]


def test_podiums_runs_and_their_exports_give_what_the_run_gave(serve, sums):
    serve()
    price = {"input": 1, "output": 2}
    seats = [{"model": f"openai/{name}", "price": price} for name in ("a-acc90", "b-acc50")]
    both = podium.quiz(sums(40), seats, out="both", report=False)
    apart = [podium.quiz(sums(40), [seat], report=False).run for seat in seats]
    podium_command("export", "both")
    for files in (["both"], apart, ["both/export/answers.csv"], [compare("both").run]):
        result = compare(*files)
        assert (result.winner, result.pairs[0].p) == (both.winner, both.pairs[0].p)
    assert compare(*apart).cost == pytest.approx(both.cost)


def unscored():
    log = inspect_log("a", STRONG)
    return save("a.eval", log | {"samples": [one | {"scores": {}} for one in log["samples"]]})


def cut_short():
    path = save("a.eval", inspect_log("a", STRONG))
    path.write_bytes(path.read_bytes()[:900])
    return path


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: save("a.json", inspect_log("a", WEAK, version=3)), "version 3 of Inspect's"),
        (lambda: save("a.json", logs.promptfoo(BOTH, version=4)), "version 4 of promptfoo's"),
        (lambda: logs.lm_eval("out", "a", WEAK, lm_eval_version="1.0"), "from lm-eval 1.0"),
        (lambda: save("results_1.json", {"results": {}, "versions": {}}), "--log_samples"),
        (lambda: save("a.json", inspect_log("a", WEAK, samples=[{"id": {}}])), "not an Inspect"),
        (unscored, "has no scores"),
        (cut_short, "is damaged"),
        (lambda: write("t.csv", "model,accuracy", "a,0.9", "b,0.8"), "which item"),
        (lambda: write("t.csv", "question,answer", "Why?,Because"), "has no scores"),
        (lambda: Path("empty").mkdir() or "empty", "holds no logs"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(make, cause):
    assert cause in podium_command("compare", make(), expect=2).err
    assert not Path("runs").exists()


def test_an_archive_is_held_to_the_size_limit(monkeypatch):
    log = inspect_log("a", STRONG)
    log["samples"][0]["input"] = "x" * 10**6
    path = save("a.eval", log)
    monkeypatch.setattr(limits, "MAX_BYTES", 10**5)
    with pytest.raises(podium.InputError, match="once unpacked"):
        compare(path)


def test_numbers_are_read_as_a_spreadsheet_shows_them():
    rows = '1,a,90%,"1,200",0,"2,400",NA', '1,b,"0,4",900,0,900,-'
    header = "id,model,score,input_tokens,output_tokens,latency_ms,error"
    a, b = compare(write("t.csv", header, *rows)).contestants
    assert (a.score, a.tokens.input, a.latency, b.score, b.latency) == (0.9, 1200, 2.4, 0.4, 0.9)
    table = write("p.csv", "id,a,b", "1,90%,40", "Average,90%,40")
    assert [(c.score, c.n) for c in compare(table, scale="0-100").contestants] == [
        (0.9, 1),
        (0.4, 1),
    ]


def test_a_column_is_neither_dropped_nor_taken_for_the_score_unsaid():
    assert compare(write("a.csv", "id,current,candidate", "1,0,1")).ranking == [
        "candidate",
        "current",
    ]
    assert "answer=none" in compare(write("b.csv", "id,reference,a,b", "1,1,0,1")).warnings[0]
    with pytest.raises(podium.InputError, match="score=NAME"):
        compare(write("c.csv", "id,model,outcome,truncated", "1,a,good,0"))
    files = [write(f"gpt-4.{n}.csv", "id,score", f"{n},1") for n in (1, 5)]
    assert compare(*files).ranking == ["gpt-4.1", "gpt-4.5"]


def test_one_question_under_many_ids_counts_once():
    rows = [f"{n},Why {n % 6}?,{m},{int(m == 'a' or n % 6 > 1)}" for n in range(60) for m in "ab"]
    result = compare(write("t.csv", "id,question,model,score", *rows))
    assert (result.groups, result.winner) == (6, None)


def test_a_stored_comparison_is_not_turned_round_again():
    first = compare(long_table({"old": [0.1] * 50}), lower_is_better=True)
    both = compare(first.run, long_table({"new": [0.4] * 50}), lower_is_better=True)
    assert [one.mean for one in both.contestants] == pytest.approx([0.1, 0.4])


def test_gaps_that_a_run_hides_as_misread_stay_hidden():
    rows = [{"question": f"Colours of flag {n}?", "answer": ["red", "blue"]} for n in range(12)]
    models = {"a": lambda prompt: '["green", "pink"]', "b": lambda prompt: "red"}
    played = podium.quiz(rows, models, report=False)
    for result in (played, compare(played.run)):
        assert "the replies are lists" in result.finding
        assert "Is the gap real?" not in [table.title for table in result.tables()]
