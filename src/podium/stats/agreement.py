"""How well a judge's verdicts agree with labels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from podium.stats.intervals import Interval, wilson


@dataclass(frozen=True)
class Share:
    count: int
    n: int
    # None if n is 0.
    rate: float | None
    ci: Interval

    @classmethod
    def of(cls, count: int, n: int) -> "Share":
        return cls(count, n, count / n if n else None, wilson(count / max(n, 1), n))


@dataclass(frozen=True)
class Confusion:
    """Positive means that the judge said right; true, that the label agrees."""

    true_positive: int
    false_positive: int
    false_negative: int
    true_negative: int

    @classmethod
    def of(cls, verdicts_and_labels: Iterable[tuple[bool, bool]]) -> "Confusion":
        seen = Counter(verdicts_and_labels)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])

    @property
    def n(self) -> int:
        return self.true_positive + self.false_positive + self.false_negative + self.true_negative

    @property
    def agreement(self) -> Share:
        return Share.of(self.true_positive + self.true_negative, self.n)

    @property
    def false_accepts(self) -> Share:
        """Of the replies labelled wrong, those that the judge called right."""
        return Share.of(self.false_positive, self.false_positive + self.true_negative)

    @property
    def false_rejects(self) -> Share:
        """Of the replies labelled right, those that the judge called wrong."""
        return Share.of(self.false_negative, self.false_negative + self.true_positive)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa. None where chance alone would agree on every row."""
        judged = self.true_positive + self.false_positive
        labelled = self.true_positive + self.false_negative
        by_chance = judged * labelled + (self.n - judged) * (self.n - labelled)
        room = self.n**2 - by_chance
        return (self.n * self.agreement.count - by_chance) / room if room else None
