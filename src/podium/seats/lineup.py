"""Seats the contestants and the judge that a user names."""

import itertools
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from podium.engine.manifest import Manifest, SeatRecord
from podium.engine.seat import Limits, Role, Seat
from podium.errors import InputError
from podium.models import function
from podium.models.base import Model
from podium.models.cluster.connection import Cluster
from podium.models.endpoint import Timeouts
from podium.records import LIMIT_PARAMS
from podium.seats.labs import lab_of
from podium.seats.prices import find_price
from podium.seats.providers import open_model, split_model
from podium.seats.tuned import as_tuned, underlying_seat
from podium.settings.base import dotted
from podium.settings.config import (
    Config,
    ContestantConfig,
    JudgeConfig,
    SeatConfig,
    find_config,
    load_config,
)
from podium.settings.shared import Defaults, Models, ModelSpec
from podium.text import listed, printable, stored_path
from podium.tuning.store import ADAPTER_NAME, Store, Tuned

logger = logging.getLogger("podium")


class _Choice(NamedTuple):
    config: SeatConfig
    # What `podium resume` needs to choose it again. Empty if only Python can.
    source: dict[str, Any]
    function: Callable[..., Any] | None = None

    def given(self, variant: Mapping[str, Any]) -> "_Choice":
        params = self.config.params | variant.get("params", {})
        return self._replace(config=self.config.model_copy(update={"params": params}))


