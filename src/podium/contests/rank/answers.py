"""The answers to be ranked, as text and as numbers."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import numpy.typing as npt

from podium.contests.rank import kinds
from podium.contests.rank.spellings import as_in_row
from podium.errors import InputError
from podium.text import count_of, listed

Codes = npt.NDArray[np.int64]
EMPTY = -1
FEWEST_MODELS, MOST_MODELS = 3, 200
# Rows times pairs of models: each takes a number in memory.
MOST_COMPARISONS = 100_000_000


class Answers:
    """A row for each prompt and a column for each model. `labels` are by the row's position."""

    def __init__(
        self,
        models: Sequence[str],
        rows: Sequence[Sequence[str]],
        labels: Mapping[int, str] | None = None,
    ) -> None:
        check_shape(models, len(rows))
        self.models = list(models)
        self.rows = rows
        self.labels = dict(labels or {})

    @cached_property
    def codes(self) -> Codes:
        """Equal answers have equal numbers."""
        known = {"": EMPTY}
        flat = [known.setdefault(cell, len(known) - 1) for row in self.rows for cell in row]
        return np.array(flat, np.int64).reshape(len(self.rows), len(self.models))

    @cached_property
    def distinct(self) -> Codes:
        """How many different answers each row has."""
        steps = np.diff(np.sort(self.codes, axis=1), axis=1, prepend=EMPTY)
        return np.asarray(np.count_nonzero(steps, axis=1))

    @cached_property
    def is_labelled(self) -> npt.NDArray[np.bool_]:
        return np.isin(np.arange(len(self.rows)), list(self.labels))

    @cached_property
    def matches_label(self) -> npt.NDArray[np.bool_]:
        matches = np.zeros(self.codes.shape, np.bool_)
        for place, label in self.labels.items():
            row = self.rows[place]
            spelt = as_in_row(label, row)
            matches[place] = [cell == spelt for cell in row]
        return matches

    @cached_property
    def is_discrete(self) -> bool:
        return kinds.is_discrete(self.rows)


def check_shape(models: Sequence[str], rows: int) -> None:
    if len(models) < FEWEST_MODELS:
        found = f"there {'is' if len(models) == 1 else 'are'} {len(models)}"
        raise InputError(
            "Ranking with no answer key needs at least three models, so that one can judge the "
            f"other two; {found}{': ' * bool(models)}{listed(list(models))}."
        )
    if len(models) > MOST_MODELS:
        raise InputError(
            f"There are {len(models):,} models, and at most {MOST_MODELS} can be ranked. "
            "Each model is a column, and each prompt a row."
        )
    if not rows:
        raise InputError("There are no rows of answers to rank.")
    most_rows = MOST_COMPARISONS // (len(models) * (len(models) - 1) // 2)
    if rows > most_rows:
        raise InputError(
            f"{count_of(len(models), 'model')} can be ranked on at most {most_rows:,} rows, "
            f"and there are {rows:,}. Use a sample of them."
        )
