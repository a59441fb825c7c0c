"""How answers, or prompts and models, become a ranking."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec.structs import replace as changed

from podium.contests.rank import simulation
from podium.contests.rank.analysis import FEWEST_RESAMPLES, analyse, check_truth
from podium.contests.rank.answers import FEWEST_MODELS, check_shape
from podium.contests.rank.collecting import Collect, collected_answers
from podium.contests.rank.replies import comparable
from podium.contests.rank.result import RankResult
from podium.contests.rank.settings import (
    RankSettings,
    load_evaluator,
)
from podium.contests.rank.setup import Choices, RankSetup
from podium.contests.rank.similarity import MEASURES
from podium.contests.rank.sources import Source, read_source
from podium.contests.rank.suggestions import write_label_sheet
from podium.contests.rank.summary import summarize, with_calls
from podium.contests.rank.triplets import Evaluator
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.errors import InputError
from podium.questions import selection
from podium.questions.answer_columns import AnswerColumns, AnswerRow
from podium.questions.intake import tell
from podium.questions.prompt_files import read_prompts
from podium.questions.prompts import CHOICE, PLAIN, Prompt, Prompts, in_full
from podium.questions.ranking_files import read_labels, read_truth
from podium.records import Question, Record, Reply, json_hash
from podium.runs.registry import kinds_that_ask_questions, spec_of
from podium.runs.spec import ContestSpec, Prepared, Stage
from podium.seats.lineup import Lineup
from podium.text import shell_command, well_formed

logger = logging.getLogger("podium")

# By whether a final answer is asked for.
_WORDING = {
    True: Prompts(PLAIN, CHOICE),
    False: Prompts(Prompt(PLAIN.template, drops_empty_lines=True), CHOICE),
}


class Spec(ContestSpec[RankSettings, RankResult]):
    """Rank models by their answers alone.

    `answers` is a dict with a list of answers for each model, a pandas frame, a file or a quiz's
    run. Or give `prompts=` and `models`, to collect the answers first. Answers that are given in
    memory write nothing, unless `out=` names a folder.
    """

    settings, input_type = RankSettings, AnswerRow

    def shortcut(self, settings: RankSettings) -> RankResult | None:
        if settings.out or isinstance(settings.file, str | Path | None):
            return None
        settings.check_together()
        given, setup = _rank_existing(settings)
        return replace(summarize(None, setup), _given=replace(given, labels=setup.choices.labels))

    def prepare(
        self, settings: RankSettings, lineup: Lineup, earlier: JournalReader | None
    ) -> Prepared:
        settings.check_together()
        if settings.prompts is not None:
            return _prepare_collecting(settings, lineup)
        if earlier and earlier.required_manifest().contestants:
            # Its replies were paid for, and a table of answers must not take their place.
            raise InputError(
                f"{settings.out} holds replies to --prompts. Choose another --out, or add these "
                "options to the command that made it, which asks nothing twice."
            )
        given, setup = _rank_existing(settings)
        # What is ranked, so that a run from before replies were kept can go on.
        ranked = json_hash([given.models, [changed(row, replies=()) for row in given.rows]])
        return Prepared([], given.rows, setup, {"answers": ranked, "n": None})

    def reopen(self, journal: JournalReader) -> tuple[Sequence[Record], Manifest]:
        manifest = journal.required_manifest()
        if (setup := manifest.read_setup(RankSetup)).prompts is None:
            return super().reopen(journal)
        # More replies would make what was found out of date.
        return journal.inputs(Question), _with_setup(
            manifest, changed(setup, analysis=None, label_sheet=None)
        )

    def build(self, stage: Stage) -> Collect:
        setup, evaluator = stage.manifest.read_setup(RankSetup), stage.carried
        name = setup.choices.evaluator
        if setup.prompts and name not in (None, *MEASURES) and not evaluator:
            if ":" not in str(name):
                raise InputError(
                    f"The evaluator {name} was given from Python. To continue this run, "
                    "make the same call again with out= set to its folder."
                )
            evaluator = load_evaluator(str(name))
        return Collect(stage.inputs, stage.seats, setup.prompts or _WORDING[False], evaluator)

    def conclude(self, contest: Collect, journal: JournalReader, manifest: Manifest) -> Manifest:
        """Store what was found, so that the report can be made again from the run alone."""
        setup = manifest.read_setup(RankSetup)
        if setup.origin == "prompts":
            setup = _rank_collected(journal, manifest, setup, contest.evaluator)
        if setup.analysis and setup.choices.suggest and not setup.label_sheet:
            setup = _with_label_sheet(journal, manifest, setup, setup.analysis.suggestions)
        return _with_setup(manifest, setup)

    def summarize(self, journal: JournalReader, manifest: Manifest) -> RankResult:
        setup = manifest.read_setup(RankSetup)
        if setup.origin != "prompts":
            return summarize(journal.folder, setup)
        if setup.analysis is None:
            # The run was cut short. Reading a run never calls the user's code.
            if setup.choices.evaluator not in (None, *MEASURES):
                setup = changed(setup, choices=changed(setup.choices, evaluator=None))
            setup = _rank_collected(journal, manifest, setup, None)
        return with_calls(summarize(journal.folder, setup), journal, manifest)

    def seats_models(self, settings: RankSettings) -> bool:
        return settings.prompts is not None

    def source_among(self, settings: RankSettings, earlier: Mapping[str, Manifest]) -> str | None:
        """With no data of its own, it takes the answers of the last run before it that has them."""
        if settings.file is not None or settings.prompts or settings.simulate:
            return None
        asked = {name: run for name, run in earlier.items() if spec_of(run.contest).asks_questions}
        # A race leaves the dropped without answers to compare.
        whole = [name for name, run in asked.items() if not spec_of(run.contest).stops_early(run)]
        if not whole:
            kind = f"a {kinds_that_ask_questions()}{' without until_decided' * bool(asked)}"
            raise InputError(f"give it a file or prompts, or list {kind} before it.")
        run = asked[whole[-1]]
        if settings.models:
            raise InputError(
                f"it ranks the {run.contest}'s contestants, so `models` needs `prompts`."
            )
        settings.model_copy(update={"file": whole[-1]}).check_together()
        for path in (settings.labels, settings.truth):
            if isinstance(path, str) and not Path(path).expanduser().exists():
                raise InputError(f"There is no file {path}. Check the path.")
        check_shape([seat.name for seat in run.contestants], run.sizes["n"])
        return whole[-1]


def _rank_existing(settings: RankSettings) -> tuple[AnswerColumns, RankSetup]:
    """The work is done before any folder is made, so that a mistake leaves nothing behind."""
    found = read_source(settings.file, settings)
    given = found.answers
    check_shape(given.models, len(given.rows))
    choices, evaluator = _choices(settings, found)
    analysis = analyse(given.models, given.rows, choices, settings.seed, evaluator)
    setup = RankSetup(
        well_formed(given.name),
        choices,
        tuple(given.models),
        found.origin,
        notes=tuple(map(well_formed, given.warnings)),
        analysis=analysis,
    )
    if settings.simulate:
        trials = settings.trials or simulation.TRIALS
        logger.info(f"Simulating each setting {trials:,} times.")
        scenario = settings.scenario()
        sweeps = simulation.sweep_all(scenario, trials, settings.seed)
        setup = changed(setup, scenario=scenario, sweeps=sweeps, trials=trials)
    return given, setup


def _prepare_collecting(settings: RankSettings, lineup: Lineup) -> Prepared:
    read = read_prompts(settings.prompts, settings.columns, settings.sheet)
    tell(read.notes)
    questions = selection.sample(read.questions, settings.n or len(read.questions), settings.seed)
    names = lineup.seat_names(settings.models)
    check_shape(names, len(questions))
    rows = [AnswerRow(question.row, (), in_full(question)) for question in read.questions]
    to_come = Source(AnswerColumns(read.name, names, rows), "prompts", questions=read.questions)
    choices, evaluator = _choices(settings, to_come)
    seats = lineup.contestants(settings.models, settings.defaults)
    setup = RankSetup(
        well_formed(read.name),
        choices,
        origin="prompts",
        prompts=_WORDING[settings.final_answer],
        notes=tuple(map(well_formed, read.warnings)),
    )
    # With their rows, since labels go by those.
    asked = json_hash([changed(question, group="") for question in read.questions])
    return Prepared(seats, questions, setup, {"questions": asked, "n": len(questions)}, evaluator)


def _choices(settings: RankSettings, source: Source) -> tuple[Choices, Evaluator | None]:
    labels = dict(source.answers.labels)
    if settings.labels is not None:
        labels |= _spelt_as_answers(read_labels(settings.labels, source.answers.rows), source)
    truth, truth_source = source.truth, source.truth_source
    if settings.truth is not None:
        is_file = isinstance(settings.truth, str | Path)
        truth = read_truth(settings.truth)
        truth_source = well_formed(str(settings.truth)) if is_file else "The given truth"
        check_truth(source.answers.models, truth, truth_source)
    if settings.top_k and not truth:
        raise InputError("--top-k needs --truth.")
    if settings.top_k and settings.top_k >= len(source.answers.models):
        raise InputError(
            f"--top-k should be under {len(source.answers.models)}, the number of models: "
            "otherwise every order scores 1."
        )
    evaluator = settings.own_evaluator()
    if evaluator and labels:
        raise InputError("Labels cannot be used with your own evaluator. Leave one of them out.")
    if evaluator and settings.bootstrap is None:
        logger.info(
            f"The evaluator is also run on {FEWEST_RESAMPLES} resamples of the rows, for the "
            "ranges. --bootstrap 0 leaves those out."
        )
    choices = Choices(
        settings.method,
        settings.evaluator_name,
        settings.noise,
        settings.bootstrap,
        settings.suggest,
        tuple(labels.items()),
        truth,
        truth_source,
        settings.top_k,
        source.limits,
    )
    return choices, evaluator


def _spelt_as_answers(labels: Mapping[int, str], source: Source) -> dict[int, str]:
    """Replies were brought into a standard spelling, so their labels must be too."""
    if source.origin in ("table", "simulation"):
        return dict(labels)
    asked = {question.row: question for question in source.questions}
    given = {row.number: row.answers for row in source.answers.rows}
    return {
        row: label
        if label in given[row]
        else comparable(asked.get(row) or Question("", "", ()), Reply(label)) or label
        for row, label in labels.items()
    }


def _rank_collected(
    journal: JournalReader, manifest: Manifest, setup: RankSetup, evaluator: Evaluator | None
) -> RankSetup:
    models, rows, notes, limits = collected_answers(journal, manifest)
    if len(models) < FEWEST_MODELS or not rows:
        return setup
    analysis = analyse(
        models, rows, changed(setup.choices, limits=limits), manifest.seed, evaluator
    )
    return changed(setup, analysis=changed(analysis, warnings=[*notes, *analysis.warnings]))


def _with_label_sheet(
    journal: JournalReader, manifest: Manifest, setup: RankSetup, numbers: Sequence[int]
) -> RankSetup:
    if not numbers:
        logger.info("No row is worth a label: the models agree on all that have none.")
        return setup
    is_collected = setup.origin == "prompts"
    rows = collected_answers(journal, manifest).rows if is_collected else journal.inputs(AnswerRow)
    path = write_label_sheet(rows, numbers, journal.folder)
    again = shell_command("podium", "rank", str(journal.folder), "--labels", str(path))
    if setup.choices.method:
        again += f" --method {setup.choices.method}"
    if setup.choices.evaluator in MEASURES:
        again += f" --evaluator {setup.choices.evaluator}"
    logger.info(f"Write each row's right answer under `label` in {path}, then run: {again}")
    return changed(setup, label_sheet=path.name)


def _with_setup(manifest: Manifest, setup: RankSetup) -> Manifest:
    return changed(manifest, setup=msgspec.to_builtins(setup))
