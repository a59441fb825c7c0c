"""The needle's settings, and how a haystack, models and their tokenizers become a grid."""

import hashlib
import logging
import math
import re
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from pydantic import BeforeValidator, Field

from podium.contests.needle import tasks
from podium.contests.needle.cells import saved_run, stored_runs, unjudged
from podium.contests.needle.passages import Documents
from podium.contests.needle.play import Needle
from podium.contests.needle.qa import QaSettings, read_material
from podium.contests.needle.result import NeedleResult
from podium.contests.needle.scoring import lenient_score, strict_score
from podium.contests.needle.setup import NeedleSetup
from podium.contests.needle.summary import summarize
from podium.contests.needle.tasks import CLASSIC, OwnNeedle, TaskName, own_task
from podium.engine.reader import JournalReader
from podium.errors import InputError
from podium.models.base import HasTokenizer, Tokenizer
from podium.models.tokenizer import NamedTokenizer
from podium.questions.documents import read_documents
from podium.runs.inputs import read_prompt, with_own_templates
from podium.runs.spec import ContestSpec, Prepared, Stage
from podium.scoring.cascade import Grading
from podium.seats.lineup import Lineup
from podium.settings import shared
from podium.settings.base import Group, setting, switch
from podium.settings.config import Name
from podium.settings.shared import FREE, GROWS, Rate, RunSettings, SeatSettings, UserPath
from podium.text import well_formed

SHORTEST, LONGEST = 100, 2_000_000
MOST_BINS = 200
_NUMBER = re.compile(r"(\d{1,12}(?:\.\d{1,12})?) ?([km%]?)", re.IGNORECASE)
_UNITS = {"": 1, "%": 1, "k": 1_000, "m": 1_000_000}
# How far into the sigmoid's flat tails the ends lie.
_SIGMOID_REACH = 5

Axis = str | float | Iterable[float]


def read_lengths(given: Axis) -> list[int]:
    lengths = sorted({round(value) for value in _values(given, "log")})
    if lengths[0] < SHORTEST or lengths[-1] > LONGEST:
        raise ValueError(f"should be from {SHORTEST} to {LONGEST:,} tokens")
    return lengths


def read_depths(given: Axis) -> list[float]:
    depths = sorted({round(value, 3) for value in _values(given, "sigmoid")})
    if depths[0] < 0 or depths[-1] > 100:
        raise ValueError("should be percentages from 0 to 100")
    if len(depths) > 1 and depths[-1] <= 1:
        raise ValueError("are percentages, so write 0,50,100 and not 0,0.5,1")
    return depths


def _values(given: Axis, curve: str) -> list[float]:
    form = f"should be a list such as 500,1000,2000, or MIN:MAX:BINS, or MIN:MAX:BINS:{curve}"
    if not isinstance(given, str):
        given = ",".join(map(str, given)) if isinstance(given, Iterable) else str(given)
    if ":" not in given:
        values = [_number(part, form) for part in given.strip(" ,").split(",")]
        if len(values) > MOST_BINS:
            raise ValueError(f"should have at most {MOST_BINS} values")
        return values
    parts = [part.strip().lower() for part in given.split(":")]
    if len(parts) not in (3, 4) or parts[3:] not in ([], ["linear"], [curve]):
        raise ValueError(form)
    low, high, bins = (_number(part, form) for part in parts[:3])
    if low > high or bins != int(bins) or not 1 <= bins <= MOST_BINS:
        raise ValueError(f"should go from low to high, in 1 to {MOST_BINS} bins")
    shares = [step / max(1, bins - 1) for step in range(int(bins))]
    if parts[3:] == ["log"]:
        return [low * (high / max(low, 1)) ** share for share in shares]
    if parts[3:] == ["sigmoid"]:
        shares = list(map(_sigmoid, shares))
    return [low + (high - low) * share for share in shares]


def _number(text: str, form: str) -> float:
    match = _NUMBER.fullmatch(text.strip())
    if match is None:
        raise ValueError(form)
    return float(match[1]) * _UNITS[match[2].lower()]


def _sigmoid(share: float) -> float:
    """Close together near both ends, and exactly 0 and 1 at them."""
    return (math.tanh(_SIGMOID_REACH * (share - 0.5)) / math.tanh(_SIGMOID_REACH / 2) + 1) / 2


logger = logging.getLogger("podium")

DEFAULT_GRID = ("500,1000,2000,4000", "0:100:5")
SLM_GRID = ("500:2048:35", "0:100:35")
SLM_SAMPLING = {"temperature": 0.7, "repetition_penalty": 1.3, "max_tokens": 100}
MOST_PROMPTS = 100_000
# More than any ordinary text has, so that what is kept of a haystack is enough.
_CHARACTERS_PER_TOKEN = 10


_own = partial(setting, None, "TEXT", group=Group.RULES, is_private=True)
_axis = partial(setting, None, "LIST", accepts="str | float | Sequence[str | float] | None")


