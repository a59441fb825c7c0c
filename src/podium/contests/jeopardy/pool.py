"""Gathers games from runs and log files, for `podium stats`."""

import logging
from collections.abc import Sequence
from pathlib import Path

import msgspec

from podium.contests.jeopardy.log import GameLog
from podium.contests.jeopardy.logs import read_log, redacted, stored_games
from podium.contests.jeopardy.standings import GameStats
from podium.contests.jeopardy.tables import csv_rows
from podium.engine.folder import is_folder, is_run
from podium.engine.reader import read_journal
from podium.engine.schema import JOURNAL_NAME
from podium.errors import InputError
from podium.report.spreadsheet import unused_path, write_csv
from podium.text import count_of, listed

logger = logging.getLogger("podium")


def gather_games(sources: Sequence[Path]) -> list[GameLog]:
    """A game that is named twice counts once."""
    found = [log for source in sources for log in _games_in(source)]
    logs = list({msgspec.json.encode(redacted(log)): log for log in found}.values())
    logs = [log for log in logs if not any(_went_on_as(log, later) for later in logs)]
    if not logs:
        raise InputError("There are no games here. Name a Jeopardy run, or its games/SEED.json.")
    if twice := len(found) - len(logs):
        logger.info("Left out %s given twice.", count_of(twice, "game that was", "games that were"))
    if waiting := sum(not log.complete for log in logs):
        logger.warning("Left out the scores of %s.", count_of(waiting, "incomplete game"))
    if len({len(log.rounds) for log in logs}) > 1:
        logger.warning("Short and full games are mixed here, so mean scores are hard to compare.")
    if len(sets := sorted({log.source for log in logs})) > 1:
        logger.warning("Games on different questions are mixed here: %s.", listed(sets))
    if len({frozenset(player.name for player in log.players) for log in logs}) > 1:
        logger.warning("The line-ups differ, and a score depends on the opponents.")
    return logs


def _went_on_as(log: GameLog, later: GameLog) -> bool:
    """Whether `log` is a copy that was taken before a resume."""
    if log.seed != later.seed or log.rounds != later.rounds:
        return False
    lacked, lacks = (sum(player.failed for player in one.players) for one in (log, later))
    if (len(log.turns), -lacked) >= (len(later.turns), -lacks):
        return False
    return [p.name for p in log.players] == [p.name for p in later.players] and all(
        then == now or then.failure
        for before, after in zip(redacted(log).turns, redacted(later).turns, strict=False)
        for then, now in zip(before.responses, after.responses, strict=True)
    )


def write_stats(stats: GameStats, sources: Sequence[Path], out: Path | None) -> Path:
    """Outside a run's own folder, a file that is there already is kept unless `out` names it."""
    is_one_run = len(sources) == 1 and is_run(sources[0])
    path = out or (sources[0] / "stats.csv" if is_one_run else unused_path(Path(), "stats"))
    if not path.name or is_folder(path):
        raise InputError(f"--out names the CSV file to write, and {path} is a folder.")
    if path.suffix.lower() in (".json", ".html") or path.name == JOURNAL_NAME:
        raise InputError(f"--out names the CSV file to write, such as stats.csv, not {path}.")
    write_csv(path, csv_rows(stats.contestants))
    return path


def _games_in(source: Path) -> list[GameLog]:
    if not is_run(source):
        # A shared run may come without its journal.
        folder = source / "games" if is_folder(source / "games") else source
        files = sorted(folder.glob("*.json")) if is_folder(source) else [source]
        return list(filter(None, map(read_log, files)))
    with read_journal(source) as journal:
        manifest = journal.required_manifest()
        if manifest.contest != "jeopardy":
            raise InputError(
                f"{source} is a {manifest.contest} run, and stats are of Jeopardy games."
            )
        return [log for log, _ in stored_games(journal, manifest)]
