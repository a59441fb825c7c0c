"""Makes game logs from stored games, and writes and reads their files."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from podium.contests.jeopardy.board import Board
from podium.contests.jeopardy.log import (
    LOG_FORMAT,
    REASONING_FORMAT,
    VERSION,
    GameLog,
    Player,
    ReasoningLog,
    Round,
    TokenCounts,
    Turn,
)
from podium.contests.jeopardy.replay import render_replay
from podium.contests.jeopardy.setup import JeopardySetup, PlayedGame, trial_key
from podium.engine.folder import write_whole
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.spend import Spend, spend_by_seat
from podium.errors import InputError
from podium.questions.encoding import read_text
from podium.questions.pictures import as_data_urls
from podium.report.colors import seat_colors

REPLAY_SUFFIX = "replay.html"


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def log_path(run: Path, seed: int, suffix: str = "json") -> Path:
    return run / "games" / f"{seed}.{suffix}"


def stored_games(
    journal: JournalReader, manifest: Manifest, *, redact: bool = False
) -> Iterator[tuple[GameLog, PlayedGame]]:
    """In the order of their seeds, one at a time, since reasoning can be large."""
    setup = manifest.read_setup(JeopardySetup)
    for board in journal.inputs(Board):
        if played := journal.trial_record(trial_key(board.seed), PlayedGame):
            spends = spend_by_seat(journal, manifest, f"{trial_key(board.seed)}/")
            log = _log(board, played, manifest, setup, spends)
            yield (redacted(log) if redact else log), played


def _log(
    board: Board,
    played: PlayedGame,
    manifest: Manifest,
    setup: JeopardySetup,
    spends: dict[tuple[str, str], Spend],
) -> GameLog:
    colors, players = seat_colors(manifest), []
    for seat in manifest.contestants:
        spend = spends[seat.role, seat.name]
        players.append(
            Player(
                seat.name,
                seat.model.full_name,
                setup.kind_of(seat.model),
                colors[seat.name],
                seat.native_reasoning or seat.model.provider in ("hf", "bot"),
                len(played.failures.get(seat.name, ())),
                TokenCounts(**vars(spend.tokens)) if spend.tokens else None,
                spend.cost,
                spend.local,
            )
        )
    rounds = [
        Round("double" if index else "jeopardy", played_round.categories, list(played_round.values))
        for index, played_round in enumerate(board.rounds)
    ]
    return GameLog(
        seed=board.seed,
        source=setup.source,
        complete=played.complete,
        ties=setup.ties,
        judge=manifest.judge.name if manifest.judge else None,
        gradable=bool(manifest.judge) or not setup.grading.long_references,
        players=players,
        rounds=[*rounds, Round("final", [board.final.category], [])],
        turns=[replace(t, rationale=board.rationales.get(t.clue_id, "")) for t in played.turns],
        scores=played.turns[-1].scores if played.turns else {p.name: 0 for p in players},
        winners=played.winners,
    )


def redacted(log: GameLog) -> GameLog:
    def blank(turn: Turn) -> Turn:
        responses = [
            replace(r, response="", explanation="", quip="", reason="") for r in turn.responses
        ]
        turn = replace(turn, clue="", context="", choices=[], pictures=[])
        return replace(turn, answers=[], rationale="", responses=responses)

    return replace(log, redacted=True, turns=list(map(blank, log.turns)))


def write_games(journal: JournalReader, *, with_replays: bool, redact: bool = False) -> None:
    """Files that are not written now are removed, since they may hold what was redacted."""
    for log, played in stored_games(journal, journal.required_manifest(), redact=redact):
        reasoning = None if log.redacted else ReasoningLog(seed=log.seed, turns=played.reasoning)
        shown = [place for turn in log.turns for place in turn.pictures]
        texts = {
            "json": _indented(log),
            "reasoning.json": _indented(reasoning) if reasoning else None,
            REPLAY_SUFFIX: render_replay(log, reasoning, as_data_urls(journal.folder, shown))
            if with_replays
            else None,
        }
        for suffix, text in texts.items():
            write_whole(log_path(journal.folder, log.seed, suffix), text)


def _indented(content: GameLog | ReasoningLog) -> str:
    return msgspec.json.format(msgspec.json.encode(content), indent=1).decode()


def read_log(path: Path) -> GameLog | None:
    """None for a reasoning file, which a pattern such as games/*.json also finds."""
    text = read_text(path)
    try:
        header = msgspec.json.decode(text, type=_Header, strict=False)
        if header.format == REASONING_FORMAT:
            return None
        if header.format != LOG_FORMAT:
            raise InputError(f"{path} is not a Podium game log.")
        if header.version > VERSION:
            raise InputError(
                f"{path} is from a newer version of Podium (log version {header.version}; this "
                f"one reads up to {VERSION}). Upgrade Podium to open it."
            )
        # Some tools save 200 again as 200.0.
        log = msgspec.json.decode(text, type=GameLog, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole Podium game log: {error}.") from None
    if problem := _inconsistency(log):
        raise InputError(f"{path} is damaged: {problem}.")
    return log


def _inconsistency(log: GameLog) -> str | None:
    names = [player.name for player in log.players]
    scores = dict.fromkeys(names, 0)
    if not names or len(scores) < len(names):
        return "its players are missing or repeated"
    for turn in log.turns:
        named = {one.player for part in (turn.events, turn.wagers) for one in part}
        if [response.player for response in turn.responses] != names or not named <= scores.keys():
            return f"the players of turn {turn.number} are not the game's"
        for event in turn.events:
            scores[event.player] += event.change
            if event.correct != turn.responses[names.index(event.player)].correct:
                return f"the events of turn {turn.number} do not follow from its verdicts"
        if scores != turn.scores:
            return f"the scores of turn {turn.number} do not follow from its events"
    if scores != log.scores:
        return "its scores do not follow from its events"
    best = [name for name in names if log.complete and scores[name] == max(scores.values())]
    if sorted(log.winners) != sorted(best):
        return "its winners do not follow from its scores"
    clues = sum(len(played.categories) * (len(played.values) or 1) for played in log.rounds)
    numbers = [turn.number for turn in log.turns]
    if numbers != list(range(1, len(numbers) + 1)) or (log.complete and len(numbers) != clues):
        return "turns are missing or repeated"
    return None
