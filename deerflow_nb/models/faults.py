"""Sorting a provider's errors by remedy, in words that a user can act on."""

import re
from typing import Any
from urllib.parse import urlsplit

from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.models.protocol import Fault
from deerflow_nb.models.quirks import BAD_GENERATION, OUT_OF_CREDIT, OVERFLOW, TOO_MANY_AT_ONCE
from deerflow_nb.network import retry_after

_MAX_DETAIL = 240


def classify(error: Exception, model: ModelConfig) -> Fault:
    host = urlsplit(model.base_url).netloc.rpartition("@")[2] if model.base_url else "the provider"
    status, detail = getattr(error, "status_code", None), _detail(error)
    text, code = words_of(error), str(getattr(error, "code", None))
    if not status and code in ("402", "429"):  # a gateway that has begun its stream can only say so inside it
        status = int(code)
    wait = retry_after(getattr(getattr(error, "response", None), "headers", {}), None)
    said = f"{host} answered HTTP {status}: {detail}"
    if isinstance(error, TimeoutError):
        silence = f"{model.stream_chunk_timeout:g} s"
        return Fault(f"`{model.name}` sent nothing for {silence}. If it is that slow, raise its "
                     "stream_chunk_timeout.", "retry")  # fmt: skip
    if code in BAD_GENERATION:
        return Fault(f"`{model.name}` wrote a reply that {host} could not read: {detail} Try again.", "retry")
    # Providers quote part of the key in these two errors, so their words are left out.
    if status == 403 and model.api_key:
        why = "a wrong key, one that may not use this model or is over its limit, or a flagged prompt"
        return Fault(f"{host} forbade the request for `{model.name}` (HTTP 403). Check for {why}.", "none")
    if status in (401, 403):
        wanted = (
            "Check OPENAI_API_KEY, or the model's api_key" if model.api_key else "Give the model an api_key"
        )
        return Fault(
            f"{host} did not accept the API key for `{model.name}` (HTTP {status}). {wanted}.", "none"
        )
    if TOO_MANY_AT_ONCE in text:
        return Fault(said, "slow down", wait)
    if status == 402 or OUT_OF_CREDIT.search(text):
        return Fault(f"The account at {host} is out of credit. Top it up, or choose another model.", "none")
    if status == 429:
        return Fault(f"{said} Wait a little, or set requests_per_minute.", "slow down", wait)
    if status == 413 or OVERFLOW.search(text):
        return Fault(f"The request is too long for `{model.name}`: {detail}", "compact")
    # OpenRouter also answers 404 for a model that does not support tools or images.
    if (status == 404 and "that support" not in detail) or "model_not_found" in text:
        fix = "Check the model's name, and that the base URL is right (most end in /v1)."
        return Fault(f"{host} does not know the model `{model.model}`. {fix}", "none")
    if status and status < 500 and status not in (408, 409):
        no_tools = " If this model has no tool calling, set supports_tools: false." * (
            "tool" in detail.lower()
        )
        return Fault(said + no_tools, "none")
    if status:
        return Fault(f"{said} Try again later.", "retry", wait)
    causes = _causes(error)
    if "CERTIFICATE_VERIFY_FAILED" in str(causes):
        return Fault(
            f"The certificate of {host} is not trusted. Set SSL_CERT_FILE to your CA bundle.", "none"
        )
    if any(type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError") for cause in causes):
        fix = "Check that it is running, the base URL (OPENAI_BASE_URL) and any proxy variables."
        return Fault(f"Cannot connect to {host}. {fix}", "retry", unreachable=True)
    if isinstance(error, TypeError):
        return Fault(
            f"A setting of `{model.name}` was refused: {detail} Correct it in deerflow.yaml.", "none"
        )
    return Fault(f"The reply from {host} broke off: {detail} Try again.", "retry")


def words_of(error: Exception) -> str:
    """With the body, since its code is often the only telling part."""
    return f"{error} {getattr(error, 'body', '')}"


def _detail(error: Exception) -> str:
    body: Any = getattr(error, "body", None)
    text = " ".join(str(_message_in(body) or error).split())
    if len(text) > _MAX_DETAIL:  # not within a word: only a whole key can be found and hidden
        text = re.sub(r"[\w.+/=-]+$", "", text[:_MAX_DETAIL], flags=re.ASCII)
    return text.rstrip(". ") + "."


def _message_in(body: Any) -> Any:
    match body:
        case [{"error": inner}]:  # Gemini
            return _message_in(inner)
        case {"metadata": {"raw": passed_on}}:  # OpenRouter, which itself says only "Provider returned error"
            return passed_on
        case dict():
            return body.get("message")
    return body


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error else []
