"""The parent's handle on a child process. `parent.py` is the other end."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading

import msgspec

from deerflow_nb.models.local.messages import Failed, Message

_GRACE_SECONDS = 0.5


class Child:
    """Runs a module of this package, whose output never reaches the parent's terminal or notebook."""

    def __init__(self, module: str, orders: Message) -> None:
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[Message] = asyncio.Queue()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by the thread that reads the child
        self._process = subprocess.Popen(
            # -P keeps the notebook's folder, which may have come from anyone, off the import path.
            [sys.executable, "-P", "-m", f"{__package__}.{module}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"NO_COLOR": "1"},
            start_new_session=True,  # the kernel's interrupt goes to its whole process group
        )
        self.pid = self._process.pid
        # A daemon thread, because the interpreter waits for an executor's threads when it exits.
        threading.Thread(target=self._read, name=f"deerflow-{module}", daemon=True).start()
        self.send(orders)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Message) -> None:
        assert self._process.stdin
        # If the child is gone, `receive` says so.
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()

    async def receive(self) -> Message:
        """The next message. The last is always a `Failed` with the code "crashed"."""
        return await self._inbox.get()

    def stop(self) -> None:
        """Hang up, which lets the child tidy up and leave, and kill it soon after if it has not."""
        self._hang_up()
        timer = threading.Timer(_GRACE_SECONDS, self._process.kill)
        timer.daemon = True
        timer.start()

    def kill(self) -> None:
        self._process.kill()

    def _hang_up(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, self._log:
            for line in lines:
                # Start-up hooks in the user's environment can print before the child takes over stdout.
                with contextlib.suppress(msgspec.DecodeError):
                    self._deliver(msgspec.json.decode(line, type=Message))
            self._deliver(Failed(self._cause_of_death(), "crashed"))
        self._hang_up()

    def _deliver(self, message: Message) -> None:
        with contextlib.suppress(RuntimeError):  # the child may outlive the loop that started it
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, message)

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        if status < 0:
            hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
            return f"its process was ended by signal {-status}{hint}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 400))
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return last_line or f"its process ended with status {status}"
