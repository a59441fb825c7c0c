"""The game statistics as tables, for the terminal and the page, and as CSV rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from podium.contests.jeopardy.standings import SeatStats, best_first
from podium.engine.spend import Tokens
from podium.report import figures
from podium.report.result import JudgeSpend
from podium.report.shared_tables import SpendRow, pairs_table, spend_table
from podium.report.tables import Table, table_of
from podium.stats.pairs import Pair

_LABELS = {"simulated": "simulated", "logprob": "log-probability", "function": "function"}
_ENOUGH_GAMES = 10
_WITH_INTERVALS = (
    "win_rate mean_score sealed_score accuracy buzz_rate buzz_accuracy calibration_error "
    "brier_score confidence_when_right confidence_when_wrong wager_share wager_win_rate"
)


def labelled(seat: SeatStats) -> str:
    label = f" ({_LABELS[seat.kind]})" if seat.kind in _LABELS else ""
    return seat.name.removesuffix(label) + label


def tables(seats: list[SeatStats], pairs: list[Pair], judge: JudgeSpend | None) -> list[Table]:
    seats = best_first(seats)
    shown = [_scores(seats)]
    if pairs:
        note = "Mean score over the n games both played; p by a sign-flip test, Holm-corrected."
        shown.append(pairs_table(pairs, note, figures.signed_money))
    if any(seat.games for seat in seats):
        shown += [_knowledge(seats), _confidence(seats), _wagers(seats)]
    spends = [
        SpendRow(
            s.name,
            s.tokens,
            s.cost,
            s.local,
            cost_per_correct=s.cost and s.correct and s.cost / s.correct,
        )
        for s in seats
    ]
    return [*shown, spend_table(spends, judge)]


def csv_rows(seats: list[SeatStats]) -> list[dict[str, Any]]:
    rows = []
    for seat in best_first(seats):
        row = {
            key: value for key, value in vars(seat).items() if not isinstance(value, dict | list)
        }
        del row["tokens"]
        for part in asdict(Tokens()):
            row[f"{part}_tokens"] = seat.tokens and getattr(seat.tokens, part)
        for name in _WITH_INTERVALS.split():
            row[f"{name}_low"], row[f"{name}_high"] = seat.ci.get(name, (None, None))
        rows.append(row)
    return rows


def _interval(name: str, write: Callable[[float], str]) -> Callable[[SeatStats], str]:
    return lambda s: " to ".join(map(write, s.ci[name])) if name in s.ci else figures.MISSING


def _scores(seats: list[SeatStats]) -> Table:
    columns: dict[str, Callable[[SeatStats], str]] = {
        "Contestant": labelled,
        "Wins": lambda s: f"{round(s.wins, 2):,g} of {s.games:,}",
        "Mean score": lambda s: figures.money(s.mean_score),
        "95% interval": _interval("mean_score", figures.money),
        "At worst": lambda s: figures.money(s.least_score),
        "Sealed score": lambda s: figures.money(s.sealed_score),
    }
    notes = ["Sealed score: plus or minus every board clue's value, as if it had always buzzed."]
    if all(seat.least_score == seat.mean_score for seat in seats):
        del columns["At worst"]
    else:
        notes.append("At worst: had it lost the money on each clue where its call failed.")
    if not any(seat.ci for seat in seats):
        del columns["95% interval"]
        notes.append("Intervals come from resampling games, so they need several: try --games 10.")
    elif min(seat.games for seat in seats) < _ENOUGH_GAMES:
        notes.append(f"With fewer than {_ENOUGH_GAMES} games, the intervals are too narrow.")
    return table_of("Who won?", seats, columns, notes)


def _knowledge(seats: list[SeatStats]) -> Table:
    columns: dict[str, Callable[[SeatStats], str]] = {
        "Contestant": lambda s: s.name,
        "Accuracy": lambda s: figures.percent(s.accuracy),
        "95% interval": _interval("accuracy", figures.percent),
        "Buzz rate": lambda s: figures.percent(s.buzz_rate),
        "Buzz accuracy": lambda s: figures.percent(s.buzz_accuracy),
        "No answer": lambda s: f"{s.no_answer:,}",
        "Failed": lambda s: f"{s.failed:,}",
    }
    if not any(seat.ci for seat in seats):
        del columns["95% interval"]
    # Simulated players say the right answer or a plainly wrong one, and --mock takes no judge.
    methods = sum((Counter(s.methods) for s in seats if s.kind != "simulated"), Counter())
    notes = [*figures.no_answer_notes(seats), *figures.method_notes(methods)]
    return table_of("What did they know?", seats, columns, notes)


def _confidence(seats: list[SeatStats]) -> Table:
    notes = ["Lower is better for calibration error and Brier score."]
    if any(seat.kind == "logprob" for seat in seats):
        notes.append("A log-probability seat's confidence is read from its tokens, not stated.")
    return table_of(
        "Did they know what they knew?",
        seats,
        {
            "Contestant": lambda s: s.name,
            "Calibration error": lambda s: figures.percent(s.calibration_error),
            "Brier score": lambda s: (
                figures.MISSING if s.brier_score is None else f"{s.brier_score:.3f}"
            ),
            "Confidence when right": lambda s: figures.percent(s.confidence_when_right),
            "When wrong": lambda s: figures.percent(s.confidence_when_wrong),
        },
        notes,
    )


def _wagers(seats: list[SeatStats]) -> Table:
    return table_of(
        "How did they wager?",
        seats,
        {
            "Contestant": lambda s: s.name,
            "Wagers": lambda s: f"{s.wagers:,}",
            "Win rate": lambda s: figures.percent(s.wager_win_rate),
            "Share of maximum": lambda s: figures.percent(s.wager_share),
            "Net": lambda s: figures.signed_money(s.wager_net),
            "Clamped": lambda s: f"{s.wagers_clamped:,}",
            "Unreadable": lambda s: f"{s.wagers_unreadable:,}",
        },
    )
