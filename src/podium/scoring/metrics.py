"""What is shown beside a contestant's mean score: macro-F1, each field, each check and so on."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from podium.records import Question, Score, content_id
from podium.report import figures
from podium.report.tables import Table
from podium.scoring.label import LabelReader
from podium.scoring.panel import Scoring
from podium.stats.classes import NO_LABEL, macro_f1
from podium.stats.intervals import Interval
from podium.stats.passes import pass_rates
from podium.stats.tally import Groups
from podium.text import short_names

_TITLES = {
    "macro_f1": "Macro-F1",
    "majority_baseline": "Always the commonest label",
    "exact_match": "Exact matches",
    "valid": "Valid replies",
    "no_call": "No call",
    "unwanted_call": "A call where none was wanted",
    "wrong_tool": "Wrong tool",
    "wrong_argument": "Wrong argument",
    "invalid_json": "Invalid JSON",
    "micro_f1": "Micro-F1",
    "micro_f1_on_key_fields": "Micro-F1, invented fields aside",
}
_MOST_ROWS = 25
_MOST_MIXUPS = 3


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """These fields are also keys of `--json`."""

    metrics: dict[str, float] = field(default_factory=dict)
    metric_intervals: dict[str, Interval] = field(default_factory=dict)
    # By the right label, how often each was given. "" stands for a reply that named none.
    labels_given: dict[str, dict[str, int]] = field(default_factory=dict)


def metrics_of(
    scored: Sequence[tuple[Question, Score]], scoring: Scoring, groups: Groups
) -> Metrics:
    if not scored:
        return Metrics()
    values, counts = defaultdict(list), Counter[str]()
    for _, score in scored:
        counts.update(score.counts)
        for name, value in score.parts.items():
            values[name].append(value)
    # No judge or function saw these, so they have no parts of their own.
    blank = [0.0] * sum(bool(score.no_answer) and not score.parts for _, score in scored)
    found = {name: fmean([*own, *blank]) for name, own in values.items()}
    found |= {n: len(own) / len(scored) for n, own in values.items() if n.startswith("errors of ")}
    if total := counts["expected"] + counts["given"]:
        found["micro_f1"] = 2 * counts["matched"] / (total + counts["invented"])
        if scoring.scorers[0] == "json":
            found["micro_f1_on_key_fields"] = 2 * counts["matched"] / total
    if scoring.scorers[0] == "code":
        found |= pass_rates((content_id(q.id), bool(s.correct)) for q, s in scored)
    if scoring.scorers[0] != "label":
        return Metrics(metrics=found)
    reader = LabelReader(scoring.labels)
    given = [
        (
            groups.of(content_id(q.id)),
            s.extracted if s.correct else reader.exactly(q.answers[0]) or q.answers[0],
            s.extracted,
        )
        for q, s in scored
    ]
    table: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for _, right, said in given:
        table[right][said] += 1
    value, interval = macro_f1(given)
    found |= {
        "macro_f1": value,
        "majority_baseline": max(row.total() for row in table.values()) / len(given),
    }
    by_label = {right: dict(table[right].most_common()) for right in sorted(table)}
    return Metrics(metrics=found, metric_intervals={"macro_f1": interval}, labels_given=by_label)


def without_text(own: Metrics) -> Metrics:
    """Labels, checks and criteria are the user's own words, and may give answers away."""
    kept = {
        f"{name.partition(':')[0]}: {hashlib.sha256(name.encode()).hexdigest()[:4]}"
        if ": " in name
        else name: value
        for name, value in own.metrics.items()
    }
    return Metrics(metrics=kept, metric_intervals=own.metric_intervals)


def metric_tables(seats: Mapping[str, Metrics]) -> list[Table]:
    """A row for each measure or for each seat, whichever makes the narrower table."""
    names = list(dict.fromkeys(name for own in seats.values() for name in own.metrics))
    names.sort(
        key=lambda name: (
            list(_TITLES).index(name) if name in _TITLES else len(_TITLES),
            ":" in name,
        )
    )

    def cell(own: Metrics, name: str) -> str:
        value, interval = own.metrics.get(name), own.metric_intervals.get(name)
        if any(not 0 <= other.metrics.get(name, 0) <= 1 for other in seats.values()):
            return figures.MISSING if value is None else f"{value:,.4g}"
        return figures.percent(value) + (
            f" ({figures.percent_range(interval)})" if interval else ""
        )

    short = short_names(tuple(names[:_MOST_ROWS]), 70)
    rows = [
        [_TITLES.get(n, short[n]), *(cell(own, n) for own in seats.values())]
        for n in names[:_MOST_ROWS]
    ]
    notes = [f"{len(names) - _MOST_ROWS:,} more are in --json."] * (len(names) > _MOST_ROWS)
    grid = [["Measure", *seats], *rows]
    if len(seats) > 3 and sum(len(row[0]) for row in rows) < sum(len(seat) + 8 for seat in seats):
        grid = [list(column) for column in zip(["Contestant", *seats], *rows, strict=True)]
    tables = [Table("In detail", grid[0], grid[1:], notes)] if rows else []
    mixups = [[seat, *row] for seat, own in seats.items() for row in _mixups(own.labels_given)]
    headers = ["Contestant", "Right label", "Taken for", "Times"]
    return tables + [Table("Commonest mix-ups", headers, mixups, text_columns=3)] * bool(mixups)


def _mixups(given: Mapping[str, Mapping[str, int]]) -> Iterable[list[str]]:
    wrong = Counter(
        {
            (right, said): n
            for right, row in given.items()
            for said, n in row.items()
            if said not in (right, NO_LABEL)
        }
    )
    for (right, said), n in wrong.most_common(_MOST_MIXUPS):
        yield [
            right,
            said,
            f"{n:,} of {sum(given[right].values()):,}",
        ]
