import datetime

import pytest

from podium.errors import InputError
from podium.questions.split import keys_of, parse_split, split_questions
from podium.records import Question

DAY = datetime.date(2011, 1, 1)


def question(text, date=None, **parts):
    return Question(f"{text}{date}", text, ("A",), date=date, **parts)


def question_key(question):
    return keys_of(question).question


@pytest.mark.parametrize(
    ("value", "split"),
    [("2011-01-01", DAY), (2011, DAY), (DAY, DAY), (" 0.8", 0.8), (0.25, 0.25), ("80%", 0.8)],
)
def test_a_split_is_a_date_or_a_share(value, split):
    assert parse_split(value) == split


@pytest.mark.parametrize("value", ["0", 1, "80", "nan", "2011-13-01", "1/2/2011", "", True, None])
def test_other_splits_are_refused(value):
    with pytest.raises(ValueError, match="should be a date"):
        parse_split(value)


def test_repeats_have_one_key_and_the_key_never_changes():
    first = question("Café & bar: it's well-known", category="Food")
    assert question_key(first) == question_key(question('  CAFE and "bar" its well known?'))
    assert keys_of(first) == ("af318d80fe757031", "d8bbf2c629d05efd", "aa3dff308430f559")
    assert len({question_key(question(f"What is 2{sign}3?")) for sign in "+-*/"}) == 4
    keys = [question_key(question("Which?", choices=tuple(c))) for c in ("ab", "ba", "ac")]
    assert keys[0] == keys[1] != keys[2]


def test_the_day_itself_is_tested_and_repeats_leave_the_test_side():
    before = DAY - datetime.timedelta(days=1)
    old, new, again = question("Old", before), question("New", DAY), question("old!", DAY)
    assert split_questions([new, old, again, question("Undated")], DAY, 0) == ([old], [new], 1)


def test_other_wrong_options_do_not_make_a_question_new():
    before = DAY - datetime.timedelta(days=1)
    earlier = [
        question("Largest ocean?", before, choices=("Pacific", "Arctic")),
        question("Which is prime?", before, choices=("7", "8")),
        question("Which is prime?", before, choices=("5", "6")),
        question("Which is prime?", before, choices=("3", "4")),
    ]
    repeats = [
        question("Largest ocean", DAY, choices=("Pacific", "Indian")),
        Question("open", "largest ocean?", ("pacific",), date=DAY),
        question("Which is prime", DAY, choices=("7", "8")),
    ]
    new = [
        question("Largest ocean?", DAY, choices=("Atlantic", "Arctic")),
        question("Largest ocean!", DAY, choices=("Pacific", "Arctic"), context="In 1 million BC"),
        question("Which is prime?", DAY, choices=("7", "9")),
    ]
    assert split_questions([*earlier, *repeats, *new], DAY, 0) == (earlier, new, 3)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("War of 1914\u20131918", "War of 1914-1918"),
        ("5\u22123", "5-3"),
        ("well\u2010known soft\xadware\u200b", "well-known software"),
        ("it\xb4s \u2039so\u203a", "it's so"),
        ("ما هي؟", "ما هي"),
        ("「東京」は？", "東京は"),
        ("A U.S. state of 1,000 lakes", "A US state of 1000 lakes"),
    ],
)
def test_a_repeat_may_be_typeset_in_another_way(old, new):
    questions = [question(old, datetime.date.min), question(new, DAY), question("Other", DAY)]
    assert split_questions(questions, DAY, 0).repeats == 1


def test_other_numbers_make_another_question():
    sums = ["1.5 plus 2", "15 plus 2", "1 + 52", "1 - 52", "1 \uff0a 52", "1 \uff0f 52", "?", "؟"]
    assert len({keys_of(question(text)).words for text in sums}) == len(sums)


def test_a_reworded_answer_or_a_context_does_not_make_a_question_new():
    earlier = [
        question("Largest country?", datetime.date.min, choices=("Russian Federation", "Chad")),
        question("Who built the ark?", datetime.date.min, context="Noah built it."),
        question("Is it kind?", datetime.date.min, context="Well done."),
    ]
    repeats = [
        question("Largest country?", DAY, choices=("Russia", "Peru")),
        question("Who built the ark?", DAY),
    ]
    new = [question("Is it kind?", DAY, context=said) for said in ("Go away.", "Thank you.")]
    assert split_questions([*earlier, *repeats, *new], DAY, 0) == (earlier, new, 2)


def test_a_share_depends_on_the_seed_and_not_on_the_order():
    questions = [question(f"Number {n}") for n in range(50)]
    earlier, test, _ = split_questions(questions, 0.8, 0)
    assert len(earlier) == 40 and set(test) == set(questions) - set(earlier)
    assert split_questions(questions[::-1], 0.8, 0).test == test[::-1]
    assert split_questions(questions, 0.8, 1).test != test


@pytest.mark.parametrize(
    ("questions", "split", "message"),
    [
        ([question("a")], DAY, "needs a date column"),
        ([question("a", DAY)], DAY, "one side empty"),
        ([question("a"), question("b")], 0.9, "one side empty"),
        ([question("a"), question("A")], 0.5, "nothing to test"),
    ],
)
def test_an_empty_side_is_refused(questions, split, message):
    with pytest.raises(InputError, match=message):
        split_questions(questions, split, 0)
