"""Keeping keys out of everything that is stored, shown or sent."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from deerflow_nb.config import mcp
from deerflow_nb.config.load import Config

HIDDEN = "[hidden key]"
_SECRET_NAME = re.compile(r"(key|token|secret|password|authorization)$", re.IGNORECASE)


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        # Placeholders such as "ollama" or "not-needed" are ordinary words, and hiding them would garble data.
        keys = {value.strip() for value in values if _looks_like_a_key(value.strip())}
        self._values = sorted(keys, key=len, reverse=True)
        self._in_json = [json.dumps(value, ensure_ascii=False)[1:-1].encode() for value in self._values]

    @classmethod
    def of(cls, config: Config) -> "Secrets":
        values = list(_named_secrets(dict(config.environment)))
        values += mcp.secrets_of(config.mcp_servers)
        for section in ("web", "media", "channels", "database"):
            values += _named_secrets(msgspec.to_builtins(getattr(config.settings, section)))
        values += config.settings.database.passwords
        urls = [config.environment.get("OPENAI_BASE_URL")]
        for model in config.settings.models:
            values += [model.api_key or "", *_named_secrets(model.options)]
            urls.append(model.base_url)
        values += [match[1] for url in urls if (match := re.search(r"//[^/:@]*:([^/@]+)@", url or ""))]
        return cls(values)

    def hide(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return text

    def hide_in_json(self, encoded: bytes) -> bytes:
        for value in self._in_json:
            encoded = encoded.replace(value, HIDDEN.encode())
        return encoded

    def appear_in(self, content: Any) -> bool:
        """`content` is bytes or a memory map."""
        return any(content.find(value.encode()) >= 0 for value in self._values)


def _looks_like_a_key(value: str) -> bool:
    if value.startswith("$") or not re.search(r"[^\d.]", value):
        return False
    return len(value) >= 16 or (
        len(value) >= 8 and (value.startswith("sk-") or bool(re.search(r"\d", value)))
    )


def _named_secrets(values: dict[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _named_secrets(value)
        elif isinstance(value, str) and _SECRET_NAME.search(name):
            yield value.removeprefix("Bearer ")
