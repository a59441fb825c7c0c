"""Which column plays which role, going by its name or by what the user said."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from podium.errors import InputError
from podium.questions.cells import Cell, text_of
from podium.questions.known_layouts import KNOWN, Known
from podium.questions.sheets import Row, Sheet
from podium.text import listed, shell_command, shorten

# Names as `plain_name` spells them, the surest first.
_NAMES = {
    "question": "clue question questiontext problem prompt query questions clues cluetext stem "
    "questionstem input inputs instruction q frage pregunta pergunta domanda vraag text",
    "answer": "correctanswer rightanswer correctresponse finalanswer answer answers answerkey "
    "bestanswer correctanswers acceptedanswers correctoption correctchoice answertext "
    "expectedanswer referenceanswer goldanswer groundtruth expectedoutput expected reference "
    "references ideal gold target targets answerindex answeridx correctindex solution "
    "continuation completion antwort respuesta resposta risposta antwoord réponse response "
    "output correct label key cop ans a",
    "category": "rawsubject category categoryname subject topic domain theme kategorie categoría "
    "catégorie",
    "value": "cluevalue value dollarvalue points difficulty",
    "date": "airdate date aired dateaired showdate datum fecha",
    "choices": "choices options answerchoices answeroptions alternatives endings",
    "context": "context passage paragraph article",
    "group": "group groupid",
}
NAMES = {role: tuple(names.split()) for role, names in _NAMES.items()}
# "header=none" says that the first row is a question.
ROLES = (*NAMES, "image", "tools", "header")
_OPTION_PREFIXES = ("option", "choice", "opt", "op", "", "answer", "ans", "ending")
_ALPHABET = "abcdefghijklmnopqrstuvwxyz"
_NUMBERS = [str(number) for number in range(100)]
SAMPLE_ROWS = 500
_SAFE_NAME = re.compile(r"(?i)(?!\d+$|none$)[^+=\n]+")
_EXAMPLE = "--columns question=NAME,answer=NAME"


@dataclass
class Layout:
    table: Sheet
    # Columns by role. Beside the user's roles come "wrong options", "media", "kind", "rationale".
    places: dict[str, tuple[int, ...]]
    # The user's --columns.
    given: Mapping[str, str] = field(default_factory=dict)
    jeopardy: bool = False
    # The clue is written "CATEGORY: clue".
    category_in_clue: bool = False
    needs_key: bool = True
    known: Known = field(default=Known("", ""))
    # The key's column holds the options, each marked as right or wrong.
    is_marked: bool = False
    # The keys are written as promptfoo's checks.
    has_asserted_keys: bool = False
    # The columns that hold nothing.
    empty: Collection[int] = ()
    # The key, and the columns that repeat it or could be it.
    withheld: set[int] = field(default_factory=set)
    # Columns that are named like a key, and hold some system's reply.
    replies: tuple[int, ...] = ()
    # The names of the columns with each row's own checks.
    checks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def name(self, role: str) -> str:
        places = self.places.get(role, ())
        return "+".join(self.table.columns[place] or str(place + 1) for place in places)

    def spelled(self, *places: int) -> str:
        """For --columns: by name, or by number where the name would not be read back."""
        columns = self.table.columns
        names = ((at, columns[at] * (columns.count(columns[at]) == 1)) for at in places)
        return "+".join(own if _SAFE_NAME.fullmatch(own) else str(at + 1) for at, own in names)

    def flag(self, **roles: str) -> str:
        """With the roles that the user gave, as a second --columns would replace the first."""
        pairs = (f"{role}={name}" for role, name in {**self.given, **roles}.items())
        return shell_command("--columns", ",".join(pairs))

    def sample_rows(self) -> list[Row]:
        """Spread over the whole table."""
        return self.table.rows[:: len(self.table.rows) // SAMPLE_ROWS + 1]

    def sample(self, role: str) -> list[Cell]:
        """Some of a role's filled cells."""
        cells = (row.cells[at] for at in self.places.get(role, ()) for row in self.sample_rows())
        return [cell for cell in cells if text_of(cell)]

    def share(self, role: str, test: Callable[[str], object]) -> float:
        sample = self.sample(role)
        return sum(bool(test(text_of(cell))) for cell in sample) / max(len(sample), 1)

    def share_in(self, place: int, test: Callable[[str], object]) -> float:
        return Layout(self.table, {"": (place,)}).share("", test)


