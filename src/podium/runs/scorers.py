"""From the settings and the data to a run's scorers, and whether they need the judge."""

import logging
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from podium.engine.seat import Seat
from podium.errors import InputError
from podium.models.function import function_name
from podium.questions.reader import QuestionFile
from podium.questions.task import Task
from podium.records import Question, json_hash
from podium.runs.inputs import choose_grading, read_prompt
from podium.scoring.cascade import Grading
from podium.scoring.checks import Checker, read_schema, row_checks
from podium.scoring.choice import labels_of, scorer_for
from podium.scoring.code.problem import version_of
from podium.scoring.function import FunctionScorer
from podium.scoring.panel import JUDGED, KEYED, SCORERS, SHORT_ANSWERS, Scoring, load_scorer
from podium.scoring.rubric import read_rubric
from podium.seats.lineup import Lineup
from podium.settings.shared import ScoreSettings
from podium.text import count_of, shorten, suggest

logger = logging.getLogger("podium")

MOST_LABELS = 2000


class Chosen(NamedTuple):
    scoring: Scoring
    grading: Grading
    # None if no scorer needs one.
    judge: Seat | None
    functions: dict[str, FunctionScorer]

    def resolved(self) -> dict[str, Any]:
        """What a continued run must keep."""
        scoring = self.scoring
        details = (
            scoring.labels,
            scoring.criteria,
            scoring.preamble,
            scoring.schema,
            scoring.versions,
        )
        digest = json_hash(details, 12)
        return {
            **msgspec.structs.asdict(self.grading),
            "score": [] if scoring.is_plain else list(scoring.scorers),
            "check": list(scoring.checks),
            "what the scorers go by": digest if any(details) else None,
        }


def names_a_scorer(settings: ScoreSettings) -> bool:
    return bool(settings.score or settings.check or settings.rubric or settings.schema_file)


def task_for(
    settings: ScoreSettings,
    reading: Literal["quiz", "eval"],
    templates: Sequence[str] = (),
) -> Task:
    named = [one for one in settings.score if one in KEYED]
    shape: Any = named[0] if named and named[0] in ("json", "set", "tool") else ""
    if settings.schema_file and not (settings.score or settings.rubric):
        shape = "json"
    needs_key = bool(named) or not names_a_scorer(settings)
    if "tool" in named and len(set(named)) > 1:
        raise InputError(
            "A key is either a call or a text, so give --score tool without the other."
        )
    return Task(
        reading,
        needs_key,
        shape,
        tuple(templates),
        runs_code="code" in settings.score,
        has_text_keys=bool(named) and shape != "tool",
    )


def scorer_of_file(read: QuestionFile, *, is_own_task: bool) -> str:
    if read.shape:
        return read.shape
    if read.style == "jeopardy":
        return "answer"
    return scorer_for(read.questions, read.columns.get("answer", ""), is_own_task=is_own_task)


