"""The settings of `podium rank`, and which of them go together."""

from collections.abc import Set
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from podium.contests.rank import triplets
from podium.contests.rank.analysis import FEWEST_RESAMPLES
from podium.contests.rank.answers import FEWEST_MODELS
from podium.contests.rank.methods import TRIPLET_METHODS, RankMethod
from podium.contests.rank.setup import Scenario
from podium.contests.rank.similarity import MEASURES
from podium.errors import InputError
from podium.models.function import function_name, import_function
from podium.questions.answer_columns import ANSWER_ROLES
from podium.questions.prompt_files import PROMPT_ROLES
from podium.settings import shared
from podium.settings.base import Group, Settings, setting, switch
from podium.settings.shared import FREE, GROWS, RunSettings, SeatSettings, column_roles

MOST_SIMULATED_MODELS, MOST_SIMULATED_PROMPTS = 50, 5000
_ROLES = tuple(dict.fromkeys([*ANSWER_ROLES, *PROMPT_ROLES]))
# Settings that only mean something beside another.
_NEEDS = {
    **dict.fromkeys(["trials", "contestants", "accuracies", "options"], "simulate"),
    **dict.fromkeys(["final_answer", "system", "raw", *shared.Sampling.model_fields], "prompts"),
}
# A file's path, or its contents as Python values.
Given: TypeAlias = Any


def _evaluator(value: Any) -> Any:
    if callable(value):
        return triplets.measure_of(value) or value
    if value is None or value in MEASURES or (isinstance(value, str) and ":" in value):
        return value
    raise ValueError("should be equality, rouge, overlap or module:function")


def _resamples(count: int) -> int:
    if 0 < count < FEWEST_RESAMPLES:
        raise ValueError(f"should be 0, or at least {FEWEST_RESAMPLES} for a 95% range")
    return count


def _accuracies(given: Any) -> list[float]:
    try:
        values = sorted(map(float, given.split(",") if isinstance(given, str) else np.ravel(given)))
    except (TypeError, ValueError):
        values = []
    if not (values and all(0 <= value <= 1 for value in values)):
        raise ValueError("should be numbers from 0 to 1, as in 0.5,0.7,0.9")
    if len(values) > MOST_SIMULATED_MODELS:
        raise ValueError(f"should have at most {MOST_SIMULATED_MODELS} numbers")
    if round(values[-1] - (values[0] if len(values) > 1 else 0), 6) < 0.001:
        raise ValueError("should set the best model 0.001 or more above the worst")
    return values


def _file_or_values(value: Any) -> Any:
    # A set has no order, and a frame would be read as the names of its columns.
    is_listed = hasattr(value, "__len__") and not isinstance(value, Set | bytes)
    if value is None or isinstance(value, Path) or (is_listed and getattr(value, "ndim", 1) == 1):
        return value
    raise ValueError("should be a file's path, a list, a dict or one column of a frame")


# How answers are ranked may change, since that asks nothing.
_free = partial(setting, on_continuing=FREE)
_method = partial(_free, group=Group.RULES)
_known = partial(_free, None, group=Group.GRADING)
FileOrValues = Annotated[Given, AfterValidator(_file_or_values)]


class _Source(Settings):
    file: Any = shared.argument(
        None,
        "FILE|RUN",
        "A table with a row for each prompt and a column for each model, or a quiz run.",
        keyword="answers",
    )


