"""The table of gaps explains a verdict that its other figures seem to contradict."""

import pytest

from podium.report import figures
from podium.report.shared_tables import pairs_table
from podium.stats.pairs import Pair


@pytest.mark.parametrize(
    ("n", "ci", "p", "verdict", "notes"),
    [
        (100, (0.1, 0.3), 0.01, "yes", []),
        (100, (-0.1, 0.3), 0.2, "tied", []),
        (8, (-0.057, 0.591), 0.047, "yes", ["An interval is"]),
        (100, (0.01, 0.3), 0.08, "tied", ["An interval is"]),
        (2, (0.1, 0.3), 0.5, "too few", ["Too few: even ", "An interval is"]),
    ],
)
def test_a_verdict_and_its_notes(n, ci, p, verdict, notes):
    table = pairs_table([Pair("a", "b", n, 0.2, ci, p, p)], "Method.", figures.points)
    assert table.rows[0][-1] == verdict
    assert [note[:14] for note in table.notes[1:]] == notes
