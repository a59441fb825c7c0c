import json

import numpy as np
import pandas
import pytest

from podium import InputError
from podium.questions.answer_columns import answer_columns_of, read_answer_columns
from podium.questions.prompt_files import read_prompts
from podium.questions.ranking_files import read_labels, read_truth

COLUMNS = {
    "question_id": ["k1", "k2"],
    "Frage": ["Où?", "Two\nlines"],
    "p": ["007", "NA"],
    "q": ["", "é"],
    "Answer (gpt)": ["1.0", "null"],
}


@pytest.fixture
def write(tmp_path):
    def to(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return to


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_csv(path),
        lambda frame, path: frame.to_csv(path, sep=";", index=False, encoding="utf-16"),
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        lambda frame, path: frame.to_parquet(path),
        lambda frame, path: frame.to_excel(path, engine="openpyxl", index=False),
    ],
)
def test_every_format_reads_alike_and_cells_stay_text(save, tmp_path):
    with (tmp_path / "answers").open("wb") as file:
        save(pandas.DataFrame(COLUMNS), file)
    read = read_answer_columns(tmp_path / "answers")
    assert read.models == ["p", "q", "Answer (gpt)"]
    assert [(row.id, row.prompt, row.answers) for row in read.rows] == [
        ("k1", "Où?", ("007", "", "1.0")),
        ("k2", "Two\nlines", ("NA", "é", "null")),
    ]


def test_numbers_and_gaps_in_a_frame_are_spelt_alike():
    frame = pandas.DataFrame(
        {"p": [1, 2], "q": np.array([1, np.nan], "float32"), "r": pandas.array([1, None])}
    )
    assert [row.answers for row in answer_columns_of(frame).rows] == [("1",) * 3, ("2", "", "")]


def test_what_is_left_out_is_named(write):
    read = read_answer_columns(write("a.csv", "x,y,z,gold\n1,2,3,4\n1,2,3,4,5\n1,1,1,1\n"))
    assert read.models == ["x", "y", "z"]
    assert "Not taken for models: 'gold'" in read.notes[-1]
    assert "row 3" in read.warnings[0]
    with pytest.raises(InputError, match="more than one column named 'B'"):
        read_answer_columns(write("b.csv", "B,B,C\nA,A,D\n"))


@pytest.mark.parametrize(
    "text", ["row,label\n1,B\n", "id,gold\nk2,B\nk1,\n", 'prompt,answer\n"Two\nlines",B\n']
)
def test_labels_find_their_rows(write, text):
    assert read_labels(write("l.csv", text), answer_columns_of(COLUMNS).rows) == {1: "B"}


@pytest.mark.parametrize(
    "text",
    ["b\nc\na\n", "model\nb\nc\na\n", "name,rank\na,3\nb,1\nc,2\n", "model,score\na,-1\nb,9\nc,2"],
)
def test_truth_is_scores_ranks_or_a_list(write, text):
    truth = read_truth(write("t.csv", text))
    assert sorted(truth, key=truth.get) == ["a", "c", "b"]


def test_a_truth_that_is_no_number_is_refused(write):
    with pytest.raises(InputError, match="row 3: 'nan' is not a number"):
        read_truth(write("t.csv", "model,score\na,1\nb,nan\n"))


def test_prompts_keep_their_commas_options_and_context(write):
    lines = read_prompts(write("p.txt", "\nOne, two\r\n\nOne, two\n")).questions
    assert [(q.row, q.text) for q in lines] == [(2, "One, two"), (4, "One, two")]
    assert lines[0].id != lines[1].id
    rows = [{"input": "Which?", "options": ["x", "y"], "passage": "Text"}, {"passage": "Alone"}]
    read = read_prompts(write("p.json", json.dumps(rows)))
    assert [(q.text, q.choices, q.context) for q in read.questions] == [
        ("Which?", ("x", "y"), "Text")
    ]
    assert "it has no prompt" in read.warnings[0]


def test_a_markdown_fence_is_not_a_row(write):
    table = "id,p,q,r\n1,A,B,A\n2,C,C,D\n"
    fenced = read_answer_columns(write("fenced.csv", f"```csv\n{table}```\n"))
    assert [row.answers for row in fenced.rows] == [("A", "B", "A"), ("C", "C", "D")]
    assert read_truth(write("truth.csv", "```\nmodel,score\np,2\nq,1\n```")) == {"p": 2, "q": 1}


def test_true_scores_on_two_scales_are_refused(write):
    with pytest.raises(InputError, match=r"row 2: '1,234' may be 1234 or 1\.234"):
        read_truth(write("t.csv", 'model,score\na,"1,234"\nb,987\n'))
    with pytest.raises(InputError, match="truth, b: '85' has no % sign"):
        read_truth({"a": "90%", "b": 85})
    german = write("t.csv", "model;score\na;1,234\nb;2\nc;0,5\n")
    assert read_truth(german) == {"a": 1.234, "b": 2, "c": 0.5}


def test_truth_may_be_a_column_of_names_or_of_scores():
    assert read_truth(pandas.Series(["b", "a"], [5, 2])) == {"b": -1, "a": -2}
    assert read_truth(pandas.Series({"a": 1, "b": 2})) == {"a": 1, "b": 2}


def test_an_instruction_is_sent_with_its_input(write):
    read = read_prompts(write("p.csv", "id,instruction,input\n1,Translate,Hallo\n2,Greet,\n"))
    assert [question.text for question in read.questions] == ["Translate\n\nHallo", "Greet"]
    assert read.notes == read.warnings == []


def test_columns_that_are_not_sent_are_named(write):
    read = read_prompts(write("p.csv", "question,text,empty\nSum it up,An article,\n"))
    assert read.notes[0].startswith("Not sent to the models: 'text'.")
    read = read_prompts(write("p.csv", "system,prompt,image\nBe brief,What is this?,a.png\n"))
    assert read.warnings[0].startswith("Not sent to the models: 'system' and 'image'.")


def test_under_a_lone_header_commas_are_text(write):
    text = 'prompt\nName a red, round fruit.\n"Say ""hi"", twice"\nIs 1;2|3 a list, or not?\n'
    read = read_prompts(write("p.csv", text))
    assert [question.text for question in read.questions] == [
        "Name a red, round fruit.",
        'Say "hi", twice',
        "Is 1;2|3 a list, or not?",
    ]


def test_a_json_list_of_texts_is_prompts_or_an_order(write):
    path = write("list.json", '["amy", "bob"]')
    assert [question.text for question in read_prompts(path).questions] == ["amy", "bob"]
    assert read_truth(path) == {"amy": -1, "bob": -2}


@pytest.mark.parametrize("key", ["true_answer", "y_true", "GT", "Final answer"])
def test_an_answer_key_is_not_ranked(write, key):
    assert read_answer_columns(write("a.csv", f"x,y,z,{key}\n1,2,3,4\n")).models == ["x", "y", "z"]
