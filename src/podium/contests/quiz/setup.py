"""What a quiz's manifest says about it, beyond its seats."""

import msgspec

from podium.engine.manifest import Manifest
from podium.errors import InputError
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

    @classmethod
    def of(cls, manifest: Manifest) -> "QuizSetup":
        try:
            return msgspec.convert(manifest.setup, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"The run's settings are damaged ({error}).") from None
