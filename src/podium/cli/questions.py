"""`podium questions`: show how a question file is read."""

import logging
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli.output import console, print_json
from podium.text import count_of, printable, shorten

if TYPE_CHECKING:
    from podium.questions.reader import QuestionFile
    from podium.records import Question

_STYLES = {"jeopardy": "Jeopardy! style", "plain": "plain", "choice": "multiple choice"}


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def questions(
    file: Annotated[
        str | None,
        typer.Argument(help="A question file or hf://datasets/… address. Default: starter pack."),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="ROLE=NAME,…", help="Columns to use, as in question=Prompt,answer=3."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The worksheet, by name or number.")] = None,
    keep_media: Annotated[
        bool, typer.Option("--keep-media", help="Keep questions that need a picture or sound.")
    ] = False,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read a date such as 01/02/2024.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Shuffles options that come in no order.")] = 0,
    show: Annotated[int, typer.Option(min=0, help="How many questions to print.")] = 5,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every question and skipped row as JSON.")
    ] = False,
) -> None:
    """Show how a question file is read."""
    from podium.questions.columns import parse_columns
    from podium.questions.reader import read_questions

    read = read_questions(
        file,
        columns=None if columns is None else parse_columns(columns),
        sheet=sheet,
        keep_media=keep_media,
        seed=seed,
        date_order=None if date_order is None else date_order.value,
    )
    if as_json:
        print_json(_as_json(read))
    else:
        lines = _overview(read)
        for question in read.questions[:show]:
            lines += ["", *_preview(question)]
        console().print(printable("\n".join(lines)), soft_wrap=True)
    logger = logging.getLogger("podium")
    for note in read.notes:
        logger.info(note)
    if read.date_problem:
        logger.warning(read.date_problem)


def _as_json(read: "QuestionFile") -> dict[str, object]:
    return {
        "style": read.style,
        "columns": read.columns,
        "questions": [
            {
                "id": question.id,
                "row": question.row,
                "question": question.text,
                "answers": question.answers,
                "category": question.category,
                "value": question.value,
                "date": question.date.isoformat() if question.date else None,
                "choices": question.choices,
                "context": question.context,
            }
            for question in read.questions
        ],
        "skipped": [skipped._asdict() for skipped in read.skipped],
        "notes": read.notes,
        "date_problem": read.date_problem,
    }


def _overview(read: "QuestionFile") -> list[str]:
    lines = [
        f"{read.name}: {count_of(len(read.questions), 'question')}, {_STYLES[read.style]}",
        "Columns: " + ", ".join(f"{role}={header}" for role, header in read.columns.items()),
    ]
    if categories := {question.category for question in read.questions} - {""}:
        lines.append(f"Categories: {len(categories):,}")
    if values := {question.value for question in read.questions if question.value is not None}:
        lines.append(f"Values: {min(values):,} to {max(values):,}")
    if dates := {question.date for question in read.questions if question.date}:
        lines.append(f"Dates: {min(dates)} to {max(dates)}")
    if read.skipped:
        lines.append(f"Left out: {count_of(len(read.skipped), 'row')} (--json lists them)")
    return lines


def _preview(question: "Question") -> list[str]:
    facts = (f"Row {question.row}", shorten(question.category, 80), question.value, question.date)
    lines = [", ".join(str(fact) for fact in facts if fact not in (None, ""))]
    if question.context:
        lines.append(f"  Context: {shorten(question.context, 200)}")
    lines.append(f"  {shorten(question.text, 400)}")
    for place, option in enumerate(question.choices):
        lines.append(f"    {chr(ord('A') + place)}. {shorten(option, 200)}")
    return [*lines, f"  Answer: {shorten(' | '.join(question.answers), 400)}"]
