from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from podium.contests.jeopardy.board import Dealer
from podium.contests.jeopardy.log import Response
from podium.contests.jeopardy.rules import Game, GameWaitsError, Sealed, Stakes
from tests.support.games import clues

PLAYERS = ["amy", "bob", "cy"]
DEALER = Dealer(clues(), short=False)
TOP_LEFT = (0, 0)


def said(player, confidence=None, correct=False, latency=1.0, **waits):
    buzz = confidence is not None
    response = Response(player, confidence=confidence, buzz=buzz, correct=correct, latency=latency)
    return Sealed(response, **waits)


def play(*sealed, ties="latency", seed=0, wager=None):
    game = Game(DEALER.deal(seed), PLAYERS, ties)
    game.control = "cy"
    game.play_clue(game.pick(TOP_LEFT), sealed, wager)
    return game


def test_buzzers_go_by_confidence_until_one_is_right():
    game = play(said("amy", 60, True), said("bob", 90, False), said("cy", 50, True))
    assert game.turns[0].buzz_order == ["bob", "amy", "cy"]
    assert (game.scores, game.control) == ({"amy": 200, "bob": -200, "cy": 0}, "amy")


def test_control_stays_put_and_a_pass_risks_nothing():
    game = play(said("amy", correct=True), said("bob", 10, False), said("cy"))
    assert (game.scores, game.control) == ({"amy": 0, "bob": -200, "cy": 0}, "cy")


def test_ties_go_to_the_faster_reply_or_to_the_seed():
    tied = [said("amy", 80, True, latency=2), said("bob", 80, True, latency=1), said("cy")]
    assert {play(*tied, seed=seed).control for seed in range(12)} == {"bob"}
    assert {play(*tied, ties="seeded", seed=seed).control for seed in range(12)} == {"amy", "bob"}


def test_a_daily_double_counts_for_one_player_who_cannot_pass():
    game = play(
        said("amy", 99, True), said("bob", 99), said("cy"), wager=Stakes("cy", 5, 1000).wager(700)
    )
    assert (game.scores, game.control) == ({"amy": 0, "bob": 0, "cy": -700}, "cy")


def test_the_game_waits_only_where_money_could_move():
    undecided = said("bob", 50, None, awaits_verdict=True)
    assert play(said("amy", 90, True), undecided, said("cy")).scores["amy"] == 200
    absent = said("bob", correct=None, awaits_reply=True)
    wager = Stakes("cy", 5, 1000).wager(5)
    assert play(said("amy"), absent, said("cy", 9, True), wager=wager).scores["cy"] == 5
    for blocking in (undecided, absent):
        with pytest.raises(GameWaitsError):
            play(said("amy", 90, False), blocking, said("cy"))


def test_a_permanent_failure_moves_no_money():
    lost = Sealed(replace(said("cy", 99, None).response, failure="context overflow"))
    assert play(said("amy", 50, True), said("bob"), lost).scores == {"amy": 200, "bob": 0, "cy": 0}
    assert (
        play(said("amy"), said("bob"), lost, wager=Stakes("cy", 5, 1000).wager(900)).scores["cy"]
        == 0
    )


@pytest.mark.parametrize(
    ("asked", "amount", "how"),
    [(500, 500, "chosen"), (10**30, 1000, "clamped"), (-1, 5, "clamped"), (None, 5, "unreadable")],
)
def test_wagers_are_clamped(asked, amount, how):
    wager = Stakes("amy", 5, 1000).wager(asked)
    assert (wager.amount, wager.how) == (amount, how)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.randoms(use_true_random=True), st.floats(0, 1))
def test_any_game_keeps_its_books(seed, rng, skill):
    game = Game(DEALER.deal(seed), PLAYERS, "seeded")

    def answers():
        return [said(name, rng.choice([None, 50, 90]), rng.random() < skill) for name in PLAYERS]

    while game.open_cells:
        pick = game.pick((rng.randrange(7), rng.randrange(5)))
        assert pick.how == "chosen" or pick.cell == min(
            c for c in game.open_cells if c[0] == pick.cell[0]
        )
        stakes = game.daily_double(pick.cell)
        game.play_clue(pick, answers(), stakes and stakes.wager(rng.randrange(-100, 30_000)))
    game.play_final(answers(), [s.wager(rng.randrange(-100, 30_000)) for s in game.final_stakes()])

    assert len({turn.clue for turn in game.turns}) == len(game.turns) == 61
    assert Counter(turn.round for turn in game.turns if turn.daily_double) == {0: 1, 1: 2}
    scores, control = dict.fromkeys(PLAYERS, 0), game.turns[0].picker
    for turn in game.turns:
        if turn.number == 31:
            assert scores[turn.picker] == min(scores.values())
        elif turn.number == 61:
            assert [w.player for w in turn.wagers] == [n for n in PLAYERS if scores[n] > 0]
            assert all(0 <= wager.amount <= scores[wager.player] for wager in turn.wagers)
        else:
            assert turn.picker == control
        if turn.daily_double:
            (wager,) = turn.wagers
            assert wager.player == turn.picker
            assert 5 <= wager.amount <= max(scores[wager.player], 1000 * (turn.round + 1))
        for event in turn.events:
            scores[event.player] += event.change
        assert turn.scores == scores
        control = turn.control
    assert game.winners == [name for name in PLAYERS if scores[name] == max(scores.values())]
