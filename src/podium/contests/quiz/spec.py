"""The quiz's settings, and how a file, models and a judge become a quiz."""

import importlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Annotated, Any, Literal

import msgspec
from pydantic import BeforeValidator

from podium.contests.quiz.asking import (
    columns_of,
    draw_shots,
    read_tools,
    takes_row,
    with_examples,
    without_examples,
)
from podium.contests.quiz.play import Quiz, QuizUntilDecided
from podium.contests.quiz.rag import (
    RagSettings,
    add_retrieval,
    rag_wishes,
    reopen_retrieval,
    with_twins,
)
from podium.contests.quiz.records import (
    QuizSetup,
    SplitRecord,
    TunedSeat,
    Tuning,
    saved_answers,
    stored_costs,
)
from podium.contests.quiz.result import QuizResult
from podium.contests.quiz.summary import summarize, unanswered
from podium.contests.quiz.variants import digest_of, parse_vary, with_variants
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.questions import selection
from podium.questions.intake import intake
from podium.questions.prompts import Prompts
from podium.questions.reader import QuestionFile
from podium.questions.split import keys_of
from podium.questions.task import Task, is_in
from podium.records import Question, content_id
from podium.runs.inputs import (
    describe_questions,
    load_questions,
    read_prompt,
    sides_of,
)
from podium.runs.scorers import choose_scorers, scorer_of_file, task_for
from podium.runs.spec import ContestSpec, Prepared, SavedRun, Stage
from podium.runs.wording import wording_for
from podium.scoring.cascade import Grading
from podium.scoring.choice import labels_of
from podium.scoring.code.problem import with_call_form
from podium.scoring.decision import DEFAULT_MARGIN, Baseline
from podium.scoring.panel import ONE_ANSWER, SHORT_ANSWERS, Scoring
from podium.seats.lineup import Lineup
from podium.seats.tuned import TunedModel, leave_out_trained
from podium.settings import shared
from podium.settings.base import Group, setting, switch
from podium.settings.shared import (
    FREE,
    GROWS,
    BaselineSettings,
    HowMany,
    OneOrMore,
    PictureSettings,
    RunSettings,
    ScoreSettings,
    SeatSettings,
    UserPath,
    WordingSettings,
)
from podium.stats.paired import detectable_gap
from podium.stats.tally import groups_of
from podium.text import count_of, listed

logger = logging.getLogger("podium")

DEFAULT_QUESTIONS = 500
DEFAULT_STARTER_QUESTIONS = 40
MOST_EXAMPLES = 200


_of_the_prompt = partial(setting, group=Group.PROMPT, on_continuing=FREE)


class QuizSettings(
    RunSettings,
    BaselineSettings,
    PictureSettings,
    WordingSettings,
    ScoreSettings,
    SeatSettings,
    RagSettings,
):
    prompt: Annotated[list[UserPath], OneOrMore] = setting(  # type: ignore[assignment]
        [],
        "FILE",
        "Your own template, with {question} or any {column} in it. Several play each other.",
        is_repeatable=True,
        accepts="str | Path | Sequence[str | Path] | None",
        on_continuing=FREE,
    )
    vary: Annotated[dict[str, list[Any]], BeforeValidator(parse_vary)] = _of_the_prompt(
        {},
        "PARAM=A,B",
        "Seat each model once for each value. May be repeated.",
        is_repeatable=True,
        accepts="str | Sequence[str] | Mapping[str, Sequence[Any]]",
    )
    tools: UserPath | None = _of_the_prompt(None, "FILE", "Tools to offer with every row, as JSON.")
    shots: int = _of_the_prompt(
        0, "N", "Show N rows as examples, and do not test them.", ge=0, le=MOST_EXAMPLES
    )
    examples: UserPath | None = _of_the_prompt(
        None, "FILE", "Your own examples, laid out like the rows."
    )
    n: HowMany = setting(
        None, "N|all", "How many questions. Default: up to 500.", flags=("-n",), on_continuing=GROWS
    )
    repeats: int = shared.repeats()
    until_decided: bool = switch("Drop the beaten, and stop once the best is known.")


