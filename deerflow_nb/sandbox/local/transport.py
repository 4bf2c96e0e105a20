"""The pipes to a local sandbox, and the warden that stands behind them."""

import asyncio
import contextlib
import os
import signal
import sys

from deerflow_nb.outputs import Failure
from deerflow_nb.sandbox import shipping
from deerflow_nb.sandbox.limits import passed_limit
from deerflow_nb.sandbox.local import plan
from deerflow_nb.sandbox.local.processes import kill_session
from deerflow_nb.sandbox.transport import MAX_COMPLAINT_BYTES


class LocalTransport:
    def __init__(self, warden: asyncio.subprocess.Process, limits: plan.Limits) -> None:
        assert warden.stdin and warden.stdout and warden.stderr
        self._warden = warden
        self._limits = limits
        self._stdin, self._stdout = warden.stdin, warden.stdout
        self._complaints = asyncio.create_task(_first_bytes(warden.stderr))

    @classmethod
    async def start(cls, limits: plan.Limits) -> "LocalTransport":
        """The warden waits for its parcel, and ends if the pipe closes first."""
        warden = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", "-c", shipping.BOOTSTRAP),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env={name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
            cwd="/",
            start_new_session=True,  # out of reach of Jupyter's interrupts and kills
            limit=1 << 20,
        )
        return cls(warden, limits)

    def write(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    async def read(self, size: int) -> bytes:
        return await self._stdout.readexactly(size)

    def kill(self) -> None:
        if self._warden.returncode is None:
            # Not `terminate`, which may reap the warden behind asyncio's back and lose its exit status.
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._warden.pid, signal.SIGTERM)

    async def wait(self) -> Failure | None:
        self._stdin.close()
        while await self._stdout.read(1 << 20):
            pass
        status = await self._warden.wait()
        session, _, complaint = (await self._complaints).partition("\n")
        if not session.isdigit():
            complaint = f"{session}\n{complaint}"
        elif status < 0:
            await asyncio.to_thread(kill_session, int(session), reap=False)
        if passed := passed_limit(status, self._limits):
            return passed
        return Failure("SandboxEnded", complaint.strip()[-500:]) if complaint.strip() else None


async def _first_bytes(stream: asyncio.StreamReader) -> str:
    kept = b""
    while chunk := await stream.read(1 << 16):
        kept = (kept + chunk)[:MAX_COMPLAINT_BYTES]
    return kept.decode(errors="replace")
