"""The parameters that an hf/ seat takes, and one request on its way through the worker thread."""

import secrets
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from podium.errors import InputError, ModelError
from podium.records import Reply, Request
from podium.text import listed

_Count = Annotated[int, Meta(ge=1)]
_Text = Annotated[str, Meta(min_length=1)]
_DTYPES = ("float32", "bfloat16", "float16")


class Options(Struct, frozen=True):
    dtype: str | None = None
    # YAML reads a tag such as 2 as a number.
    revision: _Text | int | None = None
    tokenizer: _Text | None = None
    trust_remote_code: bool = False
    device: Annotated[str, Meta(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] | None = None

    temperature: Annotated[float, Meta(ge=0, le=100)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    top_k: Annotated[int, Meta(ge=0)] | None = None
    repetition_penalty: Annotated[float, Meta(gt=0, le=100)] | None = None
    do_sample: bool | None = None
    max_new_tokens: _Count | None = None
    max_tokens: _Count | None = None
    stop: _Text | tuple[_Text, ...] = ()
    chat_template_kwargs: dict[str, Any] = {}
    # Taken so that settings written for `generate` carry over. The cache is always on.
    use_cache: bool = True


@dataclass(frozen=True)
class Decoding:
    """How one reply's tokens are chosen. A temperature of 0 is greedy."""

    temperature: float
    top_p: float
    top_k: int
    repetition_penalty: float
    seed: int
    max_tokens: int | None
    stop: tuple[str, ...]
    template_arguments: dict[str, Any]


def read_options(params: Mapping[str, Any]) -> Options:
    known = Options.__struct_fields__
    if unknown := [repr(name) for name in params if name not in known]:
        raise InputError(
            f"hf/ models take no parameter {listed(unknown)}. They take {listed(list(known))}."
        )
    try:
        options = msgspec.convert(dict(params), Options, strict=False)
    except msgspec.ValidationError as error:
        problem, _, field = str(error).rpartition(" - at `$.")
        raise InputError(f"The hf/ parameter {field.rstrip('`')} is wrong. {problem}.") from None
    if options.dtype not in (None, "auto", *_DTYPES):
        raise InputError(f"dtype is {options.dtype!r}. Use {', '.join(_DTYPES)} or auto.")
    if len({options.max_new_tokens, options.max_tokens} - {None}) > 1:
        raise InputError("max_new_tokens and max_tokens are the same limit. Set only one.")
    return options


def decoding_for(request: Request, options: Options) -> Decoding:
    temperature = request.temperature if options.temperature is None else options.temperature
    if options.do_sample is False:
        temperature = 0.0
    elif temperature is None:
        temperature = 1.0 if options.do_sample or options.top_p or options.top_k else 0.0
    return Decoding(
        temperature=temperature,
        top_p=options.top_p or 1.0,
        top_k=options.top_k or 0,
        repetition_penalty=options.repetition_penalty or request.repetition_penalty or 1.0,
        seed=secrets.randbits(63) if request.seed is None else request.seed,
        max_tokens=options.max_new_tokens or options.max_tokens or request.max_tokens,
        stop=(options.stop,) if isinstance(options.stop, str) else options.stop,
        template_arguments=options.chat_template_kwargs,
    )


@dataclass(eq=False)
class Generation:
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
