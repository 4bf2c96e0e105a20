"""The host's side of a sandbox, the same for every back end."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import msgspec

from deerflow_nb.errors import SandboxError, TransferError
from deerflow_nb.sandbox import shipping
from deerflow_nb.sandbox.channel import Channel, Exchange
from deerflow_nb.sandbox.protocol import Execution, Fetched
from deerflow_nb.sandbox.transport import Courier, Transport

WORKER = "deerflow_nb.sandbox.worker.supervisor"
MIN_CHORE_SECONDS = 60  # a short limit on code should not fail a start or a transfer

T = TypeVar("T")


class Session:
    """Implements `Sandbox`. The transport must already have been sent `shipping.parcel(WORKER)`."""

    def __init__(self, transport: Transport, courier: Courier, isolation: str, seconds: float) -> None:
        self._channel = Channel(transport)
        self._courier = courier
        self._isolation = isolation
        self._seconds = seconds
        self._chore_seconds = max(seconds, MIN_CHORE_SECONDS)
        self._shipped: set[str] = set()

    @property
    def isolation(self) -> str:
        return self._isolation

    @property
    def alive(self) -> bool:
        return self._channel.alive

    async def breaches(self, canary: str | None, read_only: str | None, port: int | None) -> list[str]:
        """Which of these the worker can reach, though it should not. Ask before any code has run."""
        return await self._ask(list[str], "breaches", canary=canary, read_only=read_only, port=port)

    async def python(self, code: str, on_text: Callable[[str], None] | None = None) -> Execution:
        return await self._execute("python", on_text, code=code)

    async def bash(self, command: str, on_text: Callable[[str], None] | None = None) -> Execution:
        return await self._execute("bash", on_text, command=command)

    async def bind(self, name: str, packet: Path) -> None:
        async with self._courier.lend(packet) as path:
            await self._do("bind", name=name, path=path)

    async def unbind(self, names: Iterable[str]) -> None:
        await self._do("unbind", names=list(names))

    async def fetch(self, name: str, into: Path) -> Fetched:
        async with self._courier.collect(into) as path:
            refusal = await self._ask(str, "fetch", name=name, path=path)
        return Fetched(refusal)

    async def variables(self) -> dict[str, str]:
        return await self._ask(dict[str, str], "variables")

    async def digests(self, names: Iterable[str]) -> dict[str, str]:
        wanted = list(names)
        found = await self._ask(dict[str, str], "digests", names=wanted)
        return {name: found[name] for name in wanted if name in found}

    async def attach(self, source: Path, name: str) -> None:
        if not _stays_inside(name):
            raise SandboxError(f"Cannot attach a file as {name!r}: the name must stay inside uploads/.")
        await self._courier.attach(source, name)

    async def read_file(self, path: str, max_bytes: int) -> bytes:
        request = {"do": "read_file", "with": {"path": path, "max_bytes": max_bytes}}
        exchange = await self._channel.request(request, self._chore_seconds, max_payload=max_bytes)
        return _succeeded(exchange).payload

    async def write_file(self, path: str, content: bytes, append: bool = False) -> None:
        request = {"do": "write_file", "with": {"path": path, "append": append}}
        _succeeded(await self._channel.request(request, self._chore_seconds, content))

    async def deliverables(self) -> dict[str, str]:
        listed = await self._ask(dict[str, str], "deliverables")
        # Callers build host paths from these names.
        return {path: stamp for path, stamp in listed.items() if _is_in_outputs(path)}

    async def copy_out(self, path: str, into: Path) -> None:
        async with self._courier.collect(into) as target:
            await self._do("copy_out", path=path, target=target)

    async def clear_files(self) -> None:
        await self._do("clear_files")

    async def call(self, function: str, **arguments: Any) -> Any:
        module = function.partition(":")[0]
        sources = {} if module in self._shipped else await asyncio.to_thread(shipping.sources_for, module)
        request = {"do": "call", "with": {"function": function, "arguments": arguments, "sources": sources}}
        exchange = _succeeded(await self._channel.request(request, self._seconds))
        self._shipped.add(module)
        return exchange.value

    async def close(self) -> None:
        await self._channel.close()

    async def _execute(self, verb: str, on_text: Callable[[str], None] | None, **given: str) -> Execution:
        exchange = await self._channel.request({"do": verb, "with": given}, self._seconds, on_text=on_text)
        return Execution(exchange.outputs, exchange.failure)

    async def _do(self, verb: str, **given: Any) -> Exchange:
        return _succeeded(await self._channel.request({"do": verb, "with": given}, self._chore_seconds))

    async def _ask(self, shape: type[T], verb: str, **given: Any) -> T:
        exchange = await self._do(verb, **given)
        try:
            return msgspec.convert(exchange.value, shape)
        except msgspec.ValidationError as error:
            raise SandboxError(f"The sandbox gave a malformed answer to {verb}: {error}") from None


def _succeeded(exchange: Exchange) -> Exchange:
    if failure := exchange.failure:
        raise (TransferError if failure.name == "TransferError" else SandboxError)(failure.message)
    return exchange


def _is_in_outputs(path: str) -> bool:
    return path.startswith("outputs/") and str(PurePosixPath(path)) == path and _stays_inside(path)


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and "\0" not in name
