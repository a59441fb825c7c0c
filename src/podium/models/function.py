"""Any Python function, sync or async, as a model."""

import dis
import functools
import hashlib
import importlib
import inspect
import json
import marshal
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from podium.errors import CallError, InputError, TransientError
from podium.models.base import APPLICATION_ARGUMENTS, ModelInfo, fail_if_unseen, values_of
from podium.models.calls import returned_calls
from podium.models.events import MOST_REPLY_CHARACTERS
from podium.models.keys import Scrubber, environment_secrets
from podium.models.threads import in_thread
from podium.records import Reply, Request
from podium.text import shorten, well_formed

Function = Callable[..., Any]
_MOST_WRAPPERS = 3
# The first release's tours name their players by it.
_MOVED = {"podium.api.tour": "podium.workspace.tour"}
CONTESTANT_ARGUMENTS = ("category", "clue")
JUDGE_ARGUMENTS = ("category", "clue", "reference", "response")


class FunctionModel:
    """It is identified by its seat's name and its source, since it has no endpoint."""

    def __init__(self, function: Function, seat: str, arguments: tuple[str, ...]) -> None:
        self._by_name = _named_parameters(function) if arguments == CONTESTANT_ARGUMENTS else ()
        if not self._by_name:
            _check_signature(function, seat, arguments)
        self.info = ModelInfo(
            "python",
            seat,
            endpoint=f"python:{seat}",
            version=f"source {hashlib.sha256(_source(function)).hexdigest()[:12]}",
            local=True,
            concurrency=8,
            # A made-up question could surprise it, and importing it was test enough.
            needs_test_call=False,
        )
        self._function = function
        self._arguments = self._by_name or arguments
        self.takes = frozenset(self._arguments)
        # Such a function is also given those of its seat's params that it has a keyword for.
        self.keywords = frozenset(inspect.signature(function).parameters if self._by_name else ())
        self._scrub = Scrubber(environment_secrets())

    def given(self, request: Request) -> dict[str, Any]:
        fail_if_unseen(request, self.info.name, self.takes)
        values = values_of(request)
        params = {name: value for name, value in request.params.items() if name in self.keywords}
        given = params | {name: values.get(name) for name in self._arguments}
        if "tools" in self._by_name and not request.tools:
            # It may have tools of its own, as a default or among its seat's params.
            default = inspect.signature(self._function).parameters["tools"].default
            if "tools" in params:
                given["tools"] = params["tools"]
            elif default is not inspect.Parameter.empty:
                del given["tools"]
        return given

    async def complete(self, request: Request) -> Reply:
        given = self.given(request)
        call = functools.partial(
            self._function,
            *[] if self._by_name else given.values(),
            **given if self._by_name else {},
        )
        try:
            value = call() if inspect.iscoroutinefunction(self._function) else await in_thread(call)
            if inspect.isawaitable(value):
                value = await value
            return returned_calls(request, value) or Reply(well_formed(_as_text(value)))
        except (Exception, SystemExit) as error:
            message = shorten(self._scrub(well_formed(f"{type(error).__name__}: {error}")), 400)
            if isinstance(error, ConnectionError | TimeoutError):
                raise TransientError("function error", message) from None
            raise CallError("function error", message, permanent=False) from None

    async def close(self) -> None:
        """A function holds nothing of ours."""


def import_function(reference: str) -> Function:
    """Find `module:function`, looking in the current folder too."""
    module_name, _, path = reference.rpartition(":")
    if not module_name or not path:
        raise InputError(f"Write python/{reference} as python/module:function.")
    module_name = module_name.removeprefix("./").removesuffix(".py").replace("/", ".")
    module_name = _MOVED.get(module_name, module_name)
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        found: object = operator.attrgetter(path)(importlib.import_module(module_name))
    except (Exception, SystemExit) as error:
        cause = Scrubber(environment_secrets())(f"{type(error).__name__}: {error}")
        raise InputError(f"Cannot load python/{reference}: {cause}") from error
    if not callable(found):
        raise InputError(f"python/{reference} is not a function.")
    return found


def function_name(function: Function) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _named_parameters(function: Function) -> tuple[str, ...]:
    """None for a function of (category, clue), whose two may have any names."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    own = [one for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    known = (*APPLICATION_ARGUMENTS, *CONTESTANT_ARGUMENTS, "tools")
    if not own or own[0].name not in APPLICATION_ARGUMENTS:
        return ()
    if any(one.name not in known and one.default is one.empty for one in own):
        return ()
    return tuple(one.name for one in own if one.name in known)


def _check_signature(function: Function, seat: str, arguments: tuple[str, ...]) -> None:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return  # Some built-in callables have none.
    try:
        signature.bind(*arguments)
    except TypeError:
        others = " It may take row, prompt or messages instead." * (
            arguments == CONTESTANT_ARGUMENTS
        )
        raise InputError(
            f"{seat} must take ({', '.join(arguments)}), not {signature}.{others}"
        ) from None


def _source(function: Function, depth: int = 0) -> bytes:
    """The code and the plain values bound into it, since one factory can make many models."""
    if isinstance(function, functools.partial):
        code, bound = _source(function.func, depth), [*function.args, *function.keywords.values()]
    else:
        code, bound = _code(function), _bound_values(function)
    for value in bound:
        # A flag says more about the moment than about the model.
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            code += ascii(value).encode()
        elif depth < _MOST_WRAPPERS and isinstance(value, FunctionType | functools.partial):
            code += _source(value, depth + 1)
    return code


def _code(function: Function) -> bytes:
    target = function if inspect.isroutine(function) else type(function)
    try:
        return inspect.getsource(target).encode()
    except (OSError, TypeError):
        code = getattr(target, "__code__", None)  # Typed at a prompt, so there is no file.
        return marshal.dumps(code.replace(co_filename="", co_firstlineno=1), 2) if code else b""


def _bound_values(function: Function) -> list[object]:
    """Its defaults and its closure, less the variables that it assigns to, such as counters."""
    if not isinstance(function, FunctionType):
        return []
    assigned = {i.argval for i in dis.get_instructions(function) if i.opname == "STORE_DEREF"}
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name not in assigned:
            with suppress(ValueError):  # Not set yet.
                values.append(cell.cell_contents)
    return values


def _item(value: Any) -> Any:
    if not hasattr(value, "item"):
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
    return value.item()  # A numpy scalar.


def _as_text(value: object) -> str:
    if hasattr(value, "item") and not isinstance(value, str):
        value = _item(value)
    if not isinstance(value, str | None):
        value = json.dumps(value, default=_item, ensure_ascii=False)
    text = value or ""
    if len(text) > MOST_REPLY_CHARACTERS:
        raise ValueError(f"the reply is over the limit of {MOST_REPLY_CHARACTERS:,} characters")
    return str(text)
