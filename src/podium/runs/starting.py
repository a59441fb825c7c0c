"""From a contest's settings, or from a stored run, to a session. Both go through `build`."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from podium.engine.folder import is_run, stays_redacted
from podium.engine.manifest import Manifest, SeatRecord
from podium.engine.preflight import check_raw_seats
from podium.engine.reader import JournalReader, read_journal
from podium.engine.reuse import check_places, runs_in
from podium.engine.seat import Role
from podium.errors import InputError
from podium.models.bot import Bot
from podium.questions.intake import caution, taking_in
from podium.report.result import RunResult
from podium.runs.command import command_for
from podium.runs.inputs import with_system_read
from podium.runs.registry import all_specs, function_name, spec_of
from podium.runs.session import Session, log_warnings
from podium.runs.spec import ContestSpec, Notice, Prepared, Stage
from podium.seats.lineup import Lineup
from podium.settings.base import OnContinuing, python_function
from podium.settings.config import find_config
from podium.settings.shared import (
    ResumeSettings,
    ReuseSettings,
    RunSettings,
    SandboxSettings,
    UserPath,
    argument,
    files_of,
    intake_for,
)
from podium.text import listed, stored_path, suggest
from podium.version import __version__

R = TypeVar("R", bound=RunResult)


class Resuming(SandboxSettings, ResumeSettings):
    """Ask what is missing or failed in a run, and return its contest's result."""

    run: UserPath = argument(..., "RUN", "The run's folder.")


def start(spec: ContestSpec[Any, R], settings: RunSettings) -> Session[R]:
    settings = _redacted_as_its_source(settings)
    lineup = Lineup(
        settings.config, settings.cluster, partial(open_bot, spec), spec.judge_arguments
    )
    with _earlier_run(settings.out, spec.name) as earlier:
        stored = earlier.required_manifest() if earlier else None
        if stored:
            lineup.remember(stored)
        is_format_1 = bool(stored and stored.began_in_format_1)
        with taking_in(intake_for(settings, is_format_1=is_format_1)) as intake:
            intake.warns_at_once = spec.calls_models
            settings = with_system_read(settings, stored)
            prepared = spec.prepare(settings, lineup, earlier)
            if not spec.takes_own_prompts and (unused := list(lineup.own_prompts())):
                caution(
                    f"{spec.name} words its prompts alike for every seat, "
                    f"so the `prompt` of {listed(unused)} is not used."
                )
        manifest = replace(
            _manifest(spec.name, prepared, lineup, settings),
            began_in_format_1=is_format_1,
            cautions=tuple(intake.cautions),
        )
        stage = Stage(prepared.inputs, prepared.seats, manifest, lineup, earlier, prepared.carried)
        stage = stage._replace(sandbox=getattr(settings, "sandbox", None))
        return dataclasses.replace(_session(spec, stage, settings), intake=intake)


def reopen(given: Resuming) -> Session[RunResult]:
    """The run's concurrency and budget hold unless new ones are given."""
    with read_journal(given.run) as journal:
        spec = spec_of(journal.required_manifest().contest)
        inputs, stored = spec.reopen(journal)
        settings = resumed_settings(given, stored)
        earlier = find_config(Path(stored.config)) if stored.config else None
        config = given.config or (earlier if earlier and earlier.is_file() else None)
        lineup = Lineup(config, given.cluster, partial(open_bot, spec), spec.judge_arguments)
        stage = Stage(inputs, lineup.reseat(stored), stored, lineup, journal, sandbox=given.sandbox)
        return _session(spec, stage, settings)


def resumed_settings(given: Resuming, stored: Any) -> RunSettings:
    """`stored` says how a run, or a folder of them, was last started."""
    values = given.model_dump(exclude={"run", "sandbox"}, exclude_none=True)
    kept = {"seed": stored.seed, "concurrency": stored.concurrency, "budget": stored.budget}
    kept["batch"] = stored.batch
    return RunSettings.parse(
        kept | values | {"out": given.run, "redact": given.redact or stored.redact}
    )


