import dataclasses
import itertools
import json
import logging
import re
from collections import Counter
from pathlib import Path

import pytest

import podium
from podium.contests.needle.page import heatmaps
from podium.contests.needle.tasks import CLASSIC
from podium.report import figures
from podium.workspace.stored import open_run
from tests.support.browser import CHROMIUM, open_page
from tests.support.fake_openai import completion_response, error_response, json_response
from tests.support.in_process import podium_command
from tests.support.needles import NEEDLE, context_of, reader, serving
from tests.support.runs import command, command_json, questions_sent

pytestmark = pytest.mark.usefixtures("quick_retries")
BLIND_TO_THE_MIDDLE = reader(lambda depth, words: not 0.3 < depth < 0.7)
OWN = {"needle": "The parrot is called Ptolemy.", "question": "Its name?", "answer": "Ptolemy"}


def play(models=("openai/a",), **options):
    defaults = {"lengths": [500, 1000, 2000], "depths": [0, 50, 100], "out": "run", "report": False}
    return podium.needle(models, **defaults | options)


@pytest.mark.slow
def test_a_model_that_is_blind_to_the_middle_gives_exactly_that_heatmap(serve):
    serve(respond=serving(blind=BLIND_TO_THE_MIDDLE, sharp=reader()))
    words = ["needle", "-m", "openai/blind", "-m", "openai/sharp", "--out", "run", "--no-report"]
    words += ["--lengths", "1000:4000:4", "--depths", "0:100:6"]
    result = command_json(*words)
    found = [cell["found"] for cell in result["cells"]]
    assert found == [1, 1, 0, 0, 1, 1] * 4 + [1] * 24
    assert all(abs(cell["actual_depth"] - cell["depth"]) < 2 for cell in result["cells"])
    blind, sharp = result["contestants"]
    assert [(s["lost_in_the_middle"], s["effective_length"]) for s in (blind, sharp)] == [
        (1, None),
        (0, 4000),
    ]
    assert [one["accuracy"] for one in blind["by_depth"]] == [1, 1, 0, 0, 1, 1]
    assert (result["winner"], result["pairs"][0]["p"]) == ("sharp", pytest.approx(2 / 2**8))
    shown = command(*words).stdout
    assert re.search(r"20%( +100){4}\n +40%( +0){4}\n", shown)
    assert "calibrated" in shown


def test_the_effective_length_ends_at_the_first_drop(serve):
    serve(respond=serving(a=reader(lambda depth, words: depth < 0.9 or not 700 < words < 1500)))
    assert play().contestants[0].effective_length == 500
    assert play(threshold=60).contestants[0].effective_length == 2000


def test_a_relative_effective_length_goes_by_the_models_own_shortest_score(serve):
    def respond(request):
        words = len(request.texts[-1].split())
        if request.model == "unknown" and 400 < words < 500:
            return error_response(400, "invalid_request_error", "No")
        half = reader(lambda depth, words: depth < (0.9 if words < 1500 else 0.3))
        return {"half": half, "none": reader(lambda *_: False)}.get(request.model, reader())(
            request.texts[-1]
        )

    server, models = serve(respond=respond), ["openai/half", "openai/none", "openai/unknown"]
    assert [s.effective_length for s in play(models).contestants] == [None] * 3
    server.requests.clear()
    result = play(models, relative=True)
    assert [(s.needed, s.effective_length) for s in result.contestants] == [
        (pytest.approx(0.85 * 2 / 3), 1000),
        (None, None),
        (None, None),
    ]
    assert result.to_dict()["relative"] and server.requests == []
    notes = " ".join(result.tables()[1].notes)
    assert "85% or more of its own score at 500 tokens" in notes
    assert "not measured, or no better than a guess" in notes
    assert {row[2] for row in result.tables()[1].rows} == {"1,000", figures.MISSING}


def test_a_seats_own_prompt_is_sent_to_it_alone_and_kept(serve, folder):
    server = serve(respond=lambda request: "".join(NEEDLE.findall(request.texts[-1])) or "?")
    (folder / "own.txt").write_text("Mine. {retrieval_question}\n{context}")
    seats = "[{model: openai/a, prompt: own.txt}, {model: openai/b}]"
    (folder / "podium.yaml").write_text(f"contestants: {seats}")
    result = play([])
    assert [s.accuracy for s in result.contestants] == [1, 1] and result.warnings == []
    assert all(0.97 * cell.length <= cell.tokens <= cell.length for cell in result.cells)
    for model, opening in (("a", "Mine. What is the access"), ("b", "Document:")):
        asked = [r.texts[-1] for r in questions_sent(server, model) if NEEDLE.search(r.texts[-1])]
        assert len(asked) == 9 and all(text.startswith(opening) for text in asked)
    (folder / "own.txt").write_text("Changed. {question}\n{context}")
    with pytest.raises(podium.InputError, match="seat a: prompt was"):
        play([])
    assert podium.resume("run", report=False).complete


