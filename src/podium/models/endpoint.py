"""Where a service is, and the key that was set for it."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from podium.errors import InputError
from podium.models.base import ModelInfo
from podium.models.keys import read_key
from podium.models.services import SERVICES, Service, service_at


@dataclass(frozen=True)
class Timeouts:
    # For a whole reply.
    total_s: float = 1800.0
    # Between bytes. Some services send nothing at all while a model reasons.
    idle_s: float = 660.0


@dataclass(frozen=True)
class Endpoint:
    provider: str
    service: Service
    # Without the query, which may hold a secret and so is never stored or shown.
    url: str
    query: str = field(default="", repr=False)
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    key_is_required: bool = False
    timeouts: Timeouts = Timeouts()

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost" or host.endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    def describe(self, model: str) -> ModelInfo:
        local = self.is_local
        return ModelInfo(
            self.provider, model, self.url, local=local, timing="queued" if local else "alone"
        )


def find_endpoint(
    provider: str,
    base_url: str | None = None,
    key_variable: str | None = None,
    timeouts: Timeouts | None = None,
) -> Endpoint:
    """A provider's endpoint, or the one that an `api` block gives with `base_url`."""
    preset = SERVICES[provider]
    setting = "base_url" if base_url else preset.url_variable
    address = (base_url or os.environ.get(preset.url_variable) or preset.base_url or "").strip()
    if not address:
        raise InputError(f"{provider}/ needs the address of your service: set {setting}.")
    url, query, host = _split_address(address, setting)
    service = service_at(provider, host)
    is_named = key_variable is not None
    if not is_named:
        # A provider's usual key never follows a `base_url` to somebody else's host.
        usual = service.key_variable if service.owns(host) else None
        key_variable = usual if base_url else preset.key_variable
    return Endpoint(
        provider,
        service,
        url,
        query,
        key=read_key(key_variable) if key_variable else None,
        key_variable=key_variable,
        key_is_required=is_named or service.owns(host),
        timeouts=timeouts or Timeouts(),
    )


def _split_address(address: str, setting: str) -> tuple[str, str, str]:
    """The URL, its query and its host. Errors do not repeat the value, which may be a key."""
    try:
        parts = urlsplit(address)
        host, _ = parts.hostname, parts.port
        (host or "").encode("idna")
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or " " in parts.netloc:
        raise InputError(f"{setting} is not a URL. It should look like https://host/v1.")
    if parts.username or parts.password:
        raise InputError(
            f"{setting} holds a user name or password, which would be stored with the run. "
            "Put the key in a variable, and name it with api_key_env."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path}", parts.query, host
