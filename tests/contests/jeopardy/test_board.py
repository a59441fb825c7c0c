import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from podium.contests.jeopardy.board import Dealer
from podium.errors import InputError
from tests.support.games import clues


@given(st.integers(0, 10**9), st.integers(13, 16), st.integers(5, 12), st.randoms())
def test_every_board_keeps_the_rules(seed, categories, each, rng):
    questions = clues(categories, each)
    board = Dealer(questions, short=False).deal(seed)
    first, second = board.rounds
    assert (first.values, second.values) == (
        (200, 400, 600, 800, 1000),
        (400, 800, 1200, 1600, 2000),
    )
    assert len({*first.categories, *second.categories, board.final.category}) == 13
    assert len({clue.text for clue, _ in board.clues()}) == 61
    for played, doubles in ((first, 1), (second, 2)):
        assert len({column for column, _ in played.daily_doubles}) == doubles
        assert all(0 < row < 5 for _, row in played.daily_doubles)
        for column in played.columns:
            assert len({clue.category for clue in column}) == 1
            assert [clue.value for clue in column] == sorted(clue.value for clue in column)
    rng.shuffle(questions)
    assert Dealer(questions, short=False).deal(seed) == board
    assert Dealer(questions, short=True).deal(seed).rounds == (first,)
    assert Dealer(questions, short=False).deal(seed + 1).rounds != board.rounds


@pytest.mark.parametrize("seed", range(10))
def test_final_is_the_one_exact_answer_there_is(seed):
    *others, exact = clues(6, 6)
    questions = [replace(clue, choices=("a", "b"), answers=("A",)) for clue in others]
    board = Dealer([*questions, exact], short=True).deal(seed)
    assert board.final == exact
    assert len({clue.id for clue, _ in board.clues()}) == 31


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (clues(8), "needs 12 categories with at least 5 .* has 8 such categories. --short needs 6"),
        (clues(20, 4), "has 0 such categories.$"),
        (clues(12), "Final needs one more"),
        ([replace(clue, category="") for clue in clues()], "needs categories"),
        ([replace(clue, text=clue.text[-3:].upper()) for clue in clues()], "needs 12 categories"),
    ],
)
def test_too_little_data_says_what_is_needed(questions, message):
    with pytest.raises(InputError, match=message):
        Dealer(questions, short=False)
