"""`podium run`: plays the contests of podium.yaml one after another, into one folder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from podium.api.config import find_config, load_config
from podium.api.series_file import Entry, read_entries
from podium.api.session import Session
from podium.api.settings import RunSettings
from podium.api.stored import SERIES_FORMAT, SERIES_NAME, Series, is_run, read_series
from podium.api.wiring import stays_redacted, wiring_of
from podium.engine.folder import REPORT_NAME, hold_folder, new_folder, write_whole
from podium.engine.limiter import Limiter
from podium.engine.plan import Plan
from podium.engine.reader import read_journal
from podium.engine.schema import JOURNAL_NAME
from podium.errors import InputError
from podium.report.result import RunResult
from podium.report.scorecard import Column, Scorecard
from podium.text import shell_command, stored_path

logger = logging.getLogger("podium")

_OVER_BUDGET = "The budget of "


@dataclass(frozen=True)
class SeriesSession:
    series: Series
    settings: RunSettings
    entries: list[Entry]
    # Without those that rank a quiz, which can be prepared only once it has been played.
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
        if quiz := _ranked_quiz(entry, self.entries):
            if quiz not in played or not played[quiz].complete:
                return None
            _forget_ranking(out)
            if stays_redacted(folder / quiz, self.sessions[quiz].manifest):
                entry = replace(entry, settings=entry.settings.model_copy(update={"redact": True}))
            session = _prepare(replace(entry, inputs={"file": str(folder / quiz)}), self.series)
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
            from podium.report.scorecard_page import write_scorecard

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


def prepare_series(models: Sequence[str], judge: str | None, given: RunSettings) -> SeriesSession:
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
        tuple(models),
        judge,
        given.seed,
        given.concurrency,
        given.budget,
        given.redact,
    )
    sessions: dict[str, Session[Any]] = {}
    for entry in entries:
        if quiz := _ranked_quiz(entry, entries):
            _require_rankable(entry, sessions[quiz])
        else:
            out = given.out and given.out / entry.name
            settings = entry.settings.model_copy(update={"out": out})
            sessions[entry.name] = _prepare(replace(entry, settings=settings), series)
    return SeriesSession(series, given, entries, sessions)


def reopen_series(series: Series, given: RunSettings) -> SeriesSession:
    """As it was last started, with any new concurrency, budget or settings file."""
    changes = {
        "seed": series.seed,
        "config": given.config or series.config,
        "concurrency": given.concurrency or series.concurrency,
        "budget": series.budget if given.budget is None else given.budget,
        "redact": given.redact or series.redact,
    }
    settings = RunSettings.model_validate(given.model_dump(exclude_none=True) | changes)
    return prepare_series(series.models, series.judge, settings)


def _prepare(entry: Entry, series: Series) -> Session[Any]:
    wiring = wiring_of(entry.contest)
    usual = {"file": None, "models": series.models, "judge": series.judge}
    if entry.contest == "rank" and "file" in entry.inputs:
        usual["models"] = ()
    inputs = {key: entry.inputs.get(key, usual[key]) for key in wiring.inputs}
    try:
        return wiring.prepare(**inputs, settings=entry.settings)
    except InputError as error:
        raise InputError(f"{entry.name}: {error}") from None


def _ranked_quiz(entry: Entry, entries: Sequence[Entry]) -> str | None:
    """A ranking with no data of its own takes the answers of the last quiz before it."""
    own_data = (getattr(entry.settings, key, None) for key in ("prompts", "simulate"))
    if entry.contest != "rank" or "file" in entry.inputs or any(own_data):
        return None
    quizzes = [e for e in entries[: entries.index(entry)] if e.contest == "quiz"]
    # A race leaves the dropped without answers to compare.
    whole = [e.name for e in quizzes if not getattr(e.settings, "until_decided", False)]
    if not whole:
        kind = "a quiz without until_decided" if quizzes else "a quiz"
        raise InputError(f"{entry.name}: give it a file or prompts, or list {kind} before it.")
    return whole[-1]


def _require_rankable(entry: Entry, quiz: Session[Any]) -> None:
    from podium.api.rank_settings import RankSettings
    from podium.contests.rank.answers import check_shape

    settings = entry.settings
    assert isinstance(settings, RankSettings)
    try:
        if entry.inputs.get("models"):
            raise InputError("it ranks the quiz's contestants, so `models` needs `prompts`.")
        settings.check_together(has_source=True, has_models=False)
        for path in (settings.labels, settings.truth):
            if isinstance(path, str) and not Path(path).expanduser().exists():
                raise InputError(f"There is no file {path}. Check the path.")
        check_shape([seat.name for seat in quiz.manifest.contestants], len(quiz.contest.inputs))
    except InputError as error:
        raise InputError(f"{entry.name}: {error}") from None


def _ran_out(result: RunResult) -> bool:
    return any(warning.startswith(_OVER_BUDGET) for warning in result.warnings)


def _without_its_share(result: RunResult) -> RunResult:
    """A contest knows only what was left for it, which is not the budget that was given."""
    return replace(result, warnings=[w for w in result.warnings if not w.startswith(_OVER_BUDGET)])


def _forget_ranking(folder: Path) -> None:
    """It is worked out from the quiz, which may have grown. One that made calls is kept."""
    if is_run(folder):
        with read_journal(folder) as journal:
            manifest = journal.manifest()
            if (manifest and manifest.contest != "rank") or journal.seats_with_calls():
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
