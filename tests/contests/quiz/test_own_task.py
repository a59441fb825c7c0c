"""Models whose true scores are known get them, on the tasks that people bring."""

import csv
import json
import re
import shutil
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import podium
from podium import InputError
from tests.support.in_process import podium_command
from tests.support.runs import is_test_call

TASKS = Path(__file__).parents[2] / "scoring" / "tasks"
EXAMPLES = Path(__file__).parents[3] / "examples"
pytestmark = pytest.mark.usefixtures("folder")


def rows_of(name):
    text = (TASKS / name).read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(text) if name.endswith("csv") else map(json.loads, text))


def model(name, key, say=lambda right: right):
    """It knows each row's key, and says what `say` makes of it."""
    known = {next(iter(row.values())): row[key] for row in rows_of(name)}
    return lambda row: say(known[next(iter(row.values()))])


def evaluate(file, models, **options):
    file = TASKS / file if isinstance(file, str) and (TASKS / file).exists() else file
    return podium.evaluate(file, models, **{"report": False, **options})


def scores(result):
    return pytest.approx([one.score for one in result.contestants])


def asked(server):
    return [request for request in server.requests if not is_test_call(request)]


@pytest.fixture
def examples(folder):
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)


@pytest.mark.parametrize("play", [podium.evaluate, podium.quiz])
def test_a_label_is_not_its_neighbour(play):
    share = sum(row["label"] == "spam" for row in rows_of("spam.csv")) / 100
    models = {"perfect": model("spam.csv", "label"), "always": lambda prompt: "spam"}
    result = play(TASKS / "spam.csv", models, report=False)
    assert (result.scorer, result.winner, scores(result)) == ("label", "perfect", [1, share])
    assert result.contestants[1].metrics["majority_baseline"] == max(share, 1 - share)
    louder = model("sst5.csv", "label", lambda right: f"very {right.removeprefix('very ')}")
    assert scores(play(TASKS / "sst5.csv", [louder], report=False)) == [0.4]


@pytest.mark.parametrize("name", ["extract.csv", "extract_obj.jsonl"])
def test_json_is_scored_field_by_field(name):
    def changed(**fields):
        return model(
            name, "expected", lambda k: (json.loads(k) if isinstance(k, str) else k) | fields
        )

    models = {"perfect": changed(), "total": changed(total=1), "invents": changed(note="hi")}
    result = evaluate(name, models | {"broken": lambda prompt: '{"vendor": "Globex", '})
    assert (result.scorer, result.winner, scores(result)) == (
        "json",
        "perfect",
        [1, 0.8, 10 / 11, 0],
    )
    metrics, broken = result.contestants[1].metrics, result.contestants[3]
    assert (metrics["field: total"], metrics["field: vendor"], metrics["exact_match"]) == (0, 1, 0)
    assert broken.no_answer_causes == {"not valid JSON": 60} and broken.metrics["valid"] == 0


def test_lists_name_no_winner_until_they_are_read_as_sets():
    models = {
        n: model("entities.jsonl", "expected", lambda k, n=n: k[: int(n)][::-1]) for n in "31"
    }
    unsure = evaluate("entities.jsonl", models)
    assert unsure.winner is None and "--score set" in unsure.finding
    podium_command("report", unsure.run, "--fail-under", "0.5", expect=1)
    assert scores(evaluate("entities.jsonl", models, score="set")) == [1, 0.5]
    again = podium.judge(unsure.run, score="set", report=False)
    assert scores(again) == [1, 0.5] and {one.value for one in again.verdicts} == {1, 0.5}


@pytest.mark.parametrize("play", [podium.evaluate, podium.quiz])
def test_a_ragas_file_is_scored_by_its_ground_truth(play):
    seen = []
    models = {key: model("ragas.jsonl", key) for key in ("ground_truth", "answer")}
    result = play(
        TASKS / "ragas.jsonl", models | {"spy": lambda row: seen.append(row)}, report=False
    )
    agree = sum(row["answer"] == row["ground_truth"] for row in rows_of("ragas.jsonl")) / 40
    assert scores(result) == [1, agree, 0] and result.columns.expected == "ground_truth"
    assert set(seen[0]) == {"question", "contexts"}
    assert scores(podium.judge(TASKS / "ragas.jsonl", report=False)) == [agree]


