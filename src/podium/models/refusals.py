"""Sorts what a service said went wrong into what the caller can do about it."""

import email.utils
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from podium.errors import (
    CallError,
    Cause,
    EndedError,
    FatalError,
    ForbiddenError,
    ModelError,
    TransientError,
)
from podium.records import Ending


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_QUOTA = _any_of(
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "_(spend|usage)_limit_(exceeded|reached)",
    "billing_(error|hard_limit)",
    "insufficient (balance|credits)",
    "reached your specified (workspace )?API usage limits",
    r"reached your \w+ usage limit",
    "quotaId.{0,60}PerDay",
    "too many tokens per day",
    "ServiceQuotaExceeded",
    "used all available credits",
    "monthly spending limit",
)
_DAILY = _any_of(r"per[ _-]day", r"\bdaily\b", r"\b[TR]PD\b")
_BY_THE_MINUTE = _any_of(r"per[ _-](min|second)", r"\b[TR]PM\b")
# The model's own result, although it comes as an error.
_ENDINGS: dict[Ending, re.Pattern[str]] = {
    "cut_off": _any_of("token repeat limit reached", '"error_type": "max_tokens_exceeded"'),
    "refused": _any_of('"error_type": "refusal"', "output blocked by content filtering"),
    "malformed": _any_of(
        '"code": "tool_use_failed"',
        "error parsing tool call",
        "tool call parsing failed",
        '"error": "XML syntax error',
        "invalid sequence as part of ToolUse",
        "malformed_tool_use",
        # llama.cpp, of the model's output.
        r"Failed to parse input at pos \d",
    ),
}
# Sent as a 404 or a 500, although neither another name nor another try would help.
_PART_UNSUPPORTED = _any_of(
    "support (image input|tool use)",
    "image input is not supported",
    "missing data required for image input",
    "tools param requires --jinja",
)
# Too many calls at once: OpenRouter holds credit for each, and llama.cpp's slots share a window.
_CROWDED = _any_of("in_flight_budget_exhausted", "context size has been exceeded")
_DELAY = _any_of(r'(?:try again in|retry (?:in|after)|retryDelay":) "?((?:[\d.]+ ?[a-z]+,? ?)+)')
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
# A wait that is longer than this is a spent allowance. So is any real wait for a daily one.
_LONGEST_WAIT_S, _LONGEST_DAILY_WAIT_S = 600, 60
_OVERFLOW = _any_of(
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "(prompt|input) (is )?too long",
    "too many input tokens",
    r"exceeds? (the )?(model's )?(available |max(imum)? )?context",
    "longer than the (model's )?(maximum model|context) length",
    "maximum prompt length",
    "greater than the context length",
    "input token count.{0,40}exceeds",
    "request_too_large",
    "context (the )?overflows",
)
_FILTERED = _any_of("content_filter", "content_policy", "moderation", "flagged", "invalid_prompt")
_BAD_KEY = _any_of(
    "invalid_api_key", "authentication_error", "API key (not valid|expired)", "incorrect API key"
)
_NOT_FOUND = _any_of(
    "model_not_found",
    "not a valid model",
    '"invalid_model"',
    "model.{0,80}(not found|not exist)",
    "model identifier is invalid",
    "on-demand throughput",
)
_RATE_LIMITED = _any_of("rate_limit", "slow_down", "throttl")
_INVALID = _any_of(
    "invalid_request_error",
    # A failed response has a code, but no type.
    r'"code": "(invalid_prompt|\w*image\w*|bio_policy|misalignment_policy_violation)"',
)
# The `Request` field that a refusal is about, by the names that services use for it.
_PARAMETERS = {
    "temperature": _any_of("temperature"),
    "repetition_penalty": _any_of("repe(tition|at)_penalty"),
    "schema": _any_of(
        "response_format", "schema", "output_?config", "structured output", "invalid format"
    ),
}


