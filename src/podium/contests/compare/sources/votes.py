"""Tables of votes, with `model_a`, `model_b` and `winner`."""

from collections.abc import Mapping

from podium.contests.compare.log import Vote, score_of
from podium.contests.compare.records import Item
from podium.contests.compare.sources.places import cell_reader, given_places
from podium.errors import InputError
from podium.questions.cells import text_of
from podium.questions.columns import NAMES, layout_error, named_column, plain_name
from podium.questions.intake import caution
from podium.questions.sheets import Sheet
from podium.scoring.preference import POINTS, Side, side_named
from podium.seeds import derive_seed
from podium.text import count_of, shorten

_NAMES = {
    "model_a": "modela model1 leftmodel",
    "model_b": "modelb model2 rightmodel",
    "winner": "winner vote verdict preference preferred",
    "response_a": "responsea outputa answera response1",
    "response_b": "responseb outputb answerb response2",
    "id": "questionid promptid itemid",
    "question": " ".join(NAMES["question"]),
    "category": "category",
    "group": "group groupid",
}
ROLES = tuple(_NAMES)


def read(table: Sheet, given: Mapping[str, str]) -> list[Vote] | None:
    """None if it is another kind of table."""
    places = given_places(table, {role: name for role, name in given.items() if role in _NAMES})
    for role, names in _NAMES.items():
        taken = {at for own in places.values() for at in own}
        if role not in given and (found := named_column(table, names.split(), taken)):
            places[role] = found
    if not {"model_a", "model_b"} <= places.keys():
        return None
    if "winner" not in places:
        if all(score_of(row.cells[places["model_a"][0]]) is not None for row in table.rows[:5]):
            return None
        raise layout_error(table, "has no column known as the winner", "--columns winner=NAME")
    # A plain id may be the vote's own, so a prompt's text goes before it.
    if not places.keys() & {"id", "question"} and (found := named_column(table, ["id"], set())):
        places["id"] = found
    if not places.keys() & {"id", "question"}:
        caution(
            f"{table.name} names no prompts, so its votes are taken as independent. If prompts "
            "recur, add --columns id=NAME."
        )
    # Such as an instruction beside its input.
    usual = (*NAMES["question"], *NAMES["context"]) if "question" not in given else ()
    asked = [
        at
        for at, name in enumerate(table.columns)
        if plain_name(name) in usual or at in places.get("question", ())
    ]
    votes, alone, readers = [], 0, {role: cell_reader(places, role) for role in places}
    for row in table.rows:
        cells = {role: cell(row) for role, cell in readers.items()}
        a, b, text = (
            cells["model_a"],
            cells["model_b"],
            "\n".join(filter(None, (text_of(row.cells[at]) for at in asked))),
        )
        side: Side | None = (
            "a"
            if cells["winner"] == a
            else "b"
            if cells["winner"] == b
            else side_named(cells["winner"])
        )
        if not (a and b) or (cells["winner"] and not side):
            problem = (
                f"the winner {shorten(cells['winner'], 40)!r} is not model_a, model_b, tie or a "
                "model's name"
            )
            raise InputError(
                f"{table.name}, row {row.number:,}: {problem if a and b else 'a model is empty'}."
            )
        name = cells.get("id") or (
            f"{derive_seed(0, text):x}" if text else f"{table.name}:{row.number}"
        )
        item = Item(name, text, category=cells.get("category", ""), group=cells.get("group", ""))
        alone += a == b
        if a != b:
            votes.append(
                Vote(
                    item,
                    a,
                    b,
                    POINTS[side] if side else None,
                    (cells.get("response_a"), cells.get("response_b")),
                )
            )
    if alone:
        caution(f"Left out {count_of(alone, 'vote')} between a model and itself.")
    return votes