def test_a_doubtful_key_stops_eval_and_warns_a_quiz():
    with pytest.raises(InputError, match="--columns answer=response or --columns answer=label"):
        evaluate("helpdesk.csv", [lambda prompt: "high"])
    assert scores(evaluate("helpdesk.csv", [lambda prompt: "high"], columns="answer=label")) == [
        0.5
    ]
    quiz = podium.quiz(TASKS / "helpdesk.csv", [lambda prompt: "high"], report=False)
    assert quiz.columns.expected == "response" and "answer=label" in quiz.warnings[0]


@pytest.mark.parametrize("command", ["eval", "quiz"])
def test_nothing_that_gives_the_key_away_is_sent_and_an_id_is_no_key(command):
    Path("spy.py").write_text("def row(row): ...\ndef pair(category, clue): ...")
    models = ["-m", "openai/a", "-m", "python/spy:row", "-m", "python/spy:pair", "--dry-run"]
    plan = podium_command(command, TASKS / "label_twice.csv", *models, "--json").json
    assert (plan["scorer"], plan["columns"]["sent"], plan["columns"]["unused"]) == (
        "label",
        ["text"],
        ["topic"],
    )
    assert list(plan["first_arguments"]["spy:row"]["row"]) == ["text"]
    assert plan["first_arguments"]["spy:pair"]["category"] == "" and "Category" not in str(plan)
    refused = podium_command(command, TASKS / "no_answers.jsonl", *models, expect=2)
    assert "recognised as the answer" in refused.err


def test_unusual_names_are_taken_only_where_nothing_else_could_be_meant():
    rows = [{"id": n, "review": f"It was film {n}", "mood": "ab"[n % 2] * 3} for n in range(10)]
    result = evaluate(rows, [lambda prompt: "aaa"])
    assert (result.columns.sent, result.columns.expected, scores(result)) == (
        ("review",),
        "mood",
        [0.5],
    )
    with pytest.raises(InputError, match="could be the key: mood and stars"):
        evaluate([row | {"stars": row["id"] % 3} for row in rows], [lambda prompt: "aaa"])


def test_text_and_then_objects_is_extraction_and_types_are_not_quoted(serve):
    server = serve()
    rows = [
        {"Email body": f"Please book {n} seats", "Wanted": json.dumps({"seats": n, "vip": False})}
        for n in range(3)
    ]
    result = evaluate(rows, "openai/fake")
    assert result.scorer == "json" and not any("objects" in text for text in result.warnings)
    assert '{"seats": <a number>, "vip": <true or false>}' in asked(server)[0].texts[-1]
    Path("mail.json").write_text(json.dumps(rows), encoding="utf-8")
    shown = podium_command("questions", "mail.json", "--json").json
    assert shown["columns"] == {"question": "Email body", "answer": "Wanted"}
    with pytest.raises(InputError, match="recognised as the question"):
        evaluate([dict(reversed(row.items())) for row in rows], "openai/fake")


def test_the_likeliest_key_is_offered_first():
    rows = [{"Claim": n, "Spent on": f"Taxi to site {n}", "GL": "ab"[n % 2]} for n in range(9)]
    with pytest.raises(InputError, match="could be the key: GL and Claim"):
        evaluate(rows, "openai/fake")


def test_one_input_with_two_keys_and_one_key_with_two_labels_are_still_labels():
    rows = [
        {"query": f"Q{n // 2}", "page": n, "label": "not " * (n % 2) + "apt"} for n in range(40)
    ]
    result = evaluate([*rows, {"query": "Q", "label": ["apt", "not apt"]}], [lambda row: "apt"])
    assert scores(result) == [21 / 41] and "different keys" in result.warnings[0]


def test_a_label_is_named_in_words_and_its_number_is_withheld():
    rows = [
        {"text": f"T{n}", "label": n % 2, "label_text": ["sad", "glad"][n % 2]} for n in range(10)
    ]
    result = evaluate(rows, [lambda row: "glad" if list(row) == ["text"] else ""])
    assert (result.columns.expected, scores(result)) == ("label_text", [0.5])


def test_a_schema_or_a_check_neither_loses_a_key_nor_gives_it_away():
    Path("schema.json").write_text('{"type": "object"}')
    rows = [{"text": f"T{n}", "extracted": {"n": n}, "category": "ab"[n % 2]} for n in range(10)]
    assert scores(evaluate(rows, [lambda row: {"n": 3}], schema="schema.json")) == [0.1]
    assert scores(evaluate(rows, [lambda row: "+".join(row)], check="equals:text")) == [1]


