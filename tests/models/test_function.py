import functools
import os
import threading

import numpy as np
import pytest

import podium
from tests.support.runs import add, command_json, query


class Adder:
    async def __call__(self, category, clue):
        return add(category, clue)


def offset(category, clue, by):
    return np.int64(add(category, clue)) + by


def test_any_callable_can_play(sums):
    models = [Adder(), functools.partial(offset, by=0), lambda *given: Adder()(*given)]
    result = podium.quiz(sums(4), models, report=False)
    scores = [(score.name, score.correct) for score in result.contestants]
    assert scores == [("Adder", 4), ("offset", 4), ("lambda", 4)]


def test_a_returned_list_keeps_its_letters():
    rows = [{"question": "Where is the bank?", "answer": "Zürich"}]
    result = podium.quiz(rows, [lambda category, clue: ["Zürich"]], report=False)
    assert [row["response"] for row in result.answer_rows()] == ['["Zürich"]']
    assert result.contestants[0].correct == 1


def test_sync_functions_run_side_by_side(sums):
    meeting = threading.Barrier(12, timeout=30)

    def meet(category, clue):
        meeting.wait()
        return add(category, clue)

    assert podium.quiz(sums(12), [meet], concurrency=12, report=False).contestants[0].correct == 12


def test_other_bound_arguments_are_another_model(sums):
    podium.quiz(sums(2), [functools.partial(offset, by=0)], out="run", report=False)
    with pytest.raises(podium.InputError, match="version was"):
        podium.quiz(sums(2), [functools.partial(offset, by=1)], out="run")


def test_a_wrong_signature_is_refused(sums):
    with pytest.raises(podium.InputError, match=r"must take \(category, clue\)"):
        podium.quiz(sums(1), [lambda clue: ""])


@pytest.mark.parametrize("error", [ValueError, StopIteration, SystemExit])
def test_an_exception_is_a_failure_that_holds_no_key(sums, error):
    os.environ["MY_API_KEY"] = "sk-planted-0123456789"

    def leaky(category, clue):
        raise error("refused sk-planted-0123456789")

    result = podium.quiz(sums(1), [leaky], report=False)
    assert result.contestants[0].failed == 1
    assert "refused [hidden]" in query(result.run, "SELECT failure FROM trials")[0][0]


def test_text_that_utf8_cannot_hold_is_still_stored(sums):
    result = podium.quiz(sums(1), [lambda category, clue: "1 \ud83d\x00"], report=False)
    assert result.to_pandas("answers")["response"][0] == "1 \ufffd\x00"


def test_functions_from_one_factory_never_share_replies(sums):
    def make(reply):
        calls = 0

        def model(category, clue):
            nonlocal calls
            calls += 1
            return reply

        return model

    first = make("1")
    for _ in range(2):
        podium.quiz(sums(2), [first], out="run", report=False)
    with pytest.raises(podium.InputError, match="seat model: version was"):
        podium.quiz(sums(2), [make("2"), first], out="run")


@pytest.mark.slow
def test_a_function_that_never_answered_can_be_put_right_and_may_print(sums, folder):
    (folder / "mine.py").write_text("def guess(category, clue):\n    return oops\n")
    command_json(
        "quiz", sums(2), "-m", "python/mine:guess", "--out", "run", "--no-report", expect=3
    )
    (folder / "mine.py").write_text(
        "print(0)\ndef guess(category, clue):\n    return print(1) or 1\n"
    )
    assert command_json("resume", "run", "--no-report")["contestants"][0]["correct"] == 1