def test_a_finished_run_gains_a_judge_and_no_contestant_is_called(serve):
    def respond(request, verdict):
        return verdict if request.model == "judge" else BLIND_TO_THE_MIDDLE(request.texts[-1])

    server = serve(respond=lambda request: respond(request, "Unreadable"))
    before = play()
    server.requests.clear()
    words = "needle -m openai/a --lengths 500,1000,2000 --depths 0,50,100 --out run --votes 3"
    plan = podium_command(*words.split(), "--judge", "openai/judge", "--dry-run", "--json").json
    assert plan["calls"] == 9 * 3
    failed = play(judge="openai/judge", votes=3)
    assert not failed.complete and failed.cells == before.cells
    server.config = dataclasses.replace(server.config, respond=lambda r: respond(r, '{"score": 9}'))
    result = podium.resume("run", report=False)
    assert result.complete and {cell.judge_score for cell in result.cells} == {9}
    assert {request.model for request in server.requests} == {"judge"}
    server.requests.clear()
    assert play(judge="openai/judge", votes=3).complete and server.requests == []
    with pytest.raises(podium.InputError, match="judge was judge, now other"):
        play(judge="openai/other", votes=3)


def test_each_score_has_its_own_exported_heatmap_however_the_judge_was_given(serve):
    def respond(request):
        if request.model == "judge":
            return '{"score": 8}' if "ptolemys" in request.texts[-1] else '{"score": 3}'
        return "ptolemys" if "Ptolemy" in request.texts[-1][:200] else "Polly"

    def drawn(run):
        stored = open_run(Path(run))
        charts = stored.spec.page().charts(stored.result, stored.manifest)
        meshes = {n: charts[n](9).axes[0].collections[0] for n in charts if "heatmaps" in n}
        return {name: (*m.get_array()[:, 0], m.get_clim()) for name, m in meshes.items()}

    serve(respond=respond)
    play(**OWN)
    podium.judge("run", judge="openai/judge", out="graded", report=False)
    judged = {"heatmaps-judge": (8, 3, 3, (1, 10))}
    assert drawn("graded") == judged
    rates = {"heatmaps": (1, 0, 0, (0, 1)), "heatmaps-strict": (0, 0, 0, (0, 1))}
    assert drawn("run") == rates
    play(judge="openai/judge", **OWN)
    assert drawn("run") == rates | judged


def test_needles_are_fresh_for_each_cell_and_repeat_and_shared_by_contestants(serve):
    server = serve(respond=serving(a=reader(), b=reader()))
    result = play(["openai/a", "openai/b"], repeats=2)
    codes = Counter(m[1] for request in server.requests if (m := NEEDLE.search(request.texts[-1])))
    assert (len(codes), set(codes.values())) == (18, {2})
    assert {(cell.n, cell.found) for cell in result.cells} == {(2, 1)}


def test_an_overflow_is_not_tested_and_a_silent_cut_is_failed(serve):
    def respond(request):
        words = len(" ".join(request.texts).split())
        if request.model == "small" and words > 800:
            return error_response(400, "context_length_exceeded", "Too long")
        if words > 1650:
            choices = [{"message": {"content": "No idea"}, "finish_reason": "stop"}]
            return json_response({"choices": choices, "usage": {"prompt_tokens": 1650}})
        return reader()(request.texts[-1])

    serve(respond=respond)
    result = play(["openai/small", "openai/cutting"])
    statuses = [cell.status for cell in result.cells if cell.depth == 50]
    assert statuses == ["scored", "not_tested", "not_tested", "scored", "scored", "failed"]
    assert {cell.found for cell in result.cells} == {1, None}
    assert [(s.accuracy, s.not_tested, s.failed) for s in result.contestants] == [
        (1, 6, 0),
        (1, 0, 3),
    ]
    assert result.complete
    assert "prompt truncated" in result.warnings[0]
    keys = [axes.get_xlabel().split("\n")[1] for axes in heatmaps(result, 8).axes[:2]]
    assert keys == ["Hatched: not tested", "Hatched: failed"]
    assert "cover different lengths" in " ".join(result.tables()[0].notes)


