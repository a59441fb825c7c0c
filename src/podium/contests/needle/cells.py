"""Reads a run's trials back as the cells of its grid."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import msgspec

from podium.contests.needle.scoring import lenient_score
from podium.contests.needle.setup import Attempt, Cell, NeedleSetup, control_key
from podium.contests.needle.tasks import own_task
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.errors import Cause
from podium.records import LOWEST_RATING, Failure, Reply, SavedAnswer, Score
from podium.runs.spec import Grid, SavedRun
from podium.text import count_of

Status = Literal["scored", "not_tested", "failed", "pending", "counted_apart"]


@dataclass(frozen=True)
class Run:
    """One repeat of one cell."""

    cell: Cell
    status: Status
    attempt: Attempt | None = None
    failure: Failure | None = None
    has_judge: bool = False
    is_judged_late: bool = False
    # What its contestant scored on its question without the passage.
    without_passage: float | None = None
    # Some contestant knew the answer, so the question counts for none and the rest stay paired.
    is_apart: bool = False

    @property
    def is_known(self) -> bool:
        return self.without_passage == 1

    @property
    def no_answer(self) -> str | None:
        return self.attempt.no_answer if self.attempt and self.status == "scored" else None

    def score(self, kind: Literal["strict", "lenient"]) -> float | None:
        if self.status != "scored" or (kind == "strict" and self.cell.item):
            return None
        return 0.0 if self.no_answer else float(getattr(self.attempt, kind))

    @property
    def judge_score(self) -> int | None:
        if self.has_judge and self.no_answer:
            return LOWEST_RATING  # The judge is not asked, and leaving it out would flatter.
        return self.attempt.verdict.rating if self.attempt and self.attempt.verdict else None


@dataclass(frozen=True)
class CellResult:
    """The means over a cell's scored repeats. They are None unless `status` is scored."""

    contestant: str
    length: int
    depth: float
    status: Status
    n: int
    actual_depth: float | None
    tokens: int | None
    # The lenient score.
    found: float | None
    strict: float | None
    judge_score: float | None


def stored_runs(journal: JournalReader, manifest: Manifest) -> list[Run]:
    """Every planned run, by contestant, length, depth, question and repeat."""
    setup = manifest.read_setup(NeedleSetup)
    failures = {trial.key: trial.failure for trial in journal.trials(msgspec.Raw)}
    names = [seat.name for seat in manifest.contestants]

    def read(key: str, cell: Cell) -> Run:
        attempt = journal.trial_record(key, Attempt) if key in failures else None
        if is_late := cell.verdict_key in failures:
            verdict = journal.trial_record(key := cell.verdict_key, Score)
            attempt = attempt and msgspec.structs.replace(attempt, verdict=verdict)
        run = _run(cell, attempt, failures.get(key))
        has_judge = manifest.judge is not None and not setup.qa
        return replace(run, has_judge=has_judge, is_judged_late=is_late)

    controls = {
        (name, item): read(control_key(name, item), Cell(0, 0, 0, name, item))
        for name, item in itertools.product(names, setup.qa.asked if setup.qa else ())
    }
    known = {item for (_, item), control in controls.items() if control.score("lenient") == 1}
    repeats, runs = range(manifest.sizes["repeats"]), []
    grid = itertools.product(names, setup.lengths, setup.depths, setup.items, repeats)
    for name, length, depth, item, repeat in grid:
        cell = Cell(length, depth, repeat, name, item)
        run = read(cell.key, cell)
        if control := controls.get((name, item)):
            run = replace(run, without_passage=control.score("lenient"), is_apart=item in known)
            if run.status == "scored" and control.status != "scored" and not run.is_apart:
                # It may have known the answer, so this reply shows nothing yet.
                run = replace(run, status=control.status, failure=control.failure)
        runs.append(run)
    return runs