def choose_scorers(
    settings: ScoreSettings,
    lineup: Lineup,
    judge: Seat | None,
    questions: Sequence[Question],
    usual: Scoring,
) -> Chosen:
    """`usual` is what the data suggests, or how an earlier run of it was scored."""
    is_function = bool(judge and settings.judge and judge.model.info.provider == "python")
    wants_judge = settings.judge_all or settings.judge_prompt or is_function
    functions = dict(map(_function, (one for one in settings.score if one not in SCORERS)))
    names = [_name_of(one) for one in settings.score]
    has_keys = any(question.answers for question in questions)
    if not (names or settings.rubric) and has_keys:
        names = ["answer"] if wants_judge and "rubric" not in usual.scorers else list(usual.scorers)
    if not (names or names_a_scorer(settings)):
        names = [name for name in usual.scorers if name not in KEYED]
    if is_function and names == ["answer"] and not usual.is_plain:
        # The rules are for trivia, and must not overrule the user's own judge of anything else.
        settings = settings.model_copy(update={"judge_all": True})
    schema, checks = usual.schema, settings.check or [*usual.checks] * ("checks" in names)
    if path := settings.schema_file:
        schema = read_schema(read_prompt(path), str(path))
        checks = [*checks, *["schema"] * ("json" not in names and "schema" not in checks)]
    own_checks = list(map(row_checks, questions))
    names += ["rubric"] * bool(settings.rubric) + ["checks"] * bool(checks or any(own_checks))
    rubric = usual.criteria, usual.preamble
    if path := settings.rubric:
        rubric = read_rubric(read_prompt(path), str(path))
        logger.info(f"{path} has {count_of(len(rubric[0]), 'criterion', 'criteria')}.")
        if rubric[1]:
            logger.warning(f"Not in its list, and so not scored: {shorten(rubric[1], 200)}")
    scoring = Scoring(
        tuple(dict.fromkeys(names)),
        (usual.labels or labels_of(questions)) if "label" in names else (),
        tuple(dict.fromkeys(checks)),
        schema,
        *(rubric if "rubric" in names else ((), "")),
        shown=usual.shown,
        versions={n: v for n, v in usual.versions.items() if n in names}
        | {n: f.version for n, f in functions.items()}
        | _code_version(settings, names, questions),
    )
    _require_usable(scoring, judge, questions, own_checks)
    if settings.tolerance is not None and set(names).isdisjoint(SHORT_ANSWERS):
        raise InputError(f"--tolerance is for --score math or answer, not {names[0]}.")
    if set(names).isdisjoint(JUDGED):
        if settings.judge_all or settings.judge_prompt or settings.require_question_form:
            raise InputError(
                f"Those options are for --score answer, and this is scored by {names[0]}."
            )
        if judge and settings.judge:
            logger.warning(
                f"The judge is not used: {names[0]} needs none. --score answer would use it."
            )
        return Chosen(scoring, Grading(tolerance=settings.tolerance), None, functions)
    grading = choose_grading(settings, lineup, judge, list(questions) if "answer" in names else [])
    grading = msgspec.structs.replace(grading, tolerance=settings.tolerance)
    return Chosen(scoring, grading, judge, functions)


def _code_version(
    settings: ScoreSettings, names: list[str], questions: Sequence[Question]
) -> dict[str, str]:
    if "code" in settings.score:
        return {"code": version_of(questions)}
    if "code" in names:
        raise InputError("That run was scored by running its programs. Add --score code to do so.")
    if settings.sandbox is not None:
        raise InputError("--sandbox goes with --score code.")
    return {}


def _name_of(scorer: Any) -> str:
    return f"python/{function_name(scorer)}" if callable(scorer) else str(scorer)


def _function(scorer: Any) -> tuple[str, FunctionScorer]:
    name = _name_of(scorer)
    if not name.startswith("python/"):
        raise InputError(
            f"There is no scorer {name}. {suggest(name, [*SCORERS, 'python/FILE.py:NAME'])}"
        )
    return name, FunctionScorer(scorer, name) if callable(scorer) else load_scorer(name)


def _require_usable(
    scoring: Scoring, judge: Seat | None, questions: Sequence[Question], own_checks: list[list[str]]
) -> None:
    names, checker = scoring.scorers, Checker(scoring.checks, scoring.schema)
    keyless = next((question for question in questions if not question.answers), None)
    if not names:
        raise InputError("There is no key to score by. Give --check, --rubric or a Python scorer.")
    if keyless and (keyed := [name for name in names if name in KEYED and name != "set"]):
        raise InputError(f"The scorer {keyed[0]} needs a key, and row {keyless.row:,} has none.")
    if "rubric" in names and not (scoring.criteria and judge):
        raise InputError("A rubric needs --rubric FILE, and --judge MODEL to answer its criteria.")
    if "label" in names and any(question.choices for question in questions):
        raise InputError("These questions have options of their own, so use --score answer.")
    if "label" in names and not 1 < len(scoring.labels) <= MOST_LABELS:
        raise InputError(
            f"--score label needs 2 to {MOST_LABELS:,} labels, not {len(scoring.labels):,}."
        )
    for check in scoring.checks:
        checker.test_of(check)
    for question, own in zip(questions, own_checks, strict=True):
        try:
            if "checks" in names and not (own or scoring.checks):
                raise InputError("It has no check. Give it one under __expected, or add --check.")
            for check in own:
                checker.test_of(check)
        except InputError as error:
            raise InputError(f"Row {question.row:,}: {error}") from None
