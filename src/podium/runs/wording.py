"""The words in which a task is put: they follow from its scorer, unless a template gives them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from podium.questions import prompts
from podium.questions.cells import NUMBER, Cell, unpack
from podium.questions.prompts import Prompt, Prompts, Style
from podium.questions.reader import QuestionFile
from podium.questions.selection import folded
from podium.scoring.answer.vocabulary import YES_OR_NO
from podium.scoring.cascade import have_long_references
from podium.scoring.label import label_key
from podium.scoring.panel import KEYED, SHORT_ANSWERS, Scoring

_INPUT = "Context: {context}\n{question}\n{choices}"
_LABELS = "Reply with exactly one of these labels, and nothing else:\n{labels}"
# In the user's turn, since --system would take the place of a system prompt.
_TEMPLATES = {
    "label": f"Choose the label that fits the input below. {_LABELS}\n\n"
    f"Context: {{context}}\nInput: {{question}}",
    "json": f"{_INPUT}\n\nReply with JSON alone.\n"
    f"Give it this form, with null for what does not apply: {{form}}",
    "set": f"{_INPUT}\n\nReply with a JSON array of every item, and nothing else.",
    "exact": f"{_INPUT}\n\nReply with the answer alone.",
    "code": f"{_INPUT}\n\nWrite this in Python. Reply with the whole function, in one code block.",
}
_TRUTH, _A_NUMBER = "<true or false>", "<a number>"
_LONGEST_FORM = 4000
_NAMES_ARE_DATA = 100


def wording_for(
    read: QuestionFile,
    scoring: Scoring,
    template: str | None,
    style: Style | None,
    *,
    is_own_task: bool = False,
) -> Prompts:
    scorer = next((name for name in scoring.scorers if name in (*KEYED, "code")), "")
    constants = {"labels": "\n".join(scoring.labels)} if scoring.labels else {}
    is_yes_or_no = set(map(label_key, scoring.labels)) <= YES_OR_NO.keys()
    if template is not None:
        if scorer == "code":
            # The cell alone lacks the form of the call.
            template = template.replace(f"{{{read.columns['question']}}}", "{question}")
        if scoring.labels and not (
            "{labels}" in template or all(folded(one) in folded(template) for one in scoring.labels)
        ):
            template = f"{_LABELS}\n\n{template}"
        columns = read.layout.table.columns if read.layout else ()
        wording = prompts.from_template(template, read.questions, columns, read.columns, constants)
    elif (
        style is None and all(one.turns for one in read.questions) and "choices" not in read.columns
    ):
        # A conversation says itself what is wanted.
        wording = Prompts(*[Prompt("Context: {context}\n{question}", drops_empty_lines=True)] * 2)
    elif scorer in SHORT_ANSWERS or (scorer == "label" and is_yes_or_no and not is_own_task):
        is_long = have_long_references(read.questions)
        wording = prompts.built_in(style or read.style, read.questions, long_references=is_long)
    else:
        text = _TEMPLATES.get(scorer, _INPUT)
        form = (
            json.dumps(scoring.schema)
            if scoring.schema
            else _form_of(read)
            if scorer == "json"
            else ""
        )
        if scoring.schema:
            text = f"{_INPUT}\n\nReply with JSON alone, which meets this JSON Schema: {{form}}"
        elif not form:
            text = text.partition("\nGive it")[0]
        own = Prompt(
            text, drops_empty_lines=True, constants=constants | ({"form": form} if form else {})
        )
        wording = Prompts(own, own)

    def finished(prompt: Prompt) -> Prompt:
        if is_own_task and template is None:
            prompt = replace(prompt, template=prompt.template.replace("Category: {category}\n", ""))
        gives_category = "{category}" in prompt.template or (
            not is_own_task and scorer in SHORT_ANSWERS
        )
        return replace(prompt, schema=scoring.schema, gives_category=gives_category)

    return Prompts(finished(wording.free), finished(wording.choice))


def _form_of(read: QuestionFile) -> str:
    """The fields that the keys have between them, and none of their values."""
    keys = [unpack(question.answers[0]) for question in read.questions if question.answers]
    form = json.dumps(_merged(keys), ensure_ascii=False)
    # In quotes, a type's name would ask for a string.
    form = form.replace(f'"{_TRUTH}"', _TRUTH).replace(f'"{_A_NUMBER}"', _A_NUMBER)
    return form if len(form) <= _LONGEST_FORM and form != '"..."' else ""


def _merged(cells: Sequence[Cell]) -> Any:
    objects = [cell for cell in cells if isinstance(cell, Mapping)]
    if names := sorted({name for one in objects for name in one}):
        # Names that seldom come again are part of the answer.
        is_data = len(names) > _NAMES_ARE_DATA or (
            len(objects) > 4 and 2 * len(names) > sum(map(len, objects))
        )
        return (
            "..."
            if is_data
            else {n: _merged([one[n] for one in objects if n in one]) for n in names}
        )
    if lists := [cell for cell in cells if isinstance(cell, tuple)]:
        return [_merged([item for one in lists for item in one])]
    texts = {cell for cell in cells if isinstance(cell, str) and cell}
    if texts and texts <= {"true", "false"}:
        return _TRUTH
    return _A_NUMBER if texts and all(map(NUMBER.fullmatch, texts)) else "..."
