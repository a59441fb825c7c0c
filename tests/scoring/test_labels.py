import csv
import json
import random
import re
import subprocess
import sys
import urllib.error
import urllib.request
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import pytest

import podium
from podium.scoring.labels.correction import correction_for
from podium.scoring.labels.items import Item, in_drawing_order
from podium.scoring.labels.store import Labels
from podium.scoring.scoreboard import Scoreboard
from podium.stats.tally import Tally
from tests.support.browser import CHROMIUM, open_page
from tests.support.duels import by_quality, write_prompts, writer
from tests.support.fake_embeddings import Embeddings
from tests.support.in_process import podium_command

pytestmark = pytest.mark.usefixtures("folder")


def graded(out="run"):
    """The rules miss most of poet's right answers. In truth it has 90%, and plain has 60%."""
    rows = [
        {
            "question": f"Name thing {n}.",
            "answer": f"Key{n}x",
            "contestant": name,
            "response": reply,
        }
        for n in range(300)
        for name, reply in (
            ("plain", f"Key{n}x" if n % 10 < 6 else "Nope"),
            ("poet", f"Key{n}x" if n % 10 < 3 else "So true" if n % 10 < 9 else "Nope"),
        )
    ]
    Path("saved.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return podium.judge("saved.jsonl", out=out, report=False)


def fill(path, label, column="correct"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        sheet = csv.DictWriter(file, list(rows[0]))
        sheet.writeheader()
        sheet.writerows(row | {column: label(at, row)} for at, row in enumerate(rows))
    return rows


def truly(at, row):
    return row["response"] != "Nope"


def labelled(label=truly, run="run", n=200, column="correct"):
    podium_command("label", run, "--export", f"{run}.csv", "-n", n)
    fill(f"{run}.csv", label, column)
    return podium_command("label", run, "--import", f"{run}.csv", "--json").json


@pytest.mark.slow
def test_labels_correct_the_figures_the_winner_and_the_gates():
    assert graded().winner == "plain"
    assert "leave out the grader's own error" in podium_command("report", "run").out
    said = labelled()
    plain, poet = (one["corrected"] for one in said["contestants"])
    assert plain["ci"][0] < 0.6 < plain["ci"][1] < poet["ci"][0] < 0.9 < poet["ci"][1]
    assert plain["labels"] + poet["labels"] == 200 and said["contestants"][1]["score"] == 0.3
    (pair,) = said["pairs"]
    assert pair["diff"] > 0 > pair["corrected"]["ci"][1] and pair["corrected"]["labels"] == 200
    assert said["winner"] == "poet" and said["finding"].startswith("By your labels, poet is best")
    assert podium_command("report", "run", "--fail-under", "0.5", "--json").json == said
    assert graded().winner == "poet"
    sheet = Path("run.csv").read_text(encoding="utf-8")
    assert sheet.startswith("id,question,answers,response,correct") and "poet" not in sheet


@pytest.mark.slow
def test_labels_overrule_what_the_grader_says_of_retrieval_and_of_a_grid(serve):
    """Every reply is right, but the grader takes only those made with retrieval or prompt b."""

    def respond(request):
        return "Key" if re.search("for reference only|Please", " ".join(request.texts)) else "Yes"

    Embeddings().attach(serve(respond=respond))
    rows = [{"question": f"What is thing {n}?", "answer": "Key"} for n in range(100)]
    for name, text in {"a.txt": "{question}", "b.txt": "Please: {question}", "c.md": "Hi."}.items():
        Path(name).write_text(text, encoding="utf-8")
    shared = {"n": "all", "report": False}
    rag = podium.quiz(rows, "openai/a", rag_corpus="c.md", embedder="openai/e", out="r", **shared)
    grid = podium.quiz(rows, ["openai/a", "openai/b"], prompt=["a.txt", "b.txt"], out="g", **shared)
    assert rag.retrieval[0].gain == 1 and grid.factors.matters_most == "prompt"
    (gain,) = labelled(lambda at, row: True, "r")["retrieval"]
    assert gain["gain"] == pytest.approx(0) and gain["p"] > 0.05
    assert labelled(lambda at, row: True, "g")["factors"]["matters_most"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "is_enough", "skipped"),
    [
        (lambda at, row: truly(at, row) if at < 100 else "", True, 0),
        (lambda at, row: truly(at, row) if at % 20 else "", True, 10),
        (lambda at, row: truly(at, row) if at < 12 else "", False, 0),
        (lambda at, row: True if row["response"] != "Nope" else "", False, None),
    ],
)
def test_a_sheet_counts_from_the_top_down_and_never_if_rows_were_picked(label, is_enough, skipped):
    graded()
    said = labelled(label)
    assert said["labels"]["is_enough"] == is_enough and skipped in (None, said["labels"]["skipped"])
    assert said["winner"] == ("poet" if is_enough else "plain")
    if is_enough:
        assert (len(set(said["contestants"][1]["corrected"]["bounds"])) > 1) == bool(skipped)


def test_labels_that_were_not_drawn_correct_nothing():
    item = next(iter(graded().items_to_label()))
    Path("own.csv").write_text(f"id,correct\n{item.id},true\n", encoding="utf-8")
    assert (
        "not drawn at random" in podium_command("label", "run", "--import", "own.csv", expect=2).err
    )
    assert not Labels(Path("run")).given


@pytest.mark.slow
def test_an_audits_sheet_counts_unless_its_rows_were_chosen():
    graded()
    podium_command("judge", "run", "--audit", "150")
    rows = fill("run/audit.csv", truly)
    lines = Path("run/audit.csv").read_text(encoding="utf-8").splitlines()
    chosen = [lines[0], *(line for line in lines if "So true" in line)]
    Path("chosen.csv").write_text("\n".join(chosen), encoding="utf-8")
    podium_command("label", "run", "--import", "chosen.csv", expect=2)
    said = podium_command("label", "run", "--import", "run/audit.csv", "--json").json
    assert (said["labels"]["given"], said["winner"]) == (len(rows), "poet")


@pytest.mark.slow
def test_a_persons_votes_overrule_a_duels_judge():
    def backwards(question, first, second):
        return by_quality(question, second, first)

    models = {"good": writer(6), "poor": writer(5)}
    assert podium.duel(write_prompts(200), models, judge=backwards, out="run").winner == "poor"
    said = labelled(
        lambda _, r: by_quality("", r["response_a"], r["response_b"]), n=80, column="winner"
    )
    good, poor = said["contestants"]
    assert said["winner"] == "good" and good["corrected"]["score"] == pytest.approx(
        poor["win_rate"]
    )
    rows = fill("run.csv", lambda *_: "", "winner")
    assert 25 < sum(by_quality("", r["response_a"], r["response_b"]) == "A" for r in rows) < 55


def by_the_text(at, row):
    return by_quality("", row["response_a"], row["response_b"])


@pytest.mark.slow
def test_a_contestant_that_joins_a_labelled_duel_biases_nothing():
    models, how = {"a": writer(6), "b": writer(1)}, {"judge": lambda q, a, b: "tie", "out": "run"}
    podium.duel(write_prompts(200), models, report=False, **how)
    labelled(by_the_text, n=200, column="winner")
    podium.duel(write_prompts(200), models | {"c": writer(6, 1)}, report=False, **how)
    Path("run.csv").unlink()
    said = labelled(by_the_text, n=100, column="winner")
    low, high = said["contestants"][0]["corrected"]["ci"]
    assert low < 0.75 < high and said["winner"] is None


@pytest.mark.slow
def test_labels_on_votes_allow_for_whom_each_one_met():
    writers = {"a": writer(6), "b": writer(6, 1), "weak": writer(0), "mid": writer(5.5)}
    meetings = [("a", "weak")] * 200 + [("b", "mid")] * 200 + [("a", "b")] * 100
    rows = [
        {"prompt": f"p{n}", "model_a": a, "model_b": b, "winner": "tie"}
        | {"response_a": writers[a](f"p{n}"), "response_b": writers[b](f"p{n}")}
        for n, (a, b) in enumerate(meetings)
    ]
    podium.compare(rows, out="run", report=False)
    said = labelled(by_the_text, n=500, column="winner")
    # a won 79% of its votes and b 60%, but 38 and 62 of those between them.
    (gap,) = (pair["corrected"] for pair in said["pairs"] if (pair["a"], pair["b"]) == ("a", "b"))
    assert said["labels"]["is_enough"] and said["winner"] != "a" and gap["diff"] < 0


def population(rng):
    kinds = [("rule 1", 1, 0.98), ("estimate 1", 1, 0.85), ("estimate 0", 0, 0.25)]
    for seat, n in ((seat, n) for seat in "ab" for n in range(300)):
        kind, score, chance = rng.choices(kinds, [5, 2, 3])[0]
        yield (
            Item(f"{seat}{n}", str(n), (seat,), score, kind, "", (), ()),
            float(rng.random() < chance),
        )


@pytest.mark.slow
def test_corrected_intervals_hold_the_truth_and_unsure_verdicts_are_drawn_more():
    held, drawn, parted = 0, Counter(), 0
    for seed in range(150):
        truth, tallies = dict(population(random.Random(seed))), defaultdict(Tally)
        for item in truth:
            tallies[item.seats[0]].add(item.question, item.score)
        sample = in_drawing_order(truth, seed)[:80]
        drawn.update(item.kind for item in sample)
        board = Scoreboard(
            tallies, 0, correction=correction_for(truth, {i.id: truth[i] for i in sample})
        )
        low, high = board.corrected("a").ci
        held, parted = (
            held + (low < 0.49 + 0.17 + 0.075 < high),
            parted + bool(board.standings().winner),
        )
    assert held >= 140 and parted <= 10 and drawn["estimate 0"] / 3 > 3 * drawn["rule 1"] / 5


def test_a_line_that_a_kill_cut_short_costs_no_other_label():
    graded()
    labelled(n=40)
    with Path("run/labels.jsonl").open("ab") as file:
        file.write(b'\n{"id":"i12')
    Path("run.csv").unlink()
    assert labelled(n=10)["labels"]["given"] == 50


@contextmanager
def labelling():
    words = [sys.executable, "-m", "podium", "label", "run", "--no-open"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.kill()


def test_the_page_is_driven_by_keys_and_a_kill_loses_no_label(require):
    def hostile(prompt):
        return writer(5)(prompt) + "<img src=x onerror=alert(1)>" + "x" * 300

    podium.duel(write_prompts(30), {"Ann": hostile, "Bo": writer(3)}, judge=by_quality, out="run")
    phone = {"viewport": {"width": 360, "height": 640}}

    def press(page, key, then):
        page.keyboard.press(key)
        page.get_by_text(then).wait_for()

    with labelling() as (process, url), open_page(require(*CHROMIUM), url, **phone) as page:
        page.get_by_text("Item 1 of 30").wait_for()
        assert not re.search("Ann|Bo\\b", page.inner_text("body"))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for done in range(1, 6):
            is_first = "<img" in page.locator("#replies p").first.inner_text()
            press(page, "a" if is_first else "b", f"Saved: {done}.")
        press(page, "t", "Saved: 6.")
        press(page, "u", "Item 6 of 30")
        press(page, "s", "Item 7 of 30")
        process.kill()
    labels = Labels(Path("run"))
    assert (list(labels.given.values()), len(labels.skipped)) == ([1] * 5, 1)
    with labelling() as (process, url), open_page(require(*CHROMIUM), url) as page:
        page.get_by_text("Item 1 of 25. Saved: 5.").wait_for()
        page.get_by_role("button", name="Finish").click()
        assert "despite 5 labels" in process.stdout.read() and process.wait() == 0


@pytest.mark.slow
def test_a_label_is_taken_from_the_page_alone():
    graded()
    with labelling() as (_, url):
        token = re.search(r'data-token="(.+?)"', urllib.request.urlopen(url).read().decode())[1]

        def post(headers, **step):
            request = urllib.request.Request(
                url, json.dumps({"token": token} | step).encode(), headers
            )
            return json.load(urllib.request.urlopen(request))

        own = {"Origin": url.rstrip("/")}
        step = {"action": "label", "id": post(own, action="look")["item"]["id"], "value": 1}
        rebound = {"Host": "example.test", "Origin": "http://example.test"}
        for headers, changes in (
            ({}, {}),
            ({"Origin": "null"}, {}),
            (rebound, {}),
            (own, {"token": ""}),
        ):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                post(headers, **step | changes)
        assert not Labels(Path("run")).given
        assert post(own, **step)["labels"] == post(own, **step)["labels"] == 1
