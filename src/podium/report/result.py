"""What every contest's result has."""

import abc
import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from podium.engine.manifest import Manifest
from podium.engine.spend import Spend, Tokens
from podium.errors import missing_extra
from podium.records import Failure
from podium.report.tables import Table
from podium.text import count_of

if TYPE_CHECKING:
    import pandas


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

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        paths = {"run": str(self.run), "report": self.report and str(self.report)}
        return dataclasses.asdict(self) | paths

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
        f"not scored ({cause}). {examples[cause]}"
        for cause, count in sorted(Counter(failure.cause for failure in failures).items())
    ]


def total_of(costs: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    costs = list(costs)
    return None if None in costs else sum(filter(None, costs), 0.0)


def data_frame(rows: list[dict[str, Any]]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise missing_extra("to_pandas()", "pandas") from None
    return pandas.DataFrame(rows)
