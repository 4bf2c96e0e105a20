"""How long a server asks to be left alone."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

RETRIES = 2


def retry_after(headers: Mapping[str, str], default: float = 1.0) -> float:
    """In seconds. Brave has its own header, with the shortest window first."""
    value = headers.get("Retry-After") or headers.get("X-RateLimit-Reset", "").partition(",")[0]
    if re.fullmatch(r"[0-9]{1,7}(\.[0-9]+)?", value.strip()):
        return float(value)
    try:
        return max(0.0, mktime_tz(date) - time.time()) if (date := parsedate_tz(value)) else default
    except (ValueError, OverflowError):
        return default