def parse_columns(text: str, roles: Sequence[str] = ROLES) -> dict[str, str]:
    """'question=Prompt,answer=3' as a mapping from role to a column's name or number."""
    columns: dict[str, str] = {}
    # A comma ends a name only where another role follows.
    for part in re.split(r",(?=\s*\w+\s*=)", text.strip().rstrip(",")):
        role, _, name = (piece.strip() for piece in part.partition("="))
        role = role.lower()
        if not name:
            raise InputError(f"Cannot read {part!r} in --columns. Write {_EXAMPLE}.")
        if role in columns:
            raise InputError(f"--columns names the {role} twice. Keep one.")
        _check_role(role, roles)
        columns[role] = name
    return columns


def _check_role(role: str, roles: Sequence[str] = ROLES) -> None:
    if role not in roles:
        raise InputError(f"--columns has no role {role!r}. The roles are {listed(list(roles))}.")


def plain_name(header: str) -> str:
    """A header without case, spaces, punctuation or a remark in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", header[:200].casefold())


def is_question_header(cells: Sequence[str], given: Mapping[str, str]) -> bool:
    # A question whose options happen to be "Input" and "Output" is no header.
    if cells and cells[0].count(" ") > 2 and cells[0].endswith(("?", ":", ".")):
        return cells[0] in given.values()
    names = set(map(plain_name, cells))
    if any(len(known.roles_in(list(names))) > 1 for known in KNOWN):
        return True
    named = {plain_name(name) for name in given.values() if not name.isdecimal()} - {"", "none"}
    if names & named and len(names) > 1:
        return named <= names or bool(names & {*NAMES["question"], *NAMES["answer"]})
    # One word may be a coincidence, such as the option "Text" beside the answer "A".
    answers = NAMES["answer"][:-1] + (("a",) if names & {"q", "question"} else ())
    return not names.isdisjoint((*NAMES["question"], "context")) and not names.isdisjoint(answers)


def given_columns(table: Sheet, given: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
    """The places of the columns that the user named; none for a role set to 'none'."""
    places: dict[str, tuple[int, ...]] = {}
    for role, name in given.items():
        _check_role(role)
        if name.lower() == "none" and name not in table.columns:
            places[role] = ()
        elif "+" in name and name.casefold() not in map(str.casefold, table.columns):
            places[role] = tuple(find_column(table, part.strip()) for part in name.split("+"))
        else:
            places[role] = (find_column(table, name),)
    if "image" in places:
        places["media"] = places.pop("image")
    if places.get("question") and places.get("question") == places.get("answer"):
        raise InputError("--columns gives one column as both question and answer. Name two.")
    return places


def find_column(table: Sheet, name: str) -> int:
    # A row of data taken for the header may hold numbers, so a number is a place first.
    if name in map(str, range(1, len(table.columns) + 1)):
        return int(name) - 1
    for spell in (str.strip, str.casefold, plain_name):
        found = [at for at, header in enumerate(table.columns) if spell(header) == spell(name)]
        if found and spell(name):
            return _only(table, found)
    raise layout_error(table, f"has no column {name!r}")


def _only(table: Sheet, places: list[int]) -> int:
    first, *others = places
    if any(row.cells[other] != row.cells[first] for other in others for row in table.rows):
        raise layout_error(table, f"has {len(places)} columns named {table.columns[first]!r}")
    return first


def named_column(table: Sheet, names: Sequence[str], taken: set[int]) -> tuple[int, ...]:
    """The place of the free column with the earliest of these names, if there is one."""
    headers = list(map(plain_name, table.columns))
    for name in names:
        if found := [at for at, header in enumerate(headers) if header == name and at not in taken]:
            return (_only(table, found),)
    return ()


def column_series(
    table: Sheet, taken: set[int], prefixes: Sequence[str] = _OPTION_PREFIXES
) -> tuple[int, ...]:
    """The places of columns such as A, B, C or option_1, option_2, in their order."""
    places = {plain_name(name): at for at, name in enumerate(table.columns) if at not in taken}
    for prefix in prefixes:
        for labels in (_ALPHABET, _NUMBERS, _NUMBERS[1:]) if prefix else (_ALPHABET,):
            series = []
            for label in labels:
                if prefix + label not in places:
                    break
                series.append(places[prefix + label])
            if len(series) > 1:
                return tuple(series)
    return ()


def layout_error(table: Sheet, problem: str, flag: str = _EXAMPLE) -> InputError:
    """An error that shows the columns, each with a cell from the first row."""
    example = table.rows[0].cells if table.rows else ("",) * len(table.columns)
    lines = [
        f"  {place}. {shorten(header, 40) or '(no name)'}: {shorten(text_of(cell), 60)}"
        for place, (header, cell) in enumerate(zip(table.columns[:30], example, strict=False), 1)
    ]
    if len(table.columns) > len(lines):
        lines.append(f"  and {len(table.columns) - len(lines):,} more")
    fix = f"Say which to use with {flag}, by name or number."
    return InputError("\n".join([f"{table.name} {problem}. Its columns are:", *lines, fix]))
