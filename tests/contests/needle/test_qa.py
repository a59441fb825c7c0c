import csv
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

import podium
from podium.contests.needle.haystack import paragraph
from podium.contests.needle.play import Needle
from podium.contests.needle.setup import Attempt, NeedleSetup
from podium.engine.reader import read_journal
from podium.records import Reply
from tests.support.browser import CHROMIUM, open_page
from tests.support.fake_openai import error_response
from tests.support.in_process import podium_command
from tests.support.needles import context_of
from tests.support.runs import questions_sent

pytestmark = pytest.mark.usefixtures("quick_retries")
ASKED = re.compile(r"What (code|flag) has ship (\d+)\?")


def passage(ship):
    facts = f"Ship {ship} has the code {7000 + ship} and the flag {9000 + ship}."
    return f"{facts} {paragraph(1, ship)[:200]}."


def rows(ships=30, kinds=("code",)):
    first = {"code": 7000, "flag": 9000}
    return [
        {
            "question": f"What {kind} has ship {n}?",
            "answer": str(first[kind] + n),
            "context": passage(n),
        }
        for n in range(ships)
        for kind in kinds
    ]


def reader(knows=(), sees=lambda depth: True):
    def read(category, clue):
        if not (asked := ASKED.search(clue)):
            return "OK"
        kind, ship = asked[1], int(asked[2])
        context = context_of(clue)
        at = context.find(passage(ship))
        if ship in knows or (at >= 0 and sees(at / (len(context) - len(passage(ship))))):
            return str({"code": 7000, "flag": 9000}[kind] + ship)
        return "It does not say."

    return read


def play(models, file, **options):
    usual = {"lengths": [300, 900], "depths": [0, 50, 100], "out": "run", "report": False}
    return podium.needle(models, task="qa", file=file, **usual | options)


def test_a_footer_that_every_passage_has_keeps_none_out():
    footer = " If this does not answer your question, please write to the harbour office."
    data = [row | {"context": row["context"] + footer} for row in rows(10)]
    (seat,) = play([reader()], data, n=10, lengths=[500], depths=[50]).contestants
    assert (seat.n, seat.accuracy) == (10, 1)


