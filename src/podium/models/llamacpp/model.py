"""A seat's handle on a GGUF file. It is asked as an hf/ model is, so that the two compare."""

import time

from msgspec.structs import replace

from podium.errors import CallError, Cause
from podium.models.bare import as_raw
from podium.models.base import ModelInfo
from podium.models.endpoint import Timeouts
from podium.models.llamacpp.gguf import ModelFile
from podium.models.llamacpp.server import USUAL_SLOTS, close_server, server_for
from podium.models.parts import require_text_only
from podium.models.reasoning import THINKING_SIGNS, THINKING_TOKENS
from podium.models.truncation import TEMPLATE_TOKENS, fail_if_hopeless, prompt_tokens
from podium.records import Reply, Request, Usage

# Each turned off. The server's own defaults would trim the choices, which hf/ does not.
_SAMPLING = {"top_p": 1.0, "top_k": 0, "min_p": 0.0}
# So would its penalty look back only 64 tokens.
_DEFAULTS = _SAMPLING | {"repeat_last_n": -1}


class FileModel:
    def __init__(self, name: str, timeouts: Timeouts) -> None:
        self._file, self._timeouts = ModelFile.read(name), timeouts
        self.info = ModelInfo(
            provider="llamacpp",
            name=name,
            # Not the port, which differs from one process to the next.
            endpoint=f"llamacpp:{self._file.path}",
            version=self._file.version,
            local=True,
            concurrency=USUAL_SLOTS,
            timing="batched",
        )

    def expect(self, request: Request, tokens: int | None, concurrency: int | None) -> None:
        tokens = tokens or prompt_tokens(request)[0]
        server_for(self._file, self._timeouts).expect(tokens + self._room(request), concurrency)

    async def complete(self, request: Request) -> Reply:
        trained, request = self._file.trained_length, self._as_sent(request)
        fail_if_hopeless(request, trained)
        tokens = prompt_tokens(request)[0] + self._room(request)
        while True:
            async with server_for(self._file, self._timeouts).slot(tokens) as process:
                # If this window proves too small, the next one is larger.
                tokens, can_grow = process.window + 1, process.window < trained
                began = time.monotonic()
                try:
                    reply = await process.model.complete(request)
                except CallError as error:
                    if error.cause == Cause.OVERFLOW and can_grow:
                        continue
                    raise
            used = reply.usage or Usage()
            if reply.ending == "cut_off" and used.output_tokens < self._limit(request):
                if can_grow and used.input_tokens + used.output_tokens >= process.window:
                    continue
                _fail_if_crowded_out(used, trained)
            return replace(reply, latency=time.monotonic() - began)

    async def close(self) -> None:
        await close_server(self._file)

    def _limit(self, request: Request) -> int:
        """Without one, the size of the window would decide where a long reply ends."""
        thinks = THINKING_SIGNS.search(self._file.chat_template)
        return request.output_limit or request.answer_tokens + (THINKING_TOKENS if thinks else 0)

    def _room(self, request: Request) -> int:
        return self._limit(request) + TEMPLATE_TOKENS

    def _as_sent(self, request: Request) -> Request:
        request = replace(request, max_tokens=self._limit(request))
        if request.temperature is None:
            is_sampled = any(name in request.params for name in _SAMPLING)
            request = replace(request, temperature=float(is_sampled))
        seed = {} if request.seed is None else {"seed": request.seed % 2**31}
        request = replace(request, params=_DEFAULTS | seed | request.params)
        if request.raw or self._file.chat_template:
            return request
        # The server would wrap the prompt in another model's template.
        require_text_only(request, "A model without a chat template")
        return as_raw(request, labelled=True)


def _fail_if_crowded_out(used: Usage, window: int) -> None:
    """Whichever took most of the window is to blame: our prompt, or the model's reply."""
    if used.output_tokens < used.input_tokens and used.input_tokens + used.output_tokens >= window:
        raise CallError(
            Cause.OVERFLOW,
            f"The prompt has {used.input_tokens:,} tokens and the model's window holds "
            f"{window:,}: the reply needed more than {used.output_tokens:,}.",
        )
