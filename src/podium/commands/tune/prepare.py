"""`podium.tune`: wires a question file and a base model into a tuned model."""

import datetime
import logging
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from podium.commands.tune.result import TuneResult
from podium.commands.tune.training import Training
from podium.engine.folder import write_whole
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.models.endpoint import Endpoint, find_endpoint
from podium.models.services import SERVICES
from podium.questions.intake import taking_in
from podium.questions.reader import QuestionFile
from podium.questions.split import keys_of, learnt_keys
from podium.questions.task import Task as Reading
from podium.runs.inputs import load_questions, read_prompt, sides_of, with_system_read
from podium.runs.scorers import scorer_of_file
from podium.runs.session import log_warnings
from podium.runs.wording import wording_for
from podium.scoring.choice import labels_of
from podium.scoring.panel import Scoring
from podium.seats.lineup import Lineup
from podium.seats.tuned import TunedModel
from podium.settings import shared
from podium.settings.base import Group, python_function, setting
from podium.settings.shared import Defaults, HowMany
from podium.text import count_of
from podium.tuning.examples import Examples, as_example, as_lines, draw
from podium.tuning.record import FORMAT_VERSION, Recipe, Task, Trained, TunedRecord
from podium.tuning.store import NAME, Store
from podium.version import __version__

logger = logging.getLogger("podium")

DEFAULT_EXAMPLES = 1000
_BATCH_SIZE, _LEARNING_RATE, _LORA_RANK = 8, 2e-4, 16
# The weights are pinned by their name, and a device belongs to one machine.
_PARAMS_NOT_KEPT = ("revision", "device")


def _name(name: str) -> str:
    if not NAME.fullmatch(name) or name == "none":
        raise ValueError("should be up to 40 lower-case letters, digits, - and _, such as amy")
    return name


_of_training = partial(setting, group=Group.RUN, gt=0)


class TuneSettings(shared.WordingSettings, shared.QuestionSettings):
    """Fine-tune `model` on questions from `file`. The result then plays as `name`."""

    model: Any = setting(
        None,
        "MODEL",
        "The model to start from: hf/ or hosted.",
        flags=("-m", "--model"),
        is_positional=True,
        accepts="ModelSpec | None",
    )
    name: Annotated[str, AfterValidator(_name)] | None = setting(
        None, "NAME", "What to call it; -m NAME then plays it."
    )
    n: HowMany = setting(None, "N|all", "How many questions. Default: up to 1,000.", flags=("-n",))
    split: shared.SplitAt | None = shared.split(
        "Train only on what a quiz with this split never asks."
    )
    system: shared.System
    epochs: int = _of_training(2, "N", "Passes over the examples.", le=1000)
    batch_size: int | None = _of_training(
        None, "N", "Examples a step. Default: 8, or the service's.", le=4096
    )
    learning_rate: float | None = _of_training(
        None, "RATE", "For hf/ models. Default: 0.0002.", le=1
    )
    lora_rank: int | None = _of_training(None, "N", "For hf/ models. Default: 16.", le=1024)
    training_price: float | None = setting(
        None, "USD", "A service's price per million tokens trained on.", group=Group.RUN, ge=0
    )
    config: shared.ConfigFile
    budget: shared.Dollars
    report: shared.Report


def _tune(settings: TuneSettings) -> TuneResult:
    if settings.model is None or settings.name is None:
        raise InputError('Give the model and a name, as in tune(file, "hf/ORG/MODEL", name="amy").')
    return log_warnings(prepare_tune(settings).run())


tune = python_function("tune", TuneSettings, _tune, TuneSettings.__doc__)


def prepare_tune(settings: TuneSettings) -> Training:
    if settings.model is None or settings.name is None:
        raise InputError(
            "Name the model to start from and the result, as in -m hf/ORG/MODEL --name amy. "
            "Or write the examples to a file with --export."
        )
    lineup = Lineup(settings.config)
    base = lineup.contestants([settings.model], Defaults())[0]
    if base.raw:
        raise InputError(f"{base.name} is raw, and tuning trains on chats. Name its model instead.")
    endpoint = _service_of(base, lineup, settings)
    if lineup.model_called(settings.name) not in (None, settings.name) or (
        settings.name == base.model.info.name
    ):
        raise InputError(f"{settings.name} is another model's name. Choose another --name.")
    read, examples = _choose_examples(settings, validates=True)
    if base.system is not None:
        logger.warning("The system prompt of %s is not trained on; --system sets one.", base.name)
    params = {name: value for name, value in base.params.items() if name not in _PARAMS_NOT_KEPT}
    task = Task(base.model.info, _recipe(settings, endpoint), examples.digest, params)
    has_api = endpoint is not None and lineup.config_of(base).api is not None
    trained = (example.question for example in examples.training)
    keys = learnt_keys(trained, list(map(keys_of, read.questions)))
    draft = TunedRecord(
        format=FORMAT_VERSION,
        created=datetime.datetime.now(datetime.UTC),
        podium_version=__version__,
        task=task,
        id=task.digest,
        outcome=Trained(),
        # A tuned model is shared, so it does not say where on this machine the file is.
        source=Path(read.name).name,
        trained_on=tuple(one.question for one in keys),
        answered=tuple(one.answered for one in keys if one.answered),
        words=tuple(one.words for one in keys if one.words),
        validation_examples=len(examples.validation),
        split=None if settings.split is None else str(settings.split),
        api_of=base.source.get("listed", base.name) if has_api else None,
    )
    price = 0.0 if settings.training_price is None and task.base.local else settings.training_price
    return Training(
        settings.name,
        Store(),
        draft,
        examples,
        base,
        endpoint,
        price,
        settings.budget,
        settings.report,
    )


