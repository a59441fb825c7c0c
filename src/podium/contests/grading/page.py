"""A grading's report."""

from collections import defaultdict
from functools import partial
from statistics import fmean

from podium.contests.grading.play import GradingSetup, trial_key
from podium.contests.grading.result import GradingResult
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.records import LOWEST_RATING, SavedAnswer, Score
from podium.report.charts import Draw, headline_bars, inline_svgs
from podium.report.colors import colors_of
from podium.report.evidence import pack_evidence
from podium.report.grids import confusion_grid
from podium.report.heatmaps import draw_heatmaps
from podium.report.page import render_page
from podium.report.tables import Heatmap
from podium.runs.spec import Grid
from podium.scoring.rows import with_final_answers

_MOST_BARS = 50


def charts(result: GradingResult, manifest: Manifest) -> dict[str, Draw]:
    colors = colors_of(one.name for one in result.contestants)
    drawn = {"accuracy": headline_bars(result.headline(), colors, result.ranking[:_MOST_BARS])}
    if grid := (setup := manifest.read_setup(GradingSetup)).grid:
        is_rated = setup.grading.rubric
        maps, measure = _heatmaps(result, grid, is_rated), "Judge's score" if is_rated else "Score"
        name = "heatmaps-judge" if is_rated else "heatmaps"
        drawn[name] = partial(draw_heatmaps, maps, measure, are_ratings=is_rated)
    return drawn


def _heatmaps(result: GradingResult, grid: Grid, is_rated: bool) -> dict[str, Heatmap]:
    with read_journal(result.run) as journal:
        scores = {trial.key: trial.record for trial in journal.trials(Score)}
        answers = journal.inputs(SavedAnswer)
    found = defaultdict[tuple[str | int, ...], list[float]](list)
    for at, (answer, (row, column)) in enumerate(zip(answers, grid.places, strict=True)):
        if (score := scores.get(trial_key(at))) and score.value is not None:
            # No judge is asked about a reply that is no answer, and leaving it out would flatter.
            value = (score.rating or LOWEST_RATING) if is_rated else score.value
            found[answer.contestant, row, column].append(value)

    def mean(*place: str | int) -> float | str:
        return fmean(found[place]) if place in found else "no score"

    rows, columns = range(len(grid.rows)), range(len(grid.columns))
    return {
        name: Heatmap(
            name, grid.columns, grid.rows, [[mean(name, r, c) for c in columns] for r in rows]
        )
        for name in (one.name for one in result.contestants)
    }


def render_report(result: GradingResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest = journal.required_manifest()
    answers = with_final_answers(result.answer_rows(), result.scorer)
    return render_page(
        "podium.contests.grading",
        result,
        manifest,
        journal=journal,
        redact=redact,
        grids=[
            confusion_grid(one.name or "all", one.labels_given) for one in result.contestants[:6]
        ],
        evidence=pack_evidence(answers, None, redact=redact),
        charts=inline_svgs(charts(result, manifest)),
    )
