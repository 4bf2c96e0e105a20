"""What a piece of code showed when it ran."""

from typing import Any

from msgspec import Struct


class Printed(Struct, frozen=True, tag="printed"):
    stream: str  # "stdout" or "stderr"
    text: str


class Displayed(Struct, frozen=True, tag="displayed", omit_defaults=True):
    """A MIME bundle as notebooks store it, so images are base64. Untrusted until a view sanitises it."""

    data: dict[str, Any]
    digest: str = ""  # of all the data behind a table, since the bundle may show only some rows


class Failure(Struct, frozen=True):
    name: str
    message: str  # short: the failing line, the cause, and any near matches


Output = Printed | Displayed
