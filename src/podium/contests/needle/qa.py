"""Reads a file of questions and their passages for `--task qa`."""

import dataclasses
import logging
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from podium.contests.needle.passages import Asked, Documents, OwnQuestions, others_for
from podium.contests.needle.scoring import plain_text
from podium.contests.needle.tasks import Wording
from podium.engine.cost import estimate_prompt_tokens
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.questions import selection
from podium.questions.intake import caution
from podium.questions.prompts import Prompts
from podium.questions.reader import QuestionFile
from podium.records import BYTES_PER_TOKEN, Question, content_id
from podium.runs.inputs import load_questions
from podium.runs.scorers import Chosen, choose_scorers, scorer_of_file, task_for
from podium.runs.wording import wording_for
from podium.scoring.choice import labels_of
from podium.scoring.code.problem import with_call_form
from podium.scoring.panel import Scoring
from podium.seats.lineup import Lineup
from podium.seeds import derive_seed
from podium.settings.base import Group, setting
from podium.settings.shared import GROWS, HowMany, QuestionSettings, ScoreSettings
from podium.text import count_of, listed

logger = logging.getLogger("podium")

DEFAULT_QUESTIONS = 20
# Of the shortest length. With more than this taken, a depth would mean nothing.
_LARGEST_SHARE = 0.8
# Kept however short the grid, since a question may be unable to use most of them.
_FEWEST_KEPT = 500
# Scorers whose replies fit a needle's usual room. The others get as much as in `podium eval`.
_BRIEF = ("answer", "label", "exact")


class QaSettings(QuestionSettings, ScoreSettings):
    not_offered = frozenset(
        {"keep_media", "date_order", "since", "until", "category", "require_question_form"}
    )

    n: HowMany = setting(
        None,
        "N|all",
        f"How many of FILE's questions to ask in every cell. Default: {DEFAULT_QUESTIONS}.",
        flags=("-n",),
        group=Group.QUESTIONS,
        on_continuing=GROWS,
    )


class Material(NamedTuple):
    name: str
    own: OwnQuestions
    passages: list[Documents]
    chosen: Chosen
    fingerprint: str
    wording: Wording


def read_material(
    settings: QaSettings,
    lineup: Lineup,
    judge: Seat | None,
    wording: Wording,
    lengths: list[int],
    characters: int,
) -> Material:
    """`characters` are as many as the longest haystack could need."""
    task = task_for(settings, "eval")
    read = load_questions(settings, task)
    questions = _with_passages(read)
    scorer = scorer_of_file(read, is_own_task=True)
    labels = labels_of(questions) if "label" in (scorer, *settings.score) else ()
    chosen = choose_scorers(settings, lineup, judge, questions, Scoring((scorer,), labels))
    scoring, passages = chosen.scoring, _passages(questions, settings.seed, characters)
    if "tool" in scoring.scorers or any(one.turns or one.tools for one in questions):
        raise InputError("--task qa asks plain questions, not conversations or tool calls.")
    if len(passages) < 2:
        raise InputError(
            f"{read.name} has only one passage, so there is none to hide it among. "
            "--task qa needs several."
        )
    plain = dataclasses.replace(read, style="choice" if read.style == "choice" else "plain")
    prompts = wording_for(plain, scoring, None, None, is_own_task=True)

    is_long = chosen.grading.long_references or any(one.choices for one in questions)
    if is_long or scoring.scorers[0] not in _BRIEF:
        wording = replace(wording, answer_tokens=prompts.free.answer_tokens)
    if others := list(scoring.scorers[1:]):
        caution(f"Left out {listed(others)}: a needle has one score, by {scoring.scorers[0]}.")
        scoring = replace(scoring, scorers=scoring.scorers[:1])
        chosen = chosen._replace(scoring=scoring)

    def fits(question: Question) -> bool:
        request = wording.request(question.context, _worded(question, prompts))
        return estimate_prompt_tokens(request) <= _LARGEST_SHARE * lengths[0]

    usable = _only(
        questions,
        fits,
        f"whose passage leaves too little room in {lengths[0]:,} tokens",
        "Raise the shortest of --lengths.",
    )
    usable = _only(
        usable,
        lambda question: any(others_for(question, scoring, passages)),
        "for which every other passage holds the answer, repeats its own or has the same question",
        "Each must have other passages to be hidden among.",
    )
    n = len(usable) if settings.n == "all" else min(len(usable), settings.n or DEFAULT_QUESTIONS)
    drawn = selection.sample(usable, n, settings.seed)
    if chosen.functions or (read.layout and read.layout.checks):
        drawn = read.with_fields(drawn)
    drawn = list(map(with_call_form, drawn)) if task.runs_code else drawn
    logger.info(
        f"Asking {n:,} of {count_of(len(usable), 'question')} in every cell, and once without its "
        f"passage. Scored by {scoring.scorers[0]}."
    )
    if (tokens := sum(len(one.text.encode()) for one in passages) // BYTES_PER_TOKEN) < lengths[-1]:
        logger.warning(
            f"The passages come to about {tokens:,} tokens, so longer prompts repeat the others, "
            "which makes a question's own stand out."
        )
    own = OwnQuestions({q.id: Asked(q, _worded(q, prompts)) for q in drawn}, scoring)
    fingerprint = selection.fingerprint(read.questions)
    return Material(read.name, own, passages, chosen, fingerprint, wording)


def _with_passages(read: QuestionFile) -> list[Question]:
    if "context" not in read.columns:
        raise InputError(
            f"--task qa needs each question's passage, and {read.name} has no column of them. "
            "Name one with --columns context=NAME."
        )
    questions = read.questions
    if read.layout and read.layout.checks:
        questions = read.with_fields(questions)
    # A copy would be the same prompts again.
    firsts = [question for question in questions if question.id == content_id(question.id)]
    return _only(firsts, lambda q: bool(q.context.strip()), "with no passage", "Each needs one.")


def _only(
    questions: list[Question], is_kept: Callable[[Question], bool], which: str, remedy: str
) -> list[Question]:
    kept: list[Question] = []
    others: list[Question] = []
    for question in questions:
        (kept if is_kept(question) else others).append(question)
    if others:
        said = f"{count_of(len(others), 'question')} {which}, as in row {others[0].row:,}. {remedy}"
        if not kept:
            raise InputError(f"There is nothing to ask, only {said}")
        caution(f"Left out {said}")
    return kept


def _passages(questions: list[Question], seed: int, characters: int) -> list[Documents]:
    """Each once, in an order that depends neither on the rows' order nor on which are asked."""
    theirs = defaultdict(list)
    for question in questions:
        theirs[plain_text(question.context)].append(question)
    kept: list[Documents] = []
    for text in sorted(theirs, key=lambda text: derive_seed(seed, f"passage/{text}")):
        if characters <= 0 and len(kept) >= _FEWEST_KEPT:
            break
        asked = tuple(sorted({plain_text(question.text) for question in theirs[text]}))
        kept.append(Documents(min(question.context for question in theirs[text]), asked))
        characters -= len(text)
    return kept


def _worded(question: Question, prompts: Prompts) -> str:
    """As `podium eval` puts it. How to name an option is said by that one's system prompt."""
    how = prompts.choice.system if question.choices else ""
    return f"{prompts.request(replace(question, context='')).messages[-1].content}\n{how}".strip()
