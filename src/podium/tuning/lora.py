"""Trains a LoRA adapter on this machine."""

import io
import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import peft
import torch

from podium.engine.folder import write_whole
from podium.errors import CallError, InputError, StorageError
from podium.models.hf import devices
from podium.models.hf.checkpoint import Checkpoint
from podium.models.hf.network import Network, load_tokenizer, load_weights
from podium.models.hf.options import read_options
from podium.seeds import derive_rng, derive_seed
from podium.text import shorten
from podium.tuning.examples import Example, Examples
from podium.tuning.progress import TuningProgress
from podium.tuning.record import Loss, Task, Trained
from podium.tuning.store import ADAPTER_NAME, STATE_NAME

logger = logging.getLogger("podium")

SAVE_EVERY_S = 20.0
_VALIDATIONS = 10
_WARM_UP_SHARE = 0.1
_NOT_LEARNT = -100


class Encoded(NamedTuple):
    tokens: list[int]
    # Where the answer begins. Only its tokens, and the end of the turn, count in the loss.
    start: int


def train(
    checkpoint: Checkpoint, task: Task, examples: Examples, folder: Path, progress: TuningProgress
) -> Trained:
    """Leave the adapter in `folder`. A checkpoint there is taken up where it stopped."""
    with torch.random.fork_rng(devices=[]):
        try:
            trainer = _Trainer(checkpoint, task, examples)
        except (InputError, CallError) as error:
            raise InputError(f"Cannot tune {task.base.name}: {error}") from None
        except Exception as error:  # Loaders and models' own code raise every kind.
            raise InputError(f"Cannot load {task.base.name}: {shorten(str(error), 400)}") from None
        return trainer.run(folder, progress)


def encode(example: Example, network: Network, arguments: dict[str, Any]) -> Encoded:
    """With the prompt's tokens exactly as a contest will send them."""
    if not network.end_tokens:
        raise InputError("It has no end token, so it could not learn to stop.")
    chat = network.chat
    answered = chat.prompt(example.prompt, arguments, (example.answer,))
    end = chat.end_of_turn(network.end_tokens, arguments)
    tokens = [*answered.tokens, *answered.replies[example.answer], end]
    if network.window and len(tokens) > network.window:
        raise InputError(
            f"The example from row {example.question.row} has {len(tokens):,} tokens, and the "
            f"model's window holds {network.window:,}. Shorten or remove it."
        )
    if max(tokens) >= network.vocabulary_size:
        raise InputError("The tokenizer has tokens that the model lacks. Set tokenizer to its own.")
    # What a template puts before an answer, such as an empty block of thoughts, is learnt too.
    asked = chat.prompt(example.prompt, arguments).tokens
    differences = (i for i, (a, b) in enumerate(zip(asked, tokens, strict=False)) if a != b)
    return Encoded(tokens, max(1, next(differences, len(asked))))