def export_examples(target: Path, settings: TuneSettings, *, dry_run: bool = False) -> Examples:
    if target.suffix.lower() != ".jsonl":
        raise InputError(f"--export writes JSON Lines, so name a .jsonl file, not {target}.")
    file, examples = settings.file, _choose_examples(settings, validates=False)[1]
    if target.is_file():
        with target.open("rb") as earlier:
            if earlier.read(12) not in (b"", b'{"messages":') or (
                file is not None and Path(file).exists() and target.samefile(file)
            ):
                raise InputError(f"{target} holds something else. Choose another --export.")
    if not dry_run:
        write_whole(target, as_lines(examples.training))
    return examples


def _choose_examples(settings: TuneSettings, *, validates: bool) -> tuple[QuestionFile, Examples]:
    template, system = (
        read_prompt(settings.prompt) if settings.prompt else None,
        with_system_read(settings).system,
    )
    templates, is_own_task = (template,) if template else (), False
    with taking_in(shared.intake_for(settings)):
        try:
            read = load_questions(settings, Reading("quiz", templates=templates))
        except InputError:
            # A file that only eval can read is tuned for as eval will ask it.
            read, is_own_task = load_questions(settings, Reading("eval", templates=templates)), True
    if any(q.tools or any(turn.calls for turn in q.turns) for q in read.questions):
        raise InputError(f"{read.name} has tools, and Podium tunes on text alone.")
    questions, where = read.questions, f"in {read.name}"
    if settings.split is not None:
        questions = sides_of(read, settings.split, settings.seed).earlier
        where = f"on the earlier side of {read.name}"
    n = len(questions) if settings.n == "all" else settings.n or DEFAULT_EXAMPLES
    training, validation = draw(questions, n, settings.seed, validates=validates)
    held = f", and {len(validation):,} more for validation" if validation else ""
    logger.info(
        f"Using {len(training):,} of the {count_of(len(questions), 'question')} {where}{held}."
    )
    scorer, style = scorer_of_file(read, is_own_task=is_own_task), settings.style or read.style
    scoring = Scoring((scorer,), labels_of(read.questions) if scorer == "label" else ())
    wording = wording_for(read, scoring, template, settings.style, is_own_task=is_own_task)
    if wording.free.columns:
        training, validation = map(read.with_fields, (training, validation))
    parts = (
        [as_example(question, wording, style, system) for question in part]
        for part in (training, validation)
    )
    return read, Examples(*parts)


def _service_of(base: Seat, lineup: Lineup, settings: TuneSettings) -> Endpoint | None:
    """None for a model that is tuned on this machine."""
    info = base.model.info
    if isinstance(base.model, TunedModel):
        first = base.model.tuned.record.task.base.full_name
        raise InputError(f"{base.name} is tuned already. Start from its base: -m {first}.")
    if info.provider == "hf":
        if settings.training_price is not None:
            raise InputError("--training-price is for services. Tuning an hf/ model costs $0.")
        return None
    if info.provider not in SERVICES or SERVICES[info.provider].protocol != "openai":
        raise InputError(
            f"Podium cannot tune {info.provider}/ models. It tunes hf/ models, and those of "
            "services with OpenAI's fine-tuning protocol; --export writes a file for any other."
        )
    for name in ("learning_rate", "lora_rank"):
        if getattr(settings, name):
            raise InputError(
                f"--{name.replace('_', '-')} is for hf/ models; a service sets its own."
            )
    api = lineup.config_of(base).api
    given: tuple[Any, Any] = (api.base_url, api.api_key_env) if api else (None, None)
    return find_endpoint(info.provider, *given, lineup.timeouts)


def _recipe(settings: TuneSettings, endpoint: Endpoint | None) -> Recipe:
    if endpoint is not None:
        return Recipe(settings.epochs, settings.seed, settings.batch_size)
    return Recipe(
        settings.epochs,
        settings.seed,
        settings.batch_size or _BATCH_SIZE,
        settings.learning_rate or _LEARNING_RATE,
        settings.lora_rank or _LORA_RANK,
    )
