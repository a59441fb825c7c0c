import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from podium.errors import InputError
from podium.questions import selection
from podium.records import Question

QUESTIONS = [
    Question(f"q{n}", f"Question {n}", ("a",), ["World_History", "ART"][n % 2]) for n in range(60)
]


@given(st.integers(1, 60), st.integers(1, 60), st.integers(), st.permutations(QUESTIONS))
def test_a_sample_is_a_prefix_whatever_the_row_order(few, many, seed, shuffled):
    few, many = sorted([few, many])
    assert selection.sample(shuffled, many, seed)[:few] == selection.sample(QUESTIONS, few, seed)


def test_the_shuffle_never_changes():
    """Stored runs grow by the next questions of this order."""
    assert [question.id for question in selection.sample(QUESTIONS, 4, 0)] == [
        "q14",
        "q24",
        "q17",
        "q20",
    ]


def test_categories_match_whatever_their_spelling():
    assert selection.in_categories(QUESTIONS, ["world history"]) == QUESTIONS[::2]
    with pytest.raises(InputError, match="Nearest: 'World_History'"):
        selection.in_categories(QUESTIONS, ["history"])


def test_dates_include_both_ends_and_count_the_undated(caplog):
    days = [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)]
    dated = [replace(QUESTIONS[0], date=day) for day in days]
    assert selection.between_dates([*dated, QUESTIONS[1]], days[1], days[2]) == dated[1:3]
    assert "1 question with no date" in caplog.text
    with pytest.raises(InputError, match="from 2020-01-01 to 2020-01-04"):
        selection.between_dates(dated, datetime.date(2021, 1, 1), None)


def test_the_fingerprint_sees_a_changed_answer_but_not_the_order():
    original = selection.fingerprint(QUESTIONS)
    assert selection.fingerprint(QUESTIONS[::-1]) == original
    assert (
        selection.fingerprint([replace(QUESTIONS[0], answers=("b",)), *QUESTIONS[1:]]) != original
    )