def test_an_exported_heatmaps_labels_do_not_touch(folder):
    result = play([lambda category, clue: "?"], lengths="300:400:12", depths=[0])
    lengths = [length * 5000 for length in result.lengths]
    cells = [dataclasses.replace(cell, length=cell.length * 5000) for cell in result.cells]
    two = result.contestants * 2
    figure = heatmaps(dataclasses.replace(result, lengths=lengths, cells=cells, contestants=two), 9)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert len(boxes) > 1
    assert all(left.x1 + 4 < right.x0 for left, right in itertools.pairwise(boxes))


def test_a_length_that_failed_is_not_a_drop(serve):
    def respond(request):
        if 900 < len(request.texts[-1].split()) < 1000:
            return error_response(400, "invalid_request_error", "No")
        return reader()(request.texts[-1])

    serve(respond=respond)
    result = play()
    assert [one.n for one in result.contestants[0].by_length] == [3, 0, 3]
    assert result.tables()[1].rows[0][1] == "500 or more"


def test_an_answer_given_before_the_token_limit_is_found_and_judged(serve):
    def respond(request):
        if request.model.startswith("judge"):
            return '{"score": 10}'
        said = BLIND_TO_THE_MIDDLE(request.texts[-1])
        return completion_response(request, f"{said} Question: What is the", "length")

    serve(respond=respond)
    result = play(judge="openai/judge")
    scores = [(cell.found, cell.strict, cell.judge_score) for cell in result.cells]
    assert scores == [(1, 1, 10), (0, 0, 1), (1, 1, 10)] * 3
    assert result.contestants[0].judge_score == 7
    assert (result.contestants[0].ran_on, result.contestants[0].no_answer) == (6, 3)
    again = command_json("judge", "run", "--judge", "openai/judge2", "--no-report")
    assert [verdict["correct"] for verdict in again["verdicts"]] == [True, False, True] * 3


def test_a_refused_system_prompt_is_left_out_unless_it_is_the_users(serve):
    def respond(request):
        if request.body["messages"][0]["role"] == "system":
            return error_response(400, "BadRequestError", "System role not supported")
        return reader()(request.texts[-1])

    server = serve(respond=respond)
    result = play()
    assert (result.contestants[0].n, result.contestants[0].accuracy) == (9, 1)
    assert all(0.97 * cell.length <= cell.tokens <= cell.length for cell in result.cells)
    assert result.warnings == ["a does not accept a system prompt, so none was sent."]
    server.requests.clear()
    assert play(repeats=2).contestants[0].n == 18
    assert sum(bool(NEEDLE.search(request.texts[-1])) for request in server.requests) == 9
    with pytest.raises(podium.InputError, match="System role not supported"):
        play(system="Mine.", out="own")


def test_an_answer_that_stands_outside_the_needle_is_warned_of(folder, caplog):
    (folder / "sky.txt").write_text("The stars turn. " * 300 + "So said Ptolemy.")
    models = [lambda category, clue: "?"]
    play(models, haystack="sky.txt", **OWN)
    assert "The haystack itself contains 'Ptolemy'" in caplog.text
    assert "The question contains" not in caplog.text
    play(models, out="again", **OWN | {"question": "Is it Ptolemy or Polly?"})
    assert "The question contains the answer" in caplog.text


def test_a_folder_is_read_in_order_in_any_encoding_and_repeated(serve, folder, caplog):
    server = serve()
    (folder / "docs" / "b").mkdir(parents=True)
    (folder / "docs" / "b" / "1.md").write_text("Second, the café.\r\nIt was “shut”.", "cp1252")
    (folder / "docs" / "a.txt").write_text("First, Zürich.", "utf-16")
    (folder / "docs" / "c.pdf").write_bytes(b"%PDF-1.7")
    (folder / "docs" / ".hidden").write_text("Never.")
    podium.needle([lambda category, clue: "?"], lengths=[300], depths=[0], out="docs/a-run")
    with caplog.at_level(logging.INFO, "podium"):
        result = play(haystack="docs", lengths=[300], depths=[100])
    assert "1.md is not Unicode" in caplog.text
    opening = "First, Zürich.\n\nSecond, the café.\nIt was “shut”.\n\nFirst,"
    assert context_of(server.requests[-1].texts[-1]).startswith(opening)
    assert "was repeated" in result.warnings[1]
    assert "c.pdf" in caplog.text
    (folder / "docs").rename("moved")
    assert podium.resume("run", report=False) == result


