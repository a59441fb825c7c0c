"""The tables that read the same in every contest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import NamedTuple

from podium.engine.spend import Tokens
from podium.report import figures
from podium.report.result import JudgeSpend
from podium.report.tables import Table, table_of
from podium.stats.pairs import Pair, fewest_to_prove
from podium.text import listed_briefly

_MOST_OPEN_PAIRS = 10
_UNSCORED_NOTE = "The interval and p allow for every way that the unscored answers could have gone."
_INTERVAL_NOTE = (
    "An interval is approximate, and for its pair alone. Where it and p differ, p decides."
)
_TIMING_NOTES = {
    "batched": "Latency{} was measured under batching; a lone call is quicker.",
    "queued": "Latency{} includes any wait in the local server's own queue.",
}


class SpendRow(NamedTuple):
    name: str
    tokens: Tokens | None
    cost: float | None
    local: bool
    # None if it could not be measured. A contest that has no use for it leaves it out.
    latency: float | EllipsisType | None = ...
    timing: str = "alone"
    cost_per_correct: float | None = None


def accuracy_pairs_table(
    pairs: Sequence[Pair], repeated: bool, groups: int | None, is_partial: bool = False
) -> Table:
    test = "a sign-flip test per question" if repeated or is_partial else "McNemar's exact test"
    test = f"a sign-flip test of {groups:,} groups of questions" if groups else test
    test += ", or if larger by one that allows for a rare extreme score" * is_partial
    measure = "score" if is_partial else "accuracy"
    note = f"Points of {measure} on the n questions scored for both; p by {test}, Holm-corrected."
    if not all(pair.paired for pair in pairs):
        unpaired = "An unpaired gap is between the two scores; p by Welch's test, Holm-corrected."
        note = f"{note} {unpaired}" if any(pair.paired for pair in pairs) else unpaired
    return pairs_table(pairs, note, figures.points)


def pairs_table(pairs: Sequence[Pair], note: str, gap: Callable[[float | None], str]) -> Table:
    """Each pair with its leader first, the clearest gap at the top."""
    if any(pair.corrected for pair in pairs):
        note = "Corrected by your labels; p allows for the grader's error, and is Holm-corrected."
        pairs = [pair.at_best_known() for pair in pairs]
    fewest = fewest_to_prove(len(pairs))

    def verdict(pair: Pair) -> str:
        if pair.significant:
            return "yes"
        # "Tied" would be an odd word for a 10-0.
        return (
            "too few"
            if pair.paired and pair.n < fewest
            else "unproven"
            if pair.unscored
            else "tied"
        )

    notes = {
        note: True,
        _UNSCORED_NOTE: any(pair.unscored for pair in pairs),
        f"Too few: even a clean sweep takes an n of {fewest} to prove.": "too few"
        in map(verdict, pairs),
        _INTERVAL_NOTE: any(pair.significant == (pair.ci[0] <= 0 <= pair.ci[1]) for pair in pairs),
    }
    table = table_of(
        "Is the gap real?",
        sorted(map(Pair.leader_first, pairs), key=lambda pair: pair.p_uncorrected),
        {
            "Contestant": lambda pair: pair.a,
            "Against": lambda pair: pair.b,
            "Gap": lambda pair: gap(pair.diff),
            "95% interval": lambda pair: " to ".join(map(gap, pair.ci)),
            "n": lambda pair: f"{pair.n:,}" if pair.paired else "unpaired",
            "p": lambda pair: figures.p_value(pair.p),
            "Real?": verdict,
        },
        [text for text, applies in notes.items() if applies],
        text_columns=2,
    )
    table = replace(table, of_pairs=True)
    if len(pairs) <= _MOST_OPEN_PAIRS:
        return table
    real = sum(pair.significant for pair in pairs)
    return replace(table, fold=f"Real gaps: {real:,} of {len(pairs):,} pairs.")


def spend_table(rows: Sequence[SpendRow], judge: JudgeSpend | None) -> Table:
    timed = {row.name: row.latency for row in rows if isinstance(row.latency, float | int)}
    untimed = [row.name for row in rows if row.tokens and row.latency is None]
    if judge:
        rows = [*rows, SpendRow(f"{judge.name} (judge)", judge.tokens, judge.cost, judge.local)]
    columns = {
        "Contestant": lambda row: row.name,
        "Latency": lambda row: figures.seconds(timed.get(row.name)),
        "Tokens in": lambda row: _tokens(row, "input"),
        "Cached": lambda row: _tokens(row, "cached"),
        "Tokens out": lambda row: _tokens(row, "output"),
        "Reasoning": lambda row: _tokens(row, "reasoning"),
        "Cost": lambda row: figures.dollars(row.cost, local=row.local),
        "Per right answer": lambda row: (
            figures.dollars(row.cost_per_correct) if row.cost_per_correct else figures.MISSING
        ),
    }
    for header, part in (("Cached", "cached"), ("Reasoning", "reasoning")):
        if not any(row.tokens and getattr(row.tokens, part) for row in rows):
            del columns[header]
    if not timed:
        del columns["Latency"]
    if not any(row.cost_per_correct for row in rows):
        del columns["Per right answer"]
    notes = [
        note.format("" if len(names) > 2 and names == [*timed] else f" of {listed_briefly(names)}")
        for timing, note in _TIMING_NOTES.items()
        if (names := [row.name for row in rows if row.timing == timing and row.name in timed])
    ]
    if untimed:
        notes.append(f"Latency was not measured for {listed_briefly(untimed)}.")
    if unknown := [row.name for row in rows if row.cost is None]:
        notes.append(
            f"Podium has no price, or no token counts, for {listed_briefly(unknown)}. "
            "A price can be set in podium.yaml."
        )
    return table_of("What did it cost?", rows, columns, notes)


def _tokens(row: SpendRow, part: str) -> str:
    return f"{getattr(row.tokens, part):,}" if row.tokens else figures.MISSING