def test_each_passage_is_hidden_once_among_others_that_do_not_give_it_away(serve):
    server = serve(respond=lambda request: reader()("", request.texts[-1]))
    leaks = {
        "Holds the answer": "Someone painted 7000 on a wall.",
        "Overlaps": f"Leak. {passage(0).split('. ')[1]}. More.",
        "WHAT code has ship 0?": "In another year it was 4242.",
    }
    data = rows(6, ("code", "flag"))
    data += [{"question": q, "answer": "4242", "context": c} for q, c in leaks.items()]
    data.append({"question": "Respaced?", "answer": "x", "context": passage(1).upper() + " "})
    with Path("ships.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["ask", "gold", "page"], *(row.values() for row in data)])
    words = "needle --task qa ships.csv -m openai/a --lengths 300,900 --depths 0,50,100 -n all"
    words += " --columns question=ask,answer=gold,context=page --no-report --json"
    result = podium_command(*words.split()).json
    sent = [request.texts[-1] for request in questions_sent(server)]
    first = [text for text in sent if "What code has ship 0?" in text]
    assert sorted(text.count(passage(0)) for text in first) == [0] + [1] * 6
    assert not any("painted 7000" in text or "Leak." in text or "4242" in text for text in first)
    assert all(f"\n{passage(0)}\n\n" in text for text in first if passage(0) in text)
    second = [text.lower() for text in sent if "flag has ship 1?" in text]
    assert sorted(text.count("ship 1 has") for text in second) == [0] + [1] * 6
    assert all(abs(cell["actual_depth"] - cell["depth"]) < 8 for cell in result["cells"])
    assert all(0.9 < cell["tokens"] / cell["length"] < 1.03 for cell in result["cells"])
    assert result["qa"]["questions"] == 16 and "was repeated" in " ".join(result["warnings"])


def test_a_question_that_anyone_knows_counts_for_nobody(folder):
    blind = {"sees": lambda depth: not 0.3 < depth < 0.7}
    models = {"learned": reader(range(12), **blind), "careful": reader([0, 12])}
    result = play(models, rows(), n="all")
    learned, careful = result.contestants
    assert (learned.known, careful.known, result.qa.counted_apart) == (12, 2, 13)
    assert (learned.n, learned.accuracy, careful.accuracy) == (17 * 6, pytest.approx(2 / 3), 1)
    assert learned.accuracy_apart == pytest.approx((12 + 2 / 3) / 13)
    assert [cell.found for cell in result.cells[:6]] == [1, 0, 1] * 2
    assert (result.winner, result.pairs[0].n, result.complete) == ("careful", 17, True)
    assert "Counted apart: 13 questions" in result.finding
    again = podium.judge("run", score="exact", report=False)
    assert [one.accuracy for one in again.contestants] == [pytest.approx(2 / 3), 1]
    assert "Left out 13 questions" in again.warnings[0]
    nothing = play({"all": reader(range(30)), "b": reader()}, rows(), n=3, out="known", report=True)
    assert nothing.winner is None and "each question right without its passage" in nothing.finding


@pytest.mark.slow
def test_counting_lucky_guesses_apart_makes_no_winner_of_an_erratic_guesser(folder):
    data = [row | {"answer": ["no", "yes"][n % 2]} for n, row in enumerate(rows(40))]

    def erratic(category, clue):
        """Wrong without the passage, and then right at one depth of two."""
        ship = int(ASKED.search(clue)[2])
        return ["no", "yes"][(ship + (not context_of(clue).startswith(passage(ship)))) % 2]

    def reads(category, clue):
        ship = int(ASKED.search(clue)[2])
        return ["no", "yes"][ship % 2] if passage(ship) in clue else "yes"

    models, grid = {"steady": lambda category, clue: "yes"}, {"lengths": [400], "depths": [0, 100]}
    result = play(models | {"erratic": erratic}, data, n="all", relative=True, **grid)
    assert [one.accuracy for one in result.contestants] == [0, 0.5]
    assert result.winner is None and "may come from guessing" in result.finding
    assert (result.chance, result.contestants[1].effective_length) == (0.5, None)
    assert play(models | {"reads": reads}, data, n="all", out="b", **grid).winner == "reads"


def test_an_answer_that_is_known_in_part_makes_no_winner(folder):
    def credit(row, response):
        return {row["answer"]: 1, "Most of it": 0.8}.get(response, 0)

    models = {"knows": lambda category, clue: "Most of it", "end": reader(sees=lambda d: d > 0.9)}
    result = play(models, rows(), n=24, lengths=[300], depths=[0], score=credit)
    assert result.winner is None and "without the passage is taken off" in result.finding
    assert "knows scores 80% without the passage" in " ".join(result.warnings)
    assert result.headline().placings["knows"].worst_place == 2


def test_a_reply_has_the_room_that_its_scorer_needs_and_only_one_scorer(folder):
    for score, room in (("answer", 200), ("math", 1024)):
        result = play([reader()], rows(), n=1, score=score, check="max-words:9", out=score)
        with read_journal(result.run) as journal:
            setup = journal.required_manifest().read_setup(NeedleSetup)
        assert setup.wording.request("", "").answer_tokens == room
        assert setup.qa.scoring.scorers == (score,) and "Left out checks" in result.warnings[0]


def test_progress_counts_no_miss_without_the_passage():
    control = Attempt("estimated", Reply("No idea"))
    assert Needle.score(None, control) is None
    assert Needle.score(None, replace(control, actual_depth=0.0)) == 0


def test_a_dry_run_shows_a_function_its_prompt(folder):
    Path("own.py").write_text("def m(category, clue): return ''")
    said = podium_command("needle", "-m", "python/own.py:m", "--dry-run").out
    assert "What is the access code" in said


def test_cells_that_share_a_question_or_a_passage_are_one_piece_of_evidence(folder):
    models = {"reads": reader(), "blind": reader(sees=lambda depth: False)}
    result = play(models, rows(4, ("code", "flag")), lengths=[300], depths="0:100:6", n="all")
    assert [one.accuracy for one in result.contestants] == [1, 0]
    assert (result.winner, result.pairs[0].p) == (None, pytest.approx(2 / 2**4))
    assert result.contestants[0].ci[0] < 0.55


def test_no_winner_rests_on_questions_whose_control_failed(serve):
    def respond(request):
        said = reader()("", request.texts[-1])
        if request.model == "a" and said == "It does not say.":
            return error_response(400, "invalid_request_error", "No")
        return said if request.model == "a" else "No idea"

    serve(respond=respond)
    result = play(["openai/a", "openai/b"], rows(), n=8, lengths=[300], depths=[50])
    assert (result.winner, result.contestants[0].n, result.contestants[0].failed) == (None, 0, 8)


def test_more_questions_continue_a_run_that_needs_its_file_no_more(serve):
    server = serve(respond=lambda request: reader()("", request.texts[-1]))
    play(["openai/a"], rows(), n=2)
    server.requests.clear()
    result = play(["openai/a"], rows()[::-1], n=3)
    assert len(server.requests) == 6 + 1
    assert podium.resume("run", report=False) == result
    with pytest.raises(podium.InputError, match="task was qa, now single"):
        podium.needle("openai/a", out="run")


def test_any_scorer_scores_and_a_judges_failure_is_no_miss(serve):
    def half(row, response):
        return 0.5 * (response == row["answer"])

    assert play([reader()], rows(), n=2, score=half).contestants[0].accuracy == 0.5
    data = [row | {"answer": {"code": int(row["answer"]), "name": "x"}} for row in rows()]
    sent = []

    def extracts(category, clue):
        sent.append(clue)
        said = reader()("", clue)
        return f'{{"code": {said}, "name": "y"}}' if said.isdigit() else said

    result = play([extracts], data, n=2, out="json")
    assert (result.qa.scorer, result.contestants[0].accuracy) == ("json", 0.5)
    assert all("Reply with JSON alone" in clue for clue in sent)
    serve(respond=lambda request: "Hmm.")
    judged = play([reader()], rows(), n=2, judge="openai/j", judge_all=True, out="judged")
    assert (judged.contestants[0].n, judged.contestants[0].failed, judged.complete) == (
        0,
        12,
        False,
    )


def test_a_passage_that_is_too_long_or_missing_is_left_out_and_said_to_be(folder):
    data = rows(5)
    data[1]["context"] *= 5
    data[2]["context"] = ""
    result = play([reader()], data, lengths=[300])
    assert (result.qa.questions, result.contestants[0].accuracy) == (3, 1)
    said = " ".join(result.warnings)
    assert "1 question whose passage leaves too little room" in said and "with no passage" in said


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (rows(1, ("code", "flag")), {}, "only one passage"),
        ([{"question": "Who?", "answer": "I"}], {}, "--columns context=NAME"),
        (rows(), {"lengths": [100]}, "Raise the shortest of --lengths"),
        ([row | {"question": "Its code?"} for row in rows()], {}, "has the same question"),
        (rows(), {"haystack": "."}, "Leave out --haystack"),
    ],
)
def test_what_cannot_be_hidden_is_refused_before_any_call(serve, data, options, message):
    server = serve()
    with pytest.raises(podium.InputError, match=message):
        play(["openai/a"], data, **options)
    assert server.requests == []


def test_the_page_shows_a_cells_passages_unless_it_is_redacted(require, folder):
    result = play([reader([0])], rows(3), lengths=[300], report=True)
    with open_page(require(*CHROMIUM), result.report.resolve().as_uri()) as page:
        page.locator(".map button").first.click()
        shown = page.inner_text("#detail")
        assert passage(1) in shown and shown.count("Counted apart") == 1
        assert not page.locator("#score").is_visible()
    hidden = play([reader([0])], rows(3), lengths=[300], report=True, redact=True)
    assert not re.search("has the code|has ship", hidden.report.read_text())
