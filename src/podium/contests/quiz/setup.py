"""What a quiz's manifest says about it, beyond its seats."""

from podium.judging.judges import Grading
from podium.questions.prompts import Prompts, Style
from podium.records import Record


class QuizSetup(Record, frozen=True):
    # The question file's name, and how many questions the sample was drawn from.
    source: str
    available: int
    style: Style
    prompts: Prompts
    grading: Grading
    repeats: int
