"""One contestant's scores by question, and the groups of questions that stand or fall together."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from podium.records import Question, content_id
from podium.stats.intervals import (
    Interval,
    effective_size,
    ratio_margin,
    size_in_groups,
    standard_error,
    wilson,
)
from podium.stats.partial import Mean

if TYPE_CHECKING:
    from numpy import intp
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Groups:
    """Each group is one observation. A question that is in none is a group by itself."""

    # For each question that has company: the first question of its group.
    heads: Mapping[str, str] = field(default_factory=dict)
    noun: str = "group"

    def __bool__(self) -> bool:
        return bool(self.heads)

    def of(self, question: str) -> str:
        return self.heads.get(question, question)

    def count(self, questions: Iterable[str]) -> int:
        return len(set(map(self.of, questions)))

    def numbered(self, questions: Iterable[str]) -> "NDArray[intp] | None":
        """Each question's group, as a number."""
        import numpy as np

        return np.unique([*map(self.of, questions)], return_inverse=True)[1] if self else None

    def members(self) -> list[list[str]]:
        found: dict[str, list[str]] = {}
        for question, head in self.heads.items():
            found.setdefault(head, []).append(question)
        return list(found.values())

    @cached_property
    def largest(self) -> int:
        return max(map(len, self.members()), default=1)


NO_GROUPS = Groups()


def groups_of(questions: Iterable[Question]) -> Groups:
    return find_groups((content_id(q.id), q.group, q.context) for q in questions)


def find_groups(questions: Iterable[tuple[str, str, str]]) -> Groups:
    """From each question's id, group and context. What they all share sets none of them apart."""
    named: dict[str, tuple[str, str]] = {}
    for question, group, context in questions:
        named.setdefault(question, (group, context))
    has_groups, has_contexts = (len({one[at] for one in named.values()}) > 1 for at in (0, 1))
    members: dict[tuple[str, str], list[str]] = {}
    for question, (group, context) in named.items():
        if has_groups and group:
            members.setdefault(("group", group), []).append(question)
        elif has_contexts and context:
            members.setdefault(("passage", context), []).append(question)
    shared = {key: own for key, own in members.items() if len(own) > 1}
    heads = {question: own[0] for own in shared.values() for question in own}
    return Groups(heads, "group" if any(kind == "group" for kind, _ in shared) else "passage")


@dataclass
class Tally:
    """Answers to one question are not independent, so every figure here takes them together."""

    # Partial credit counts as that share of a right answer.
    right: dict[str, float] = field(default_factory=dict)
    scored: Counter[str] = field(default_factory=Counter)
    # Answers that were due and have no score, for whatever reason.
    unscored: Counter[str] = field(default_factory=Counter)
    # Some score is neither 0 nor 1.
    is_partial: bool = False
    # Unscored questions that count even if nobody was scored on them.
    open_questions: set[str] = field(default_factory=set)

    def add(self, question: str, score: float | None) -> None:
        if score is None:
            self.unscored[question] += 1
        else:
            self.scored[question] = self.scored.get(question, 0) + 1
            self.is_partial |= 0 < score < 1
            self.right[question] = self.right.get(question, 0) + score

    @property
    def accuracy(self) -> float | None:
        return math.fsum(self.right.values()) / self.scored.total() if self.scored else None

    @property
    def bounds(self) -> Interval:
        """The accuracy if every unscored answer were wrong, and if every one were right."""
        right, unscored = math.fsum(self.right.values()), self.unscored.total()
        due = self.scored.total() + unscored
        return (right / due, (right + unscored) / due) if due else (0.0, 1.0)

    @property
    def has_repeats(self) -> bool:
        return self.scored.total() > len(self.scored)

    def uncertainty(self, groups: Groups = NO_GROUPS) -> tuple[Interval, float | None]:
        """The accuracy's 95% interval and standard error."""
        by_question = [(self.right[key], n) for key, n in self.scored.items()]
        sums: defaultdict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        for question, n in self.scored.items() if groups else ():
            right, scored = sums[groups.of(question)]
            sums[groups.of(question)] = right + self.right[question], scored + n
        by_group, accuracy = list(sums.values()), self.accuracy
        if accuracy is None:
            return (0.0, 1.0), None
        if self.is_partial:
            means = [Mean.of_sums(own) for own in (by_question, by_group) if own]
            lows, highs = zip(*(mean.interval() for mean in means), strict=True)
            margin = ratio_margin(by_group) if len(by_group) > 1 else 0
            low, high = min(*lows, accuracy - margin), max(*highs, accuracy + margin)
            return (max(0.0, low), min(1.0, high)), max(mean.error for mean in means)
        size = effective_size(by_question)
        size = min(size, size_in_groups(by_group)) if by_group else size
        return wilson(accuracy, size), standard_error(accuracy, size)

    def shares(self) -> dict[str, float]:
        return {question: self.right[question] / n for question, n in self.scored.items()}

    def supposing(self, score: float) -> "Tally":
        """As it would be if each unscored answer had this score."""
        filled = Tally(dict(self.right), self.scored + self.unscored, is_partial=self.is_partial)
        for question, count in self.unscored.items():
            filled.right[question] = self.right.get(question, 0) + score * count
        return filled
