"""What the agent needs from a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from msgspec import Struct

from deerflow_nb.errors import ModelError
from deerflow_nb.events import Replied, Usage

Json = dict[str, Any]


class Dialect(Struct, frozen=True):
    """How a conversation is written out for one model."""

    model: str
    native_tools: bool = True
    vision: bool = False
    refused: frozenset[str] = frozenset()  # optional fields that the endpoint has rejected
    demanded: frozenset[str] = frozenset()  # what it insists on in the history


class Header(Struct, frozen=True):
    """All of a request but the conversation. With the log, it gives back the exact request."""

    dialect: Dialect
    system: str
    tools: Sequence[Json]
    parameters: Json
    examples: Sequence[str] = ()  # turns to go before the conversation, the user's first


@dataclass
class Fault(ModelError):
    """A failed request, sorted by what can be done about it."""

    message: str
    remedy: Literal["retry", "slow down", "compact", "nudge", "none"]
    wait: float | None = None  # seconds, when the provider names them
    unreachable: bool = False
    usage: Usage = Usage()  # a reply that broke off is billed all the same  # noqa: RUF009

    def __str__(self) -> str:
        return self.message


class ChatModel(Protocol):
    name: str

    @property
    def context_window(self) -> int: ...

    @property
    def dialect(self) -> Dialect: ...

    def header(self, system: str, tools: Sequence[Json]) -> Header: ...

    def cost(self, usage: Usage) -> float | None: ...

    async def connect(self, on_progress: Callable[[str, float | None], None]) -> None:
        """Get ready for a request. Cheap when there is nothing to do."""

    async def reply(
        self, header: Header, messages: list[Json], tokens: int, on_text: Callable[[str], None]
    ) -> Replied:
        """Make one request, of about `tokens` tokens. Raises `Fault`."""
