import json
import string

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from podium.errors import InputError
from podium.questions.reader import read_questions

OPTIONS = ["Oak", "Fir", "Elm"]
ASK = {"question": "Which has needles?"}


@pytest.mark.parametrize(
    "content",
    [
        "Which has needles?,Oak,Fir,Elm,B\n",
        "Trees\nWhich has needles?;Oak;Fir;Elm;b;\n",
        "question,A,B,C,D,answer\nWhich has needles?,Oak,Fir,Elm,,B\n",
        "question,option_c,option_a,option_b,correct\nWhich has needles?,Elm,Oak,Fir,option_b\n",
        "question,Choice 1,Choice 2,Choice 3,answer\nWhich has needles?,Oak,Fir,Elm,fir\n",
        "question,options,answer\nWhich has needles?,['Oak' 'Fir' 'Elm'],(B)\n",
        "question,options,answer\nWhich has needles?,Oak | Fir | Elm,B. Fir\n",
        [{**ASK, "choices": OPTIONS, "answer": "Fir"}],
        [
            {
                "question": {"stem": ASK["question"], "choices": [{"text": o} for o in OPTIONS]},
                "answerKey": "B",
            }
        ],
        [{**ASK, "choices": ["A) Oak", "B) Fir", "C) Elm"], "answer": "B"}],
        [{**ASK, "options": dict(zip("ABC", OPTIONS, strict=True)), "answer": "B"}],
        [{**ASK, "choices": {"text": OPTIONS, "label": ["1", "2", "3"]}, "answerKey": "2"}],
        [
            {
                "question": "Which has needles?\n\nAnswer Choices:\nA. Oak\nB. Fir\nC. Elm",
                "answer": "B",
            }
        ],
    ],
)
def test_common_shapes(save, content):
    read = read_questions(save(content))
    assert [(q.text, q.choices, q.answers) for q in read.questions] == [
        ("Which has needles?", tuple(OPTIONS), ("B",))
    ]
    assert read.style == "choice"


def test_options_that_sound_like_column_names_are_no_header(save):
    read = read_questions(
        save("Which has needles?,Oak,Fir,B\nWhat does a pen give?,Input,Output,B\n")
    )
    assert [question.choices for question in read.questions] == [
        ("Oak", "Fir"),
        ("Input", "Output"),
    ]


def keyed(save, answers, options=OPTIONS):
    return read_questions(save([{**ASK, "choices": options, "answer": each} for each in answers]))


@pytest.mark.parametrize(("answers", "first"), [([0, 1, 2], 0), ([1, 2, 3], 1)])
def test_numbers_are_read_where_the_file_shows_how_they_count(save, answers, first):
    read = keyed(save, answers)
    assert [question.answers[0] for question in read.questions] == ["A", "B", "C"]
    assert f"counted from {first}" in read.notes[0]


@pytest.mark.parametrize(
    ("answers", "options"), [([1, 2], OPTIONS), ([0, 1, 3], OPTIONS), ([0, 1], ["1", "0"])]
)
def test_numbers_that_fit_two_ways_are_not_guessed(save, answers, options):
    with pytest.raises(InputError, match=r"could be .* counted from"):
        keyed(save, answers, options)


def test_answers_that_are_the_text_of_numeric_options(save):
    read = keyed(save, ["2", "40"], ["40", "2", "7"])
    assert [question.answers[0] for question in read.questions] == ["B", "A"]


def test_bad_options_are_reported_and_open_questions_make_the_file_plain(save):
    rows = [(OPTIONS, "A"), (OPTIONS, "E"), (["x", "", "z"], "A"), (["x"] * 27, "A"), ([], "Fir")]
    read = read_questions(save([{**ASK, "choices": each, "answer": key} for each, key in rows]))
    assert [row for row, _ in read.skipped] == [2, 3, 4]
    assert [question.answers for question in read.questions] == [("A",), ("Fir",)]
    assert read.style == "plain"


def test_options_listed_apart_are_shuffled_by_the_seed(save):
    record = {
        "difficulty": "medium",
        "category": "Trees &amp; shrubs",
        "question": "Which is &quot;evergreen&quot;?",
        "correct_answer": "&Eacute;pic&eacute;a",
        "incorrect_answers": ["Oak", "Elm", "Ash"],
    }
    path = save(json.dumps({"response_code": 0, "results": [record]}))
    asked = [read_questions(path, seed=seed).questions[0] for seed in range(30)]
    assert {q.choices["ABCD".index(q.answers[0])] for q in asked} == {"Épicéa"}
    assert {q.answers[0] for q in asked} == set("ABCD")
    assert len({q.id for q in asked}) == 1
    assert asked[3] == read_questions(path, seed=3).questions[0]
    assert (asked[0].text, asked[0].category) == ('Which is "evergreen"?', "Trees & shrubs")
    assert asked[0].value == 600


def test_an_exam_with_options_in_the_question_and_images(tmp_path):
    lines = "\n".join(f"{letter}. Case {letter}\nmore" for letter in string.ascii_uppercase[:12])
    exam = {
        "question": [f"Pick $x<y$.\n\nAnswer Choices:\n{lines}", "How many?", "What is drawn?"],
        "image": ["", "", "data:image/png;base64,AAAA"],
        "image_preview": [None, None, {"bytes": b"\x89PNG", "path": None}],
        "answer": ["K", "12", "A cat"],
        "answer_type": ["multipleChoice", "exactMatch", "exactMatch"],
        "raw_subject": ["Topology", "Counting", "Art"],
        "category": ["Math", "Math", "Other"],
    }
    pq.write_table(pa.table(exam), tmp_path / "exam")
    read = read_questions(tmp_path / "exam")
    choice, exact = read.questions
    assert (choice.text, choice.answers, choice.category) == ("Pick $x<y$.", ("K",), "Topology")
    assert (len(choice.choices), choice.choices[10]) == (12, "Case K\nmore")
    assert (exact.choices, exact.answers) == ((), ("12",))
    assert read.skipped == [(3, "needs a picture or sound")]
