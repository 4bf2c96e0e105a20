"""What the rest of the product may ask of a sandbox, whichever back end runs it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.outputs import Failure, Output

CONTAINER_BACK_ENDS = ("docker", "kubernetes")


@dataclass(frozen=True)
class SandboxSpec:
    config: SandboxConfig
    folder: Path  # the thread's own; sandboxes with the same folder share their files
    network: bool = False
    private: tuple[Path, ...] = ()  # folders that must stay unreadable, besides the home folder
    home: Path | None = None  # where containers and pods are put on record; else in `folder`


@dataclass(frozen=True)
class Execution:
    outputs: list[Output] = field(default_factory=list)
    failure: Failure | None = None


@dataclass(frozen=True)
class Fetched:
    """A variable written to a host file: a packet, or else a pickle that the host must never load."""

    refusal: str = ""  # why it could not be a packet


class Sandbox(Protocol):
    """A stateful Python session. Paths are relative to the folder with uploads/, workspace/ and outputs/."""

    @property
    def isolation(self) -> str:
        """The mechanism's name, or "none"."""

    @property
    def alive(self) -> bool:
        """False once the process has ended, and its variables with it."""

    async def python(self, code: str, on_text: Callable[[str], None] | None = None) -> Execution:
        """Whatever the code does is reported in the result. Cancelling stops it within a second."""

    async def bash(self, command: str, on_text: Callable[[str], None] | None = None) -> Execution: ...

    async def bind(self, name: str, packet: Path) -> None:
        """Give the name a fresh value, read from a packet file on the host."""

    async def unbind(self, names: Iterable[str]) -> None: ...

    async def fetch(self, name: str, into: Path) -> Fetched:
        """Write a variable to a new host file that the sandbox cannot change afterwards."""

    async def variables(self) -> dict[str, str]:
        """Names that code or `bind` made, with a few words on each. Modules are left out."""

    async def digests(self, names: Iterable[str]) -> dict[str, str]:
        """Fingerprints of those of the names that are bound to data."""

    async def attach(self, source: Path, name: str) -> None:
        """Show a host file, read-only, as uploads/<name>. The source must never change afterwards."""

    async def read_file(self, path: str, max_bytes: int) -> bytes: ...

    async def write_file(self, path: str, content: bytes, append: bool = False) -> None: ...

    async def deliverables(self) -> dict[str, str]:
        """Regular files under outputs/, each with a stamp that changes when the file does."""

    async def copy_out(self, path: str, into: Path) -> None: ...

    async def clear_files(self) -> None:
        """Remove every file that code has made. Attachments stay."""

    async def call(self, function: str, **arguments: Any) -> Any:
        """Run one of the product's own functions ("module:name") under the limits, JSON in and out."""

    async def close(self) -> None: ...


class Container(Sandbox, Protocol):
    """A sandbox with its own Python, its own network and a copy of the thread's files."""

    def rehearsal(self) -> AbstractAsyncContextManager[None]:
        """Whatever happens to files within this block is undone at its end."""

    async def new_apps(self) -> dict[int, str]:
        """The ports on which code has begun to listen, each with a URL on this machine."""


def is_container(sandbox: Sandbox) -> TypeGuard[Container]:
    return sandbox.isolation in CONTAINER_BACK_ENDS