class NeedleSettings(RunSettings, SeatSettings, QaSettings):
    file: Any = shared.argument(
        None,
        "FILE",
        "For --task qa: rows of a question, its answer and its passage.",
        accepts="str | Path | Rows | None",
        is_positional=False,
    )
    haystack: UserPath | None = setting(
        None, "PATH", "A text file or a folder of them. Default: generated prose."
    )
    lengths: Annotated[list[int], BeforeValidator(read_lengths)] | None = _axis(
        "Tokens: 500,1000,8k or MIN:MAX:BINS or MIN:MAX:BINS:log."
    )
    depths: Annotated[list[float], BeforeValidator(read_depths)] | None = _axis(
        "Percent: 0,50,100 or MIN:MAX:BINS or MIN:MAX:BINS:sigmoid."
    )
    preset: Literal["slm"] | None = setting(
        None,
        "slm",
        "The small-model study's grid, needle and sampling, in our own wording.",
        group=Group.RULES,
    )
    task: TaskName = setting(
        "single", "KIND", f"{', '.join(get_args(TaskName))}.", group=Group.RULES
    )
    needle: Name | None = _own("Your own sentence to hide.")
    question: Name | None = _own("What to ask about it.")
    answer: Name | None = _own("The whole answer.")
    key_phrase: Name | None = _own("Enough for the lenient score. Default: the answer.")
    prompt: UserPath | None = setting(
        None, "FILE", "Your template, with {context} and {question}.", group=Group.PROMPT
    )
    tokenizer: Annotated[str, BeforeValidator(str)] | None = setting(
        None,
        "NAME",
        "A Hub model or tokenizer.json, for served models.",
        group=Group.PROMPT,
        accepts="str | Path | None",
    )
    repeats: int = shared.repeats(on_continuing=GROWS)
    threshold: Annotated[Rate, Field(gt=0)] = setting(
        0.85,
        "RATE",
        "The accuracy that an effective length must keep.",
        group=Group.GRADING,
        on_continuing=FREE,
    )
    relative: bool = switch(
        "Take --threshold as a share of each model's own score at the shortest length.",
        group=Group.GRADING,
        on_continuing=FREE,
    )
    judge: Any = shared.judge(
        "Also scores each reply from 1 to 10, and may join a finished run; or none. "
        "With --task qa, it grades what rules do not accept.",
        group=Group.GRADING,
    )


