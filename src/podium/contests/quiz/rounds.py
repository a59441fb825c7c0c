"""`--until-decided`: which questions are due to whom. It follows from the finished trials alone."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from podium.contests.quiz.answers import Slot
from podium.records import Question, content_id
from podium.stats.race import Race


def due_rounds(
    race: Race, questions: Sequence[Question], repeats: int, finished: Mapping[str, float | None]
) -> Iterator[range]:
    """Ends early at a round with an unfinished trial, as deciding without it would be luck."""
    counted: set[str] = set()
    for positions in race.rounds():
        yield positions
        keys = [
            {
                name: [Slot(questions[position].id, repeat, name).key for repeat in range(repeats)]
                for name in race.running
            }
            for position in positions
        ]
        if not all(key in finished for seats in keys for own in seats.values() for key in own):
            return
        for position, seats in zip(positions, keys, strict=True):
            # A second copy of a question is no further evidence.
            if (content := content_id(questions[position].id)) not in counted:
                counted.add(content)
                race.record(dict(_mean_scores(seats, finished)))


def _mean_scores(
    keys: Mapping[str, list[str]], finished: Mapping[str, float | None]
) -> Iterator[tuple[str, float]]:
    for name, own in keys.items():
        if scores := [score for key in own if (score := finished[key]) is not None]:
            yield name, fmean(scores)