def test_a_fault_of_a_second_scorer_leaves_the_first_ones_score():
    half = model("extract_obj.jsonl", "expected", lambda key: key if key["paid"] else "oops")
    result = evaluate(
        "extract_obj.jsonl", [half], score=["json", lambda row, reply: bool(json.loads(reply))]
    )
    paid = sum(row["expected"]["paid"] for row in rows_of("extract_obj.jsonl")) / 60
    assert scores(result) == [paid] and result.complete
    assert result.contestants[0].metrics["errors of python/lambda"] == pytest.approx(1 - paid)


def test_a_template_may_name_any_columns_and_they_tell_rows_apart(serve):
    server = serve(respond=lambda request: "Yes.")
    rows = [
        {"premise": "P", "claim 2": f"C{n}", "label": n % 2 == 0, "note": "x"} for n in range(8)
    ]
    Path("ask.txt").write_text("{premise} / {claim 2} / {{premise}}")
    result = evaluate(rows, ["openai/a"], prompt="ask.txt", system="Hi")
    assert (scores(result), result.repeated, result.columns.unused) == ([0.5], False, ("note",))
    assert {request.texts[1] for request in asked(server)} == {
        f"Reply with exactly one of these labels, and nothing else:\n"
        f"false\ntrue\n\nP / C{n} / {{premise}}"
        for n in range(8)
    }


def test_a_usual_placeholder_changes_no_id_when_another_column_has_its_name():
    rows, ids = [{"question": "Lima", "answer": "Capital of Peru"}], set()
    Path("ask.txt").write_text("{question}?")
    for prompt in (None, "ask.txt"):
        result = evaluate(
            rows, [lambda prompt: prompt], columns="question=2,answer=1", prompt=prompt
        )
        ids.add(result.answer_rows()[0]["question_id"])
    assert len(ids) == 1 and result.answer_rows()[0]["response"] == "Capital of Peru?"
    assert result.warnings == []


def test_prompts_and_parameters_multiply_out_and_are_resumed(serve, examples):
    server = serve(respond=lambda request: '{"currency": "EUR"}')
    words = [
        "eval",
        "invoices.jsonl",
        "-m",
        "A=openai/a",
        "--prompt",
        "v1.txt",
        "--prompt",
        "v2.txt",
    ]
    words += ["--vary", "top_p=0.5,1", "--out", "run", "--no-report", "--json"]
    result = podium_command(*words, "-n", "3").json
    assert [one["name"] for one in result["contestants"]][:2] == ["A+v1+top_p=0.5", "A+v1+top_p=1"]
    sent = [("includes tax" in r.texts[0], r.body["top_p"]) for r in asked(server)]
    assert sorted(sent) == sorted([(False, 0.5), (False, 1), (True, 0.5), (True, 1)] * 3)
    server.requests.clear()
    with sqlite3.connect("run/journal.sqlite") as journal:
        journal.execute("DELETE FROM trials")
    journal.close()
    assert podium.resume("run").complete and server.requests == []
    assert "-m A=openai/a --prompt" in re.sub(
        "<[^>]*>", "", Path("run/report.html").read_text("utf-8")
    )
    Path("v2.txt").write_text("Other: {invoice}")
    assert "prompt was" in podium_command(*words, "-n", "3", expect=2).err


def test_the_grid_says_what_matters_most(examples):
    models = ["python/app.py:careful", "python/app.py:chatty"]
    result = evaluate("invoices.jsonl", models, prompt=["v1.txt", "v2.txt"])
    assert result.factors.matters_most == "prompt" and result.factors.effects["prompt"] > 0.19
    few = evaluate("invoices.jsonl", models, prompt=["v1.txt", "v2.txt"], n=4)
    assert few.factors.matters_most is None


def test_a_seats_own_prompt_and_a_system_file(serve, examples):
    server = serve()
    Path("podium.yaml").write_text("contestants: [openai/a, {model: openai/b, prompt: v2.txt}]")
    podium_command("eval", "invoices.jsonl", "-n", "1", "--system", "rubric.md", "--no-report")
    assert {r.model: "includes tax" in r.texts[1] for r in asked(server)} == {"a": False, "b": True}
    assert all("thanks the customer" in request.texts[0] for request in asked(server))
    assert (
        "lost.txt" in podium_command("eval", "invoices.jsonl", "--system", "lost.txt", expect=2).err
    )


def test_an_option_that_is_given_twice_is_noticed(examples, caplog):
    podium_command(
        "tictactoe", *["-m", "bot/random"] * 2, "--games", "2", "--games", "4", "--dry-run"
    )
    assert "--games is given more than once" in caplog.text


