import pytest

from podium.errors import InputError
from podium.questions import prompts
from podium.records import Question

PLAIN = Question("a", "What does {category} print?\n\nExplain.", ("x",))
WITH_OPTIONS = Question("b", "Pick", ("A",), choices=("one", "two"))


def test_a_question_stays_as_written():
    wording = prompts.built_in("plain", [PLAIN], long_references=False)
    assert wording.request(PLAIN).messages[-1].content == PLAIN.text


@pytest.mark.parametrize("style", ["plain", "jeopardy", "choice"])
def test_no_style_drops_the_options(style):
    wording = prompts.built_in(style, [WITH_OPTIONS], long_references=False)
    assert wording.request(WITH_OPTIONS).messages[-1].content.endswith("Pick\nA. one\nB. two")


def test_choice_style_needs_options():
    with pytest.raises(InputError, match="needs options"):
        prompts.built_in("choice", [PLAIN, WITH_OPTIONS], long_references=False)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{qestion} {choices}", r"\{qestion\}. Use \{question\}"),
        ("{question} {answer}", r"unknown placeholder, \{answer\}"),
        ("{choices}", r"needs a \{question\}"),
        ("{question}", r"needs \{choices\}"),
    ],
)
def test_a_faulty_template_is_refused(template, message):
    with pytest.raises(InputError, match=message):
        prompts.from_template(template, [WITH_OPTIONS])


def test_latex_and_doubled_braces_are_text():
    wording = prompts.from_template(r"{question} \boxed{answer} {{choices}}", [PLAIN])
    assert wording.request(PLAIN).messages[0].content == PLAIN.text + r" \boxed{answer} {choices}"


def test_plain_style_overrides_the_wording_for_options():
    wording = prompts.built_in("plain", [WITH_OPTIONS], long_references=False)
    assert [message.role for message in wording.request(WITH_OPTIONS).messages] == [
        "system",
        "user",
    ]
