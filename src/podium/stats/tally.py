"""One contestant's outcomes, question by question."""

import math
from collections import Counter
from dataclasses import dataclass, field

from podium.stats.intervals import Interval, effective_size, standard_error, wilson


@dataclass
class Tally:
    """Answers to one question are not independent, so every figure here groups them."""

    # Partial credit counts as that share of a right answer.
    right: dict[str, float] = field(default_factory=dict)
    scored: Counter[str] = field(default_factory=Counter)
    # Replies that the judge gave no verdict on.
    undecided: Counter[str] = field(default_factory=Counter)

    def add(self, question: str, correct: float | None) -> None:
        if correct is None:
            self.undecided[question] += 1
        else:
            self.scored[question] += 1
            self.right[question] = self.right.get(question, 0) + correct

    @property
    def accuracy(self) -> float | None:
        return math.fsum(self.right.values()) / self.scored.total() if self.scored else None

    @property
    def has_repeats(self) -> bool:
        return self.scored.total() > len(self.scored)

    def uncertainty(self) -> tuple[Interval, float | None]:
        """The accuracy's 95% interval and standard error."""
        size = effective_size([(self.right[key], n) for key, n in self.scored.items()])
        accuracy = self.accuracy
        error = None if accuracy is None else standard_error(accuracy, size)
        return wilson(accuracy or 0.0, size), error

    def shares(self) -> dict[str, float]:
        return {question: self.right[question] / n for question, n in self.scored.items()}

    def supposing(self, correct: bool) -> "Tally":
        """As it would be if every missing verdict went one way."""
        scored = self.scored + self.undecided
        return Tally(
            {q: self.right.get(q, 0) + correct * self.undecided[q] for q in scored}, scored
        )