def _run(cell: Cell, attempt: Attempt | None, failure: Failure | None) -> Run:
    if attempt is None:
        return Run(cell, "failed" if failure else "pending", failure=failure)
    if attempt.reply is None:
        return Run(cell, "not_tested", attempt)
    if attempt.truncated:
        read = attempt.reply.usage.input_tokens if attempt.reply.usage else 0
        message = f"The service read only {read:,} tokens of a prompt of about {cell.length:,}."
        return Run(cell, "failed", attempt, Failure(Cause.TRUNCATED, message, permanent=True))
    if not attempt.is_scored:
        return Run(cell, "failed", attempt, failure)
    # With a reply, only the judge can have failed, and the other two scores stand.
    is_unjudged = attempt.verdict is not None and attempt.verdict.correct is None
    return Run(cell, "scored", attempt, failure if is_unjudged else None)


def unjudged(runs: list[Run]) -> dict[Cell, str]:
    """The replies that were stored before the run had its judge, scored by it since or not."""
    return {
        run.cell: run.attempt.reply.text
        for run in runs
        if run.has_judge and run.attempt and run.attempt.reply
        if run.is_judged_late or run.attempt.awaits_verdict
    }


def by_cell(runs: list[Run]) -> Iterator[tuple[CellResult, list[Run]]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.cell.contestant, run.cell.length, run.cell.depth].append(run)
    for place, repeats in groups.items():
        counted = [run for run in repeats if not run.is_apart]
        scored = [run for run in counted if run.status == "scored"]
        attempts = [run.attempt for run in scored if run.attempt]
        tokens = mean_of([attempt.tokens for attempt in attempts])
        result = CellResult(
            *place,
            status="scored" if scored else counted[0].status if counted else "counted_apart",
            n=len(scored),
            actual_depth=mean_of([attempt.actual_depth for attempt in attempts]),
            tokens=None if tokens is None else round(tokens),
            found=mean_of([run.score("lenient") for run in scored]),
            strict=mean_of([run.score("strict") for run in scored]),
            judge_score=mean_of([run.judge_score for run in scored]),
        )
        yield result, repeats


def mean_of(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def knows_answer(journal: JournalReader, setup: NeedleSetup, contestant: str) -> bool | None:
    """Whether it gave the user's answer without the needle. None if that was not asked."""
    reply = journal.trial_record(control_key(contestant), Reply)
    if reply is None or setup.own is None:
        return None
    return lenient_score(own_task(setup.own, 0), reply.text) == 1


def saved_run(journal: JournalReader) -> SavedRun:
    """Every scored reply. Its earlier verdict is the judge's, or else the run's own score."""
    manifest = journal.required_manifest()
    setup, runs = manifest.read_setup(NeedleSetup), stored_runs(journal, manifest)
    saved, unanswered, places, times = [], [], [], Counter[tuple[str, str]]()
    for row, run in enumerate((run for run in runs if not run.is_apart), 1):
        cell, attempt, unit = run.cell, run.attempt, setup.unit_of(run.cell)
        times[cell.contestant, unit] += 1
        if not (run.status == "scored" and attempt and attempt.reply):
            unanswered.append((cell.contestant, unit))
            continue
        question = setup.question_for(cell, manifest.seed)
        saved.append(
            SavedAnswer(
                msgspec.structs.replace(question, id=unit, row=row),
                attempt.reply.text,
                cell.contestant,
                times[cell.contestant, unit] - 1 if setup.qa else cell.repeat,
                "finished" if attempt.ran_on else attempt.reply.ending,
                earlier=attempt.verdict
                or attempt.graded
                or Score(run.score("lenient") == 1, "rule"),
            )
        )
        places.append((setup.depths.index(cell.depth), setup.lengths.index(cell.length)))
    apart = len({run.cell.item for run in runs if run.is_apart})
    note = (
        f"Left out {count_of(apart, 'question')} that a contestant got right without the passage."
    )
    if setup.chance:
        note += " Lucky guesses are among them, so a gap on the rest may come from guessing."
    grid = Grid(*axis_labels(setup.lengths, setup.depths), places)
    scoring = setup.qa.scoring if setup.qa else None
    return SavedRun(saved, unanswered, scoring, grid, note if apart else "")


def axis_labels(lengths: Sequence[int], depths: Sequence[float]) -> tuple[list[str], list[str]]:
    return [f"{length:,}" for length in lengths], [f"{round(depth, 1):g}%" for depth in depths]