@dataclass(frozen=True)
class Refusal:
    """An error from a service. One that came inside a 200 has the status that it named, if any."""

    status: int | None
    # What the user is shown.
    message: str
    # All that the service said, codes and types included, to recognise the error by.
    evidence: str
    headers: Mapping[str, str] = field(default_factory=dict)
    key_advice: str = ""
    name_advice: str = ""

    def sort(self) -> ModelError:
        if ending := own_ending(self.evidence):
            return EndedError(ending, self.message)
        return self._over_a_limit() or self._final() or self._passing() or self._rejection()

    def _over_a_limit(self) -> ModelError | None:
        status, message, said = self.status, self.message, self.evidence
        if _CROWDED.search(said):
            return TransientError(Cause.RATE_LIMITED, message, retry_after=self._delay())
        if status == 402 or _QUOTA.search(said):
            return FatalError(Cause.QUOTA, f"{message} Add credit, or raise the spending limit.")
        if status == 413 and _RATE_LIMITED.search(said):
            advice = "That limit is the account's, not the model's: raise it, or send less."
            return TransientError(
                Cause.OVER_ALLOWANCE, f"{message} {advice}", retry_after=self._delay()
            )
        if status == 429:
            wait = self._delay()
            is_daily = _DAILY.search(said) and not _BY_THE_MINUTE.search(said)
            is_spent = is_daily and (wait is None or wait > _LONGEST_DAILY_WAIT_S)
            if is_spent or (_delay_in(said) or 0) > _LONGEST_WAIT_S:
                return FatalError(Cause.QUOTA, f"{message} Resume once that limit has been reset.")
        return None

    def _delay(self) -> float | None:
        in_headers = retry_after(self.headers)
        return _delay_in(self.evidence) if in_headers is None else in_headers

    def _final(self) -> ModelError | None:
        status, message, said = self.status, self.message, self.evidence
        if status == 429:
            return None
        if status == 413 or _OVERFLOW.search(said):
            return CallError(Cause.OVERFLOW, message)
        if _PART_UNSUPPORTED.search(said):
            return CallError(Cause.REJECTED, message, permanent=False)
        is_refused = status in (400, 403) or (status is None and _INVALID.search(said))
        if is_refused and _FILTERED.search(said):
            return CallError(Cause.FILTERED, message)
        if status in (401, 403) or _BAD_KEY.search(said):
            kind = ForbiddenError if status == 403 and not _BAD_KEY.search(said) else FatalError
            return kind(Cause.BAD_KEY, f"{message} {self.key_advice}".strip())
        if status in (404, 405) or (status == 400 and _NOT_FOUND.search(said)):
            return FatalError(Cause.NOT_FOUND, f"{message} {self.name_advice}".strip())
        if status is not None and (300 <= status < 400 or status == 407):
            return FatalError(Cause.SETUP, f"{message} Check the URL and any proxy.")
        return None

    def _passing(self) -> TransientError | None:
        status, said = self.status, self.evidence
        delay = self._delay()
        if status == 429 or (status is None and _RATE_LIMITED.search(said)):
            return TransientError(Cause.RATE_LIMITED, self.message, retry_after=delay)
        is_passing = not _INVALID.search(said) if status is None else status >= 500
        if is_passing or status in (408, 409, 424) or self.headers.get("x-should-retry") == "true":
            return TransientError(Cause.SERVER, self.message, retry_after=delay)
        return None

    def _rejection(self) -> CallError:
        named = (name for name, words in _PARAMETERS.items() if words.search(self.evidence))
        # Any other 4xx may be an account's or a gateway's problem, which can be fixed.
        permanent = self.status in (None, 400, 422)
        return CallError(
            Cause.REJECTED, self.message, permanent=permanent, parameter=next(named, None)
        )


def own_ending(evidence: str) -> Ending | None:
    return next((ending for ending, words in _ENDINGS.items() if words.search(evidence)), None)


def _delay_in(said: str) -> float | None:
    """Seconds, from words such as 'try again in 7h12m3.5s' or 'retry after 20 seconds'."""
    found = _DELAY.search(said)
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?) ?(ms|mil|[smhd])", found[1].lower()) if found else []
    return sum(float(count) * _SECONDS[unit] for count, unit in parts) if parts else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a header in milliseconds, in seconds, or as a date."""
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * scale
        except ValueError:
            try:
                seconds = email.utils.parsedate_to_datetime(value).timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    return None
