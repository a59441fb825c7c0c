"""Which seats are asked in bare text."""

import logging
from urllib.parse import urlsplit

from podium.errors import InputError
from podium.models.base import ModelInfo
from podium.models.services import SERVICES, service_at
from podium.settings.config import SeatConfig

logger = logging.getLogger("podium")


def is_raw(seat: str, info: ModelInfo, config: SeatConfig, *, by_default: bool) -> bool:
    """`--raw` passes over functions, applications and bots, which have no template to lose."""
    own: bool | None = getattr(config, "raw", None)
    if info.provider not in (*SERVICES, "hf"):
        if own:
            raise InputError(f"{seat} is not a language model, so it cannot be raw.")
        return False
    if "raw" in config.params:
        logger.warning("For bare text, put %s's `raw: true` beside params, not in them.", seat)
    if not (by_default if own is None else own):
        return False
    host = urlsplit(info.endpoint).hostname or ""
    if info.provider != "hf" and not service_at(info.provider, host).takes_raw:
        able = [f"{name}/" for name, service in SERVICES.items() if service.takes_raw]
        raise InputError(
            f"{seat} cannot be raw: {info.endpoint} has no route that is sure to leave out the "
            f"chat template. These have one: {', '.join(['hf/', *able])}."
        )
    return True