class Lineup:
    def __init__(
        self,
        config_path: Path | None,
        cluster: str | None = None,
        open_bot: Callable[[str, Role], Model] | None = None,
        judge_arguments: tuple[str, ...] = function.JUDGE_ARGUMENTS,
    ) -> None:
        self._open_bot, self._judge_arguments = open_bot, judge_arguments
        self.cluster = Cluster(cluster) if cluster else None
        self._choices: dict[tuple[Role, str], tuple[_Choice, Defaults]] = {}
        # The seats of the run that is being continued.
        self._earlier: dict[tuple[Role, str], SeatRecord] = {}
        self.config_path = find_config(config_path)
        self.config: Config = load_config(self.config_path)
        listed_seats = [self.with_shared_api(seat) for seat in self.config.contestants]
        self._listed = dict(zip(self._names(listed_seats), listed_seats, strict=True))
        known = {*self._listed, *(seat.model for seat in listed_seats)}
        if known and (unknown := sorted(set(self.config.native_reasoning) - known)):
            logger.info("native_reasoning lists %s, which no seat has.", listed(unknown))

    @property
    def listed_names(self) -> list[str]:
        return list(self._listed)

    def model_called(self, name: str) -> str | None:
        """The model of the file's seat with this name."""
        return self._listed[name].model if name in self._listed else None

    def seat_names(self, models: Models) -> list[str]:
        """What the contestants would be called. No model is opened."""
        specs = _as_list(models) or self.listed_names
        return self._names([self._choose(spec, ContestantConfig).config for spec in specs])

    def contestants(self, models: Models, defaults: Defaults) -> list[Seat]:
        specs = _as_list(models) or self.listed_names
        if not specs:
            raise InputError(
                "Name at least one model, as in -m openai/MODEL or -m hf/ORG/MODEL, "
                "or list contestants in podium.yaml."
            )
        choices = [self._choose(spec, ContestantConfig) for spec in specs]
        names = self._names([choice.config for choice in choices])
        return [
            self._seat(choice, name, "contestant", defaults)
            for choice, name in zip(choices, names, strict=True)
        ]

    def judge(self, spec: ModelSpec | None) -> Seat | None:
        """The file's judge unless another is named. "none" means no judge model."""
        if spec == "none" or (spec is None and self.config.judge is None):
            return None
        own = self.config.judge
        if own is not None and spec in (None, own.name):
            choice = _Choice(self.with_shared_api(own), {"listed_judge": True})
        else:
            choice = self._choose(spec or "", JudgeConfig)
        return self._seat(choice, self._names([choice.config])[0], "judge", Defaults())

    def seat_all(
        self, models: Models, judge: ModelSpec | None, defaults: Defaults
    ) -> tuple[list[Seat], Seat | None]:
        """Every seat, with the judge's last; and the judge's."""
        seats, judge_seat = self.contestants(models, defaults), self.judge(judge)
        warn_of_shared_lab(judge_seat, {seat.name: seat.model.info.name for seat in seats})
        return [*seats, judge_seat] if judge_seat else seats, judge_seat

    def config_of(self, seat: Seat) -> SeatConfig:
        return self._choices[seat.role, seat.name][0].config

    def own_prompts(self, *, in_place_of_flag: bool = False) -> dict[str, Path]:
        """By the name of each contestant that has one. What podium.yaml names is beside it."""
        found, beside = {}, self.config_path.parent if self.config_path else Path()
        for (role, name), (choice, _) in self._choices.items():
            if role == "contestant" and (file := getattr(choice.config, "prompt", None)):
                home = beside if "listed" in choice.source else Path()
                found[name] = home / Path(file).expanduser()
        if found and in_place_of_flag:
            logger.warning("%s keeps its own prompt in place of --prompt.", listed(list(found)))
        return found

    def varied(self, seat: Seat, name: str, variant: dict[str, Any]) -> Seat:
        """Another seat for the same model."""
        choice, defaults = self._choices[seat.role, seat.name]
        return replace(
            self._seat(choice.given(variant), name, seat.role, defaults), variant=variant
        )

    def votes_for(self, judge: Seat | None) -> int | None:
        """The file's number of votes, if there is a judge to cast them."""
        return self.config.judge.votes if judge and self.config.judge else None

    def reseat(self, manifest: Manifest) -> list[Seat]:
        """A stored run's seats. Endpoints and keys come from this machine, never from the run."""
        self.remember(manifest)
        return [self._reseat(stored) for stored in manifest.seats]

    def remember(self, manifest: Manifest) -> None:
        """The tuned seats of a run that is being continued keep their versions."""
        self._earlier = {(seat.role, seat.name): seat for seat in manifest.seats}

    def _reseat(self, stored: SeatRecord) -> Seat:
        source = stored.source
        if not source:
            raise InputError(
                f"{stored.name} was seated from Python. To continue this run, "
                "make the same call again with out= set to its folder."
            )
        if "spec" in source:
            kind = JudgeConfig if stored.role == "judge" else ContestantConfig
            choice = self._choose(source["spec"], kind)
        elif source.get("listed") in self._listed:
            choice = self._choose(source["listed"], ContestantConfig)
        elif "listed_judge" in source and self.config.judge is not None:
            choice = _Choice(self.with_shared_api(self.config.judge), source)
        else:
            raise InputError(
                f"{stored.name} came from a settings file that no longer lists it. "
                "Give one that does with --config."
            )
        sampling = stored.temperature, stored.max_tokens, source.get("sampling", {})
        seat = self._seat(
            choice.given(stored.variant),
            stored.name,
            stored.role,
            Defaults(source.get("system"), *sampling),
        )
        return replace(seat, retrieval=stored.retrieval, variant=stored.variant)

    def _choose(self, spec: object, kind: type[SeatConfig]) -> _Choice:
        if isinstance(spec, str):
            name, equals, model = spec.partition("=")
            is_named = equals and ("/" not in name or "/" in model)
            spec = {"name": name, "model": model} if is_named else {"model": spec}
        elif callable(spec):
            spec = {"model": spec}
        if not isinstance(spec, Mapping):
            raise InputError(f"A model is a name, a function or a dict, not {type(spec).__name__}.")
        values, given = dict(spec), spec.get("model")
        if callable(given):
            values["model"] = f"python/{function.function_name(given)}"
        config = kind.parse(values, lambda place: f"{values.get('model')}, {dotted(place)}")
        if callable(given):
            return _Choice(config, {}, given)
        if config.model in self._listed and config.model_fields_set <= {"model", "name"}:
            renamed = self._listed[config.model].model_copy(
                update={"name": config.name or config.model}
            )
            return _Choice(renamed, {"listed": config.model})
        stored = config.model_dump(exclude_unset=True)
        return _Choice(config, {} if config.api or "http" in stored else {"spec": stored})

    def with_shared_api(self, seat: SeatConfig) -> SeatConfig:
        shared, own = self.config.api, seat.api
        if "api" not in seat.model_fields_set:
            return seat.model_copy(update={"api": shared})
        if (
            shared
            and own
            and own.base_url is None
            and own.provider in (None, shared.provider or "openai")
        ):
            # Another key for the same endpoint.
            changes = own.model_dump(exclude_none=True)
            return seat.model_copy(update={"api": shared.model_copy(update=changes)})
        return seat

    def _names(self, seats: list[SeatConfig]) -> list[str]:
        """A seat with no name is called by its model, with a number if that is taken."""
        taken = [seat.name for seat in seats if seat.name]
        if twice := sorted({name for name in taken if taken.count(name) > 1}):
            raise InputError(f"Two seats are called {listed(twice)}. Each needs its own name.")
        names = []
        for seat in seats:
            stem = seat.model if seat.speaks else seat.model.partition("/")[2] or seat.model
            numbered = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
            name = seat.name or next(name for name in numbered if name not in taken)
            if printable(name) != name or "\n" in name:
                raise InputError(f"The seat name {name!a} holds a control character.")
            taken.append(name)
            names.append(name)
        return names

    def _seat(self, choice: _Choice, name: str, role: Role, defaults: Defaults) -> Seat:
        _warn_if_overridden(name, choice.config, defaults)
        config = choice.config.model_copy(update={"params": defaults.params | choice.config.params})
        choice = choice._replace(config=config)
        self._choices[role, name] = choice, defaults
        native_reasoning = not {name, config.model}.isdisjoint(self.config.native_reasoning)
        notes: dict[str, Any] = {"system": defaults.system}
        notes |= {"sampling": defaults.params} if defaults.params else {}
        tuned = self._find_tuned(config.model, self._earlier.get((role, name)))
        # With an endpoint of its own, the seat means that server's model of this name.
        is_served = config.speaks and config.api is not self.config.api
        if tuned and (tuned.record.task.is_hosted or not is_served):
            config = underlying_seat(tuned, config, self.config.api, self._listed)
            notes |= {"tuned": tuned.label, "tuned_in": stored_path(tuned.folder.parents[1])}
            adapter = tuned.folder / ADAPTER_NAME
            model: Model = as_tuned(self._model(_Choice(config, {}), name, role, adapter), tuned)
        else:
            model = self._model(choice, name, role)
        own_system = getattr(config, "system", None) if role == "contestant" else None
        return Seat(
            name,
            model,
            role,
            params=config.params,
            system=defaults.system if own_system is None else own_system,
            temperature=defaults.temperature,
            max_tokens=defaults.max_tokens,
            limits=Limits(**config.limits.model_dump()),
            price=find_price(model.info, config.price, config.params),
            color=getattr(config, "color", None),
            native_reasoning=native_reasoning,
            source=choice.source and choice.source | notes,
        )

    def _find_tuned(self, model: str, earlier: SeatRecord | None) -> Tuned | None:
        """A run keeps the version that it began with, and finds it from any working folder."""
        label = str(earlier.source.get("tuned", "")) if earlier else ""
        if earlier and label and model in (label, label.partition("@")[0]):
            found = Store(Path(earlier.source.get("tuned_in", ""))).find(label)
            return found or Store().find(label)
        # Nor does a model that was tuned since take over a seat of the same name.
        return None if earlier and earlier.model.name == model else Store().find(model)

    def _model(self, choice: _Choice, seat: str, role: Role, adapter: Path | None = None) -> Model:
        config = choice.config
        if http := getattr(config, "http", None):
            from podium.models.web_app import WebApp

            return WebApp(seat, **http.model_dump(), timeouts=self.timeouts)
        if config.speaks and not choice.function:
            provider, name = config.speaks, config.model
        else:
            provider, name = split_model(config.model, self._listed)
        if provider == "bot":
            if self._open_bot is None:
                raise InputError(f"bot/{name} can only be a contestant in a game.")
            return self._open_bot(name, role)
        if provider == "python":
            arguments = self._judge_arguments if role == "judge" else function.CONTESTANT_ARGUMENTS
            found = choice.function or function.import_function(name)
            return function.FunctionModel(found, seat, arguments)
        return open_model(
            provider, name, config.params, config.api, self.timeouts, adapter, self.cluster
        )

    @property
    def timeouts(self) -> Timeouts:
        usual = Timeouts()
        total = self.config.timeout_s or usual.total_s
        return Timeouts(total, self.config.idle_timeout_s or self.config.timeout_s or usual.idle_s)


