"""Where a service is, and the key that was set for it."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, unquote, unquote_plus, urlsplit

from yarl import URL

from podium.errors import Cause, FatalError, InputError, TransientError
from podium.models.base import ModelInfo
from podium.models.keys import read_key
from podium.models.services import COMPATIBLE, SERVICES, Service, service_at

CONNECT_TIMEOUT_S = 10.0
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_SAFE_IN_QUERY = "%!$&'()*+,/:;=?@"


@dataclass(frozen=True)
class Timeouts:
    # For a whole reply.
    total_s: float = 1800.0
    # Between bytes. Some services send nothing at all while a model reasons.
    idle_s: float = 660.0

    def too_slow(self, where: str, *, was_idle: bool) -> TransientError:
        late, setting = f"did not finish its reply in {self.total_s:g} s", "timeout_s"
        if was_idle:
            late, setting = f"sent nothing for {self.idle_s:g} s", "idle_timeout_s"
        return TransientError(
            Cause.TIMEOUT,
            f"{where} {late} ({setting}). Every try may be billed, on each resume too: if the "
            f"model needs longer, raise {setting} in podium.yaml first.",
        )


@dataclass(frozen=True)
class Endpoint:
    provider: str
    service: Service
    # Without the query, which may hold a secret and so is never stored or shown.
    url: str
    # Escaped, as it is sent.
    query: str = field(default="", repr=False)
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    key_is_required: bool = False
    timeouts: Timeouts = Timeouts()
    # In an application's own headers.
    other_keys: tuple[str | None, ...] = field(default=(), repr=False)
    # Podium started it, so no proxy stands between them.
    is_direct: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_local(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost" or self.host.endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    @property
    def secrets(self) -> list[str | None]:
        """The key, and the query's values both as they are sent and as a server reads them."""
        pairs = (pair.partition("=") for pair in self.query.split("&"))
        sent = [value for name, _, value in pairs if "version" not in name]
        return [self.key, *self.other_keys, *sent, *map(unquote, sent), *map(unquote_plus, sent)]

    @property
    def key_advice(self) -> str:
        if self.provider == "http":
            return "Check the seat's `headers`."
        if self.key_variable is None:
            return "Name the key's variable with api_key_env."
        return f"{'Check' if self.key else 'Set'} {self.key_variable}."

    def require_key(self) -> None:
        if self.key_is_required and not self.key:
            advice = "name its variable with api_key_env"
            if self.key_variable:
                advice = f"set {self.key_variable}, or put it in .env"
            raise FatalError(Cause.BAD_KEY, f"{self.url} needs a key: {advice}.")

    def describe(self, model: str) -> ModelInfo:
        service = self.service
        is_vendors = service.owns(self.host)
        is_passed_on = service.cloud_models is not None and re.search(service.cloud_models, model)
        local = (self.is_local or service.is_free) and not (is_vendors or is_passed_on)
        return ModelInfo(
            self.provider,
            model,
            self.url,
            local=local,
            concurrency=self._concurrency(),
            timing="queued" if local else "alone",
        )

    def _concurrency(self) -> int:
        """A server behind `openai/` is known by its usual port."""
        port = urlsplit(self.url).port
        if self.service is COMPATIBLE and port:
            for service in SERVICES.values():
                if urlsplit(service.base_url or "").port == port:
                    return service.concurrency
        return self.service.concurrency


def find_endpoint(
    provider: str,
    base_url: str | None = None,
    key_variable: str | None = None,
    timeouts: Timeouts | None = None,
    usual_url: str | None = None,
) -> Endpoint:
    """A provider's endpoint, or the one that an `api` block gives with `base_url`.

    `usual_url` is the default for a service whose address only its own library knows.
    """
    preset = SERVICES[provider]
    variable = _first_set(preset.url_variables)
    address = base_url or os.environ.get(variable, "").strip() or preset.base_url or usual_url
    if not address:
        raise InputError(f"{provider}/ needs the address of your service: set {variable}.")
    if preset.protocol == "ollama":
        address = _from_ollama_host(address)
    parts = _split_address(address, "base_url" if base_url else variable)
    host = parts.hostname or ""
    service = service_at(provider, host)
    path = re.sub(f"({service.path_suffix})$", "", parts.path.rstrip("/")) or service.default_path
    is_named = key_variable is not None
    if not is_named:
        key_variable = _key_that_follows(service, host) if base_url else _usual_key(preset)
    return Endpoint(
        provider,
        service,
        f"{parts.scheme}://{parts.netloc}{path}",
        quote(parts.query, safe=_SAFE_IN_QUERY, errors="surrogateescape"),
        key=read_key(key_variable) if key_variable else None,
        key_variable=key_variable,
        key_is_required=is_named or (service.owns(host) and service.protocol != "bedrock"),
        timeouts=timeouts or Timeouts(),
    )


def exact_endpoint(
    url: str, headers: dict[str, str], keys: tuple[str | None, ...], timeouts: Timeouts
) -> Endpoint:
    """A user's own application. Its path is as given, and no provider's key goes there."""
    parts = _split_address(url, "http.url")
    return Endpoint(
        "http",
        Service(None, (), (), headers=headers, concurrency=8),
        f"{parts.scheme}://{parts.netloc}{parts.path}",
        quote(parts.query, safe=_SAFE_IN_QUERY, errors="surrogateescape"),
        timeouts=timeouts,
        other_keys=keys,
    )


def _first_set(variables: tuple[str, ...]) -> str:
    """With none set, the last: the vendor's own name, which is the one to ask users for."""
    return next((name for name in variables if os.environ.get(name, "").strip()), variables[-1])


def _usual_key(service: Service) -> str:
    return _first_set(service.key_variables)


def _key_that_follows(service: Service, host: str) -> str | None:
    """A provider's usual key never follows a `base_url` to somebody else's host."""
    if not service.owns(host):
        return None
    if service.host_per_customer:
        own_address = os.environ.get(_first_set(service.url_variables), "").strip()
        if not re.match(rf"https?://{re.escape(host)}([:/?]|$)", own_address, re.IGNORECASE):
            return None
    return _usual_key(service)


def _from_ollama_host(address: str) -> str:
    """Ollama lets the scheme, host and port be left out, and is told 0.0.0.0 to listen widely."""
    if "://" not in address:
        place, slash, path = address.partition("/")
        port = "" if re.search(r":\d+$", place) else ":11434"
        address = f"http://{place}{port}{slash}{path}"
    return re.sub(r"://(0\.0\.0\.0|\[::])?(?=:\d)", "://127.0.0.1", address, count=1)


def _split_address(address: str, setting: str) -> SplitResult:
    """Errors do not repeat the value, which may be a key."""
    try:
        parts = urlsplit(address)
        host, _ = parts.hostname, parts.port
        (host or "").encode("idna")
        URL(address)
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or " " in parts.netloc:
        raise InputError(f"{setting} is not a URL. It should look like https://host/v1.")
    if parts.username or parts.password:
        raise InputError(
            f"{setting} holds a user name or password, which would be stored with the run. "
            "Put the key in a variable, and name it with api_key_env."
        )
    return parts