def test_shots_are_shown_and_not_tested(serve, examples):
    server = serve(respond=lambda request: "billing")
    assert evaluate("tickets.csv", ["openai/a"], shots=4).questions == 96
    [shown] = {tuple(request.texts[:-1]) for request in asked(server)}
    assert sorted(shown[1::2]) == ["account", "billing", "delivery", "returns"]
    assert {request.texts[-1] for request in asked(server)}.isdisjoint(shown)
    Path("own.csv").write_text("text,label\nWhere is it?,delivery")
    assert evaluate("tickets.csv", ["openai/a"], examples="own.csv", n="all").questions == 100
    assert asked(server)[-1].texts[1] == "delivery"


def test_a_rubric_is_judged_one_criterion_at_a_time_with_checks_beside_it(serve, examples):
    server = serve(respond=lambda r: json.dumps({"correct": "Criterion: It thanks" in r.texts[-1]}))
    options = {"rubric": "rubric.md", "judge": "openai/j", "n": 2}
    result = evaluate(
        "emails.csv", [lambda prompt: prompt], check=["max-words:3", "contains:order"], **options
    )
    assert (result.scorer, scores(result), len(asked(server))) == ("rubric", [1 / 3], 6)
    assert all(request.texts[1].count("Criterion:") == 1 for request in asked(server))
    metrics = result.contestants[0].metrics
    assert (
        metrics["checks"],
        metrics["check: max-words:3"],
        metrics["criterion: It thanks the customer."],
    ) == (0.5, 0, 1)
    hidden = evaluate(
        "emails.csv",
        [lambda prompt: "x"],
        check="contains:secret",
        redact=True,
        **options,
        report=True,
    )
    page = hidden.report.read_text(encoding="utf-8")
    assert "secret" not in page and "thanks the customer" not in page


def test_a_rows_own_checks():
    checks = ["contains: b", "not-icontains:B", "abc", "regex:^a.c$", "is-json"]
    rows = [{"question": f"Q{n}", "__expected": check} for n, check in enumerate(checks)]
    assert scores(evaluate(rows, [lambda row: "abc" * ("__expected" not in row)])) == [0.6]
    with pytest.raises(InputError, match="Row 1: 'llm-rubric: kind' is not a check"):
        evaluate([{"question": "Q", "__expected": "llm-rubric: kind"}], [lambda row: ""])


def test_a_regex_cannot_hang_a_run(monkeypatch):
    monkeypatch.setattr("podium.scoring.checks._REGEX_S", 0.02)
    rows = [{"question": f"Q{n}"} for n in range(200)]
    result = evaluate(rows, [lambda prompt: "a" * 60 + "!"], check="regex:^(a|aa)+$")
    assert result.contestants[0].failure_causes == {"scorer error": 200} and not result.complete


def test_a_schema_is_sent_and_enforced(serve, examples):
    server = serve(respond=lambda r: json.dumps({"currency": "EUR" if r.model == "a" else 1}))
    schema = {"type": "object", "properties": {"currency": {"type": "string"}}}
    Path("schema.json").write_text(json.dumps(schema))
    a, b = evaluate("invoices.jsonl", ["openai/a", "openai/b"], schema="schema.json").contestants
    assert asked(server)[0].body["response_format"]["json_schema"]["schema"] == schema
    assert a.score > 0 and b.no_answer_causes == {"outside the schema": 60}
    Path("schema.json").write_text('{"$ref": "other.json"}')
    with pytest.raises(InputError, match="none is fetched"):
        evaluate("invoices.jsonl", ["openai/a"], schema="schema.json")


def test_no_rule_overrules_a_users_function():
    def exactly(row, reply):
        return {"same": reply == row["label"], "length": len(reply)}

    def judge(category, clue, reference, response):
        return reference == response

    louder = model("sst5.csv", "label", lambda right: f"very {right.removeprefix('very ')}")
    result = evaluate("sst5.csv", [louder], score=exactly)
    assert scores(result) == [0.4] and result.contestants[0].metrics["length"] == 12.8
    assert scores(podium.quiz(TASKS / "sst5.csv", [louder], judge=judge, report=False)) == [0.4]
    for faulty in (
        lambda row, reply: 7,
        lambda row, reply: row["missing"],
        lambda row, reply: "1x",
    ):
        assert evaluate("sst5.csv", [louder], score=faulty, n=3).contestants[0].failed == 3