class RankSettings(RunSettings, SeatSettings, _Source):
    prompts: FileOrValues = _free(
        None, "FILE", "Collect the answers first: ask -m these prompts.", may_be_path=True
    )
    n: int | None = setting(
        None,
        "N",
        "Ask a sample of the prompts, or simulate this many.",
        gt=0,
        flags=("-n",),
        on_continuing=GROWS,
    )
    final_answer: bool = switch("Ask for a last line with only the answer.", group=Group.PROMPT)
    columns: Annotated[dict[str, Any] | None, column_roles(_ROLES)] = shared.columns(
        "As in id=Key,prompt=2,label=Gold,models=a+b+c."
    )
    sheet: shared.SheetName
    encoding: shared.Encoding
    method: RankMethod | None = _method(
        None, "M", "latent, full, greedy or majority. Default: by the answers' kind."
    )
    evaluator: Annotated[Any, AfterValidator(_evaluator)] = _method(
        None, "NAME", "For full and greedy: equality, rouge, overlap or module:function."
    )
    noise: float = _method(
        0.0, "P", "Flip the evaluator's verdicts with this probability.", ge=0, le=1
    )
    bootstrap: Annotated[int, Field(ge=0, le=10_000), AfterValidator(_resamples)] | None = _method(
        None, "N", "Resamples for the ranges. Default: 200; 0 for none."
    )
    simulate: bool = _method(False, "", "Test the methods on models of known accuracy.")
    trials: int | None = _method(
        None, "N", "Simulations of each setting. Default: 20.", ge=1, le=10_000
    )
    contestants: int | None = _method(
        None, "N", "Models to simulate. Default: 8.", ge=FEWEST_MODELS, le=MOST_SIMULATED_MODELS
    )
    accuracies: Annotated[list[float], BeforeValidator(_accuracies)] | None = _method(
        None,
        "A,B,…",
        "Each simulated model's; or the worst and the best; or the best.",
        accepts="float | str | Sequence[float] | None",
    )
    options: int | None = _method(
        None, "N", "Options in a simulated question. Default: 4.", ge=2, le=26
    )
    suggest: int | None = _known("N", "Write the N rows most worth labelling to a CSV.", gt=0)
    labels: FileOrValues = _known(
        "FILE", "Right answers for some rows, such as that CSV.", may_be_path=True
    )
    truth: FileOrValues = _known(
        "FILE", "Each model's true score, to measure the ranking.", may_be_path=True
    )
    top_k: int | None = _known("K", "The k of MAP@k.", gt=0)

    def check_together(self) -> None:
        """A setting that would do nothing is refused, and not ignored."""
        if (self.file is not None) + (self.prompts is not None) + self.simulate != 1:
            raise InputError(
                "Give one thing to rank: a file of answers or a run, "
                "or --prompts FILE with -m MODEL, or --simulate."
            )
        if self.models and self.prompts is None:
            raise InputError(
                "-m needs --prompts FILE, to collect answers. To rank some of a file's columns, "
                "use --columns models=NAME+NAME+NAME."
            )
        if self.n and self.file is not None:
            raise InputError("-n needs --prompts or --simulate.")
        for name, needed in _NEEDS.items():
            if self._is_set(name) and not self._is_set(needed):
                raise InputError(f"{self.flags_of(name)[0]} needs --{needed}.")
        if self.method and self.method not in TRIPLET_METHODS:
            # The majority of equal answers, or of bigrams, is a choice worth having.
            is_usable = self.method == "majority" and self.evaluator in MEASURES
            if self.noise or (self.evaluator and not is_usable):
                flag = "--noise" if self.noise else "That --evaluator"
                raise InputError(f"{flag} is for --method full or greedy, not {self.method}.")

    def scenario(self) -> Scenario:
        given: dict[str, Any] = {
            "models": self.contestants,
            "prompts": self.n,
            "options": self.options,
        }
        if (self.n or 0) > MOST_SIMULATED_PROMPTS:
            raise InputError(f"A simulation has at most {MOST_SIMULATED_PROMPTS:,} prompts (-n).")
        if own := self.accuracies:
            given["accuracy"] = own[-1]
            if len(own) > 1:
                given["shares"] = tuple(accuracy / own[-1] for accuracy in own)
            if len(own) > 2:
                if self.contestants not in (None, len(own)):
                    raise InputError(
                        f"There are {len(own)} accuracies for {self.contestants} contestants. "
                        "Give one for each, or only the worst and the best."
                    )
                given["models"] = len(own)
        return Scenario(**{name: value for name, value in given.items() if value})

    @property
    def evaluator_name(self) -> str | None:
        return function_name(self.evaluator) if callable(self.evaluator) else self.evaluator

    def own_evaluator(self) -> triplets.Evaluator | None:
        if self.evaluator is None or self.evaluator in MEASURES:
            return None
        return self.evaluator if callable(self.evaluator) else load_evaluator(self.evaluator)

    def _is_set(self, name: str) -> bool:
        return getattr(self, name) is not None and getattr(self, name) is not False


def load_evaluator(reference: str) -> triplets.Evaluator:
    try:
        return import_function(reference.removeprefix("python/"))
    except InputError as error:
        raise InputError(f"--evaluator: {str(error).replace('python/', '')}") from error
