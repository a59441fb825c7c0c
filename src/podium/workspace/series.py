"""`podium run`: plays the contests of podium.yaml one after another, into one folder."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from podium.engine.folder import (
    REPORT_NAME,
    SERIES_NAME,
    hold_folder,
    is_run,
    new_folder,
    stays_redacted,
    write_whole,
)
from podium.engine.limiter import Limiter
from podium.engine.plan import Plan
from podium.engine.reader import read_journal
from podium.engine.reuse import runs_in
from podium.engine.schema import JOURNAL_NAME
from podium.errors import InputError
from podium.report.result import RunResult
from podium.runs.registry import all_specs
from podium.runs.session import Session
from podium.runs.spec import ContestSpec
from podium.runs.starting import Resuming, resumed_settings, start
from podium.settings import shared as common
from podium.settings.base import Location
from podium.settings.config import YamlFile, find_config, load_config
from podium.settings.shared import RunSettings
from podium.text import shell_command, stored_path, suggest
from podium.workspace.gates import GateSettings
from podium.workspace.scorecard import Column, Scorecard
from podium.workspace.stored import SERIES_FORMAT, Series, read_series

_FOLDER_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
_SHARED = ("out", "config", "budget", "concurrency", "report", "cluster", "sandbox")


class SeriesSettings(common.SandboxSettings, common.ReuseSettings, RunSettings):
    models: common.Contestants
    judge: common.Judge


@dataclass(frozen=True)
class Entry:
    # Also its folder.
    name: str
    spec: ContestSpec[Any, Any]
    settings: RunSettings
    # The earlier entry whose run it takes as its file.
    source: str | None = None

    def given(self, **changes: Any) -> "Entry":
        return replace(self, settings=self.settings.model_copy(update=changes))


def read_entries(path: Path, shared: Mapping[str, Any]) -> list[Entry]:
    """`shared` has the settings that every contest gets, if it has them."""
    file = YamlFile(path)
    listed = file.values.get("contests")
    if not listed:
        raise InputError(
            f"{path} lists no contests. Add them, as in `contests: [quiz, jeopardy, needle]`."
        )
    entries: list[Entry] = []
    for name, values, place in _named(listed, file):
        if any(entry.name == name for entry in entries):
            raise InputError(
                f"{file.where(place)}: {name} is listed twice. "
                f"Give the second another name, and `contest: {name}`."
            )
        entries.append(_entry(name, values, place, file, path.parent, shared))
    return entries


def _named(listed: Any, file: YamlFile) -> Iterator[tuple[str, Any, Location]]:
    """From a mapping, or a list of names and one-key mappings."""
    if isinstance(listed, dict):
        yield from ((name, values, ("contests", name)) for name, values in listed.items())
        return
    for number, item in enumerate(listed if isinstance(listed, list) else [listed]):
        place = ("contests", number)
        if isinstance(item, str):
            yield item, None, place
        elif isinstance(item, dict) and "contest" in item:
            yield str(item.pop("name", item["contest"])), item, place
        elif isinstance(item, dict) and len(item) == 1:
            yield from ((name, values, (*place, name)) for name, values in item.items())
        else:
            raise InputError(
                f"{file.where(place)}: should be a contest's name, "
                "with any settings indented below it."
            )


def _entry(
    name: str, values: Any, place: Location, file: YamlFile, home: Path, shared: Mapping[str, Any]
) -> Entry:
    if not isinstance(values, dict | None):
        raise InputError(f"{file.where(place)}: should be a group of `key: value` settings.")
    own = {key.replace("-", "_"): value for key, value in (values or {}).items()}
    contest = str(own.pop("contest", name))
    specs = {spec.name: spec for spec in all_specs() if spec.is_listable}
    if contest not in specs:
        raise InputError(f"{file.where(place)}: unknown contest. {suggest(contest, specs)}")
    if not _FOLDER_NAME.fullmatch(name):
        raise InputError(f"{file.where(place)}: a name is lower-case letters, digits, - and _.")
    if key := next((key for key in _SHARED if key in own), None):
        raise InputError(
            f"{file.where((*place, key))}: all the contests share this. Give it to podium run."
        )
    if key := next((key for key in GateSettings.model_fields if key in own), None):
        raise InputError(
            f"{file.where((*place, key))}: check the runs afterwards, as in "
            f"podium report FOLDER --{key.replace('_', '-')} {own[key]}."
        )
    spec, kind = specs[contest], specs[contest].settings
    for key, declared in kind.declarations().items():
        if declared.keyword in own:
            own[key] = own.pop(declared.keyword)
        is_path = kind.is_path(key) or declared.may_be_path
        if is_path and key in own:
            value = own[key]
            own[key] = (
                [_beside(home, v) for v in value]
                if isinstance(value, list)
                else _beside(home, value)
            )
    file_named = own.get("file") if "file" in kind.model_fields else None
    if not isinstance(file_named, str | None) or file_named == "":
        raise InputError(f"{file.where((*place, 'file'))}: should be a file's name.")
    if "code" not in str(own.get("score")):
        shared = {key: value for key, value in shared.items() if key != "sandbox"}
    if shared.get("redact"):
        own["redact"] = True
    values = {key: value for key, value in shared.items() if key in kind.model_fields} | own
    entry = Entry(name, spec, kind.parse(values, lambda at: file.where((*place, *at))))
    return entry if "models" in own or spec.seats_models(entry.settings) else entry.given(models=())


def _beside(home: Path, value: Any) -> Any:
    return (
        str(home / value)
        if isinstance(value, str) and value and os.path.lexists(home / value)
        else value
    )


logger = logging.getLogger("podium")

_OVER_BUDGET = "The budget of "


@dataclass(frozen=True)
class SeriesSession:
    series: Series
    settings: SeriesSettings
    entries: list[Entry]
    # Without those that have a source, which can be prepared only once that has been played.
    sessions: dict[str, Session[Any]]

    def plan(self) -> Plan:
        plans = {name: session.plan() for name, session in self.sessions.items()}
        seats = [replace(s, name=f"{name}: {s.name}") for name in plans for s in plans[name].seats]
        first = next((plan.first_request for plan in plans.values() if plan.first_request), None)
        return Plan(seats, sum(plan.test_calls for plan in plans.values()), first)

    def play(self) -> Scorecard:
        # Nothing is paid for while a later contest would still be refused.
        for prepared in self.sessions.values():
            prepared.check()
        folder = self.settings.out or new_folder("run")
        with hold_folder(folder, SERIES_NAME):
            self.series.save(folder)
            write_whole(folder / REPORT_NAME, None)
            limiters: dict[str, Limiter] = {}
            results: dict[str, RunResult] = {}
            for entry in self.entries:
                if any(map(_ran_out, results.values())) and not is_run(folder / entry.name):
                    continue
                if session := self._session(entry, folder, results):
                    logger.info("Playing %s.", entry.name)
                    results[entry.name] = replace(session, series=folder, limiters=limiters).play()
            return self._conclude(folder, results)

    def _session(
        self, entry: Entry, folder: Path, played: dict[str, RunResult]
    ) -> Session[Any] | None:
        out = folder / entry.name
        if entry.source:
            if entry.source not in played or not played[entry.source].complete:
                return None
            _forget_derived(out, entry.spec.name)
            session = start(entry.spec, entry.given(file=str(folder / entry.source)).settings)
        else:
            session = self.sessions[entry.name]
        budget = self.settings.budget
        if budget is not None:
            budget = max(0.0, budget - _spent_beside(out))
        return replace(
            session,
            settings=session.settings.model_copy(update={"out": out, "budget": budget}),
            manifest=msgspec.structs.replace(session.manifest, budget=budget),
        )

    def _conclude(self, folder: Path, results: dict[str, RunResult]) -> Scorecard:
        columns = [Column.of(name, _without_its_share(result)) for name, result in results.items()]
        unplayed = [entry.name for entry in self.entries if entry.name not in results]
        card = Scorecard(columns, run=folder, unplayed=unplayed)
        if self.settings.report:
            from podium.workspace.scorecard_page import write_scorecard

            card = replace(card, report=folder / REPORT_NAME)
            redact = any(stays_redacted(c.result.run, c.manifest) for c in columns)
            write_scorecard(card, folder / REPORT_NAME, [], redact=redact)
        if card.complete:
            return card
        advice = f"To go on: {shell_command('podium', 'resume', str(folder))}"
        if any(map(_ran_out, results.values())):
            used_up = f"Their budget of ${self.settings.budget:g} is used up."
            advice = f"{used_up} {advice} --budget DOLLARS"
        return replace(card, notices=[f"The contests are incomplete. {advice}"])


def prepare_series(given: SeriesSettings) -> SeriesSession:
    config = find_config(given.config)
    if config is None:
        raise InputError("podium run needs a podium.yaml that lists `contests:`, or --config FILE.")
    load_config(config)
    if given.out and is_run(given.out):
        raise InputError(f"{given.out} holds a single contest's run. Choose another --out.")
    # A damaged or newer one is refused here, and not written over.
    if given.out and (earlier := read_series(given.out)) and earlier.redact:
        given = given.model_copy(update={"redact": True})
    entries = read_entries(config, given.model_dump(exclude_unset=True, exclude={"out"}))
    series = Series(
        SERIES_FORMAT,
        tuple(entry.name for entry in entries),
        stored_path(config),
        tuple(given.models),
        given.judge,
        given.seed,
        given.concurrency,
        given.budget,
        given.redact,
        tuple(map(stored_path, given.reuse)),
        batch=bool(given.batch),
    )
    sessions: dict[str, Session[Any]] = {}
    for place, entry in enumerate(entries):
        played = {name: session.manifest for name, session in sessions.items()}
        if entry.settings.batch and not entry.spec.can_batch:
            logger.info("%s cannot batch, so it plays live.", entry.name)
            entry = entries[place] = entry.given(batch=False)
        try:
            if source := entry.spec.source_among(entry.settings, played):
                entries[place] = replace(entry, source=source)
            else:
                settings = entry.given(out=given.out and given.out / entry.name).settings
                sessions[entry.name] = start(entry.spec, settings)
        except InputError as error:
            raise InputError(f"{entry.name}: {error}") from None
    return SeriesSession(series, given, entries, sessions)


def reopen_series(series: Series, given: Resuming) -> SeriesSession:
    """As it was last started, with any new concurrency, budget or settings file."""
    values = {"config": series.config, "models": series.models, "judge": series.judge}
    values["reuse"] = tuple(place for place in series.reuse if runs_in(Path(place)))
    values |= resumed_settings(given, series).model_dump(exclude_none=True)
    return prepare_series(SeriesSettings.parse(values | {"sandbox": given.sandbox}))


def _ran_out(result: RunResult) -> bool:
    return any(warning.startswith(_OVER_BUDGET) for warning in result.warnings)


def _without_its_share(result: RunResult) -> RunResult:
    """A contest knows only what was left for it, which is not the budget that was given."""
    return replace(result, warnings=[w for w in result.warnings if not w.startswith(_OVER_BUDGET)])


def _forget_derived(folder: Path, contest: str) -> None:
    """It is worked out from its source, which may have grown. One that made calls is kept."""
    if is_run(folder):
        with read_journal(folder) as journal:
            manifest = journal.manifest()
            if (manifest and manifest.contest != contest) or journal.seats_with_calls():
                return
        write_whole(folder / REPORT_NAME, None)
        write_whole(folder / JOURNAL_NAME, None)


def _spent_beside(run: Path) -> float:
    """Contests that are no longer listed have been paid for too."""
    spent = 0.0
    for other in run.parent.iterdir():
        if other != run and is_run(other):
            with read_journal(other) as journal:
                spent += journal.spent()
    return spent
