"""Every service's quirks, as data."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from podium.errors import CallError, Cause
from podium.models.effort import Effort
from podium.records import Request


@dataclass(frozen=True)
class Service:
    # None: the user must give one.
    base_url: str | None
    # Of each, the first that is set counts.
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    protocol: Literal["openai", "anthropic", "ollama", "bedrock"] = "openai"
    # Hosts that are this service, whichever provider name or `api` block led to them.
    hosts: str | None = None
    # Each customer has a host, so a host of this service may be a stranger's.
    host_per_customer: bool = False
    # What users leave at the end of the URL, and the path to use if none is left.
    path_suffix: str = "/chat/completions"
    default_path: str = ""
    key_header: str = "Authorization"
    headers: dict[str, str] = field(default_factory=dict)
    token_limit: str = "max_tokens"
    # With no limit sent, it stops a reply early, such as at 2,048 tokens.
    has_low_default: bool = False
    # False: it refuses `stream_options`, and counts tokens unasked.
    has_stream_options: bool = True
    effort: Effort = field(default_factory=Effort)
    # Its name for a repetition penalty. None: it has none, and may ignore one without a word.
    repetition_penalty: str | None = None
    structured_output: Literal["json_schema", "json_object"] = "json_schema"
    # The ids that it takes for a conversation's earlier tool calls. None: any.
    call_ids: str | None = None
    # It has a route that takes bare text, and puts no chat template around it.
    takes_raw: bool = False
    # Sent with every request, unless the user's params say otherwise.
    body: dict[str, Any] = field(default_factory=dict)
    # The provider's name in the price catalogue.
    catalogue: str | None = None
    # No more than the server works on at once: a call in its queue hears nothing, and times out.
    concurrency: int = 16
    # Costs nothing on any of the user's machines, not only on this one.
    is_free: bool = False
    # Models that the server passes on to a paid service.
    cloud_models: str | None = None
    name_advice: str = "Check the model's name and the URL."
    start_advice: str = "Check the URL, and that the server is running."

    def penalty(self, request: Request) -> dict[str, float]:
        """The request's repetition penalty under this service's name for it."""
        if request.repetition_penalty is None:
            return {}
        if self.repetition_penalty is None:
            message = "This service has no repetition penalty."
            raise CallError(Cause.REJECTED, message, parameter="repetition_penalty")
        return {self.repetition_penalty: request.repetition_penalty}

    def owns(self, host: str) -> bool:
        return self.hosts is not None and re.fullmatch(self.hosts, host) is not None


_CLAUDE_LEVELS = ("low", "medium", "high", "xhigh", "max")

SERVICES = {
    "openai": Service(
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL",),
        ("OPENAI_API_KEY",),
        hosts=r"(\w+\.)?api\.openai\.com",
        token_limit="max_completion_tokens",
        call_ids=".{1,40}",
        catalogue="openai",
        takes_raw=True,
    ),
    "anthropic": Service(
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL",),
        ("ANTHROPIC_API_KEY",),
        protocol="anthropic",
        hosts=r"api\.anthropic\.com",
        path_suffix="/v1(/messages)?",
        key_header="x-api-key",
        # 2026-10-21 refuses a temperature even for the models that can use one.
        headers={"anthropic-version": "2023-06-01"},
        call_ids=r"[\w-]+",
        effort=Effort(
            "output_config", "effort", _CLAUDE_LEVELS, {"thinking": {"type": "disabled"}}
        ),
        catalogue="anthropic",
    ),
    "ollama": Service(
        "http://127.0.0.1:11434",
        ("OLLAMA_BASE_URL", "OLLAMA_HOST"),
        ("OLLAMA_API_KEY",),
        protocol="ollama",
        hosts=r"ollama\.com",
        path_suffix="/(v1|api|api/chat)",
        body={"truncate": False, "shift": False},
        concurrency=1,
        effort=Effort("think", None, ("low", "medium", "high", "max"), {"think": False}),
        is_free=True,
        takes_raw=True,
        cloud_models="[:-]cloud$",
        repetition_penalty="repeat_penalty",
        name_advice="Check the name with `ollama list`, or run: ollama pull {model}",
        start_advice="Start it with `ollama serve`, or set OLLAMA_HOST.",
    ),
    "bedrock": Service(
        # boto3 knows the region's address, and AWS's own variables for it.
        None,
        ("BEDROCK_BASE_URL",),
        ("BEDROCK_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"),
        protocol="bedrock",
        hosts=r"([\w-]+\.)?bedrock-runtime(-fips)?\.[\w-]+\.((vpce\.)?amazonaws\.com|api\.aws)",
        call_ids=r"[\w-]{1,64}",
        effort=Effort("outputConfig", "effort", _CLAUDE_LEVELS),
        has_low_default=True,
        catalogue="aws",
        name_advice="Check the model's ID and AWS_REGION. Many IDs need a prefix, such as us.",
        start_advice="Check AWS_REGION, and any endpoint URL that is set.",
    ),
    "openrouter": Service(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_BASE_URL",),
        ("OPENROUTER_API_KEY",),
        hosts=r"(\w+\.)?openrouter\.ai",
        default_path="/api/v1",
        # It would cut the middle out of a prompt that is too long.
        body={"plugins": [{"id": "context-compression", "enabled": False}]},
        effort=Effort("reasoning", "effort"),
        catalogue="openrouter",
        repetition_penalty="repetition_penalty",
        name_advice="Check the model's name, which is written openrouter/MAKER/MODEL.",
    ),
    "deepseek": Service(
        "https://api.deepseek.com",
        ("DEEPSEEK_BASE_URL",),
        ("DEEPSEEK_API_KEY",),
        hosts=r"api\.deepseek\.com",
        structured_output="json_object",
        catalogue="deepseek",
    ),
    "gemini": Service(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_BASE_URL",),
        ("GEMINI_API_KEY",),
        hosts=r"generativelanguage\.googleapis\.com",
        default_path="/v1beta/openai",
        catalogue="google",
    ),
    "azure": Service(
        None,
        ("AZURE_BASE_URL", "AZURE_OPENAI_ENDPOINT"),
        ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"),
        hosts=r"[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        host_per_customer=True,
        path_suffix="/chat/completions|^/openai",
        default_path="/openai/v1",
        key_header="api-key",
        token_limit="max_completion_tokens",
        call_ids=".{1,40}",
        catalogue="azure",
        takes_raw=True,
        name_advice="Use the name of your deployment, and check AZURE_OPENAI_ENDPOINT.",
    ),
    "groq": Service(
        "https://api.groq.com/openai/v1",
        ("GROQ_BASE_URL",),
        ("GROQ_API_KEY",),
        hosts=r"api\.groq\.com",
        default_path="/openai/v1",
        has_low_default=True,
        catalogue="groq",
    ),
    "together": Service(
        "https://api.together.ai/v1",
        ("TOGETHER_BASE_URL",),
        ("TOGETHER_API_KEY",),
        hosts=r"api\.together\.(ai|xyz)",
        default_path="/v1",
        has_low_default=True,
        repetition_penalty="repetition_penalty",
        catalogue="together",
        takes_raw=True,
        name_advice="Check the model's name, which is written together/MAKER/MODEL.",
    ),
    "fireworks": Service(
        "https://api.fireworks.ai/inference/v1",
        ("FIREWORKS_BASE_URL",),
        ("FIREWORKS_API_KEY",),
        hosts=r"api\.fireworks\.ai",
        default_path="/inference/v1",
        # It would lower the output limit to fit, and the model would be blamed for the cut.
        body={"context_length_exceeded_behavior": "error"},
        repetition_penalty="repetition_penalty",
        catalogue="fireworks",
        takes_raw=True,
        name_advice="Check the model's name, as in fireworks/accounts/fireworks/models/MODEL.",
    ),
    "mistral": Service(
        "https://api.mistral.ai/v1",
        ("MISTRAL_BASE_URL",),
        ("MISTRAL_API_KEY",),
        hosts=r"api\.mistral\.ai",
        default_path="/v1",
        has_stream_options=False,
        call_ids="[A-Za-z0-9]{9}",
        catalogue="mistral",
    ),
    "xai": Service(
        "https://api.x.ai/v1",
        ("XAI_BASE_URL",),
        ("XAI_API_KEY",),
        hosts=r"([\w-]+\.)?api\.x\.ai",
        default_path="/v1",
        catalogue="x-ai",
    ),
    "cerebras": Service(
        "https://api.cerebras.ai/v1",
        ("CEREBRAS_BASE_URL",),
        ("CEREBRAS_API_KEY",),
        hosts=r"api\.cerebras\.ai",
        default_path="/v1",
        token_limit="max_completion_tokens",
        catalogue="cerebras",
        takes_raw=True,
    ),
    "vllm": Service(
        "http://127.0.0.1:8000/v1",
        ("VLLM_BASE_URL",),
        ("VLLM_API_KEY",),
        takes_raw=True,
        repetition_penalty="repetition_penalty",
        default_path="/v1",
        name_advice="Use the name that `vllm serve` was given, and check VLLM_BASE_URL.",
        start_advice="Start it with `vllm serve MODEL`, or set VLLM_BASE_URL.",
    ),
    "lmstudio": Service(
        "http://127.0.0.1:1234/v1",
        ("LMSTUDIO_BASE_URL",),
        ("LMSTUDIO_API_KEY",),
        takes_raw=True,
        repetition_penalty="repeat_penalty",
        default_path="/v1",
        concurrency=1,
        name_advice="Check the name with `lms ls`.",
        start_advice="Start it with `lms server start`, or set LMSTUDIO_BASE_URL.",
    ),
    "llamacpp": Service(
        "http://127.0.0.1:9931/v1",
        ("LLAMACPP_BASE_URL",),
        ("LLAMACPP_API_KEY",),
        # It drops a connection after a stream without saying so, and the next call would fail.
        headers={"Connection": "close"},
        takes_raw=True,
        repetition_penalty="repeat_penalty",
        default_path="/v1",
        concurrency=4,
        start_advice="Write llamacpp/./FILE.gguf to have a server started for a file. Or start "
        "one with `llama-server -m FILE.gguf --port 9931`, or set LLAMACPP_BASE_URL.",
    ),
}

# An unknown server behind `openai/`. Ollama and DeepSeek silently ignore the newer limit name.
COMPATIBLE = replace(
    SERVICES["openai"],
    hosts=None,
    token_limit="max_tokens",
    call_ids=None,
    catalogue=None,
    repetition_penalty="repetition_penalty",
    cloud_models=SERVICES["ollama"].cloud_models,
)


def service_at(provider: str, host: str) -> Service:
    """The quirks to use. `openai/` means any compatible server, so there the host decides."""
    if provider != "openai":
        return SERVICES[provider]
    compatible = (service for service in SERVICES.values() if service.protocol == "openai")
    return next((service for service in compatible if service.owns(host)), COMPATIBLE)
