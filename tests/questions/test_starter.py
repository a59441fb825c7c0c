"""The promises of the bundled pack, checked on the file itself rather than through our reader."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from importlib.resources import files

import pytest

PACK = files("podium") / "questions" / "starter.csv"
VALUES = {"200", "400", "600", "800", "1000"}


def words(text):
    """Lower-case words without accents or articles, padded so that `in` matches whole words."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    found = re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c)))
    return f" {' '.join(word for word in found if word not in {'a', 'an', 'the'})} "


def accepted_forms(answer):
    """The answer without its optional words, and each of its alternatives."""
    forms = [re.sub(r"\(.*?\)", "", answer)]
    for alternatives in re.findall(r"\(or (.*?)\)", answer):
        forms += alternatives.split(" or ")
    return {words(form) for form in forms}


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


@pytest.fixture(scope="module")
def rows():
    with PACK.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_accepted_forms_follow_the_answer_notation():
    assert accepted_forms("the (River) Aé (or Bo or Ci-Du)") == {" ae ", " bo ", " ci du "}


def test_every_row_has_four_filled_cells(rows):
    for row in rows:
        assert list(row) == ["category", "value", "clue", "answer"]
        assert all(cell and cell == cell.strip() for cell in row.values()), row


def test_pack_has_400_clues_in_20_categories(rows):
    assert len(rows) >= 400
    assert len({row["category"] for row in rows}) >= 20


def test_every_category_has_all_five_values(rows):
    values = defaultdict(set)
    for row in rows:
        values[row["category"]].add(row["value"])
    assert {category: found for category, found in values.items() if found != VALUES} == {}


def test_no_clue_is_repeated(rows):
    assert repeated(words(row["clue"]) for row in rows) == []


def test_no_answer_is_repeated(rows):
    assert repeated(form for row in rows for form in accepted_forms(row["answer"])) == []


@pytest.mark.parametrize("column", ["clue", "category"])
def test_no_answer_is_given_away(rows, column):
    given_away = [
        row
        for row in rows
        if any(form in words(row[column]) for form in accepted_forms(row["answer"]))
    ]
    assert given_away == []
