"""Every service's quirks, as data."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Service:
    # None: the user must give one.
    base_url: str | None
    url_variable: str
    key_variable: str
    protocol: Literal["openai"] = "openai"
    # Hosts that are this service, whichever provider name or `api` block led to them.
    hosts: str | None = None
    key_header: str = "Authorization"
    token_limit: str = "max_tokens"
    structured_output: Literal["json_schema", "json_object"] = "json_schema"
    # Sent with every request, unless the user's params say otherwise.
    body: dict[str, Any] = field(default_factory=dict)
    # The provider's name in the price catalogue.
    catalogue: str | None = None

    def owns(self, host: str) -> bool:
        return self.hosts is not None and re.fullmatch(self.hosts, host) is not None


SERVICES = {
    "openai": Service(
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        hosts=r"(\w+\.)?api\.openai\.com",
        token_limit="max_completion_tokens",
        catalogue="openai",
    ),
}

# An unknown server behind `openai/`. Ollama and DeepSeek silently ignore the newer limit name.
COMPATIBLE = replace(SERVICES["openai"], hosts=None, token_limit="max_tokens", catalogue=None)


def service_at(provider: str, host: str) -> Service:
    """The quirks to use. `openai/` means any compatible server, so there the host decides."""
    if provider != "openai":
        return SERVICES[provider]
    compatible = (service for service in SERVICES.values() if service.protocol == "openai")
    return next((service for service in compatible if service.owns(host)), COMPATIBLE)