def contest_function(contest: str) -> Callable[..., RunResult | Notice]:
    spec = spec_of(contest)

    def play(settings: RunSettings) -> RunResult | Notice:
        found = spec.shortcut(settings) or start(spec, settings).play()
        return found if isinstance(found, Notice) else log_warnings(found)

    return python_function(function_name(contest), spec.settings, play, inspect.getdoc(spec))


resume = python_function(
    "resume", Resuming, lambda given: log_warnings(reopen(given).play()), Resuming.__doc__
)


def open_bot(spec: ContestSpec[Any, Any] | None, name: str, role: Role) -> Bot:
    """With no contest, as for `podium check`, any bot will do."""
    if spec and name in spec.bots and role == "contestant":
        return Bot(name, spec.bots[name])
    homes = {bot: home for home in all_specs() for bot in home.bots}
    if name not in homes:
        raise InputError(f"There is no bot/{name}. {suggest(name, (spec and spec.bots) or homes)}")
    if spec or role != "contestant":
        raise InputError(f"bot/{name} can only be a contestant in podium {homes[name].name}.")
    return Bot(name, homes[name].bots[name])


def _session(spec: ContestSpec[Any, R], stage: Stage, settings: RunSettings) -> Session[R]:
    if settings.batch and not spec.can_batch:
        raise InputError(
            f"{spec.name} cannot batch, since each move depends on the last. Leave out --batch."
        )
    config = stage.lineup.config_path
    manifest = replace(
        stage.manifest,
        seats=tuple(map(SeatRecord.of, stage.seats)),
        config=stored_path(config) if config else None,
        concurrency=settings.concurrency,
        budget=settings.budget,
        batch=bool(settings.batch),
        redact=settings.redact,
        podium_version=__version__,
    )
    contest = spec.build(stage)
    seats = [*stage.seats, *getattr(contest, "helpers", ())]
    check_raw_seats(seats, contest, batch=manifest.batch)
    return Session(spec, contest, seats, manifest, settings)


def _manifest(contest: str, prepared: Prepared, lineup: Lineup, settings: RunSettings) -> Manifest:
    kind = type(settings)
    fixed, growing = kind.names(OnContinuing.FIXED), kind.names(OnContinuing.GROWS)
    values = settings.model_dump(
        mode="json", include=(fixed | growing) - prepared.resolved.keys()
    ) | dict(prepared.resolved)
    sizes = {name: size for name in growing if (size := values.pop(name)) is not None}
    private = (name for name, declared in kind.declarations().items() if declared.is_private)
    return Manifest(
        contest=contest,
        seed=settings.seed,
        settings=values,
        defaults=msgspec.to_builtins(
            {name: kind.model_fields[name].default for name in sorted(fixed)}
        ),
        sizes=sizes,
        seats=tuple(map(SeatRecord.of, prepared.seats)),
        setup=msgspec.to_builtins(prepared.setup),
        command=command_for(contest, prepared.seats, lineup, settings),
        private_flags=tuple(kind.flags_of(name)[0] for name in private),
        reuse=_to_reuse(settings, lineup),
        may_gain_judge=prepared.may_gain_judge,
    )


def _to_reuse(settings: RunSettings, lineup: Lineup) -> tuple[str, ...]:
    """The folder that podium.yaml names may hold no run yet."""
    if not isinstance(settings, ReuseSettings):
        return ()
    check_places(settings.reuse)
    home = lineup.config_path.parent if lineup.config_path else Path()
    listed = (home / Path(place).expanduser() for place in lineup.config.reuse)
    return tuple(map(stored_path, settings.reuse or filter(runs_in, listed)))


def _redacted_as_its_source(settings: RunSettings) -> RunSettings:
    """What is made from a redacted run's replies is redacted too."""
    for source in files_of(settings):
        if isinstance(source, str | Path) and is_run(source):
            with read_journal(Path(source)) as journal:
                if stays_redacted(journal.folder, journal.required_manifest()):
                    return settings.model_copy(update={"redact": True})
    return settings


@contextmanager
def _earlier_run(folder: Path | None, contest: str) -> Iterator[JournalReader | None]:
    with ExitStack() as stack:
        journal = None
        # Playing says what is wrong with a folder that cannot be continued.
        with suppress(InputError):
            found = folder and stack.enter_context(read_journal(folder))
            if found and found.required_manifest().contest == contest:
                journal = found
        yield journal
