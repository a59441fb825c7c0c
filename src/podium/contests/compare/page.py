"""A comparison's report."""

import itertools
from dataclasses import replace

from podium.contests.compare.result import CompareResult
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.report.charts import Draw, headline_bars, inline_svgs, tradeoffs
from podium.report.colors import colors_of
from podium.report.evidence import pack_evidence
from podium.report.grids import category_grid, pairs_grid
from podium.report.page import render_page
from podium.scoring.bouts import page as bouts_page
from podium.scoring.bouts.result import BoutsResult
from podium.scoring.scoreboard import shown_pairs

_MOST_DRAWN = 50
_MOST_ANSWERS_SHOWN = 100_000


def charts(result: CompareResult | BoutsResult, manifest: Manifest) -> dict[str, Draw]:
    if isinstance(result, BoutsResult):
        return bouts_page.charts(result, manifest)
    colors = colors_of(one.name for one in result.contestants)
    scores, headline = result.in_order()[:_MOST_DRAWN], result.headline()
    bars = headline_bars(headline, colors, result.ranking[:_MOST_DRAWN])
    # A cost is that of all the calls, scored or not.
    priced = [replace(score, n=score.calls or score.n) for score in scores if score.n]
    return {"accuracy": bars, **tradeoffs(priced, colors, headline.measure)}


def render_report(
    result: CompareResult | BoutsResult, journal: JournalReader, *, redact: bool = False
) -> str:
    if isinstance(result, BoutsResult):
        return bouts_page.render_report(result, journal, redact=redact)
    manifest, names = journal.required_manifest(), result.ranking[:_MOST_DRAWN]
    answers = sum(one.n + one.failed for one in result.contestants)
    shown = max(1, result.items * min(answers, _MOST_ANSWERS_SHOWN) // answers)
    rows = [
        row | {"question": row["question"] or row["question_id"]}
        for own in itertools.islice(result.rows_by_item(), shown)
        for row in own
    ]
    part = f"The evidence: the first {shown:,} items (podium export has all)"
    return render_page(
        "podium.contests.compare",
        result,
        manifest,
        journal=journal,
        redact=redact,
        charts=inline_svgs(charts(result, manifest)),
        grids=[
            pairs_grid(names, shown_pairs(result.pairs, result.withheld)),
            category_grid(names, rows) if shown == result.items else None,
        ],
        evidence=pack_evidence(rows, None, redact=redact),
        evidence_title="The evidence" if shown == result.items else part,
    )
