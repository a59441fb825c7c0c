"""The command that would play a run again, however the run was started."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from podium.api.lineup import Lineup
from podium.api.settings import RunSettings
from podium.api.validation import as_flag
from podium.engine.contestant import Contestant
from podium.text import well_formed

_NO_EFFECT = ("out", "report", "redact", "concurrency", "budget", "cluster", "watch")


def command_for(
    contest: str,
    file: str | Path | None,
    seats: Sequence[Contestant],
    lineup: Lineup,
    settings: RunSettings,
) -> tuple[str, ...]:
    words = ["podium", contest, *([str(file)] if file else [])]
    for seat in seats:
        # A seat that retrieves is the twin of another, and comes with it.
        if seat.role == "contestant" and not seat.retrieval:
            words += ["-m", _written(seat)]
    judge = next((seat for seat in seats if seat.role == "judge"), None)
    if judge and "listed_judge" not in judge.source:
        words += ["--judge", _written(judge)]
    elif not judge and lineup.config.judge and "votes" in type(settings).model_fields:
        words += ["--judge", "none"]
    return tuple(map(well_formed, [*words, *_flags(settings)]))


def _written(seat: Contestant) -> str:
    source = seat.source
    model = source.get("listed") or source.get("spec", {}).get("model") or seat.model.info.full_name
    return model if seat.name in (model, model.partition("/")[2]) else f"{seat.name}={model}"


def _flags(settings: RunSettings) -> Iterator[str]:
    for name, field in type(settings).model_fields.items():
        value, flag = getattr(settings, name), as_flag((name,))
        if name in _NO_EFFECT or value == field.default:
            continue
        if value is True:
            yield flag
        else:
            for text in _values(value):
                yield from (flag, text)


def _values(value: object) -> list[str]:
    """One for each time that the flag is given."""
    if isinstance(value, dict):
        return [",".join(f"{role}={column}" for role, column in value.items())]
    if isinstance(value, tuple):
        return ["x".join(map(str, value))]
    if isinstance(value, list):
        is_text = all(isinstance(item, str) for item in value)
        return value if is_text else [",".join(str(item).removesuffix(".0") for item in value)]
    return [str(value)]
