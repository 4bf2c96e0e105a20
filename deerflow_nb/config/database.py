"""The `database` and `storage` sections of the settings."""

import re
from typing import Annotated
from urllib.parse import unquote

from msgspec import Meta

from deerflow_nb.config.section import Positive, Section

_HOST = r"(?:\[[\da-fA-F:.]+\]|[\w.%-]*)(?::\d+)?"
# Stricter than libpq, which would take part of a password with `@` or `/` in it for a host, and quote it.
_URL = re.compile(
    r"(?P<scheme>postgres(?:ql)?://)(?:(?P<role>[^:@/?\s]*)(?::(?P<password>[^@/?\s]*))?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?\s]*)?)(?:\?(?P<query>\w+=[^@&\s]*(?:&\w+=[^@&\s]*)*))?"
)
_SECRET_OPTION = re.compile(r"\b(\w*(?:password|secret|_key))=([^&]*)", re.IGNORECASE)


def is_url(url: str) -> bool:
    return bool(_URL.fullmatch(url))


def shown_url(url: str) -> str:
    """Without any password. One that cannot be read is never connected to, so all of it may be hidden."""
    if not (parts := _URL.fullmatch(url)):
        return "(hidden: not a valid URL)"
    role = f"{parts['role']}@" if parts["role"] else ""
    query = "?" + _SECRET_OPTION.sub(r"\1=(hidden)", parts["query"]) if parts["query"] else ""
    return f"{parts['scheme']}{role}{parts['place']}{query}"


class DatabaseConfig(Section, frozen=True):
    url: str | None = None  # None: SQLite, under DEERFLOW_HOME
    password: str | None = None
    owner: Annotated[str, Meta(min_length=1)] | None = None  # whose data; by default the login name
    timeout_seconds: Annotated[float, Meta(ge=1, le=3600)] = 15  # for an answer, or for the server's return

    @property
    def passwords(self) -> list[str]:
        parts = _URL.fullmatch(self.url or "")
        found = (
            [parts["password"], *dict(_SECRET_OPTION.findall(parts["query"] or "")).values()] if parts else []
        )
        return [form for one in [self.password, *found] if one for form in {one, unquote(one)}]

    def __repr__(self) -> str:
        return f"DatabaseConfig(url={self.url and shown_url(self.url)!r}, owner={self.owner!r})"


class StorageConfig(Section, frozen=True):
    inputs_mb: Annotated[int, Meta(ge=0)] = 4096
    prune: bool = True  # once a day, after a run
    traces_days: Positive = 90
    traces_mb: Annotated[int, Meta(ge=0)] = 2048  # counts only what may be pruned
