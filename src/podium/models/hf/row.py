"""One reply as it is written: its limits, its tokens, and how it ends."""

import math

from podium.errors import CallError, Cause, FatalError
from podium.models.hf.network import Network
from podium.models.hf.options import Generation
from podium.models.reasoning import THINKING_TOKENS
from podium.records import Ending, Reply, Usage


class Row:
    """Holds no tensors, so it can leave a batch and go on in another."""

    def __init__(self, job: Generation, network: Network) -> None:
        self.job = job
        self._network = network
        self._prompt = prompt = network.chat.prompt_for(
            job.request, job.decoding.template_arguments
        )
        # The prompt, then the reply so far.
        self.tokens = list(prompt.tokens)
        self._prompt_length = len(prompt.tokens)
        self._stop = prompt.stop + job.decoding.stop
        self._limit = job.decoding.max_tokens or (
            job.request.answer_tokens + (THINKING_TOKENS if prompt.thinks else 0)
        )
        self._logprob_sum = 0.0
        # The runner's clock when the row first joined a batch.
        self.started: float | None = None
        self._check_prompt()

    @property
    def written(self) -> int:
        return len(self.tokens) - self._prompt_length

    def append(self, token: int, logprob: float, now: float) -> None:
        """Settle the job if this token ends the reply."""
        if self._overflowed(logprob):
            return
        self.tokens.append(token)
        self._logprob_sum += logprob
        window = self._network.window
        if token in self._network.end_tokens or self._reached_stop():
            self._reply("finished", now)
        elif self.written >= self._limit:
            self._reply("cut_off", now)
        elif window and len(self.tokens) >= window:
            # Whichever took most of the window is to blame: our prompt, or the model's reply.
            if self.written >= self._prompt_length:
                self._reply("cut_off", now)
            else:
                self.job.settle(self._overflow(f"the reply needed more than {self.written:,}"))

    def _overflowed(self, logprob: float) -> bool:
        """Fail the job if so."""
        if math.isnan(logprob):
            message = "The model's numbers overflowed. Set dtype to bfloat16 or float32."
            self.job.settle(FatalError(Cause.SETUP, message))
        return math.isnan(logprob)

    def _check_prompt(self) -> None:
        if not self.tokens:
            raise CallError(Cause.REJECTED, "The prompt came out empty.")
        if self._network.window and len(self.tokens) >= self._network.window:
            raise self._overflow("no room is left for a reply")
        self._check_vocabulary(self.tokens)

    def _check_vocabulary(self, tokens: list[int]) -> None:
        if max(tokens, default=0) >= self._network.vocabulary_size:
            message = "The tokenizer has tokens that the model lacks. Set tokenizer to its own."
            raise FatalError(Cause.SETUP, message)

    def _overflow(self, consequence: str) -> CallError:
        return CallError(
            Cause.OVERFLOW,
            f"The prompt has {self._prompt_length:,} tokens and the model's window holds "
            f"{self._network.window:,}: {consequence}.",
        )

    def _reached_stop(self) -> bool:
        if not self._stop:
            return False
        # A token is at least a byte, and a character at most four.
        recent = min(self.written, 4 * max(map(len, self._stop)) + 1)
        tail = self._network.chat.decode(self.tokens[-recent:])
        return any(stop in tail for stop in self._stop)

    def _reply(self, ending: Ending, now: float) -> None:
        said = self.tokens[self._prompt_length :]
        if said[-1] in self._network.end_tokens:
            said.pop()
        text = self._network.chat.decode(said)
        end = min((text.index(stop) for stop in self._stop if stop in text), default=len(text))
        text = (self._prompt.opening + text[:end]).strip()
        self._settle(text, ending, self.written, self._logprob_sum, now)

    def _settle(self, text: str, ending: Ending, length: int, logprob: float, now: float) -> None:
        reply = Reply(
            text,
            ending=ending,
            usage=Usage(self._prompt_length, length),
            logprob=logprob / length,
            model=self._network.label,
            latency=now - (self.started or 0.0),
        )
        self.job.settle(reply)
