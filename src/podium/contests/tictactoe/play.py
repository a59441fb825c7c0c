"""Plays the round robin: one trial for each game."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol

from podium.contests.tictactoe.bots import Opening, strategy_of
from podium.contests.tictactoe.game import Attempt, Game, GameEnding, Step, Turn
from podium.contests.tictactoe.moves import read_move
from podium.contests.tictactoe.rules import Cell, Mark, Position
from podium.contests.tictactoe.setup import Fixture, TicTacToeSetup, call_key, fixtures, pairings
from podium.engine.contest import ExpectedCall, Job, Lane
from podium.engine.manifest import Manifest
from podium.engine.seat import Seat
from podium.engine.trial import Trial

RETRIES = 3
MOST_ROUNDS = 20


class Watcher(Protocol):
    def begin(self, fixture: Fixture, position: Position) -> None: ...

    async def show(self, fixture: Fixture, step: Step) -> None: ...

    def end(self, fixture: Fixture, game: Game) -> None: ...


class TicTacToe:
    def __init__(
        self,
        openings: Sequence[Opening],
        seats: Sequence[Seat],
        manifest: Manifest,
        watcher: Watcher | None = None,
    ) -> None:
        self.inputs = openings
        self._seats = {seat.name: seat for seat in seats}
        self._strategies = {seat.name: strategy_of(seat.model.info) for seat in seats}
        self._setup = manifest.read_setup(TicTacToeSetup)
        self._pairings = pairings(manifest)
        self._games = manifest.sizes["games"]
        self._watcher = watcher

    def lanes(self) -> list[Lane]:
        return [
            Lane(" v ".join(pairing), self._games, self._called(pairing), self._jobs(pairing))
            for pairing in self._pairings
        ]

    def score(self, record: Game) -> None:
        """A game is neither right nor wrong."""

    async def play(self, fixture: Fixture, trial: Trial) -> Game:
        """A failed call ends the trial with no result, so an outage is never a forfeit."""
        opening, rng, turns = self._opening(fixture), trial.rng("bots"), []
        position = Position(self._setup.rules).after(*opening)
        if self._watcher:
            self._watcher.begin(fixture, position)
        while True:
            name = fixture.player(position.mark)
            if strategy := self._strategies[name]:
                turns.append(Turn(rng.choice(strategy(position))))
            else:
                turns.append(await self._ask(trial, self._seats[name], position, len(turns) + 1))
            if self._watcher:
                await self._watcher.show(fixture, Step.of(position, turns[-1]))
            after = position.after(turns[-1].cell)
            if outcome := self._outcome(position, after, turns):
                game = Game(opening, tuple(turns), *outcome)
                if self._watcher:
                    self._watcher.end(fixture, game)
                return game
            position = after

    def expected_calls(self) -> Iterator[ExpectedCall]:
        """As if every game filled the board, with no illegal move."""
        rules = self._setup.rules
        for pairing in filter(self._called, self._pairings):
            for fixture in fixtures(pairing, self._games, self._setup):
                opening = self._opening(fixture)
                position, empty = Position(rules).after(*opening), len(rules.bits) - len(opening)
                for view, moves in ((position, empty + 1), (position.after(None), empty)):
                    for seat in self._called([fixture.player(view.mark)]):
                        constrained = self._setup.constrains(seat.model.info)
                        wording = self._setup.wording_of(seat.name)
                        request = wording.request(view, constrained=constrained)
                        yield from [ExpectedCall(fixture.key, seat, request)] * (moves // 2)

    async def _ask(self, trial: Trial, seat: Seat, position: Position, number: int) -> Turn:
        attempts: list[Attempt] = []
        wording = self._setup.wording_of(seat.name)
        constrained = self._setup.constrains(seat.model.info)
        for attempt in range(1 + RETRIES if self._setup.illegal == "retry" else 1):
            request = wording.request(position, attempts, constrained=constrained)
            reply = await trial.ask(call_key(number, attempt), seat, request)
            # A move in a reply that was cut off may be one that it went on to reject.
            text = reply.text if reply.ending == "finished" else ""
            parsed = read_move(text, gravity=position.rules.gravity)
            placed = position.place(parsed)
            fault = placed if isinstance(placed, str) else None
            tokens = reply.usage.output_tokens if reply.usage else None
            attempts.append(Attempt(reply.text, parsed, fault, reply.ending, reply.latency, tokens))
            if not isinstance(placed, str):
                return Turn(placed, tuple(attempts))
        return Turn(None, tuple(attempts))

    def _outcome(
        self, before: Position, after: Position, turns: Sequence[Turn]
    ) -> tuple[GameEnding, Mark | None] | None:
        cell, may_skip = turns[-1].cell, self._setup.illegal == "skip"
        if cell is None and not may_skip:
            return "forfeit", after.mark
        if cell and before.is_won_by(cell):
            return "line", before.mark
        if not after.playable:
            return "full_board", None
        # Twenty rounds may not fill a larger board, so there only lost turns count.
        counted = turns if before.rules.is_classic else [turn for turn in turns if not turn.cell]
        if may_skip and len(counted) == 2 * MOST_ROUNDS:
            return "round_limit", None
        return None

    def _opening(self, fixture: Fixture) -> tuple[Cell, ...]:
        return self.inputs[fixture.leg % len(self.inputs)].cells

    def _called(self, names: Sequence[str]) -> list[Seat]:
        return [self._seats[name] for name in names if not self._strategies[name]]

    def _jobs(self, pairing: tuple[str, str]) -> Iterator[Job]:
        for fixture in fixtures(pairing, self._games, self._setup):
            yield Job(fixture.key, partial(self.play, fixture))
