"""All that a back end must supply: one byte stream to a worker, and a way to move large files."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

from deerflow_nb.outputs import Failure

MAX_COMPLAINT_BYTES = 4096  # kept of its standard error


class Transport(Protocol):
    """The standard input and output of a process that runs `shipping.BOOTSTRAP`."""

    def write(self, data: bytes) -> None:
        """Queue bytes without waiting."""

    async def read(self, size: int) -> bytes:
        """Exactly that many bytes, or EOFError."""

    def kill(self) -> None:
        """Begin to end every process in the sandbox. Safe to repeat."""

    async def wait(self) -> Failure | None:
        """Return once nothing is left running, with the cause if the back end knows one."""


class Courier(Protocol):
    """Moves bulk bytes. The paths it yields are the worker's."""

    def lend(self, source: Path) -> AbstractAsyncContextManager[str]:
        """A path from which the worker can read, but not change, a host file."""

    def collect(self, into: Path) -> AbstractAsyncContextManager[str]:
        """A path for the worker to write once, in order. On a clean exit the bytes are in `into`."""

    async def attach(self, source: Path, name: str) -> None: ...
