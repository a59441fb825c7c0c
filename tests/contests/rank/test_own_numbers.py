"""A simulation of the user's own models and questions."""

import pytest

import podium
from podium.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")


def simulated(**options):
    return podium.rank(simulate=True, trials=1, bootstrap=0, report=False, **options)


@pytest.mark.parametrize(
    ("options", "accuracies"),
    [
        ({"accuracies": "0.9,0.3,0.8"}, [0.3, 0.8, 0.9]),
        ({"accuracies": [0.3, 0.9], "contestants": 4}, [0.3, 0.5, 0.7, 0.9]),
        ({"accuracies": 0.5, "contestants": 3}, [0.2, 0.35, 0.5]),
    ],
)
def test_the_answers_and_every_sweep_follow_the_numbers(options, accuracies):
    result = simulated(n=30, options=7, **options)
    assert result.to_dict()["scenario"] == {"options": 7, "accuracies": accuracies}
    assert sorted(seat.true_score for seat in result.contestants) == accuracies
    assert (result.rows, {row["response"] for row in result.answer_rows()}) == (30, {*"ABCDEFG"})
    own = {"models": len(accuracies), "accuracy": accuracies[-1], "prompts": 30, "options": 7}
    taus = {
        sweep.kendall_tau["full"][sweep.values.index(own.get(sweep.setting, 0))]
        for sweep in result.simulation
    }
    table = result.tables()[-1]
    assert table.rows[0][0] == "Your numbers"
    assert [f"{tau:.2f}" for tau in taus] == [table.rows[0][table.headers.index("full")]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"accuracies": "50,90"}, "from 0 to 1"),
        ({"accuracies": "high"}, "from 0 to 1"),
        ({"accuracies": "nan,0.5"}, "from 0 to 1"),
        ({"accuracies": [0.5, 0.5, 0.5]}, "above the worst"),
        ({"accuracies": 0}, "above the worst"),
        ({"accuracies": [0.3, 0.5, 0.9], "contestants": 4}, "3 accuracies for 4 contestants"),
        ({"contestants": 51}, "50"),
        ({"options": 27}, "26"),
        ({"n": 5001}, "at most 5,000 prompts"),
    ],
)
def test_numbers_that_cannot_be_simulated_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulated(**options)


def test_they_are_refused_where_nothing_is_simulated():
    with pytest.raises(InputError, match="--options needs --simulate"):
        podium.rank({name: ["x"] for name in "abc"}, options=3)