class Spec(ContestSpec[QuizSettings, QuizResult]):
    """Ask every model the same questions from `file`, or from the starter pack.

    A model is a name such as "openai/MODEL", a function `(category, clue) -> str`, or a dict
    like a contestant in podium.yaml. Give a list of them, or a dict of them by seat name.
    """

    settings, input_type, asks_questions = QuizSettings, Question, True
    has_scores = takes_own_prompts = True
    summarize = corrected = staticmethod(summarize)
    reading: Literal["quiz", "eval"] = "quiz"

    def prepare(
        self, settings: QuizSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        is_as_released = intake().is_format_1
        is_own_task = self.reading == "eval"
        templates = {path: read_prompt(path) for path in settings.prompt}
        models, judge = lineup.seat_all(settings.models, settings.judge, settings.defaults)
        models = [seat for seat in models if seat is not judge]
        own_files = lineup.own_prompts(in_place_of_flag=bool(settings.prompt))
        templates |= {path: read_prompt(path) for path in own_files.values()}
        task = task_for(settings, self.reading, [*templates.values()])
        task = msgspec.structs.replace(
            task, sends_all=any(map(takes_row, models)), tools=read_tools(settings.tools)
        )
        intake().album.is_open = is_own_task if settings.images is None else settings.images
        whole = load_questions(settings, task)
        if whole.layout and whole.layout.checks:
            whole = replace(whole, questions=whole.with_fields(whole.questions))
        usual = Scoring() if is_as_released else _usual_scoring(whole, settings, task)
        sides = sides_of(whole, settings.split, settings.seed)
        chosen = choose_scorers(settings, lineup, judge, sides.test, usual)
        scoring, style = chosen.scoring, settings.style or whole.style
        if "tool" in scoring.scorers and not any(one.tools for one in whole.questions):
            raise InputError("There are no tools to call. Add a column of tools, or --tools FILE.")
        if settings.style and set(SHORT_ANSWERS).isdisjoint(scoring.scorers):
            logger.warning("--style is for --score answer; this task has a wording of its own.")
        examples = _examples(settings, task, whole, sides.earlier or sides.test)
        tested = without_examples(sides.test, examples) if examples else sides.test
        read = replace(whole, questions=tested)

        def worded(template: str | None) -> Prompts:
            shown = read if scoring.is_plain else whole
            own = wording_for(shown, scoring, template, settings.style, is_own_task=is_own_task)
            return with_examples(own, examples, style, is_set=scoring.scorers[0] == "set")

        wordings = {path: worded(text) for path, text in templates.items()}
        wording = wordings[settings.prompt[0]] if len(settings.prompt) == 1 else worded(None)
        seats = with_variants(models, lineup, settings.prompt, own_files, wordings, settings.vary)
        by_digest = {digest_of(own): own for own in wordings.values()}
        in_use = [by_digest.get(seat.variant.get("wording", ""), wording) for seat in seats]
        columns = columns_of(whole, in_use, seats)
        named = tuple(dict.fromkeys(name for own in in_use for name in own.free.columns))
        scoring = msgspec.structs.replace(scoring, shown=named)
        seats += filter(None, [chosen.judge])
        wishes, unseen = rag_wishes(seats, lineup, settings), leave_out_trained(tested, seats)
        if settings.file is not None and not is_as_released:
            logger.info(f"{columns.describe()} Scored by {listed(list(scoring.scorers))}.")
            _explain_lists(tested, scoring)
        where = f"the test side of {read.name}" if settings.split else read.name
        n = _sample_size(settings.n, len(unseen), where, is_starter=settings.file is None)
        questions = selection.sample(unseen, n, settings.seed)
        if is_own_task or named or chosen.functions or any(map(takes_row, seats)):
            questions = whole.with_fields(questions)
        questions = list(map(with_call_form, questions)) if task.runs_code else questions
        sizes = len(sides.earlier), len(sides.test), sides.repeats
        setup = QuizSetup(
            read.name,
            len(unseen),
            style,
            wording,
            chosen.grading,
            settings.repeats,
            split=SplitRecord(str(settings.split), *sizes) if settings.split else None,
            tuning=_tuning(seats, len(tested) - len(unseen)),
            races_by_group=True,
            scoring=None if is_as_released and scoring.is_plain else scoring,
            task=task,
            columns=columns,
            wordings={
                key: own
                for key, own in by_digest.items()
                if any(s.variant.get("wording") == key for s in seats)
            },
            shots=len(examples),
        )
        setup, retriever = add_retrieval(setup, wishes, questions, earlier, sides, settings, lineup)
        seats = with_twins(seats, setup.retrieval)
        names = [seat.name for seat in seats if seat.role == "contestant"]
        setup = msgspec.structs.replace(
            setup,
            margin=_margin(settings, seats, chosen.grading),
            baseline=Baseline.among(names, settings.baseline, settings.margin)
            if settings.baseline
            else None,
        )
        resolved = {
            # Before any are left out for a tuned seat, so that such a seat can join a run.
            **describe_questions(read, settings),
            **chosen.resolved(),
            "split": setup.split and setup.split.at,
            "style": setup.style,
            "prompt": digest_of(wording),
            "margin": setup.margin,
            "baseline": settings.baseline if settings.until_decided else None,
            "n": n,
        }
        return Prepared(seats, questions, setup, resolved, (retriever, chosen.functions))

    def build(self, stage: Stage) -> Quiz:
        setup, journal = stage.manifest.read_setup(QuizSetup), stage.journal
        (retriever, functions), found = stage.carried or (None, {}), {}
        if journal:
            _require_unseen(journal, stage.seats)
            retriever = retriever or reopen_retrieval(setup, stage.inputs, journal, stage.lineup)
            firsts = {
                n: one.stored(journal, stage.inputs[0].id) for n, one in setup.retrieval.items()
            }
            found = {n: [hit.text for hit in first.hits] for n, first in firsts.items() if first}
        kind = Quiz if setup.margin is None else QuizUntilDecided
        quiz = kind(stage.inputs, stage.seats, setup, retriever, found, functions, stage.sandbox)
        if journal and setup.margin is not None:
            quiz.costs |= stored_costs(journal, stage.manifest)
        return quiz

    def saved_run(self, journal: JournalReader) -> SavedRun:
        scoring = journal.required_manifest().read_setup(QuizSetup).scoring
        return SavedRun(saved_answers(journal), unanswered(journal), scoring)

    def about(self, manifest: Manifest, inputs: Sequence[Any]) -> dict[str, Any]:
        setup = manifest.read_setup(QuizSetup)
        scorer = (setup.scoring or Scoring()).scorers[0]
        independent = groups_of(inputs).count(content_id(question.id) for question in inputs)
        return {
            "scorer": scorer,
            "columns": msgspec.to_builtins(setup.columns),
            "detectable_gap": detectable_gap(independent, len(manifest.contestants)),
        }

    def page(self) -> ModuleType:
        return importlib.import_module("podium.contests.quiz.page")

    def stops_early(self, manifest: Manifest) -> bool:
        return bool(manifest.settings.get("until_decided"))


def _usual_scoring(read: QuestionFile, settings: QuizSettings, task: Task) -> Scoring:
    """By the whole file: a filter changes neither the kind of task nor its labels."""
    if settings.category or settings.since or settings.until:
        read = settings.read(task)
    scorer = scorer_of_file(read, is_own_task=task.reading == "eval")
    has_labels = "label" in (scorer, *settings.score)
    return Scoring((scorer,), labels_of(read.questions) if has_labels else ())


def _examples(
    settings: QuizSettings, task: Task, read: QuestionFile, spare: list[Question]
) -> list[Question]:
    if settings.examples is None:
        return (
            read.with_fields(draw_shots(spare, settings.shots, settings.seed))
            if settings.shots
            else []
        )
    task = msgspec.structs.replace(task, needs_key=True, shape=read.shape)
    own = settings.model_copy(update={"file": settings.examples, "sheet": None}).read(task)
    for note in own.notes:
        logger.info("%s: %s", own.name, note)
    assert own.layout and read.layout, "They come from tables."
    named = [name for name in read.layout.table.columns if is_in(task.templates, name)]
    if missing := [name for name in named if name not in (*own.layout.table.columns, *own.columns)]:
        raise InputError(f"{own.name} needs the column {missing[0]!r}, which the prompt names.")
    if len(own.questions) > MOST_EXAMPLES and not settings.shots:
        raise InputError(f"{own.name} has over {MOST_EXAMPLES} rows. Add --shots N to show some.")
    return own.with_fields(
        draw_shots(own.questions, settings.shots, settings.seed)
        if settings.shots
        else own.questions
    )


def _explain_lists(questions: list[Question], scoring: Scoring) -> None:
    if scoring.scorers[0] in ONE_ANSWER and any(
        len(q.answers) > 1 and not q.choices for q in questions
    ):
        logger.info(
            "A list in the key is read as alternatives: any one is right. --score set wants all."
        )


def _require_unseen(journal: JournalReader, seats: list[Seat]) -> None:
    """Leaving questions out now would change the sample that the other seats have answered."""
    for seat in seats:
        if seat.role != "contestant" or not isinstance(seat.model, TunedModel):
            continue
        learnt = seat.model.tuned.record.learnt
        if seen := sum(
            not learnt.isdisjoint(keys_of(question)) for question in journal.inputs(Question)
        ):
            raise InputError(
                f"{seat.name} was trained on {count_of(seen, 'question')} of the run in "
                f"{journal.folder}, so it cannot join it. Choose another --out."
            )


def _tuning(seats: list[Seat], left_out: int) -> Tuning | None:
    tuned = []
    for seat in seats:
        if seat.role == "contestant" and isinstance(seat.model, TunedModel):
            label, record = seat.model.tuned.label, seat.model.tuned.record
            count, local = len(record.trained_on), record.task.base.local
            tuned.append(TunedSeat(seat.name, label, count, record.cost, local))
    return Tuning(tuple(tuned), left_out) if tuned else None


def _margin(settings: QuizSettings, seats: list[Seat], grading: Grading) -> float | None:
    if not settings.until_decided:
        if settings.margin is not None and settings.baseline is None:
            raise InputError("--margin goes with --until-decided or --baseline.")
        return None
    roles = [seat.role for seat in seats]
    if roles.count("contestant") < 2:
        raise InputError("--until-decided needs at least two contestants.")
    if grading.long_references and "judge" not in roles:
        raise InputError("--until-decided needs --judge MODEL for references as long as these.")
    return DEFAULT_MARGIN if settings.margin is None else settings.margin


def _sample_size(
    n: int | Literal["all"] | None, available: int, where: str, *, is_starter: bool
) -> int:
    if n == "all":
        return available
    size = min(available, n or (DEFAULT_STARTER_QUESTIONS if is_starter else DEFAULT_QUESTIONS))
    if size < available and n is None:
        logger.info(
            f"Asking {size:,} of the {available:,} questions in {where}; -n N or -n all asks more."
        )
    elif size != n:
        logger.info(f"Asking all the questions in {where}: {available:,}.")
    return size
