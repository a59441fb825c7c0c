import random
import re

import pytest

import podium
from podium.contests.needle.haystack import paragraph
from podium.contests.needle.indirect import SUBJECTS
from podium.contests.needle.scoring import _stems, lenient_score
from podium.contests.needle.tasks import PEOPLE, fresh_task

NAME = re.compile(r"\b[A-Z][aiou][kvz][aiou][kvz]\b")
FUNCTION_WORDS = {"a", "an", "the", "in", "as", "their", "which"}


def content_words(text):
    return set(_stems(text).split()) - FUNCTION_WORDS


def test_a_question_shares_no_content_word_with_any_needle_or_with_the_prose():
    prose = content_words(" ".join(paragraph(0, number) for number in range(100)))
    for subject in SUBJECTS:
        facts = content_words(
            " ".join(subject.fact.format(f, name="") for f in subject.links.values())
        )
        for asked in subject.links:
            assert not content_words(f"{subject.question.format(asked)} Give their name.") & facts
            assert not content_words(asked) & prose


@pytest.mark.parametrize("depth", [0, 50, 100])
def test_no_guess_by_position_or_by_naming_everyone_beats_chance(depth):
    tasks = [fresh_task("indirect", depth, random.Random(seed)) for seed in range(400)]
    assert all(task.needles[task.main][1] == depth for task in tasks)
    named = [(NAME.findall(str(task.needles)), task.answers[0]) for task in tasks]
    for place in range(PEOPLE):
        right = sum(names[place] == answer for names, answer in named)
        assert right / len(tasks) == pytest.approx(1 / PEOPLE, abs=0.06)
    assert lenient_score(tasks[0], " ".join(named[0][0])) == 1 / PEOPLE


def test_matching_words_finds_it_by_chance_and_knowing_finds_it_always(folder):
    def parts(clue):
        context, _, question = clue.rpartition("Question:")
        return [one for one in re.split(r"[.?]", context) if NAME.search(one)], question

    def matches(category, clue):
        facts, question = parts(clue)
        best = max(facts, key=lambda fact: len(content_words(fact) & content_words(question)))
        return NAME.search(best)[0]

    def knows(category, clue):
        facts, question = parts(clue)
        (cue,) = (c for s in SUBJECTS for asked, c in s.links.items() if f" {asked}?" in question)
        return " ".join(NAME.search(fact)[0] for fact in facts if cue in fact)

    grid = {"lengths": [300, 600], "repeats": 6, "relative": True, "report": False}
    result = podium.needle([matches, knows], task="indirect", **grid)
    matcher, knower = result.contestants
    assert matcher.ci[0] < result.chance == 1 / PEOPLE < matcher.ci[1]
    assert (matcher.effective_length, knower.effective_length, knower.accuracy) == (None, 600, 1)
    assert all(abs(cell.actual_depth - cell.depth) < 8 for cell in result.cells)
