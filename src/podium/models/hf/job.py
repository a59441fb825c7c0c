"""One request on its way through the worker thread."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

from podium.errors import ModelError
from podium.models.hf.options import Decoding
from podium.records import Reply, Request


@dataclass(eq=False)
class Job:
    request: Request
    decoding: Decoding
    # Never marked as running, so that it can be cancelled until the reply is there.
    result: Future[Reply] = field(default_factory=Future)

    @property
    def wanted(self) -> bool:
        return not self.result.done()

    def settle(self, outcome: Reply | ModelError) -> None:
        with suppress(InvalidStateError):  # Cancelled in the meantime.
            if isinstance(outcome, Reply):
                self.result.set_result(outcome)
            else:
                self.result.set_exception(outcome)
