"""What an adapter owes the conversation core. Adapters turn their SDK's errors into those here."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from deerflow_nb.channels.spans import Span
from deerflow_nb.errors import DeerFlowError

log = logging.getLogger("deerflow_nb.channels")

MB = 1_000_000
USUAL_WAIT_SECONDS = 2.0  # after a rate limit that names no time


class ChannelError(DeerFlowError):
    """A chat platform refused, or could not be reached."""


class UnreachableError(ChannelError):
    """It may work a little later."""


class RateLimitedError(UnreachableError):
    def __init__(self, platform: str, seconds: float | None) -> None:
        self.seconds = USUAL_WAIT_SECONDS if seconds is None else seconds
        super().__init__(f"{platform} is limiting this bot's requests. Try again in {self.seconds:g} s.")


class Place(NamedTuple):
    chat: str
    thread: str = ""
    private: bool = False  # only one person reads it
    answering: str = ""  # the message that a reply belongs to


@dataclass(frozen=True)
class Attached:
    name: str  # as the sender gave it
    size: int  # as the platform claims; 0 if it does not say
    address: str  # whatever the adapter needs to fetch it


@dataclass(frozen=True)
class Message:
    id: str  # the same each time that it is delivered
    place: Place
    sender: str
    text: str
    files: Sequence[Attached] = ()


# Once it returns the message is on record, and the platform may be told that it arrived.
Receive = Callable[[Message], Awaitable[None]]


class Platform(ABC):
    name: str
    room: int  # for text in one message, as `measure` counts
    max_file_bytes: int
    send_seconds = 1.0  # between messages to one chat
    group_send_seconds = 1.0
    edit_seconds = 3.0
    max_edits: int | None = None  # of one message
    tip = ""  # for /help

    @abstractmethod
    def measure(self, text: str) -> int: ...

    @abstractmethod
    async def identify(self) -> str:
        """The bot's own id. This also checks the credentials."""

    @abstractmethod
    async def listen(self, receive: Receive) -> None:
        """Pass on each message that is addressed to the bot, until cancelled or the connection is lost."""

    @abstractmethod
    async def send(self, place: Place, spans: Sequence[Span]) -> str:
        """Returns the new message's id."""

    @abstractmethod
    async def edit(self, place: Place, message: str, spans: Sequence[Span]) -> None: ...

    @abstractmethod
    async def upload(self, place: Place, name: str, content: bytes, picture: bool) -> None: ...

    @abstractmethod
    async def download(self, file: Attached, target: Path, max_bytes: int) -> None: ...

    async def close(self) -> None:
        return
