import pytest
from rouge_score.rouge_scorer import RougeScorer

from podium.stats.rouge import bigrams, f_measure, rouge2_matrix, words

ENGLISH = [
    "The cat sat on the mat, and the cat sat on the hat.",
    "THE CAT SAT; the cat's hat_stand cost $1,200.50 — “on the mat”…",
    "the the the the",
    "the the cat",
    "cat",
    "",
]


def rouge2(first, second):
    return f_measure(bigrams(first), bigrams(second))


def test_it_matches_rouge_score_on_english():
    scorer, matrix = RougeScorer(["rouge2"]), rouge2_matrix(ENGLISH)
    for i, first in enumerate(ENGLISH):
        for j, second in enumerate(ENGLISH):
            expected = scorer.score(first, second)["rouge2"].fmeasure
            assert (matrix[i, j], rouge2(first, second)) == pytest.approx((expected, expected))


@pytest.mark.parametrize(
    ("text", "near", "far"),
    [
        ("Кошка сидит на ковре", "кошка сидит на стуле", "собака бежит домой"),
        ("猫坐在垫子上", "猫坐在椅子上", "今天天气很好"),
        ("बिल्ली चटाई पर बैठी है", "बिल्ली चटाई पर सोती है", "कुत्ता घर जाता था"),
        ("แมวนั่งบนเสื่อ", "แมวนั่งบนโต๊ะ", "ฝนตก"),
        ("القطة تجلس على السجادة", "القطة تجلس على الكرسي", "الكلب يركض بسرعة"),
    ],
)
def test_it_works_in_other_scripts(text, near, far):
    assert 1 == rouge2(text, text) > rouge2(text, near) > rouge2(text, far) == 0


def test_marks_stay_in_their_words():
    assert words("बिल्ली है") == ["बिल्ली", "है"]
    assert words("cafe\u0301") == words("caf\u00e9")
