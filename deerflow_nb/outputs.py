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

    @property
    def is_figure(self) -> bool:
        return any(
            kind.startswith(("image/", "application/vnd.plotly", "application/vnd.vega"))
            for kind in self.data
        )

    @property
    def is_rich(self) -> bool:
        """A table or formatted text, unlike the bare value of a last expression."""
        return bool(self.digest) or "text/html" in self.data or "text/markdown" in self.data


class Failure(Struct, frozen=True):
    name: str
    message: str  # short: the failing line, the cause, and any near matches
    line: int = 0  # of the top-level code; the statements before it ran. 0 when that is not known


Output = Printed | Displayed
