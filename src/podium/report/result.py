"""What every contest's result has."""

import abc
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from podium.engine.manifest import Manifest
from podium.engine.spend import Spend, Tokens
from podium.errors import InputError, missing_extra
from podium.records import Failure
from podium.report.answers import REDACTED
from podium.report.headline import Headline
from podium.report.tables import Heatmap, Table
from podium.text import count_of

if TYPE_CHECKING:
    import pandas

_CUT_OFF_WARNING_SHARE = 0.05
# Text as repr() writes it.
_QUOTED = re.compile(r"""(?<=\s)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


@dataclass(frozen=True)
class JudgeSpend:
    name: str
    calls: int
    tokens: Tokens | None
    cost: float | None
    local: bool


@dataclass(frozen=True, repr=False)
class RunResult(abc.ABC):
    run: Path
    # False if resuming would ask anything more.
    complete: bool
    # The outcome in one plain sentence.
    finding: str
    warnings: list[str]
    judge: JudgeSpend | None
    # Dollars for the whole run; None if any part is unknown.
    cost: float | None
    report: Path | None

    @abc.abstractmethod
    def describe(self) -> str:
        """What was played, in one line."""

    @abc.abstractmethod
    def tables(self) -> list[Table]:
        """What the terminal and the report show."""

    def headline(self) -> Headline:
        """Its column in a scorecard."""
        return Headline("", {})

    def answer_rows(self) -> list[dict[str, Any]]:
        """A row for each answer or move, read from the run. See `report.answers`."""
        return []

    def redacted(self) -> Self:
        """Without any text of a question, an answer or a reply."""
        return replace(self, warnings=without_quotes(self.warnings))

    def heatmaps(self) -> list[Heatmap]:
        """What the terminal shows ahead of the tables."""
        return []

    def files(self) -> dict[str, Path]:
        """What a person would open next."""
        return {"Report": self.report} if self.report else {"Run": self.run}

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return dict(msgspec.to_builtins(self, enc_hook=str))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.run}: {self.finding}>"


def judge_spend(manifest: Manifest, spends: dict[tuple[str, str], Spend]) -> JudgeSpend | None:
    if manifest.judge is None:
        return None
    spend = spends["judge", manifest.judge.name]
    return JudgeSpend(manifest.judge.name, spend.calls, spend.tokens, spend.cost, spend.local)


def failure_warnings(who: str, failures: Sequence[Failure]) -> list[str]:
    """One for each cause, with an example."""
    examples = {failure.cause: failure.message for failure in failures}
    return [
        f"{who}: {count_of(count, 'answer')} failed and {'was' if count == 1 else 'were'} "
        f"not scored ({cause}).\n{examples[cause]}".rstrip()
        for cause, count in sorted(Counter(failure.cause for failure in failures).items())
    ]


def without_quotes(warnings: Iterable[str]) -> list[str]:
    """What a service or a model said, which may be private, is in quotes or on later lines."""
    return [_QUOTED.sub(REDACTED, warning.partition("\n")[0]) for warning in warnings]


def total_of(costs: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    costs = list(costs)
    return None if None in costs else sum(filter(None, costs), 0.0)


def cut_off_warnings(name: str, no_answer_causes: Mapping[str, int], scored: int) -> list[str]:
    cut_off = no_answer_causes.get("cut off", 0)
    if cut_off <= _CUT_OFF_WARNING_SHARE * scored:
        return []
    return [
        f"{cut_off:,} of {name}'s {scored:,} replies were cut off, and count as no answer. "
        "A higher --max-tokens gives it more room."
    ]


def data_frame(
    result: RunResult, table: str, own: Sequence[str], answers: Callable[[], list[dict[str, Any]]]
) -> "pandas.DataFrame":
    """One of the result's `own` lists, or its answers, which are read from the run."""
    if table not in (*own, "answers"):
        raise InputError(f"to_pandas() takes {', '.join(own)} or answers, not {table!r}.")
    try:
        import pandas
    except ImportError:
        raise missing_extra("to_pandas()", "pandas") from None
    return pandas.DataFrame(answers() if table == "answers" else result.to_dict()[table])
