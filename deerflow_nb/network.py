"""What every HTTP client here has to decide: which proxy to use, and how long a server asks it to wait."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar
from urllib.parse import urlsplit

from deerflow_nb.errors import ConfigError

T = TypeVar("T")

# Each with its unit in seconds: OpenAI's, the standard one, Brave's and Feishu's.
_WAITS = {"retry-after-ms": 0.001, "retry-after": 1, "x-ratelimit-reset": 1, "x-ogw-ratelimit-reset": 1}


def retry_after(headers: Mapping[str, str], default: T) -> float | T:
    """In seconds."""
    given = {name.lower(): value for name, value in headers.items()}
    for name, unit in _WAITS.items():
        # Brave lists several windows, the shortest first. A longer number is a date, not a wait.
        if found := re.fullmatch(r"\s*([0-9]{1,7}(?:\.[0-9]+)?)\s*(?:,.*)?", given.get(name, "")):
            return float(found[1]) * unit
        with suppress(ValueError, OverflowError):
            if date := parsedate_tz(given.get(name, "")):
                return max(0.0, mktime_tz(date) - time.time())
    return default


def proxy_for(url: str) -> str | None:
    """In place of aiohttp's `trust_env`, which would also send passwords from ~/.netrc."""
    import urllib.request

    parts, proxies = urlsplit(url), urllib.request.getproxies()
    scheme = parts.scheme.replace("ws", "http")
    proxy = proxies.get(scheme) or proxies.get("all")
    port = parts.port or (443 if scheme == "https" else 80)
    if not proxy or urllib.request.proxy_bypass(f"{parts.hostname}:{port}"):
        return None
    if proxy.lower().startswith("socks"):
        raise ConfigError(
            "SOCKS proxies are not supported. Set HTTPS_PROXY and HTTP_PROXY to an http:// one."
        )
    return proxy if "://" in proxy else f"http://{proxy}"
