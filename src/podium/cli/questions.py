"""`podium questions`: show how a question file is read."""

import logging

from podium.cli.flags import Output
from podium.cli.output import print_json
from podium.errors import InputError
from podium.questions.intake import taking_in
from podium.questions.prompts import other_turns
from podium.questions.reader import QuestionFile
from podium.questions.task import Task
from podium.records import Question
from podium.report.terminal import console, print_line
from podium.scoring.rows import parts_of
from podium.settings.base import setting
from podium.settings.shared import PictureSettings, ReadSettings, intake_for
from podium.text import count_of, shorten

_STYLES = {"jeopardy": "Jeopardy! style", "plain": "plain", "choice": "multiple choice"}


class Showing(Output):
    show: int = setting(5, "N", "How many questions to print.", ge=0)


def questions(settings: ReadSettings, pictures: PictureSettings, how: Showing) -> None:
    with taking_in(intake_for(settings)) as intake:
        intake.album.is_open = bool(pictures.images)
        read = _read(settings)
    if how.as_json:
        print_json(_as_json(read) | {"warnings": [*intake.cautions, *read.warnings]})
    else:
        lines = _overview(read)
        for question in read.questions[: how.show]:
            lines += ["", *_preview(question)]
        print_line(console(), "\n".join(lines), wrap=False)
    logger = logging.getLogger("podium")
    for note in read.notes:
        logger.info(note)
    for warning in filter(None, [*read.warnings, read.date_problem]):
        logger.warning(warning)


def _read(settings: ReadSettings) -> QuestionFile:
    """As the quiz does; or as eval does, which needs no usual names."""
    try:
        return settings.read()
    except InputError as refusal:
        try:
            read = settings.read(Task("eval"))
        except InputError:
            raise refusal from None
    read.notes.append("This is how podium eval reads it. The quiz would need --columns.")
    return read


def _as_json(read: QuestionFile) -> dict[str, object]:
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
                **({"group": question.group} if "group" in read.columns else {}),
                **parts_of(question),
            }
            for question in read.questions
        ],
        "skipped": [skipped._asdict() for skipped in read.skipped],
        "notes": read.notes,
        "date_problem": read.date_problem,
    }


def _overview(read: QuestionFile) -> list[str]:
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


def _preview(question: Question) -> list[str]:
    facts = (f"Row {question.row}", shorten(question.category, 80), question.value, question.date)
    lines = [", ".join(str(fact) for fact in facts if fact not in (None, ""))]
    if earlier := other_turns(question):
        lines.append(f"  {shorten(earlier, 400)}")
    if question.context:
        lines.append(f"  Context: {shorten(question.context, 200)}")
    lines.append(f"  {shorten(question.text, 400)}")
    for place, option in enumerate(question.choices):
        lines.append(f"    {chr(ord('A') + place)}. {shorten(option, 200)}")
    joint = " and " if question.choices else " | "
    return [*lines, f"  Answer: {shorten(joint.join(question.answers), 400)}"]