class Spec(ContestSpec[NeedleSettings, NeedleResult]):
    """Hide a fact at each depth of prompts of each length, and see who finds it.

    `models` and `judge` are given as for `podium.quiz`. A function's clue is the whole prompt.
    """

    settings, input_type = NeedleSettings, Documents
    takes_own_prompts = True
    summarize = corrected = staticmethod(summarize)
    saved_run = staticmethod(saved_run)

    def prepare(
        self, settings: NeedleSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        _check_task(settings)
        own = _own_needle(settings)
        seats, judge = lineup.seat_all(settings.models, settings.judge, settings.defaults)
        if settings.votes and judge is None:
            raise InputError("--votes needs a judge: add --judge MODEL.")
        seats, templates = with_own_templates(
            [seat for seat in seats if seat is not judge],
            lineup,
            tasks.check_template,
            in_place_of_flag=bool(settings.prompt),
        )
        usual_lengths, usual_depths = SLM_GRID if settings.preset else DEFAULT_GRID
        lengths = settings.lengths or read_lengths(usual_lengths)
        depths = settings.depths or read_depths(usual_depths)
        wording, characters = _wording(settings, earlier), lengths[-1] * _CHARACTERS_PER_TOKEN
        documents = _read_haystack(settings.haystack, characters, own) if settings.haystack else []
        grading = Grading(votes=settings.votes or lineup.votes_for(judge) or 1, rubric=True)
        source = well_formed(str(settings.haystack or "generated prose"))
        resolved = {
            "haystack": documents and hashlib.sha256(documents[0].text.encode()).hexdigest()[:16],
            "lengths": list(lengths),
            "depths": list(depths),
            "prompt": f"{wording.system}\n{wording.template}",
            "votes": grading.votes,
            "rubric": True,
            **(msgspec.structs.asdict(own) if own else {}),
        }
        qa, functions = None, None
        if settings.task == "qa":
            source, qa, documents, chosen, fingerprint, wording = read_material(
                settings, lineup, judge, wording, lengths, characters
            )
            _, grading, judge, functions = chosen
            resolved |= chosen.resolved() | {"questions": fingerprint, "n": len(qa.asked)}
        grid = tuple(lengths), tuple(depths), settings.task, own, wording, settings.tokenizer
        reach = settings.threshold, settings.relative
        setup = NeedleSetup(source, *grid, grading, *reach, templates, qa)
        if len(lengths) * len(depths) * len(setup.items) * settings.repeats > MOST_PROMPTS:
            raise InputError(
                f"A grid with its repeats{' and questions' * bool(qa)} may have "
                f"{MOST_PROMPTS:,} prompts a contestant."
            )
        seats += filter(None, [judge])
        return Prepared(seats, documents, setup, resolved, functions, may_gain_judge=not qa)

    def build(self, stage: Stage) -> Needle:
        setup = stage.manifest.read_setup(NeedleSetup)
        named = NamedTokenizer(setup.tokenizer) if setup.tokenizer else None
        tokenizers: dict[str, Tokenizer] = {}
        for seat in (seat for seat in stage.seats if seat.role == "contestant"):
            if (
                tokenizer := seat.model.tokenizer()
                if isinstance(seat.model, HasTokenizer)
                else named
            ):
                tokenizers[seat.name] = tokenizer
        journal, late = stage.journal, {}
        if journal and stage.manifest.judge:
            # The stored grid, since one that differs is refused only later.
            stored = msgspec.structs.replace(
                journal.required_manifest(), seats=stage.manifest.seats
            )
            late = unjudged(stored_runs(journal, stored))
        contest = Needle(stage, tokenizers, late)
        if (shortest := contest.shortest_possible()) >= setup.lengths[0]:
            raise InputError(
                f"The question, needles and wording take about {shortest:,} tokens, which leaves "
                f"no haystack in a length of {setup.lengths[0]:,}. Raise --lengths."
            )
        return contest


def _check_task(settings: NeedleSettings) -> None:
    if settings.task == "qa":
        if settings.file is None:
            raise InputError("--task qa needs a FILE of questions, their answers and passages.")
        if settings.haystack:
            raise InputError("--task qa hides a passage among the others. Leave out --haystack.")
        return
    fields = NeedleSettings.model_fields
    for name in sorted(QaSettings.declarations().keys() - {"seed", "encoding", "judge", "votes"}):
        value = getattr(settings, name)
        if value is not None and (name == "file" or value != fields[name].default):
            raise InputError(f"{settings.as_flag((name,))} goes with --task qa.")


def _wording(settings: NeedleSettings, earlier: JournalReader | None) -> tasks.Wording:
    own = tasks.check_template(read_prompt(settings.prompt)) if settings.prompt else None
    usual = tasks.Wording(own or tasks.TEMPLATE, tasks.SYSTEM)
    if not settings.preset:
        return usual
    if (
        earlier
        and earlier.required_manifest().read_setup(NeedleSetup).wording.system == usual.system
    ):
        logger.info("This run keeps the wording that it began with. A new one words it otherwise.")
    else:
        whose = "yours" if own else "Podium's own, in the study's order"
        logger.info(
            f"The preset has the study's grid, needle and sampling. The wording is {whose}."
        )
        usual = tasks.Wording(own or tasks.SLM_TEMPLATE, tasks.SLM_SYSTEM)
    return msgspec.structs.replace(usual, **SLM_SAMPLING)


def _own_needle(settings: NeedleSettings) -> OwnNeedle | None:
    text, question, answer = settings.needle, settings.question, settings.answer
    own = None
    if text and question and answer:
        own = OwnNeedle(text, question, answer, settings.key_phrase or answer)
    elif text or question or answer:
        raise InputError("Your own needle needs all three of --needle, --question and --answer.")
    elif settings.preset and settings.task == "single":
        own = msgspec.structs.replace(CLASSIC, key_phrase=settings.key_phrase or CLASSIC.key_phrase)
    elif settings.key_phrase:
        raise InputError("--key-phrase goes with your own --needle, or with that of --preset slm.")
    if own and settings.task != "single":
        raise InputError(f"--task {settings.task} makes its own needles. Leave out --needle.")
    if own and lenient_score(own_task(own, 0), own.question):
        logger.warning("The question contains the answer, so a reply that repeats it will score.")
    if own and not strict_score(own_task(own, 0), own.needle):
        logger.warning("The needle does not contain the answer word for word. Is that meant?")
    return own


def _read_haystack(path: Path, wanted: int, own: OwnNeedle | None) -> list[Documents]:
    texts, size = [], 0
    with closing(read_documents(path)) as documents:
        for document in (text for _, text in documents if text):
            texts.append(document)
            if (size := size + len(document)) >= wanted:
                break
    text = "\n\n".join(texts)[:wanted]
    if not any(map(str.isalnum, text)):
        raise InputError(f"{path} holds no text. Give a text file, or a folder of them.")
    if own and " ".join(own.needle.split()) in " ".join(text.split()):
        raise InputError(f"{path} already contains the needle. Take it out, or choose another.")
    if own and strict_score(own_task(own, 0)._replace(answers=[own.key_phrase]), text):
        logger.warning(
            "The haystack itself contains %r, so a reply can score without finding the needle.",
            own.key_phrase,
        )
    return [Documents(text)]
