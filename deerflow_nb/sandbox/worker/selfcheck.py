"""Tries, from inside, the things that isolation must prevent. The host sets up every target."""

import _socket  # `socket` takes several milliseconds to import, and every start waits for this
import contextlib
import os


def breaches(canary: str | None, read_only: str | None, port: int | None) -> list[str]:
    found = []
    if canary and _opens(canary, os.O_RDONLY):
        found.append("read a file outside the sandbox")
    if read_only and _opens(read_only, os.O_WRONLY):
        found.append("write to a read-only file")
    if port:
        with contextlib.suppress(OSError), contextlib.closing(_socket.socket()) as client:
            client.settimeout(1)
            client.connect(("127.0.0.1", port))
            found.append("reach the network")
    return found


def _opens(path: str, mode: int) -> bool:
    try:
        os.close(os.open(path, mode))
    except OSError:
        return False
    return True
