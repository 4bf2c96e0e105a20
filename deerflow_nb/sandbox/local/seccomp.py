"""Builds the system-call filters that close what namespaces and Landlock leave open."""

import errno
import os
import platform
import socket
import struct
import sys

# Each call's number on x86_64 and on aarch64, which lacks some.
_TABLE = """
open 2 -  ioctl 16 29  shmget 29 194  shmat 30 196  shmctl 31 195  socket 41 198  socketpair 53 199
clone 56 220  kill 62 129  semget 64 190  semop 65 193  semctl 66 191  msgget 68 186  msgsnd 69 189
msgrcv 70 188  msgctl 71 187  fcntl 72 25  truncate 76 45  chmod 90 -  fchmod 91 52  chown 92 -
fchown 93 55  lchown 94 -  ptrace 101 117  syslog 103 116  setsid 112 157  rt_sigqueueinfo 129 138
utime 132 -  setpriority 141 140  sched_setparam 142 118  sched_setscheduler 144 119  mount 165 40
setxattr 188 5  lsetxattr 189 6  fsetxattr 190 7  removexattr 197 14  lremovexattr 198 15
fremovexattr 199 16  tkill 200 130  sched_setaffinity 203 122  semtimedop 220 192  tgkill 234 131
utimes 235 -  mq_open 240 180  mq_unlink 241 181  add_key 248 217  request_key 249 218  keyctl 250 219
ioprio_set 251 30  inotify_add_watch 254 27  openat 257 56  fchownat 260 54  futimesat 261 -
fchmodat 268 53  unshare 272 97  utimensat 280 88  fallocate 285 47  rt_tgsigqueueinfo 297 240
perf_event_open 298 241  fanotify_init 300 262  prlimit64 302 261  setns 308 268  sched_setattr 314 274
seccomp 317 277  memfd_create 319 279  bpf 321 280  userfaultfd 323 282  pidfd_send_signal 424 424
io_uring_setup 425 425  clone3 435 435  openat2 437 437  memfd_secret 447 447
"""
_ARCHITECTURES = {"x86_64": (0xC000003E, 1), "aarch64": (0xC00000B7, 2)}  # audit code, column in the table
_FIRST_UNREVIEWED = 452  # newer calls include more ways to change a file's mode and attributes

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ASK_WARDEN, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_PRETEND = _ERRNO  # does nothing, and reports success
_DENY = _ERRNO | errno.EPERM
_ABSENT = _ERRNO | errno.ENOSYS  # libraries then fall back to an older call

_CLONE_NEWUSER = 0x10000000
_F_SETOWN, _F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 8, 15, 0x8901, 0x8902
_TERMINAL_IOCTLS, _SOCKET_IOCTLS = 0x5400, 0x8900
_AF_NETLINK = 16


def obstacle() -> str:
    if sys.platform != "linux":
        return "it needs Linux"
    if platform.machine() not in _ARCHITECTURES or sys.maxsize < 2**32:
        return "it needs a 64-bit x86 or Arm processor"
    return ""


def numbers() -> dict[str, int]:
    words, column = _TABLE.split(), _ARCHITECTURES[platform.machine()][1]
    return {name: int(n) for name, n in zip(words[::3], words[column::3], strict=True) if n != "-"}


class _Filter:
    """A classic BPF program. The first rule that matches decides, and the rest is allowed."""

    def __init__(self) -> None:
        self._numbers = numbers()
        self._steps = [
            (_LOAD, 0, 0, 4),
            (_IF_EQUAL, 1, 0, _ARCHITECTURES[platform.machine()][0]),
            (_RETURN, 0, 0, _ABSENT),
            (_LOAD, 0, 0, 0),
            (_IF_AT_LEAST, 0, 1, _FIRST_UNREVIEWED),
            (_RETURN, 0, 0, _ABSENT),
        ]

    def always(self, calls: str, action: int) -> None:
        for number in self._lookup(calls):
            self._steps += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, action)]

    def when(self, calls: str, argument: int, value: int, action: int, mask: int = 0xFFFFFFFF) -> None:
        """Matches on the low 32 bits of an argument."""
        for number in self._lookup(calls):
            self._steps += [
                (_IF_EQUAL, 0, 5, number),
                (_LOAD, 0, 0, 16 + 8 * argument),
                (_AND, 0, 0, mask),
                (_IF_EQUAL, 0, 1, value),
                (_RETURN, 0, 0, action),
                (_LOAD, 0, 0, 0),
            ]

    def compiled(self) -> bytes:
        return b"".join(struct.pack("HBBI", *step) for step in (*self._steps, (_RETURN, 0, 0, _ALLOW)))

    def _lookup(self, calls: str) -> list[int]:
        return [self._numbers[call] for call in calls.split() if call in self._numbers]


