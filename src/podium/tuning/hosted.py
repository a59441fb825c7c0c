"""Has a service train the model, by OpenAI's fine-tuning protocol."""

import asyncio
import logging
import math
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from podium.engine.retries import RetryPolicy, with_retries
from podium.errors import Cause, InputError, ModelError, TransientError
from podium.models.batches import Page, newest_first
from podium.models.endpoint import Endpoint
from podium.models.events import Event, broken
from podium.models.http import HttpClient
from podium.models.services import SERVICES
from podium.records import Record
from podium.tuning.examples import Example, Examples, as_lines
from podium.tuning.progress import TuningProgress
from podium.tuning.record import Loss, Task, Trained
from podium.tuning.store import read_file, write_file

logger = logging.getLogger("podium")
T = TypeVar("T")

RETRIES = RetryPolicy()
FIRST_POLL_S, LONGEST_POLL_S = 0.5, 30.0
MOST_FILE_BYTES = 512_000_000
_JOBS = "/fine_tuning/jobs"
_TICKET_NAME = "job.json"
_LOOKS_FOR_LOST_JOB = 4
_LONGEST_SUFFIX = 18
_OPENAIS_OWN = re.compile(r"gpt-(?!oss)|o\d|babbage|davinci", re.IGNORECASE)


class NoJobError(InputError):
    """The service refused the job or gave it up, so there is nothing to come back to."""


class _Ticket(Record, frozen=True):
    """What the service has been given. Each part is on disk before the next is sent."""

    training_file: str = ""
    validation_file: str = ""
    # A job may exist from here on, even if its answer never came.
    asked: bool = False
    job: str = ""


class _Reason(Record, frozen=True):
    message: str | None = None


class _Job(Record, frozen=True):
    id: str
    status: str
    fine_tuned_model: str | None = None
    trained_tokens: int | None = None
    error: _Reason | None = None


class _File(Record, frozen=True):
    id: str
    status: str | None = None
    status_details: str | None = None


class _Metrics(Record, frozen=True):
    step: int
    total_steps: int | None = None
    train_loss: float | None = None
    valid_loss: float | None = None
    full_valid_loss: float | None = None


def may_have_job(folder: Path) -> bool:
    return _read_ticket(folder).asked


