"""One row's cells, made into the text of a question."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from podium.questions import jeopardy, key_cells
from podium.questions.cells import UNSHOWN, Cell, as_json, items_in, text_of, unpack
from podium.questions.choices import (
    LETTERS,
    BadRowError,
    Options,
    by_letter,
    check_options,
    inline_options,
    marked_options,
    options_in,
    several_in,
    split_options,
)
from podium.questions.columns import Layout, named_column, plain_name
from podium.questions.conversations import (
    LAST_TURN,
    as_turns,
    is_meant_as_messages,
    messages_in,
    spellings_of,
)
from podium.questions.intake import intake
from podium.questions.pictures import THE_PICTURE, BadPictureError, is_picture
from podium.questions.sheets import Row
from podium.questions.task import ASSERTED_KEY
from podium.questions.tools import NO_CALL, named_call, require_offered, tool_key, tools_in
from podium.questions.values import is_missing
from podium.records import Message, Picture, Tool

NEEDS_MEDIA = "needs a picture or sound"
# What a spreadsheet shows in place of a value.
_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|(?:NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!)")


class Draft(Struct, gc=False):
    """A question whose value, date and right option are still as the file spells them."""

    row: int
    text: str
    answers: tuple[str, ...]
    category: str
    value: str
    date: str
    context: str
    group: str
    options: Options = ()
    # The right options' places, where the row alone settles them.
    right: tuple[int, ...] = ()
    shuffle: bool = False
    # The other cells that a prompt names, which tell two rows apart as their texts do.
    named: tuple[str, ...] = ()
    turns: tuple[Message, ...] = ()
    pictures: tuple[Picture, ...] = ()
    tools: tuple[Tool, ...] = ()


class Drafter:
    def __init__(
        self,
        layout: Layout,
        keep_media: bool,
        shape: str,
        named: Sequence[int],
        *,
        keeps_options: bool,
        tools: tuple[Tool, ...] = (),
    ) -> None:
        self._tools, self._album = tools, intake().album
        self._shape, self._named = shape, named
        self._layout = layout
        self._keep_media, self._keeps_options = keep_media, keeps_options
        self._is_corrected = not intake().is_format_1
        places = layout.places
        roles = ("question", "category", "value", "date", "context", "group")
        self._texts = [places.get(role, ()) for role in roles]
        self._question = places["question"][0] if len(places["question"]) == 1 else None
        self._answer = places.get("answer", ())
        self._choices = places.get("choices", ())
        self._wrong = places.get("wrong options", ())
        contexts = [plain_name(layout.table.columns[at]) for at in places.get("context", ())]
        is_plural = any(name.endswith("contexts") for name in contexts)
        self._passages = places["context"] if is_plural and self._is_corrected else ()
        # In Alpaca's layout, many an instruction needs no input.
        self._instructs = self._is_corrected and "instruction" in contexts
        roles_shown = ("question", "answer", "choices", "wrong options", "context")
        self._shown = [*named, *(at for role in roles_shown for at in places.get(role, ()))]
        self._media = places.get("media", ())
        is_sound = plain_name(layout.name("media")) in ("audio", "video")
        self._pictures = self._media if self._album.is_open and not is_sound else ()
        if self._pictures:
            self._media = named_column(layout.table, ("audio", "video"), {*self._pictures})
        self._own_tools = places.get("tools", ())
        self._is_chat = self._is_corrected and any(map(messages_in, layout.sample("question")[:20]))
        self._kind = places.get("kind", ())
        # Each is decided for the whole column, so that one answer which is code stays as written.
        self._wrapped = layout.jeopardy and layout.share("question", jeopardy.is_wrapped) > 0.8
        self._worked = (
            layout.share("answer", lambda text: key_cells.after_hashes(text) != text) >= 0.5
        )
        # A box with nothing around it is no worked solution, so keys beside it need none.
        self._solved = layout.share("answer", key_cells.is_boxed_solution) >= 0.5
        is_boxed = self._solved or layout.share("answer", key_cells.boxed_answer) > 0.5
        self._boxed = self._is_corrected and not shape and is_boxed
        self._listed = plain_name(layout.name("answer")).endswith("s") or (
            layout.share("answer", key_cells.spells_answers) > 0.8
        )

    def draft(self, row: Row) -> Draft:
        cells = row.cells
        text, category, value, date, context, group = [
            text_of(cells[own[0]]) if len(own) == 1 else _joined(cells[at] for at in own)
            for own in self._texts
        ]
        if self._instructs and not text:
            text, context = context, ""
        self._require_showable(cells)
        key = cells[self._answer[0]] if self._answer else ""
        key = tuple(cells[at] for at in self._answer) if len(self._answer) > 1 else key
        answers = () if self._layout.is_marked else self._answers(key)
        draft = Draft(row.number, text, answers, category, value, date, context, group)
        if self._passages:
            lists = (unpack(cells[at]) for at in self._passages)
            draft.context = _joined(
                _joined(own) if isinstance(own, tuple) else own for own in lists
            )
        if self._named:
            draft.named = tuple(text_of(cells[place]) for place in self._named)
        choices = [cells[place] for place in self._choices] if self._choices else []
        choices += self._read_question(
            draft, "" if self._question is None else cells[self._question]
        )
        if self._pictures or self._own_tools or self._tools:
            self._add_parts(draft, cells)
        if self._layout.jeopardy:
            self._clean_clue(draft)
        if not (draft.text or draft.turns):
            raise BadRowError("has no question")
        if self._layout.is_marked:
            return _with_marked_options(draft, key_cells.marked_key(self._layout, cells))
        if not draft.answers:
            if self._layout.needs_key and not (self._shape == "set" and unpack(key) == ()):
                raise BadRowError("has no answer")
            draft.options = options_in(choices)[0] if choices else ()
            return draft
        if (
            choices
            or self._wrong
            or "Answer Choices:" in text
            or (self._is_corrected and not self._shape and key_cells.is_letter(draft.answers[0]))
        ):
            self._add_options(draft, choices, cells)
        return draft

    def _read_question(self, draft: Draft, asked: Cell) -> list[Cell]:
        """Returns any options that stand inside it."""
        if self._is_chat and (messages := messages_in(asked)):
            draft.turns = as_turns(messages, self._pictures_in)
            draft.text = next(
                (t.content for t in draft.turns[::-1] if t.role == "user"), ""
            ).strip()
            if len(draft.answers) == 1:
                draft.answers = spellings_of(draft.answers[0], draft.text)
            return []
        if self._is_chat and is_meant_as_messages(asked):
            raise BadRowError("its conversation is not a list of messages that each have a role")
        if self._is_corrected and "stem" in asked and isinstance(own := unpack(asked), Mapping):
            asked = own if "stem" in own else asked
        if not asked or isinstance(asked, str):
            return []
        draft.text, nested = _unnest(asked)
        return nested

    def _add_parts(self, draft: Draft, cells: tuple[Cell, ...]) -> None:
        draft.pictures = tuple(
            p for at in self._pictures for p in self._pictures_in(unpack(cells[at]))
        )
        draft.tools = tuple(t for at in self._own_tools for t in tools_in(cells[at])) or self._tools
        if draft.text == THE_PICTURE and not draft.pictures:
            raise BadRowError("has no picture")
        if self._shape == "tool" and draft.answers and (self._own_tools or self._tools):
            require_offered(draft.answers[0], draft.tools)
        # Questions on one picture tend to be known or missed together.
        if draft.pictures and not (draft.group or draft.context):
            draft.group = draft.pictures[0].hash or draft.pictures[0].url

    def _pictures_in(self, cell: Cell) -> tuple[Picture, ...]:
        if not self._album.is_open and not self._keep_media:
            raise BadRowError(NEEDS_MEDIA)
        try:
            return self._album.pictures_in(cell) if self._album.is_open and _is_filled(cell) else ()
        except BadPictureError as error:
            raise BadRowError(str(error)) from None

    def _require_showable(self, cells: tuple[Cell, ...]) -> None:
        if self._media and not self._keep_media and _is_filled(cells[self._media[0]]):
            raise BadRowError(NEEDS_MEDIA)
        for at in self._shown if self._is_corrected else ():
            if (
                self._album
                and not (self._is_chat and at == self._question)
                and is_picture(cells[at])
            ):
                raise BadRowError(
                    "a picture stands for its text; name it with --columns image=NAME"
                )
            if not isinstance(cell := cells[at], str) or cell[:1] != "#":
                continue
            if cell == UNSHOWN:
                raise BadRowError("a cell has a number format that cannot be read; make it text")
            if _ERROR.fullmatch(cell):
                raise BadRowError(f"a cell holds {cell} in place of a value")

    def _answers(self, cell: Cell) -> tuple[str, ...]:
        is_turn = self._is_chat and self._layout.name("answer") == LAST_TURN
        if self._shape == "tool":
            if is_turn and isinstance(cell, str):
                return (NO_CALL,) if cell else ()
            is_pair = len(self._answer) == 2 and isinstance(cell, tuple)
            return (tool_key(named_call(*cell) if is_pair else cell),)
        if is_turn and self._layout.needs_key and not isinstance(cell, str):
            raise BadRowError("its last turn calls a tool, which needs --score tool and its tools")
        if self._shape == "json" and cell != "":
            if isinstance(found := unpack(cell), str):
                raise BadRowError("its key is not a JSON object or list")
            return (
                cell.strip()
                if isinstance(cell, str) and key_cells.is_json(cell)
                else as_json(found),
            )
        if self._shape == "set" and isinstance(cell := unpack(cell), str):
            cell = tuple(items_in(cell))
        if self._listed:
            cell = unpack(cell)
        if isinstance(cell, str):
            return (answer,) if cell.strip() and (answer := self._key_in(cell.strip())) else ()
        return tuple(dict.fromkeys(filter(None, key_cells.accepted_answers(cell))))

    def _key_in(self, text: str) -> str:
        text = key_cells.after_hashes(text) if self._worked else text
        if self._boxed and not (
            text := key_cells.boxed_answer(text) or ("" if self._solved else text)
        ):
            raise BadRowError("its solution has no boxed answer")
        if self._layout.has_asserted_keys and (asserted := ASSERTED_KEY.match(text)):
            return asserted[1]
        return text.removesuffix(".0") if self._layout.known.has_float_keys else text

    def _clean_clue(self, draft: Draft) -> None:
        clue = draft.text
        if not (self._keep_media or draft.pictures) and jeopardy.needs_media(clue):
            raise BadRowError(NEEDS_MEDIA)
        if self._layout.category_in_clue and (prefix := jeopardy.CATEGORY_PREFIX.match(clue)):
            draft.category, clue = prefix[1], clue[prefix.end() :]
        if self._wrapped and jeopardy.is_wrapped(clue):
            clue = clue[1:-1]
        draft.text = jeopardy.clean(clue)
        draft.category = jeopardy.clean(draft.category)
        draft.answers = tuple(filter(None, map(jeopardy.clean, draft.answers)))

    def _add_options(self, draft: Draft, choices: list[Cell], cells: tuple[Cell, ...]) -> None:
        answer = draft.answers[0]
        if choices:
            draft.options, labels = options_in(choices, is_format_1=not self._is_corrected)
            if answer in labels and len(draft.answers) == 1:
                draft.right = (labels.index(answer),)
        elif self._wrong:
            self._add_wrong_options(draft, cells)
        elif not any(plain_name(text_of(cells[place])) == "exactmatch" for place in self._kind):
            stem, options = split_options(draft.text)
            if not options and self._is_corrected:
                stem, options = inline_options(draft.text)
                stem = draft.text if self._keeps_options or draft.turns else stem
            # Options that cannot be told apart stay in the question, where a model still sees them.
            if all(options) and (right := by_letter(answer, options)) is not None:
                draft.text, draft.options, draft.right = (
                    stem,
                    options,
                    (right,) * (len(draft.answers) == 1),
                )
        if draft.options:
            check_options(draft.options)
            if len(draft.answers) > 1 and (draft.right or not self._is_corrected):
                raise BadRowError("has options, and more than one answer")
            if self._is_corrected and len(draft.answers) == 1 and not draft.right:
                draft.answers = several_in(answer, draft.options)

    def _add_wrong_options(self, draft: Draft, cells: tuple[Cell, ...]) -> None:
        wrong = options_in([cells[at] for at in self._wrong], is_format_1=not self._is_corrected)[0]
        if not any(wrong):
            return
        options = (draft.answers[0], *filter(None, wrong))
        if len(self._wrong) == 1:
            # Open Trivia DB's layout, and with it that service's HTML entities.
            draft.text = jeopardy.decode_entities(draft.text).strip()
            draft.category = jeopardy.decode_entities(draft.category)
            options = tuple(jeopardy.decode_entities(option).strip() for option in options)
        if options[0] in options[1 : len(LETTERS) + 1]:
            raise BadRowError("its answer is also among the wrong options")
        draft.options, draft.right, draft.shuffle = options, (0,), True


def _with_marked_options(draft: Draft, key: Cell) -> Draft:
    if not (marked := marked_options(key)) or not marked[1]:
        raise BadRowError("none of its options is marked as right, by 1 or true")
    draft.options, draft.right = marked
    check_options(draft.options)
    return draft


def _unnest(cell: Cell) -> tuple[str, list[Cell]]:
    """The text and options of a question stored as {stem, choices}, {text} or chat messages."""
    if isinstance(cell, Mapping):
        text = cell.get("stem") or cell.get("text")
        if isinstance(text, str):
            return text.strip(), [cell["choices"]] if "choices" in cell else []
    else:
        parts = [part.get("content") if isinstance(part, Mapping) else part for part in cell]
        if all(isinstance(part, str) for part in parts):
            return "\n\n".join(map(str, parts)).strip(), []
    raise BadRowError("its question is not text")


def _joined(cells: Iterable[Cell]) -> str:
    return "\n\n".join(filter(None, map(text_of, cells)))


def _is_filled(cell: Cell) -> bool:
    if isinstance(cell, str):
        return not is_missing(cell.strip()) and cell.strip().lower() not in ("[]", "false", "no")
    return any(map(_is_filled, cell.values() if isinstance(cell, Mapping) else cell))
