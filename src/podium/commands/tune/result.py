"""What tuning returns. These fields are also the keys of `--json`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from podium.engine.folder import REPORT_NAME
from podium.report import figures
from podium.report.result import RunResult, data_frame
from podium.report.tables import Table, table_of
from podium.text import count_of
from podium.tuning.record import Loss, Recipe
from podium.tuning.store import Tuned

if TYPE_CHECKING:
    import pandas

_MOST_ROWS = 5


@dataclass(frozen=True, repr=False)
class TuneResult(RunResult):
    """`run` is the tuned model's folder."""

    name: str
    # None until it is complete.
    version: int | None
    base: str
    source: str
    examples: int
    validation_examples: int
    split: str | None
    recipe: Recipe
    local: bool
    trained_tokens: int | None = None
    losses: tuple[Loss, ...] = ()
    # A service's names for the job and for the model that it made.
    job: str | None = None
    model: str | None = None

    def describe(self) -> str:
        recipe = self.recipe
        named = {
            "split": self.split,
            "batch size": recipe.batch_size,
            "learning rate": recipe.learning_rate,
            "LoRA rank": recipe.lora_rank,
        }
        settings = [f"{name} {value}" for name, value in named.items() if value]
        return (
            f"{self.base}, on {count_of(self.examples, 'question')} from {self.source}: "
            f"{', '.join([count_of(recipe.epochs, 'epoch'), *settings])}."
        )

    def tables(self) -> list[Table]:
        if not self.complete:
            return []
        tokens = figures.MISSING if self.trained_tokens is None else f"{self.trained_tokens:,}"
        row = [f"{self.name}@{self.version}", tokens, figures.dollars(self.cost, local=self.local)]
        notes = ["Give --training-price to see the cost."] if self.cost is None else []
        cost = Table("Cost", ["Model", "Tokens", "Cost"], [row], notes)
        return [self._loss_table(), cost] if self.losses else [cost]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"losses": [asdict(loss) for loss in self.losses]}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each step's losses."""
        return data_frame(self, "losses", ["losses"], list)

    def _loss_table(self) -> Table:
        def shown(loss: float | None) -> str:
            return figures.MISSING if loss is None else f"{loss:.3f}"

        notes = ["Training loss is the mean since the row above."]
        if self.validation_examples:
            others = count_of(self.validation_examples, "question")
            notes.append(f"Validation loss is on {others} that it was not trained on.")
        columns = {
            "Step": lambda loss: f"{loss.step:,}",
            "Training": lambda loss: shown(loss.training),
            "Validation": lambda loss: shown(loss.validation),
        }
        return table_of("Loss", milestones(self.losses), columns, notes)


def milestones(losses: tuple[Loss, ...]) -> list[Loss]:
    """A few steps, each with the mean training loss since the one before."""
    marks = [loss for loss in losses[:-1] if loss.validation is not None] or list(losses[:-1])
    marks = [*marks[:: -(-len(marks) // _MOST_ROWS) or 1], losses[-1]]
    rows, before = [], -1
    for mark in marks:
        since = [x.training for x in losses if before < x.step <= mark.step]
        known = [loss for loss in since if loss is not None]
        rows.append(Loss(mark.step, sum(known) / len(known) if known else None, mark.validation))
        before = mark.step
    return rows


def summarize(tuned: Tuned) -> TuneResult:
    record, outcome = tuned.record, tuned.record.outcome
    checked = [loss.validation for loss in outcome.losses if loss.validation is not None]
    trend, warnings = "", []
    if len(checked) > 1:
        trend = f" Validation loss went from {checked[0]:.2f} to {checked[-1]:.2f}."
        if checked[-1] > 1.1 * min(checked):
            warnings.append(
                f"Validation loss was lowest, at {min(checked):.2f}, before the end. "
                "Fewer --epochs or more questions may give a better model."
            )
    if record.task.base.provider == "azure" or "azure.com" in record.task.base.endpoint:
        warnings.append(
            f"Azure answers only once {outcome.model} is deployed. If the deployment gets another "
            "name, give the seat `params: {model: DEPLOYMENT}` in podium.yaml."
        )
    report = tuned.folder / REPORT_NAME
    return TuneResult(
        run=tuned.folder,
        complete=True,
        finding=f"{tuned.label} is ready to play as -m {tuned.name}.{trend}",
        warnings=warnings,
        judge=None,
        cost=record.cost,
        report=report if report.is_file() else None,
        name=tuned.name,
        version=tuned.version,
        base=record.task.base.full_name,
        source=record.source,
        examples=len(record.trained_on),
        validation_examples=record.validation_examples,
        split=record.split,
        recipe=record.task.recipe,
        local=record.task.base.local,
        trained_tokens=outcome.trained_tokens,
        losses=outcome.losses,
        job=outcome.job or None,
        model=outcome.model or None,
    )
