"""Before Linux 6.12 Landlock lets signals out, so seccomp asks the warden about each one."""

import contextlib
import errno
import fcntl
import os
import struct

from deerflow_nb.sandbox.local.processes import members

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_QUESTION = struct.Struct("=Q24xi44x")  # its id, and the call's first argument
_ANSWER = struct.Struct("=QqiI")
_GO_AHEAD = 1


def answer_forever(listener: int, session: int) -> None:
    while True:
        with contextlib.suppress(FileNotFoundError, InterruptedError):  # the asker has gone
            question = bytearray(_QUESTION.size)
            fcntl.ioctl(listener, _RECEIVE, question)
            identity, target = _QUESTION.unpack(question)
            refusal = _refusal(target, session)
            fcntl.ioctl(listener, _SEND, _ANSWER.pack(identity, 0, -refusal, 0 if refusal else _GO_AHEAD))


def _refusal(target: int, session: int) -> int:
    """An error number, or zero. As in kill(2), a target may also be a process group, or everything."""
    if target == 0:
        return 0
    if target < 0:
        for pid in members(session):
            with contextlib.suppress(ProcessLookupError):
                if target != -1 and os.getpgid(pid) == -target:
                    return 0
        return errno.ESRCH
    try:
        return 0 if os.getsid(target) == session else errno.EPERM
    except OSError:
        return errno.ESRCH
