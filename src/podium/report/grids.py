"""Shaded tables that set the contestants against each other, and against categories."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from podium.report import figures
from podium.report.answers import AnswerRow
from podium.stats.pairs import Pair
from podium.text import count_of

_MOST_CATEGORIES = 15
_MOST_LABELS = 12
_SMALLEST_CATEGORY = 2
# With more, a matrix numbers its columns, since names would push most of them off the page.
_MOST_HEADER_TEXT = 80


@dataclass(frozen=True)
class Cell:
    text: str = ""
    # From -1 to 1: how strongly it is coloured, and whether as a loss or a gain.
    shade: float = 0.0
    hint: str = ""
    detail: str = ""
    # Two seats, if a click leads to where they differ.
    pair: tuple[str, str] | None = None


@dataclass(frozen=True)
class Grid:
    title: str
    headers: list[str]
    rows: list[tuple[str, list[Cell]]]
    note: str


def pairs_grid(
    names: Sequence[str], pairs: Sequence[Pair], gap: Callable[[float | None], str] = figures.points
) -> Grid | None:
    """Two contestants need no matrix."""
    if len(names) < 3 or not pairs:
        return None
    cells, pairs = {}, [pair.at_best_known() for pair in pairs]
    for pair in (*pairs, *(pair.reversed() for pair in pairs)):
        shade = (0.7 if (pair.diff or 0) > 0 else -0.7) if pair.significant else 0.0
        hint = f"{' to '.join(map(gap, pair.ci))}; p {figures.p_value(pair.p)}; n {pair.n:,}"
        text = gap(pair.diff) + "*" * pair.significant
        cells[pair.a, pair.b] = Cell(text, shade, hint, pair=(pair.a, pair.b))
    headers = labels = list(names)
    if sum(map(len, names)) > _MOST_HEADER_TEXT:
        headers = [str(place) for place, _ in enumerate(names, 1)]
        labels = [f"{place}.\N{NO-BREAK SPACE}{name}" for place, name in enumerate(names, 1)]
    rows = [[cells.get((a, b), Cell()) for b in names] for a in names]
    return Grid(
        "Everyone against everyone",
        headers,
        list(zip(labels, rows, strict=True)),
        "The row's lead over the column. A star and a colour mark a gap that is real.",
    )


def confusion_grid(name: str, given: Mapping[str, Mapping[str, int]]) -> Grid | None:
    """With many labels, those that are most often mixed up, and the rest together."""
    mixups = Counter(
        {
            (right, said): n
            for right, row in given.items()
            for said, n in row.items()
            if said and said != right
        }
    )
    if not mixups:
        return None
    every = sorted({*given, *(said for _, said in mixups)})
    worst = dict.fromkeys([*(label for pair, _ in mixups.most_common() for label in pair), *every])
    shown = every if len(every) <= _MOST_LABELS else list(worst)[:_MOST_LABELS]
    rest = (
        {count_of(len(every) - len(shown), "other"): set(every) - set(shown)}
        if shown != every
        else {}
    )
    is_wide = sum(map(len, shown)) > _MOST_HEADER_TEXT
    headers = [str(n) if is_wide else label for n, label in enumerate(shown, 1)]
    parts = [*({label} for label in shown), *rest.values(), {""}]
    rows = []
    for header, label in zip(headers, shown, strict=True):
        row = given.get(label, {})
        counts = [sum(row.get(said, 0) for said in part) for part in parts]
        shades = [
            n / (sum(counts) or 1) * (1 if label in part else -1)
            for n, part in zip(counts, parts, strict=True)
        ]
        cells = [
            Cell(f"{n:,}" if n else "", shade) for n, shade in zip(counts, shades, strict=True)
        ]
        words = label.replace("_", " ")  # So that a long one can be wrapped.
        rows.append((f"{header}.\N{NO-BREAK SPACE}{words}" if is_wide else label, cells))
    note = "A row for each right label, and a column for each label given."
    if rest:
        note += f" These {len(shown)} of the {len(every):,} are the most mixed up; --json has all."
    return Grid(f"Labels given by {name}", [*headers, *rest, "No label"], rows, note)


def category_grid(names: Sequence[str], answers: Iterable[AnswerRow]) -> Grid | None:
    """The largest categories, and the rest together."""
    outcomes: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    questions, scored = defaultdict(set), defaultdict(set)
    credit: defaultdict[tuple[str, str], float] = defaultdict(float)
    for answer in answers:
        category = answer.get("category") or "No category"
        outcomes[category][answer["contestant"], answer["outcome"]] += 1
        credit[category, answer["contestant"]] += (
            answer.get("score") or answer["outcome"] == "right"
        )
        questions[category].add(answer["question_id"])
        if answer["outcome"] != "failed":
            scored[category, answer["contestant"]].add(answer["question_id"])
    by_size = sorted(questions, key=lambda category: (-len(questions[category]), category))
    shown = [c for c in by_size[:_MOST_CATEGORIES] if len(questions[c]) >= _SMALLEST_CATEGORY]
    if len(shown) < 2:
        return None
    groups = [(category, [category]) for category in shown]
    if rest := by_size[len(shown) :]:
        groups.append((count_of(len(rest), "other category", "other categories"), rest))
    rows = []
    for label, categories in groups:
        counts: Counter[tuple[str, str]] = Counter()
        for category in categories:
            counts.update(outcomes[category])
        size = sum(len(questions[category]) for category in categories)
        seen = {name: sum(len(scored[c, name]) for c in categories) for name in names}
        cells = [
            _accuracy(counts, name, sum(credit[c, name] for c in categories), seen[name], size)
            for name in names
        ]
        rows.append((label, [Cell(f"{size:,}"), *cells]))
    note = "Accuracy, untested: among many small groups, some gaps will be chance."
    return Grid("By category", ["Questions", *names], rows, note)


def _accuracy(
    counts: Counter[tuple[str, str]], name: str, right: float, seen: int, questions: int
) -> Cell:
    scored = counts[name, "right"] + counts[name, "wrong"] + counts[name, "no_answer"]
    if not scored:
        return Cell(figures.MISSING)
    # A seat that was dropped, or whose calls failed, has fewer than the row says.
    detail = f"of {seen:,}" if seen < questions else ""
    return Cell(f"{right / scored:.0%}", right / scored, f"{right:,.6g} of {scored:,}", detail)
