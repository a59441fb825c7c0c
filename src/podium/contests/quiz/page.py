"""The quiz's report."""

from dataclasses import replace

from podium.contests.quiz.race import counted_cost
from podium.contests.quiz.result import QuizResult
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.report.charts import Draw, headline_bars, inline_svgs, tradeoffs
from podium.report.colors import seat_colors
from podium.report.evidence import pack_evidence
from podium.report.grids import category_grid, confusion_grid, pairs_grid
from podium.report.page import render_page
from podium.scoring.rows import with_final_answers
from podium.scoring.scoreboard import shown_pairs

_MOST_MATRICES = 6
_DROPS_NOTE = (
    "A race asks only who is best, and drops a contestant sooner than it would prove each pair."
)


def charts(result: QuizResult, manifest: Manifest) -> dict[str, Draw]:
    colors, scores = seat_colors(manifest), result.in_order()
    headline = result.headline()
    if race := result.race:
        scores = [replace(score, cost=counted_cost(race, score)) for score in scores]
    return {
        "accuracy": headline_bars(headline, colors, result.ranking),
        **tradeoffs(scores, colors, headline.measure),
    }


def render_report(result: QuizResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest, answers = journal.required_manifest(), result.answer_rows()
    names = [score.name for score in result.in_order()]
    pairs = pairs_grid(names, shown_pairs(result.pairs, result.withheld))
    if pairs and result.race:
        pairs = replace(pairs, note=f"{pairs.note} {_DROPS_NOTE}")
    return render_page(
        "podium.contests.quiz",
        result,
        manifest,
        journal=journal,
        redact=redact,
        charts=inline_svgs(charts(result, manifest)),
        grids=[
            pairs,
            *(
                confusion_grid(one.name, one.labels_given)
                for one in result.in_order()[:_MOST_MATRICES]
            ),
            category_grid(names, answers),
        ],
        evidence=pack_evidence(with_final_answers(answers, result.scorer), journal, redact=redact),
    )
