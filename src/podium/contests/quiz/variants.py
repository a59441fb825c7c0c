"""Prompts and parameters as contestants: they multiply each model's seat."""

import itertools
import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from podium.engine.seat import Seat
from podium.errors import InputError
from podium.models.base import APPLICATION_ARGUMENTS, Application
from podium.questions.prompts import Prompts
from podium.records import json_hash
from podium.seats.lineup import Lineup
from podium.settings.config import SeatConfig

logger = logging.getLogger("podium")

MOST_SEATS = 100


def parse_vary(given: Any) -> dict[str, list[Any]]:
    """From texts such as temperature=0,0.7, or from a dict of lists."""
    varied = {}
    for one in (
        given.items()
        if isinstance(given, Mapping)
        else [given]
        if isinstance(given, str)
        else given or ()
    ):
        name, values = str(one).partition("=")[::2] if not isinstance(one, tuple) else one
        if not isinstance(values, list | tuple):
            values = [_value(text.strip()) for text in str(values).split(",") if text.strip()]
        if (
            not (name := str(name).strip())
            or name in varied
            or not 0 < len(values) == len(set(map(str, values)))
        ):
            raise ValueError(
                "should name a parameter once, with its different values, as in temperature=0,0.7"
            )
        if name in ("model", "prompt", "system", "messages"):
            raise ValueError("is for a model's parameters. Repeat -m or --prompt for others")
        varied[name] = list(values)
    return SeatConfig.parse({"model": "any", "params": varied}, lambda _: "--vary").params


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def digest_of(wording: Prompts) -> str:
    return json_hash(wording, 12)


def with_variants(
    seats: Sequence[Seat],
    lineup: Lineup,
    shared: Sequence[Path],
    own: Mapping[str, Path],
    wordings: Mapping[Path, Prompts],
    vary: Mapping[str, list[Any]],
) -> list[Seat]:
    seated = []
    stems = [path.stem for path in shared]
    labels = {
        path: path.stem if stems.count(path.stem) < 2 else path.as_posix() for path in wordings
    }
    if len(seats) * max(1, len(shared)) * math.prod(map(len, vary.values())) > MOST_SEATS and (
        vary or len(shared) > 1
    ):
        raise InputError(f"These models, prompts and parameters make over {MOST_SEATS} seats.")
    for seat in seats:
        paths: Sequence[Path | None] = (
            [own[seat.name]] if seat.name in own else shared if len(shared) > 1 else [None]
        )
        theirs = {
            key: own for key, own in vary.items() if key in getattr(seat.model, "keywords", vary)
        }
        if isinstance(seat.model, Application) and seat.model.takes.isdisjoint(
            APPLICATION_ARGUMENTS[1:]
        ):
            if shared or seat.name in own:
                logger.warning(
                    f"{seat.name} takes neither prompt nor messages, so it sees no template."
                )
            paths = paths[:1]
        for key in sorted(vary.keys() - theirs.keys()):
            logger.warning(f"{seat.name} has no keyword {key}, so that is not varied for it.")
        for path, values in itertools.product(paths, itertools.product(*theirs.values())):
            params = dict(zip(theirs, values, strict=True))
            variant: dict[str, Any] = {"params": params} if params else {}
            if path:
                variant |= {"prompt": labels[path], "wording": digest_of(wordings[path])}
            parts = [variant["prompt"]] if len(paths) > 1 else []
            name = "+".join(
                [seat.name, *parts, *(f"{key}={value}" for key, value in params.items())]
            )
            variant |= {"of": seat.name} if variant else {}
            seated.append(
                replace(seat, variant=variant)
                if name == seat.name
                else lineup.varied(seat, name, variant)
            )
    if len({seat.name for seat in seated}) < len(seated):
        raise InputError("Two seats would have one name. Give each prompt once, or rename a seat.")
    return seated
