"""What is kept about a tuned model. Users own these files, so every later version opens them."""

import datetime
from typing import Any

import msgspec

from podium.models.base import ModelInfo
from podium.records import Record, json_hash

FORMAT_VERSION = 1
# Of an hf/ base. Other parameters count only when the result plays.
_PARAMS_TRAINED_WITH = ("dtype", "tokenizer", "chat_template_kwargs")


class Recipe(Record, frozen=True):
    """How it is trained. What is None is left to the service."""

    epochs: int
    seed: int
    batch_size: int | None = None
    learning_rate: float | None = None
    lora_rank: int | None = None


class Task(Record, frozen=True):
    """All that decides the tuned model and how it plays."""

    base: ModelInfo
    recipe: Recipe
    # A hash of the training and validation conversations.
    examples: str
    params: dict[str, Any] = {}

    @property
    def is_hosted(self) -> bool:
        return self.base.provider != "hf"

    @property
    def training(self) -> dict[str, Any]:
        """What decides the weights, by the names that users know."""
        base, params = self.base, {} if self.is_hosted else self.params
        return {
            "examples": self.examples,
            "model": base.full_name,
            "endpoint": base.endpoint,
            "version": base.version,
            **{name: params.get(name) for name in _PARAMS_TRAINED_WITH},
            **msgspec.structs.asdict(self.recipe),
        }

    @property
    def digest(self) -> str:
        return json_hash(self, 12, order="sorted")


class Loss(Record, frozen=True):
    """Nats for each token of the answers."""

    step: int
    training: float | None = None
    validation: float | None = None


class Trained(Record, frozen=True):
    losses: tuple[Loss, ...] = ()
    trained_tokens: int | None = None
    # A service's names for the job and for the model that it made.
    job: str = ""
    model: str = ""


class TunedRecord(Record, frozen=True):
    format: int
    created: datetime.datetime
    podium_version: str
    task: Task
    # The task's digest when it was made, which names this version for good.
    id: str
    outcome: Trained
    # The question file's name.
    source: str
    # `Keys.question` of each question that it was trained on.
    trained_on: tuple[str, ...]
    validation_examples: int = 0
    split: str | None = None
    # For hf/: the name that opens exactly the base's weights, and their commit or fingerprint.
    weights: str = ""
    weights_version: str = ""
    # The seat whose `api` block led to the service. The block may hold secrets, so is not kept.
    api_of: str | None = None
    # Dollars; None if unknown.
    cost: float | None = None
    # `Keys.answered` and `Keys.words` of those questions that have them.
    answered: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    @property
    def learnt(self) -> set[str]:
        return {*self.trained_on, *self.answered, *self.words}
