import json

import pytest

from podium.questions.jeopardy import clean, needs_media
from podium.questions.reader import read_questions
from podium.questions.values import read_value

SCRAPED = r"""Show Number, Air Date, Round, Category, Value, Question, Answer
1,2001-05-06,Jeopardy!,R&B,"$1,000","He wrote <i>Emma's Fox</i>,<br />a \""fable\""",(Al) O\'Dea
1,2001-05-06,Jeopardy!,ART,$200,"The vase <a href=""http://x.test/1.jpg"">here</a>",Ming
1,2001-05-06,Final Jeopardy!,SKY,None,'Tis the count of Mercury's moons,None
"""


def test_scraped_clues_are_cleaned_and_media_left_out(save):
    read = read_questions(save(SCRAPED))
    assert read.style == "jeopardy"
    assert [(q.category, q.value, q.text, q.answers) for q in read.questions] == [
        ("R&B", 1000, 'He wrote Emma\'s Fox, a "fable"', ("(Al) O'Dea",)),
        ("SKY", None, "'Tis the count of Mercury's moons", ("None",)),
    ]
    assert read.skipped == [(3, "needs a picture or sound")]
    assert "--keep-media" in read.notes[0]
    assert read_questions(save(SCRAPED), keep_media=True).questions[1].text == "The vase here"


@pytest.mark.parametrize(
    ("clues", "expected"),
    [
        (["''Tis a fox'", "'A hen'"], ["'Tis a fox", "A hen"]),
        (["'Tis for dancin'", "A hen"], ["'Tis for dancin'", "A hen"]),
    ],
)
def test_quotes_come_off_only_where_they_wrap_the_whole_column(save, clues, expected):
    records = [{"air_date": None, "question": clue, "answer": "x"} for clue in clues]
    assert [q.text for q in read_questions(save(json.dumps(records))).questions] == expected


def test_season_dumps_call_the_clue_the_answer(save):
    path = save(
        "round\tclue_value\tcategory\tanswer\tquestion\n"
        '3\t0\tBIRDS\t"Nevermore" was its only word\tthe raven\n'
    )
    (question,) = read_questions(path).questions
    assert (question.text, question.answers) == ('"Nevermore" was its only word', ("the raven",))
    assert question.value is None
    assert read_questions(path, columns={"question": "question"}).questions[0].text == "the raven"


def test_a_category_written_before_the_clue(save):
    read = read_questions(save([{"context": "OLD TOYS: Hint: it spins", "continuation": "top"}]))
    (question,) = read.questions
    assert (read.style, question.category, question.text) == (
        "jeopardy",
        "OLD TOYS",
        "Hint: it spins",
    )
    assert question.context == ""


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O", "10^6 of H2O"),
        ("the 5<sup>th</sup>", "the 5th"),
        ("if a<b and b>c", "if a<b and b>c"),
        ("Q&amp;A,&nbsp;not R&regional", "Q&A, not R&regional"),
        ("&lt;i&gt; starts italics", "<i> starts italics"),
    ],
)
def test_cleaning_keeps_the_meaning(raw, expected):
    assert clean(raw) == expected


def test_media_is_told_from_ordinary_words():
    assert all(map(needs_media, ["The bird Seen Here", "Tune heard here", "This: [audio clue]"]))
    assert not any(map(needs_media, ["Napoleon was exiled here", "It killed the video store"]))


@pytest.mark.parametrize(
    "text", ["$1,000", "1000", "1.000", "1 000 €", "$1,000.00", "1E+03", "Hard"]
)
def test_value_spellings(text):
    assert read_value(text) == 1000


def test_an_unreadable_value_is_noted(save):
    read = read_questions(save("category,value,clue,answer\nA,lots,It spins,top\n"))
    assert read.questions[0].value is None
    assert "row 2" in read.notes[0]