def test_one_control_call_finds_a_needle_that_is_known_anyway(serve, folder):
    def respond(request):
        return "Ptolemy!" if request.model == "knows" or "Ptolemy" in request.texts[-1] else "Polly"

    server = serve(respond=respond)
    (folder / "prompt.txt").write_text('{question} {"x": 1}\n{context}')
    result = play(["openai/knows", "openai/reads"], prompt="prompt.txt", system="Be terse.", **OWN)
    asked = [
        r.texts
        for r in questions_sent(server, "reads")
        if r.texts[-1].startswith('Its name? {"x": 1}')
    ]
    assert Counter((system, text.count(OWN["needle"])) for system, text in asked) == {
        ("Be terse.", 1): 9,
        ("Be terse.", 0): 1,
    }
    assert [(s.accuracy, s.knows_answer) for s in result.contestants] == [(1, True), (1, False)]
    assert result.warnings[0].startswith("knows gives the answer even without the needle")


def test_the_preset_is_the_studys_and_a_refused_parameter_is_left_out(serve, caplog):
    def respond(request):
        if request.model == "fussy" and "repetition_penalty" in request.body:
            return error_response(400, "invalid_request_error", "Unknown: repetition_penalty")
        return (
            "Eat a sandwich and sit in Dolores Park."
            if CLASSIC.needle in request.texts[-1]
            else "?"
        )

    server = serve(respond=respond)
    plan = command_json("needle", "-m", "openai/a", "--preset", "slm", "--dry-run")
    assert plan["calls"] == 35 * 35 + 1 + 3
    with caplog.at_level(logging.INFO, "podium"):
        result = play(["openai/a", "openai/fussy"], preset="slm")
    assert [(s.accuracy, s.strict) for s in result.contestants] == [(1, 0), (1, 0)]
    sampling = {"temperature": 0.7, "repetition_penalty": 1.3, "max_tokens": 100}
    body = questions_sent(server, "a")[-1].body
    assert body.items() >= sampling.items()
    system, asked = (message["content"] for message in body["messages"])
    assert "short and direct" in system
    parts = CLASSIC.needle, "only the answer", "as concisely as possible", CLASSIC.question
    assert sorted(parts, key=asked.index) == list(parts) and asked.endswith(CLASSIC.question)
    assert "The wording is Podium's own" in caplog.text
    assert "fussy does not accept a repetition penalty" in caplog.text


def test_a_chain_and_a_count_can_be_solved_from_the_prompt_alone(folder):
    def follow(category, clue):
        known = [re.search(r"with the value (\d+)", clue)[1]]
        for name, value in re.findall(r"Variable (\w+) is set to (\w+)\.", clue):
            known += [name] if value in known else []
        return ", ".join(known[1:])

    def tally(category, clue):
        words = ", ".join(re.findall(r"Signal log: ([^.]+)\.", clue)).split(", ")
        return ", ".join(word for word, _ in Counter(words).most_common(3))

    for task, model in (("multihop", follow), ("frequent", tally)):
        (score,) = play([model], task=task, out=task).contestants
        assert (score.accuracy, score.strict, score.counted) == (1, 1, "estimated")


