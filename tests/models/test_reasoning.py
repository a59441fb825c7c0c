import pytest

from podium.models.reasoning import split_reasoning


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Paris\n", ("Paris", "", True)),
        ("<think>Lyon? No.</think>\nParis", ("Paris", "Lyon? No.", True)),
        ("<THINKING>a</THINKING><think>b</think>Paris", ("Paris", "a\n\nb", True)),
        ("Lyon? No.</think>Paris", ("Paris", "Lyon? No.", True)),
        ("Well. <think>Lyon?</think>Paris", ("Well. Paris", "Lyon?", True)),
        ("<think>It is Paris, or", ("", "It is Paris, or", False)),
        ("The <think> tag", ("The <think> tag", "", True)),
        ("1 < 2 <b>always</b>", ("1 < 2 <b>always</b>", "", True)),
    ],
)
def test_reasoning_is_kept_apart(text, expected):
    assert split_reasoning(text) == expected