class _Trainer:
    def __init__(self, checkpoint: Checkpoint, task: Task, examples: Examples) -> None:
        recipe = self._recipe = task.recipe
        assert recipe.batch_size and recipe.learning_rate and recipe.lora_rank
        self._batch_size, self._peak_rate = recipe.batch_size, recipe.learning_rate
        # A batch is taken in smaller passes if memory runs out; the update stays the same.
        self._rows_per_pass = recipe.batch_size
        checkpoint.fetch()
        placement = devices.place(checkpoint)
        self._device = placement.device
        model = load_weights(checkpoint, placement)
        network = self._network = Network(model, load_tokenizer(checkpoint), placement, "")
        arguments = read_options(task.params).chat_template_kwargs
        self._training = [encode(one, network, arguments) for one in examples.training]
        self._validation = [encode(one, network, arguments) for one in examples.validation]
        self._steps_per_epoch = math.ceil(len(self._training) / recipe.batch_size)
        self._steps = self._steps_per_epoch * recipe.epochs
        torch.manual_seed(derive_seed(recipe.seed, "tune/adapter"))
        lora = peft.LoraConfig(
            r=recipe.lora_rank,
            lora_alpha=2 * recipe.lora_rank,
            target_modules="all-linear",
            # GPT-2 and its kin store their weights transposed.
            fan_in_fan_out=any(type(part).__name__ == "Conv1D" for part in model.modules()),
        )
        # With dropout off, a step depends on nothing but the weights and its examples.
        self._model: Any = peft.get_peft_model(model, lora).to(self._device).eval()
        self._weights = {n: w for n, w in self._model.named_parameters() if w.requires_grad}
        self._optimizer = torch.optim.AdamW(self._weights.values(), weight_decay=0.0)

    def run(self, folder: Path, progress: TuningProgress) -> Trained:
        progress.stage = f"Training on {self._device}"
        losses = self._restore(folder / STATE_NAME) or [Loss(0, None, self._validate())]
        progress.losses = losses
        progress.reach(losses[-1].step, self._steps)
        saved = time.monotonic()
        for step in range(losses[-1].step + 1, self._steps + 1):
            training = self._learn(step)
            is_due = step % math.ceil(self._steps / _VALIDATIONS) == 0 or step == self._steps
            losses.append(Loss(step, training, self._validate() if is_due else None))
            progress.reach(step, self._steps)
            if time.monotonic() - saved >= SAVE_EVERY_S:
                self._save(folder / STATE_NAME, losses)
                saved = time.monotonic()
        try:
            # The default would ask the Hub whether the vocabulary has changed.
            self._model.save_pretrained(folder / ADAPTER_NAME, save_embedding_layers=False)
        except Exception as error:  # safetensors has its own kind for a full disk.
            raise StorageError(f"Cannot write to {folder}: {shorten(str(error), 200)}") from None
        write_whole(folder / ADAPTER_NAME / "README.md", None)  # peft's blank model card.
        tokens = sum(len(row.tokens) for row in self._training) * self._recipe.epochs
        return Trained(tuple(losses), tokens)

    def _learn(self, step: int) -> float:
        epoch, place = divmod(step - 1, self._steps_per_epoch)
        order = list(self._training)
        derive_rng(self._recipe.seed, f"tune/epoch/{epoch}").shuffle(order)
        loss = self._mean_loss(order[place * self._batch_size : (place + 1) * self._batch_size])
        rise = math.ceil(_WARM_UP_SHARE * self._steps)
        share = min(step / rise, (self._steps - step + 1) / (self._steps - rise + 1))
        self._optimizer.param_groups[0]["lr"] = self._peak_rate * share
        torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
        self._optimizer.step()
        return loss

    def _validate(self) -> float | None:
        with torch.no_grad():
            return self._mean_loss(self._validation) if self._validation else None

    def _mean_loss(self, rows: Sequence[Encoded]) -> float:
        """Also leaves its gradient, unless gradients are off."""
        rows = sorted(rows, key=lambda row: len(row.tokens))
        count = sum(len(row.tokens) - row.start for row in rows)
        while True:
            self._optimizer.zero_grad()
            size = self._rows_per_pass
            try:
                mean = sum(self._pass(rows[i : i + size], count) for i in range(0, len(rows), size))
                break
            except (RuntimeError, MemoryError) as error:
                if not devices.is_out_of_memory(error):
                    raise
            if size == 1:
                raise InputError("There is not enough memory to tune. Choose a smaller model.")
            self._rows_per_pass = size // 2
            devices.return_memory(self._device)
        if not math.isfinite(mean):
            raise InputError(
                "The loss overflowed. Lower --learning-rate, or set dtype to bfloat16 or float32."
            )
        return round(mean, 5)

    def _pass(self, rows: Sequence[Encoded], count: int) -> float:
        """Padding follows the text, where a causal model cannot see it."""
        width, first = max(len(row.tokens) for row in rows), min(row.start for row in rows)
        tokens = [row.tokens[:-1] + [0] * (width - len(row.tokens)) for row in rows]
        targets = torch.full((len(rows), width - first), _NOT_LEARNT)
        for target, (said, start) in zip(targets, rows, strict=True):
            target[start - first : len(said) - first] = torch.tensor(said[start:])
        logits = self._network.last_logits(tokens, None, width - first)
        total = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten().to(self._device), reduction="sum"
        )
        if total.requires_grad:
            torch.autograd.backward(total / count)
        return total.item() / count

    def _save(self, path: Path, losses: list[Loss]) -> None:
        state = {
            "weights": {name: weight.detach() for name, weight in self._weights.items()},
            "optimizer": self._optimizer.state_dict(),
            "losses": msgspec.json.encode(losses).decode(),
        }
        # Through memory, since torch hides the system's error when a write fails.
        torch.save(state, data := io.BytesIO())
        write_whole(path, data.getvalue())

    def _restore(self, path: Path) -> list[Loss]:
        if not path.exists():
            return []
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            losses = msgspec.json.decode(state["losses"], type=list[Loss])
            for name, weight in self._weights.items():
                weight.data.copy_(state["weights"][name])
            self._optimizer.load_state_dict(state["optimizer"])
        except Exception:  # torch raises every kind.
            raise InputError(f"{path} is damaged. Delete it to train from the start.") from None
        logger.info(f"Going on from step {losses[-1].step:,} of {self._steps:,}.")
        return losses