class HostedTuning:
    """A `ModelError` from `run` leaves a ticket in `folder`, by which the next run goes on."""

    def __init__(
        self, endpoint: Endpoint, task: Task, name: str, folder: Path, progress: TuningProgress
    ) -> None:
        self._client = HttpClient(endpoint, None)
        # Azure tunes open weights in no other way. It may take the data out of its region.
        is_azure = endpoint.service is SERVICES["azure"]
        self._trains_globally = is_azure and not _OPENAIS_OWN.match(task.base.name)
        self._task, self._name, self._folder, self._progress = task, name, folder, progress
        self._ticket = _read_ticket(folder)
        self._losses: dict[int, Loss] = {}
        self._events_seen: set[str] = set()

    async def run(self, examples: Examples) -> Trained:
        try:
            if self._ticket.asked and not self._ticket.job:
                await self._look_for_job()
            if self._ticket.job:
                logger.info("Following the job %s, which was started earlier.", self._ticket.job)
            else:
                await self._upload("training_file", examples.training)
                await self._upload("validation_file", examples.validation)
                await with_retries(self._create_job, RETRIES)
                logger.info("Started the job %s.", self._ticket.job)
            return await self._follow()
        finally:
            await self._client.close()

    def _note(self, **changes: Any) -> None:
        self._ticket = replace(self._ticket, **changes)
        write_file(self._folder / _TICKET_NAME, self._ticket)

    async def _upload(self, role: str, examples: list[Example]) -> None:
        if not examples:
            return
        self._progress.stage = "Uploading"
        if not getattr(self._ticket, role):
            data = as_lines(examples).encode()
            if len(data) > MOST_FILE_BYTES:
                raise NoJobError("The examples are over the limit of 512 MB. Lower -n.")
            name = f"{self._name}-{role.removesuffix('_file')}.jsonl"
            send = partial(self._client.upload, "/files", name, data, purpose="fine-tune")
            self._note(**{role: _read(await with_retries(send, RETRIES), _File).id})
        # Azure refuses a job whose files it has not finished reading.
        async for _ in _now_and_then():
            file = await self._get(f"/files/{_segment(getattr(self._ticket, role))}", _File)
            if file.status in ("error", "failed", "deleted"):
                reason = self._client.quote(file.status_details or file.status)
                raise NoJobError(f"The service refused the examples: {reason}")
            if file.status not in ("pending", "running", "notRunning"):
                return

    async def _create_job(self) -> None:
        recipe, ticket = self._task.recipe, self._ticket
        settings = _given(n_epochs=recipe.epochs, batch_size=recipe.batch_size)
        body = _given(
            model=self._task.base.name,
            training_file=ticket.training_file,
            validation_file=ticket.validation_file or None,
            suffix=self._name[:_LONGEST_SUFFIX],
            seed=recipe.seed % 2**31,
            method={"type": "supervised", "supervised": {"hyperparameters": settings}},
            trainingType="GlobalStandard" if self._trains_globally else None,
        )
        self._note(asked=True)
        try:
            self._note(job=_read(await self._client.fetch(_JOBS, body), _Job).id)
        except ModelError as error:
            never_began = (Cause.RATE_LIMITED, Cause.UNREACHABLE)
            if not isinstance(error, TransientError) or error.cause in never_began:
                self._note(asked=False)
                raise
            # Asking again could start, and bill, a second job.
            with suppress(TransientError):
                await self._look_for_job()
            if not self._ticket.job:
                raise ModelError(error.cause, f"{error} No job was found so far.") from None

    async def _look_for_job(self) -> None:
        """A job whose answer was lost is known by its training file, which no other job has."""
        self._progress.stage = "Looking for the job"
        async for look in _now_and_then():
            async for job in newest_first(partial(self._get, _JOBS, Page)):
                if job.get("training_file") == self._ticket.training_file:
                    self._note(job=_read(job, _Job).id)
                    return
            if look == _LOOKS_FOR_LOST_JOB:
                return

    async def _follow(self) -> Trained:
        path = f"{_JOBS}/{_segment(self._ticket.job)}"
        async for _ in _now_and_then():
            job = await self._get(path, _Job)
            self._progress.stage = self._client.quote(job.status.replace("_", " ")).rstrip(".")
            await self._read_losses(path)
            if job.status in ("succeeded", "failed", "cancelled", "canceled"):
                break
        if job.status != "succeeded":
            reason = self._client.quote((job.error and job.error.message) or "No reason was given")
            ending = "failed" if job.status == "failed" else "was cancelled"
            raise NoJobError(f"The job {job.id} {ending}: {reason}")
        if not job.fine_tuned_model:
            raise broken("names no model for the finished job")
        losses = tuple(self._progress.losses)
        return Trained(losses, job.trained_tokens, job.id, job.fine_tuned_model)

    async def _read_losses(self, path: str) -> None:
        """Not every service reports them, and a job is not given up for their sake."""
        seen = set(self._events_seen)
        events = partial(self._get, f"{path}/events", Page, RETRIES.impatient())
        with suppress(ModelError):
            async for event in newest_first(events):
                if str(event.get("id")) in self._events_seen:
                    break
                seen.add(str(event.get("id")))
                with suppress(msgspec.ValidationError):
                    self._take(msgspec.convert(event.get("data"), _Metrics, strict=False))
            self._events_seen = seen
        self._progress.losses = [self._losses[step] for step in sorted(self._losses)]

    def _take(self, metrics: _Metrics) -> None:
        known = self._losses.get(metrics.step, Loss(metrics.step))
        self._losses[metrics.step] = Loss(
            metrics.step,
            _first_number(metrics.train_loss, known.training),
            _first_number(metrics.full_valid_loss, metrics.valid_loss, known.validation),
        )
        progress = self._progress
        progress.reach(max(progress.step, metrics.step), metrics.total_steps or progress.steps)

    async def _get(
        self, path: str, kind: type[T], policy: RetryPolicy | None = None, **query: str
    ) -> T:
        async def get() -> T:
            return _read(await self._client.get(path, **query), kind)

        return await with_retries(get, policy or RETRIES)


async def _now_and_then() -> AsyncIterator[int]:
    """Counts from 1, ever more slowly."""
    count, pause = 1, FIRST_POLL_S
    while True:
        yield count
        await asyncio.sleep(pause)
        count, pause = count + 1, min(1.5 * pause, LONGEST_POLL_S)


def _read_ticket(folder: Path) -> _Ticket:
    path = folder / _TICKET_NAME
    return read_file(path, _Ticket) if path.exists() else _Ticket()


def _read(said: Event, kind: type[T]) -> T:
    try:
        return msgspec.convert(said, kind, strict=False)
    except msgspec.ValidationError as error:
        raise broken(f"has an unexpected shape ({error})") from None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _first_number(*values: float | None) -> float | None:
    return next((value for value in values if value is not None and math.isfinite(value)), None)


def _segment(name: str) -> str:
    return quote(name, safe="")
