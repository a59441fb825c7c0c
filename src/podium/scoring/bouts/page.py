"""The report of a duel, or of a table of votes."""

from collections import defaultdict
from typing import Any

from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.report.charts import Draw, headline_bars, inline_svgs
from podium.report.colors import colors_of, seat_colors
from podium.report.evidence import pack_evidence
from podium.report.grids import pairs_grid
from podium.report.page import render_page
from podium.scoring.bouts.result import BoutsResult

_MOST_DRAWN = 50
_MOST_ROWS_SHOWN = 100_000
_VERBS = {"win": "Beat", "loss": "Lost to", "tie": "Tied with", "failed": "No verdict against"}


def charts(result: BoutsResult, manifest: Manifest) -> dict[str, Draw]:
    colors = colors_of(one.name for one in result.contestants)
    order = result.ranking[:_MOST_DRAWN]
    return {"win-rates": headline_bars(result.headline(), colors | seat_colors(manifest), order)}


def render_report(result: BoutsResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest, rows = journal.required_manifest(), result.answer_rows()
    part = f"The evidence: the first {_MOST_ROWS_SHOWN // 2:,} verdicts (podium export has all)"
    return render_page(
        "podium.scoring.bouts",
        result,
        manifest,
        journal=journal,
        redact=redact,
        charts=inline_svgs(charts(result, manifest)),
        grids=[pairs_grid(result.ranking[:_MOST_DRAWN], result.pairs)],
        evidence=pack_evidence(_by_reply(rows[:_MOST_ROWS_SHOWN], redact), journal, redact=redact),
        evidence_title=part if len(rows) > _MOST_ROWS_SHOWN else "The evidence",
    )


def _by_reply(rows: list[dict[str, Any]], redact: bool) -> list[dict[str, Any]]:
    """Each reply once, with all the verdicts on it."""
    own = defaultdict(list)
    for row in rows:
        own[row["question_id"], row["contestant"], row["response"]].append(row)

    def said(row: dict[str, Any]) -> str:
        # A verdict's reason is given once, with its winner or with the first of a tie.
        is_told = row["outcome"] == "win" or (
            row["outcome"] != "loss" and row["contestant"] < row["opponent"]
        )
        reason = row["reason"] if is_told and not redact else ""
        return f"{_VERBS[row['outcome']]} {row['opponent']}{': ' if reason else '.'}{reason}"

    return [
        verdicts[0]
        | {
            "question": verdicts[0]["question"] or verdicts[0]["question_id"],
            "outcome": "failed" if any(v["score"] is None for v in verdicts) else "answered",
            # The same for everyone unless some verdict was decisive.
            "compared": sum(v["score"] or 0 for v in verdicts) / len(verdicts),
            "against": [(v["opponent"], v["score"]) for v in verdicts if v["score"] is not None],
            "occasion": "\n".join(map(said, verdicts)),
            **dict.fromkeys(["score", "method", "reason"]),
        }
        for verdicts in own.values()
    ]