def test_partial_scores_in_races_gates_exports_and_scorecards(examples):
    models, ask = ["A=python/app.py:careful", "B=python/app.py:chatty"], "invoices.jsonl"
    good = evaluate(ask, models, prompt="v2.txt", repeats=2)
    bad = evaluate(ask, models, prompt="v1.txt")
    podium_command("report", bad.run, "--fail-under", "0.7")
    podium_command("report", bad.run, "--fail-under", "0.9", expect=1)
    worse = podium_command("report", bad.run, "--fail-if-worse-than", good.run, expect=1)
    assert "A got worse by 20.0 points" in worse.err
    assert set(bad.to_pandas("answers").query("contestant == 'A'")["score"]) == {0.8}
    rows = [{"input": f"Row {n}", "expected": {"a": 1, "b": 2}} for n in range(400)]
    seats = {"whole": lambda row: {"a": 1, "b": 2}, "half": lambda row: {"a": 1, "b": 0}}
    race = evaluate(rows, seats, until_decided=True)
    assert race.winner == "whole" and race.questions < 100 and scores(race) == [1, 0.5]


def test_tuning_teaches_the_form_that_is_asked_for(examples):
    podium_command("tune", "tickets.csv", "--export", "out.jsonl")
    asked, said = json.loads(Path("out.jsonl").read_text().splitlines()[0])["messages"]
    assert "account\nbilling\ndelivery\nreturns" in asked["content"] and said["content"].isalpha()
    podium_command("tune", "invoices.jsonl", "--export", "out.jsonl")
    said = json.loads(Path("out.jsonl").read_text().splitlines()[0])["messages"][1]["content"]
    assert type(json.loads(said)["total"]) is float


def test_a_frame_goes_in_and_a_notebook_shows_the_result():
    import pandas as pd

    frame = pd.DataFrame(
        {"text": ["one a b", "two a b", "three a b"], "label": ["<b>", "<b>", "c"]}
    )
    result = evaluate(frame, {"<i>": lambda messages: "c"})
    assert scores(result) == [1 / 3]
    assert "&lt;i&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()


class Application(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["X-Key"], body))
        said = json.dumps({"data": [{"label": f"billing\n{self.headers['X-Key']}"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(said)))
        self.end_headers()
        self.wfile.write(said)

    def log_message(self, *_):
        """Quiet."""


def test_an_http_application_takes_a_seat(examples, monkeypatch):
    monkeypatch.setenv("APP_PASS", "hush-hush-1234567890")
    with ThreadingHTTPServer(("127.0.0.1", 0), Application) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        http = {
            "url": f"http://127.0.0.1:{server.server_port}/sort/",
            "body": {"ticket": {"text": "{text}"}, "chat": "{messages}"},
            "headers": {"X-Key": "${APP_PASS}"},
            "reply": "data.0.label",
        }
        Path("podium.yaml").write_text(json.dumps({"contestants": [{"name": "app", "http": http}]}))
        result = evaluate("tickets.csv", [], out="run")
        lost = evaluate("tickets.csv", [{"http": http | {"reply": "data.0.text"}}], n=1)
        with pytest.raises(InputError, match="could be, the key"):
            evaluate("tickets.csv", [{"http": http | {"body": {"a": "{label}"}}}])
        server.shutdown()
    path, key, body = server.seen[0]
    assert (path, key) == ("/sort/", "hush-hush-1234567890") and scores(result) == [0.25]
    assert body["ticket"]["text"] in body["chat"][0]["content"]
    assert b"hush" not in Path("run/journal.sqlite").read_bytes()
    assert "In place of text it has label" in lost.warnings[0]


def test_a_run_of_the_first_release_goes_on_unpaid_and_says_how_to_regrade(serve):
    server = serve(respond=lambda request: "spam")
    words = ["quiz", TASKS / "spam.csv", "-m", "openai/a", "--out", "run", "--no-report", "--json"]
    podium_command(*words, "--score", "answer")
    with sqlite3.connect("run/journal.sqlite") as journal:
        new = ", ".join(f"'$.setup.{name}'" for name in ("scoring", "task", "columns"))
        new += ", '$.began_in_format_1'"
        journal.execute(f"UPDATE meta SET value = json_remove(value, {new}) WHERE key = 'manifest'")
        journal.execute("DELETE FROM trials")
    journal.close()
    server.requests.clear()
    assert "podium judge run --score label" in podium_command(*words).json["warnings"][0]
    assert server.requests == []
    share = sum(row["label"] == "spam" for row in rows_of("spam.csv")) / 100
    assert scores(podium.judge("run", score="label", report=False)) == [share]
