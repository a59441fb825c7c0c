"""A grading's settings, and how a file of saved answers, or a run's replies, become one."""

import logging
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec.structs import replace

from podium.contests.grading import audit
from podium.contests.grading.play import GradingSetup, Regrade, trial_key
from podium.contests.grading.result import GradingResult
from podium.contests.grading.summary import summarize
from podium.engine.folder import is_folder
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.errors import InputError
from podium.questions.intake import caution, intake, tell
from podium.questions.saved_answers import SAVED_ROLES, read_saved_answers
from podium.questions.task import Task
from podium.records import Question, SavedAnswer, Score, json_hash
from podium.runs.registry import spec_of
from podium.runs.scorers import choose_scorers, names_a_scorer, scorer_of_file, task_for
from podium.runs.spec import ContestSpec, Notice, Prepared, SavedRun, Stage
from podium.scoring.choice import scorer_for
from podium.scoring.decision import Baseline
from podium.scoring.labels.items import in_audit_order
from podium.scoring.panel import SCORERS, Scoring
from podium.seats.lineup import Lineup, warn_of_shared_lab
from podium.settings import shared
from podium.settings.base import setting
from podium.settings.shared import FREE, BaselineSettings, ReuseSettings, RunSettings, ScoreSettings
from podium.text import count_of, listed, shell_command, well_formed

logger = logging.getLogger("podium")


class GradeSettings(RunSettings, ReuseSettings, BaselineSettings, ScoreSettings):
    file: Any = shared.argument(
        ...,
        "FILE|RUN",
        "Rows of question, answers and response; a run; or a labelled audit sheet.",
        accepts="str | Path",
    )
    columns: Annotated[dict[str, Any] | None, shared.column_roles(SAVED_ROLES)] = shared.columns(
        "Columns to use, as in question=Prompt,response=3."
    )
    sheet: shared.SheetName
    encoding: shared.Encoding
    audit: int | None = setting(
        None,
        "N",
        "Write N random verdicts to a CSV for you to label.",
        gt=0,
        on_continuing=FREE,
    )


class _Source(NamedTuple):
    saved: SavedRun
    skipped: tuple[tuple[int, str], ...] = ()
    # The manifest, if the answers came from a run.
    run: Manifest | None = None


