"""Plays the grid: one trial for each cell, contestant and repeat. Prompts are built on demand."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from podium.contests.needle.building import Builder, Built, fit_to_service, probe_requests
from podium.contests.needle.haystack import BREAK, Haystack
from podium.contests.needle.passages import Documents, others_for
from podium.contests.needle.rulers import Ruler
from podium.contests.needle.scoring import lenient_score, strict_score
from podium.contests.needle.setup import Attempt, Cell, NeedleSetup, control_key
from podium.contests.needle.tasks import Task
from podium.engine.contest import ExpectedCall, Job, Lane
from podium.engine.openings import SHORTEST_OPENING
from podium.engine.seat import Seat
from podium.engine.trial import NoReplyError, Trial
from podium.errors import Cause
from podium.models.base import Tokenizer
from podium.records import Reply, Request, Score
from podium.runs.spec import Stage
from podium.scoring.panel import Scoring, scorer_of

# A prompt in flight is held as text, as the journal's JSON, and as the request's body.
_BYTES_HELD_PER_TOKEN = 16
# A needle moves to the start of a sentence, and the wording takes room too.
_SAFELY_BEFORE = 0.9


class Needle:
    # Each probe follows from the last, and all prompts from them.
    live_keys = ("needle/probe/", "needle/bare-probe/")

    def __init__(
        self, stage: Stage, tokenizers: Mapping[str, Tokenizer], unjudged: Mapping[Cell, str]
    ) -> None:
        """`unjudged` has the replies that were stored before the run had its judge."""
        self.inputs: Sequence[Documents] = stage.inputs
        self._setup = setup = stage.manifest.read_setup(NeedleSetup)
        self._seed, self._repeats = stage.manifest.seed, stage.manifest.sizes["repeats"]
        self._haystack = Haystack(BREAK.join(one.text for one in self.inputs) or None, self._seed)
        self._tokenizers, self._unjudged = tokenizers, unjudged
        self._contestants = [seat for seat in stage.seats if seat.role == "contestant"]
        self._judges = [seat for seat in stage.seats if seat.role == "judge"]
        scoring, judge = setup.qa.scoring if setup.qa else Scoring(), next(iter(self._judges), None)
        # It gives a file's questions their only score, and any other task the judge's.
        self._scorer = scorer_of(scoring, setup.grading, judge, stage.carried or {}, stage.sandbox)
        self._builders: dict[str, Builder] = {}
        self._calibrating: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # A contestant takes its questions in turn, and each has a haystack of its own.
        self._builder_for = lru_cache(2 * len(self._contestants))(self._among_others)

    def lanes(self) -> list[Lane]:
        setup = self._setup
        cells = len(setup.lengths) * len(setup.depths) * len(setup.items) * self._repeats
        total = cells + len(setup.controls)
        lanes = [Lane(c.name, total, [c, *self._judges], self._jobs(c)) for c in self._contestants]
        late = [
            Job(c.verdict_key, partial(self.grade, c, text)) for c, text in self._unjudged.items()
        ]
        return [*lanes, Lane("judging", len(late), self._judges, late)] if late else lanes

    def score(self, record: Attempt | Reply | Score) -> float | None:
        if not isinstance(record, Attempt):
            return record.value if isinstance(record, Score) else None
        # A question that is asked without its passage has no depth, and is no miss.
        is_counted = record.is_scored and record.actual_depth is not None
        return (0.0 if record.no_answer else record.lenient) if is_counted else None

    def shortest_possible(self) -> int:
        """The tokens that the wording and the needles take, before any haystack."""
        tasks = [self._task(Cell(0, 0, 0, "", item)) for item in self._setup.items]
        return max(min(map(self._builder(seat).frame_tokens, tasks)) for seat in self._contestants)

    async def play(self, cell: Cell, seat: Seat, trial: Trial) -> Attempt:
        builder = await self._fitted_builder(trial, seat, cell.item)
        ruler = builder.ruler
        window = ruler.tokenizer.window if ruler.tokenizer else None
        if window and cell.length > window:
            return Attempt(ruler.method, not_tested=f"The window holds {window:,} tokens.")
        task = self._task(cell)
        built = builder.build(task, cell.length)
        if built is None:
            return Attempt(ruler.method, not_tested="The question and needles alone are longer.")
        try:
            request = replace(built.request, cached_opening=self._shared(cell, built, builder))
            reply = await trial.ask("answer", seat, _for_seat(seat, request))
        except NoReplyError as error:
            if error.failure.cause != Cause.OVERFLOW:
                raise
            return Attempt(ruler.method, not_tested=error.failure.message)
        reported = reply.usage.input_tokens if reply.usage else None
        passage = task.needles[0][0] if task.is_passage else ""
        attempt = Attempt(
            ruler.method,
            replace(reply, reasoning=""),
            tokens=reported if reported and ruler.method == "calibrated" else built.tokens,
            actual_depth=built.depth,
            truncated=ruler.was_cut(seat.prepare(built.request), reported, passage),
            haystack_repeated=builder.haystack.repeats_within(built.characters),
            without_system=builder.wording.system != self._setup.wording.system,
        )
        if self._setup.qa:
            return attempt if attempt.truncated else await self._graded(attempt, reply, cell, trial)
        attempt = replace(
            attempt, strict=strict_score(task, reply.text), lenient=lenient_score(task, reply.text)
        )
        if self._judges and attempt.awaits_verdict:
            return replace(attempt, verdict=await self.grade(cell, reply.text, trial))
        return attempt

    async def grade(self, cell: Cell, text: str, trial: Trial) -> Score:
        return await self._scorer(trial, self._setup.question_for(cell, self._seed), Reply(text))

    async def control(self, cell: Cell, seat: Seat, trial: Trial) -> Attempt | Reply:
        """The shortest prompt without its needle, to see if the answer is known anyway."""
        builder = await self._fitted_builder(trial, seat, cell.item)
        task = self._task(cell)._replace(needles=[])
        built = builder.build(task, cell.length)
        request = built.request if built else builder.wording.request("", task.question)
        reply = replace(await trial.ask("answer", seat, _for_seat(seat, request)), reasoning="")
        if self._setup.qa:
            return await self._graded(Attempt(builder.ruler.method, reply), reply, cell, trial)
        return reply

    def expected_calls(self) -> Iterator[ExpectedCall]:
        """Only a seat's first prompt is built; the others are known by their length."""
        for seat in self._contestants:
            cells, builder = list(self._cells(seat)), self._builder(seat)
            task = self._task(cells[0])
            built = self._among_others(builder, cells[0].item).build(task, cells[0].length)
            request = built.request if built else builder.wording.request("", task.question)
            request = _for_seat(seat, request)
            window = builder.ruler.tokenizer.window if builder.ruler.tokenizer else None
            for cell in (cell for cell in cells if cell.length <= (window or cell.length)):
                yield ExpectedCall(cell.key, seat, request, cell.length)
                yield from self._grading_calls(cell.key, cell)
            for key, cell in self._controls(seat):
                yield ExpectedCall(key, seat, request, cell.length)
                yield from self._grading_calls(key, cell) if self._setup.qa else ()
            if _is_served(seat):
                probes = probe_requests(self._haystack, builder.wording, self._setup.lengths[-1])
                yield from (ExpectedCall(cells[0].key, seat, probe) for probe in probes)
        for cell, text in self._unjudged.items():
            yield from self._grading_calls(cell.verdict_key, cell, text)

    def _grading_calls(self, trial: str, cell: Cell, text: str = "") -> Iterator[ExpectedCall]:
        if self._judges:
            question = self._setup.question_for(cell, self._seed)
            likely = text or (*question.answers, question.text)[0]
            yield from self._scorer.expected_calls(trial, question, likely)

    async def _graded(self, attempt: Attempt, reply: Reply, cell: Cell, trial: Trial) -> Attempt:
        """What came before the token limit is scored, as in the other tasks."""
        text = reply.text if reply.ending in ("finished", "cut_off") else ""
        graded = await self.grade(cell, text, trial)
        return replace(attempt, graded=graded, lenient=graded.value or 0.0)

    def _shared(self, cell: Cell, built: Built, builder: Builder) -> int:
        """Characters before the needle that others of this length have too, and so may be cached.

        Depths share an opening if their needles lie between the same two powers of two.
        """

        def opening(depth: float) -> int:
            place = builder.ruler.characters_in(cell.length * depth / 100 * _SAFELY_BEFORE)
            return 1 << place.bit_length() >> 1

        own = opening(cell.depth)
        is_shared = sum(opening(depth) == own for depth in self._setup.depths) > 1
        is_before = own <= built.characters * built.depth / 100
        return own if is_shared and is_before and own >= SHORTEST_OPENING else 0

    def _task(self, cell: Cell) -> Task:
        return self._setup.task_for(cell, self._seed)

    def _cells(self, seat: Seat) -> Iterator[Cell]:
        setup = self._setup
        grid = itertools.product(range(self._repeats), setup.items, setup.lengths, setup.depths)
        return (Cell(length, depth, n, seat.name, item) for n, item, length, depth in grid)

    def _controls(self, seat: Seat) -> Iterator[tuple[str, Cell]]:
        for item in self._setup.controls:
            yield control_key(seat.name, item), Cell(self._setup.lengths[0], 0, 0, seat.name, item)

    def _jobs(self, seat: Seat) -> Iterator[Job]:
        for key, cell in self._controls(seat):
            yield Job(key, partial(self.control, cell, seat), cell.length * _BYTES_HELD_PER_TOKEN)
        for cell in self._cells(seat):
            yield Job(cell.key, partial(self.play, cell, seat), cell.length * _BYTES_HELD_PER_TOKEN)

    def _builder(self, seat: Seat) -> Builder:
        ruler = Ruler(self._haystack, self._tokenizers.get(seat.name))
        return Builder(self._haystack, self._setup.wording_of(seat.name), ruler, seat.prepare)

    def _among_others(self, builder: Builder, item: str) -> Builder:
        if (qa := self._setup.qa) is None:
            return builder
        others = others_for(qa.asked[item].question, qa.scoring, self.inputs)
        return builder.within(Haystack(BREAK.join(others), self._seed))

    async def _fitted_builder(self, trial: Trial, seat: Seat, item: str) -> Builder:
        async with self._calibrating[seat.name]:
            if seat.name not in self._builders:
                builder = self._builder(seat)
                if _is_served(seat):
                    builder = await fit_to_service(trial, seat, builder, self._setup.lengths[-1])
                self._builders[seat.name] = builder
        return self._builder_for(self._builders[seat.name], item)


def _is_served(seat: Seat) -> bool:
    return seat.model.info.provider not in ("hf", "python")


def _for_seat(seat: Seat, request: Request) -> Request:
    """A function gets the whole prompt as its clue. Others are spared that second copy."""
    if seat.model.info.provider != "python":
        return request
    return replace(request, fields={"category": "", "clue": request.messages[-1].content})
