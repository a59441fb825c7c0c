"""From a run's stored games to its result."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from podium.contests.tictactoe.evidence import (
    Evidence,
    Pairing,
    conclude,
    copies_left_out,
    gaps_by_leg,
)
from podium.contests.tictactoe.result import TicTacToeResult
from podium.contests.tictactoe.rules import OTHER
from podium.contests.tictactoe.setup import TicTacToeSetup, pairings, stored_games
from podium.contests.tictactoe.standing import GameCounter, PlayerStanding, Results
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.spend import spend_by_seat
from podium.records import Failure
from podium.report.cautions import Replies, with_cause
from podium.report.result import cut_off_warnings, total_of
from podium.stats.pairs import compare_pairs
from podium.stats.ratings import rate
from podium.text import count_of


def summarize(journal: JournalReader, manifest: Manifest) -> TicTacToeResult:
    setup, evidence = manifest.read_setup(TicTacToeSetup), Evidence()
    tallies = {seat.name: GameCounter() for seat in manifest.contestants}
    cross = {name: {other: Results() for other in tallies if other != name} for name in tallies}
    failures: list[tuple[Pairing, Failure]] = []
    finished = 0
    for fixture, trial in stored_games(journal, manifest):
        finished += trial.finished
        if game := trial.record:
            evidence.add(fixture, game)
            for mark, other in OTHER.items():
                tallies[fixture.player(mark)].add_game(game, mark)
                cross[fixture.player(mark)][fixture.player(other)].add(game, mark)
            for step in game.steps(setup.rules):
                tallies[fixture.player(step.before.mark)].add_step(step)
        elif trial.failure:
            evidence.add_failed(fixture)
            failures.append((fixture.pairing, trial.failure))
            for name in fixture.pairing:
                tallies[name].failed += 1
    encounters, spends = evidence.encounters(), spend_by_seat(journal, manifest)
    ratings = rate(encounters, manifest.seed)
    scores = [
        tallies[seat.name].score(
            seat,
            spends["contestant", seat.name],
            ratings.get(seat.name),
            constrained=setup.constrains(seat.model),
            solved=setup.rules.is_classic,
        )
        for seat in manifest.contestants
    ]
    gaps = gaps_by_leg(pairings(manifest), encounters, fixed_seats=setup.fixed_seats)
    pairs = compare_pairs({p: evidence.meeting(p, own) for p, own in gaps.items()}, manifest.seed)
    copies = copies_left_out(encounters, cross)
    conclusion = conclude(scores, pairs, cross, gaps, copies, fixed_seats=setup.fixed_seats)
    replies = [Replies(s.name, s.replies, {"cut off": s.cut_off}) for s in scores]
    return TicTacToeResult(
        run=journal.folder,
        complete=finished == len(pairs) * manifest.sizes["games"],
        finding=with_cause(conclusion.finding, replies),
        warnings=[*_failure_warnings(failures), *_play_warnings(scores, copies)],
        judge=None,
        cost=total_of(spend.cost for spend in spends.values()),
        report=None,
        rows=setup.rules.rows,
        columns=setup.rules.columns,
        connect=setup.rules.connect,
        gravity=setup.rules.gravity,
        illegal_policy=setup.illegal,
        legal_moves=setup.wording.legal_moves,
        own_prompts=list(setup.own_templates),
        constrained=setup.constrained,
        openings=setup.openings,
        fixed_seats=setup.fixed_seats,
        games=sum(score.games for score in scores) // 2,
        contestants=scores,
        cross_table=cross,
        pairs=pairs,
        winner=conclusion.winner,
        tied_with_leader=conclusion.tied_with_leader,
    )


def _failure_warnings(failures: Sequence[tuple[Pairing, Failure]]) -> Iterator[str]:
    examples = {(pairing, failure.cause): failure.message for pairing, failure in failures}
    counts = Counter((pairing, failure.cause) for pairing, failure in failures)
    for (pairing, cause), count in sorted(counts.items()):
        games = count_of(count, "game has", "games have")
        yield (
            f"{' v '.join(pairing)}: {games} no result, because a call failed ({cause}).\n"
            + examples[pairing, cause]
        ).rstrip()


def _play_warnings(
    scores: Sequence[PlayerStanding], copies: Mapping[Pairing, int]
) -> Iterator[str]:
    for (a, b), count in copies.items():
        if count:
            yield (
                f"{a} v {b}: ratings and tests leave out {count_of(count, 'game')} that "
                "repeated another, word for word."
            )
    for score in scores:
        yield from cut_off_warnings(score.name, {"cut off": score.cut_off}, score.replies)