class Spec(ContestSpec[GradeSettings, GradingResult]):
    """Grade the saved answers in a file, or grade a run again. No contestant is called."""

    settings, input_type, is_listable = GradeSettings, SavedAnswer, False
    has_scores = True
    summarize = corrected = staticmethod(summarize)

    def prepare(
        self, settings: GradeSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        source = str(settings.file)
        is_as_released = intake().is_format_1
        task = replace(task_for(settings, "quiz"), sends_all=True)
        found = _read_run(Path(source)) if is_folder(source) else _read_file(source, settings, task)
        (answers, unanswered, usual, grid, _), skipped, run = found
        questions = [answer.question for answer in answers]
        if is_as_released or (run and run.settings.get("rubric") is True):
            usual = Scoring()
        usual = usual or Scoring((scorer_for(questions),))
        if (
            run
            and not all(q.fields for q in questions)
            and any(one not in SCORERS for one in settings.score)
        ):
            # Only eval keeps every row whole.
            answers = [replace(a, question=_with_usual_fields(a.question)) for a in answers]
        keeps_verdicts = (
            run is None
            and settings.judge is None
            and not names_a_scorer(settings)
            and any(a.earlier for a in answers)
        )
        if keeps_verdicts:
            _require_labelled(answers, source)
        seat = None if keeps_verdicts else lineup.judge(settings.judge)
        models = {a.contestant: a.contestant for a in answers}
        warn_of_shared_lab(
            seat, models | {s.name: s.model.name for s in (run.contestants if run else ())}
        )
        if run and run.settings.get("require_question_form"):
            # It is a rule of that contest, whoever judges.
            settings = settings.model_copy(update={"require_question_form": True})
        chosen = choose_scorers(
            settings, lineup, seat, questions, Scoring() if keeps_verdicts else usual
        )
        grading, seat = chosen.grading, chosen.judge
        if not chosen.scoring.is_plain:
            logger.info(f"Scored by {listed(list(chosen.scoring.scorers))}.")
        elif run and run.settings.get("rubric"):
            if seat is None:
                raise InputError(f"{source} is scored on a rubric, which needs --judge MODEL.")
            grading = replace(grading, rubric=True, judge_all=True)
        raced = bool(run and spec_of(run.contest).stops_early(run))
        setup = GradingSetup(
            well_formed(source),
            grading,
            keeps_verdicts,
            skipped,
            tuple(unanswered),
            raced,
            None if is_as_released and chosen.scoring.is_plain else chosen.scoring,
            Baseline.among(list(models), settings.baseline, settings.margin),
            grid,
        )
        ungrouped = [replace(a, question=replace(a.question, group="")) for a in answers]
        resolved = {
            "answers": json_hash(ungrouped),
            "keeps_verdicts": keeps_verdicts,
            **chosen._replace(grading=grading).resolved(),
        }
        return Prepared([seat] if seat else [], answers, setup, resolved, chosen.functions)

    def build(self, stage: Stage) -> Regrade:
        setup = stage.manifest.read_setup(GradingSetup)
        return Regrade(stage.inputs, stage.seats, setup, stage.carried or {}, stage.sandbox)

    def saved_run(self, journal: JournalReader) -> SavedRun:
        scores = {trial.key: trial.record for trial in journal.trials(Score)}
        answers = enumerate(journal.inputs(SavedAnswer))
        setup = journal.required_manifest().read_setup(GradingSetup)
        return SavedRun(
            [replace(answer, earlier=scores.get(trial_key(place))) for place, answer in answers],
            list(setup.unanswered),
            setup.scoring,
        )

    def may_lack_answers(self, manifest: Manifest) -> bool:
        return not self.stops_early(manifest)

    def stops_early(self, manifest: Manifest) -> bool:
        return manifest.read_setup(GradingSetup).raced

    def shortcut(self, settings: GradeSettings) -> Notice | None:
        """An audit of a run's own verdicts."""
        regrades = any(getattr(settings, name) for name in (*ScoreSettings.model_fields, "out"))
        if regrades or not (settings.audit and is_folder(settings.file)):
            return None
        return _audit(Path(settings.file), settings.audit, settings.seed)

    def follow_up(self, result: GradingResult, settings: GradeSettings) -> None:
        if settings.audit:
            logger.info(_audit(result.run, settings.audit, settings.seed).message)


def _audit(run: Path, n: int, seed: int) -> Notice:
    """Write a sheet of n of the run's verdicts into its folder."""
    judged = _read_run(run).saved.audited()
    if not judged:
        raise InputError(f"{run} has no verdicts to audit.")
    sample = in_audit_order(judged, seed)[:n]
    path, scores = audit.write_audit(sample, run), [a.earlier for a in sample if a.earlier]
    shown = [{"correct": score.correct, "method": score.method} for score in scores]
    return Notice(
        f"Wrote {count_of(len(sample), 'verdict')} to {path}. Write true or false under `correct` "
        f"for each reply, then run: {shell_command('podium', 'judge', str(path))}",
        {"run": str(run), "audit": str(path), "verdicts": shown},
    )


def _require_labelled(sheet: list[SavedAnswer], source: str) -> None:
    if blank := [answer.question.row for answer in sheet if not answer.earlier]:
        raise InputError(
            f"{source}, row {blank[0]:,}: podium_verdict is gone. Restore it, or delete the row."
        )
    if all(answer.label is None for answer in sheet):
        raise InputError(f"{source} has no labels yet. Write true or false under `correct`.")


def _with_usual_fields(question: Question) -> Question:
    own = {"question": question.text, "answer": " | ".join(question.answers)}
    return replace(
        question, fields=own | {"category": question.category, "context": question.context}
    )


def _read_file(source: str, settings: GradeSettings, task: Task) -> _Source:
    found = read_saved_answers(source, columns=settings.columns, sheet=settings.sheet, task=task)
    read, answers = found.read, found.answers
    tell(found.notes, read.warnings)
    if (read.layout and read.layout.checks) or any(one not in SCORERS for one in settings.score):
        whole = read.with_fields([answer.question for answer in answers])
        answers = [replace(a, question=q) for a, q in zip(answers, whole, strict=True)]
    usual = Scoring((scorer_of_file(read, is_own_task=False),))
    return _Source(SavedRun(answers, [], usual), tuple(found.skipped))


def _read_run(run: Path) -> _Source:
    with read_journal(run) as journal:
        manifest = journal.required_manifest()
        saved = spec_of(manifest.contest).saved_run(journal)
    intake().album.borrow_from(run)
    if saved is None:
        raise InputError(f"{run} is a {manifest.contest} run, which cannot be graded again.")
    if saved.caution:
        caution(saved.caution)
    if not saved.answers:
        raise InputError(f"{run} holds no replies yet. Finish it with podium resume.")
    return _Source(saved, run=manifest)