def test_a_judges_failure_is_not_a_one_and_a_run_can_be_judged_again(serve):
    def respond(request, verdict):
        return verdict if request.model.startswith("judge") else reader()(request.texts[-1])

    server = serve(respond=lambda request: respond(request, "Quite good."))
    result = play(judge="openai/judge")
    assert {(cell.found, cell.judge_score) for cell in result.cells} == {(1, None)}
    assert not result.complete
    assert "10: fully accurate" in questions_sent(server, "judge")[0].texts[0]
    server.config = dataclasses.replace(server.config, respond=lambda r: respond(r, '{"score": 9}'))
    assert podium.resume("run", report=False).contestants[0].judge_score == 9
    server.config = dataclasses.replace(server.config, respond=lambda r: respond(r, "3"))
    server.requests.clear()
    again = command_json("judge", "run", "--judge", "openai/judge2", "--no-report")
    assert {(v["score"], v["correct"], v["earlier"]) for v in again["verdicts"]} == {
        (3, False, True)
    }
    assert {request.model for request in server.requests} == {"judge2"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"needle": "Only this"}, "all three of"),
        ({**OWN, "task": "multihop"}, "makes its own needles"),
        ({"file": "parrot.txt"}, "FILE goes with --task qa"),
        ({"score": "exact"}, "--score goes with --task qa"),
        ({"task": "qa"}, "needs a FILE"),
        ({"depths": "0,0.5,1"}, "are percentages"),
        ({"lengths": [100], "task": "frequent"}, "leaves no haystack"),
        ({"haystack": "missing.txt"}, "missing.txt"),
        ({**OWN, "haystack": "parrot.txt"}, "already contains the needle"),
        ({"prompt": "parrot.txt"}, r"needs \{context\}"),
        ({"tokenizer": "parrot.json"}, "is not a tokenizer"),
    ],
)
def test_bad_settings_are_refused_before_any_call(serve, folder, options, message):
    server = serve()
    (folder / "parrot.txt").write_text("Hello. The parrot is\ncalled Ptolemy.")
    (folder / "parrot.json").write_text(json.dumps(OWN))
    with pytest.raises(podium.InputError, match=message):
        play(**options)
    assert server.requests == []


@pytest.mark.slow
def test_a_chat_model_and_a_base_model_are_measured_in_their_own_tokens(folder):
    models = ["hf/HuggingFaceTB/SmolLM2-135M-Instruct", "hf/distilbert/distilgpt2"]
    result = play(models, lengths=[250, 9000], depths=[50], max_tokens=30)
    assert [cell.status for cell in result.cells] == ["scored", "not_tested"] * 2
    for cell, score in zip(result.cells[::2], result.contestants, strict=True):
        assert 243 <= cell.tokens <= 250
        assert 0 < score.tokens.input - cell.tokens < 60  # The rest is its test call.


@pytest.mark.parametrize("width", [1200, 360])
def test_a_click_shows_the_reply_and_the_score_can_be_switched(require, folder, width):
    def wordy(category, clue):
        return "</script><img src=x onerror=alert(1)> ptolemys" if "Ptolemy" in clue[:200] else "?"

    result = play({"<b>amy</b>": wordy}, report=True, **OWN)
    size = {"width": width, "height": 900}
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri(), viewport=size) as page:
        cells = page.locator(".map button")
        assert cells.all_inner_texts() == ["100%"] * 3 + ["0%"] * 6
        cells.nth(1).click()
        assert "<b>amy</b>: 1,000 tokens, depth 0%" in page.inner_text("#detail")
        assert "</script><img src=x onerror=alert(1)> ptolemys" in page.inner_text("#detail")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        assert "1,000 tokens, depth 50%" in page.inner_text("#detail")
        page.get_by_label("Strict").check()
        assert cells.all_inner_texts() == ["0%"] * 9
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_address_keeps_the_score_and_the_cell_whose_reply_stays_in_view(require, folder):
    def seen(page):
        ticked = page.locator("#score input:checked").input_value()
        first, explained = cells.first.inner_text(), page.inner_text("#explained .chosen")
        return ticked, first, explained.split(":")[0], page.locator("#detail h3").all_inner_texts()

    result = play({"amy": lambda category, clue: "ptolemys"}, depths="0:100:20", report=True, **OWN)
    url, cell = result.report.resolve().as_uri(), ["amy: 500 tokens, depth 0%"]
    with open_page(require(*CHROMIUM), url, viewport={"width": 360, "height": 640}) as page:
        cells, reply = page.locator(".map button"), page.locator("#detail dd").first
        cells.first.click()
        page.get_by_label("Strict").check()
        page.go_back()
        assert seen(page) == ("found", "100%", "Found (lenient)", cell)
        page.goto("about:blank")
        page.go_back()
        page.get_by_label("Strict").check()
        page.goto("about:blank")
        page.go_back()
        assert seen(page) == ("strict", "0%", "Strict", cell)
        for size in ({"width": 360, "height": 640}, {"width": 1200, "height": 600}):
            page.set_viewport_size(size)
            for one in (cells.nth(30), cells.last, cells.first):
                one.click()
                box, own = reply.bounding_box(), one.bounding_box()
                assert 0 <= own["y"] < page.locator("#detail").bounding_box()["y"] - own["height"]
                assert box["y"] + box["height"] <= size["height"]
        page.get_by_role("button", name="Close").click()
        assert seen(page)[3] == []
