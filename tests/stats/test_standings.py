import numpy as np
import pytest

from podium.stats.standings import compare


def scores(**marks):
    """A character a question: 1 right, 0 wrong, . failed."""
    return {
        name: {str(n): float(mark) for n, mark in enumerate(text) if mark != "."}
        for name, text in marks.items()
    }


def test_a_clear_lead_wins():
    standings = compare(scores(bob="0" * 12 + "1" * 8, amy="1" * 20), seed=0)
    (pair,) = standings.pairs
    assert (pair.a, pair.b, pair.n, pair.diff) == ("bob", "amy", 20, -0.6)
    assert pair.p == pytest.approx(2 / 2**12)
    assert standings.winner == "amy"
    assert standings.finding.startswith("amy is best: it leads bob by 60.0 points")


def test_a_winner_must_beat_everyone():
    standings = compare(scores(amy="1" * 20, bob="00" + "1" * 18, cy="0" * 20), seed=0)
    assert standings.winner is None
    assert "amy leads bob by 10.0 points" in standings.finding
    assert "more questions" in standings.finding
    assert "cy" not in standings.finding


def test_equal_scores_are_a_tie():
    assert (
        "amy and bob are tied after 4 questions"
        in compare(scores(amy="1100", bob="0011"), 0).finding
    )


def test_failed_questions_leave_the_pair():
    (pair,) = compare(scores(amy="11..", bob="1100"), seed=0).pairs
    assert (pair.n, pair.diff) == (2, 0.0)


def test_nobody_wins_against_a_contestant_that_was_never_scored():
    standings = compare(scores(bob="." * 20, amy="1" * 20, cy="0" * 20), seed=0)
    assert standings.winner is None
    assert "amy cannot be compared with bob" in standings.finding


def test_four_equal_models_show_a_gap_in_at_most_five_percent():
    rng, false_gaps = np.random.default_rng(0), []
    for _ in range(600):
        marks = rng.random((4, 150)) < rng.random(150)
        lineup = {
            str(n): dict(enumerate(row.astype(float).tolist())) for n, row in enumerate(marks)
        }
        false_gaps.append(any(pair.significant for pair in compare(lineup, 0).pairs))
    assert np.mean(false_gaps) <= 0.05
