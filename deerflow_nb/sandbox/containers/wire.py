"""The frames that let one byte stream carry the worker's talk, files and a web app's connections."""

import json
import struct
from typing import Any

HEADER = struct.Struct("!BII")  # the kind, a connection's number, the length
CHUNK_BYTES = 1 << 20
MAX_FRAME_BYTES = 64 << 20

WORKER = 1  # the worker's own stream
MESSAGE = 2  # JSON: a request to the keeper, or its answer
FILE = 3  # a piece of a file; an empty one ends it
APP = 4  # bytes on a connection to a web app; none closes it
END = 5  # the host asks the keeper to stop, or the keeper says why it has

ROOT = "/var/tmp"  # with /tmp and /dev/shm, all that is writable
LEASE = f"{ROOT}/lease"
IDLE = 84  # a status beside those of the limits


def frame(kind: int, data: bytes = b"", number: int = 0) -> bytes:
    return HEADER.pack(kind, number, len(data)) + data


def message(content: Any, kind: int = MESSAGE) -> bytes:
    return frame(kind, json.dumps(content).encode())


TERMINATED = 143  # with 0, a pod that its node evicts can stay on record as having succeeded

# The container's first process, whose end is the container's. Code cannot kill or trace it. It ends when
# the keeper does, or when the keeper's last word on how long to wait has run out: no host is needed.
FIRST_PROCESS = f"""\
import ctypes, os, select, signal, sys
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, lambda *_: os._exit({TERMINATED}))
os.mkfifo("{LEASE}", 0o600)
lease, seconds = os.open("{LEASE}", os.O_RDONLY | os.O_NONBLOCK), float(sys.argv[1])
while select.select([lease], [], [], seconds)[0]:
    seconds = float((os.read(lease, 65536).split() or sys.exit())[-1])
"""
