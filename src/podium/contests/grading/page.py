"""A grading's report."""

import itertools

from podium.contests.grading.result import GradingResult
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.report.charts import Draw, headline_bars, inline_svgs
from podium.report.colors import PALETTE
from podium.report.evidence import pack_evidence
from podium.report.grids import confusion_grid
from podium.report.page import render_page
from podium.scoring.rows import with_final_answers

_MOST_BARS = 50


def charts(result: GradingResult, manifest: Manifest) -> dict[str, Draw]:
    colors = dict(zip((one.name for one in result.contestants), itertools.cycle(PALETTE)))
    return {"accuracy": headline_bars(result.headline(), colors, result.ranking[:_MOST_BARS])}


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