def for_no_isolation() -> bytes:
    return _within_limits().compiled()


def for_bubblewrap(network: bool) -> bytes:
    rules = _away_from_the_kernel()
    # A shared network includes the host's abstract unix sockets. An unshared one holds nothing.
    private = () if network else (socket.AF_UNIX,)
    _allow_sockets(rules, socket.AF_INET, socket.AF_INET6, _AF_NETLINK, *private)
    return rules.compiled()


def for_landlock(network: bool, guards_truncation: bool, guards_signals: bool) -> bytes:
    """The last two say what this kernel's Landlock does by itself."""
    rules = _away_from_the_kernel()
    _allow_sockets(rules, *((socket.AF_INET, socket.AF_INET6) if network else ()))

    # Landlock does not cover a file's metadata. An error here would break every `shutil.copy`.
    rules.always("chmod fchmod fchmodat chown fchown lchown fchownat", _PRETEND)
    rules.always("utime utimes futimesat utimensat", _PRETEND)
    unsupported = _ERRNO | errno.EOPNOTSUPP
    rules.always("setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", unsupported)
    rules.always("inotify_add_watch fanotify_init mq_open mq_unlink", _ABSENT)
    for request in (_FIOSETOWN, _SIOCSPGRP):
        rules.when("ioctl", 1, request, _DENY)
    for family in (_TERMINAL_IOCTLS, _SOCKET_IOCTLS):
        rules.when("ioctl", 1, family, _ALLOW, mask=0xFF00)
    rules.always("ioctl", _ERRNO | errno.ENOTTY)

    # Nor does it stop a process from throttling the user's others. Zero means the caller.
    scheduling = "sched_setaffinity sched_setparam sched_setscheduler sched_setattr"
    rules.when(f"prlimit64 {scheduling}", 0, 0, _ALLOW)
    rules.always("prlimit64", _DENY)
    rules.always(f"setpriority ioprio_set {scheduling}", _PRETEND)

    if not guards_truncation:
        rules.always("truncate", _DENY)
        rules.always("openat2", _ABSENT)
        for call, argument in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, os.O_ACCMODE):  # neither asks for the right to write
                rules.when(call, argument, os.O_TRUNC | mode, _DENY, mask=os.O_TRUNC | os.O_ACCMODE)
    if not guards_signals:
        rules.always("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", _ASK_WARDEN)
        rules.always("pidfd_send_signal", _ABSENT)
        for command in (_F_SETOWN, _F_SETOWN_EX):
            rules.when("fcntl", 1, command, _DENY)
    return rules.compiled()


def _within_limits() -> _Filter:
    rules = _Filter()
    rules.always("setsid", _PRETEND)  # no process leaves the session by which the warden knows it
    rules.always("fallocate", _ERRNO | errno.EOPNOTSUPP)  # would fill a disk between two looks
    return rules


def _away_from_the_kernel() -> _Filter:
    rules = _within_limits()
    rules.always("ptrace syslog mount unshare setns bpf perf_event_open userfaultfd", _DENY)
    rules.always("add_key request_key keyctl io_uring_setup clone3", _ABSENT)
    rules.when("clone", 0, _CLONE_NEWUSER, _DENY, mask=_CLONE_NEWUSER)
    # Memory that belongs to no process could not be counted.
    rules.always("memfd_create memfd_secret shmget shmat shmctl", _ABSENT)
    rules.always("semget semop semctl semtimedop msgget msgsnd msgrcv msgctl", _ABSENT)
    return rules


def _allow_sockets(rules: _Filter, *families: int) -> None:
    for family in families:
        rules.when("socket", 0, family, _ALLOW)
    if socket.AF_UNIX not in families:  # one end of a datagram pair can still send to any address
        for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
            rules.when("socketpair", 1, kind, _ALLOW, mask=0xF)
        rules.always("socketpair", _DENY)
    rules.always("socket", _DENY)