def warn_of_shared_lab(
    judge: Seat | None, models: Mapping[str, str], warn: Callable[[str], None] = logger.warning
) -> None:
    """`models` gives the model of each contestant that the judge will grade."""
    lab = judge and lab_of(judge.model.info.name)
    related = [name for name, model in models.items() if lab and lab_of(model) == lab]
    if judge and related:
        warn(
            f"The judge {judge.name} comes from the same lab ({lab}) as {listed(related)}, "
            "and may favour those replies."
        )


def _as_list(models: Models) -> list[object]:
    if isinstance(models, Mapping) and "model" not in models:
        return [
            {**(spec if isinstance(spec, Mapping) else {"model": spec}), "name": name}
            for name, spec in models.items()
        ]
    if isinstance(models, str | Mapping) or not isinstance(models, Iterable):
        return [] if models is None else [models]
    return list(models)


def _warn_if_overridden(name: str, config: SeatConfig, defaults: Defaults) -> None:
    overridden = {
        "--system": defaults.system is not None and getattr(config, "system", None) is not None,
        "--temperature": defaults.temperature is not None and "temperature" in config.params,
        "--max-tokens": defaults.max_tokens and not set(LIMIT_PARAMS).isdisjoint(config.params),
        **{f"--{key.replace('_', '-')}": key in config.params for key in defaults.params},
    }
    if flags := [flag for flag, is_overridden in overridden.items() if is_overridden]:
        logger.warning("%s keeps its own setting in place of %s.", name, listed(flags))
