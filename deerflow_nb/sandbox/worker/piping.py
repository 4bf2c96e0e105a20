"""Writing a large value to the host's pipe without copying it first."""

import array
import ctypes
import fcntl
import os
import stat
import sys
import termios
import time
from typing import Any, BinaryIO

LEND_FROM = 1 << 20


class Pipe:
    """Lends the pipe our pages, so what is written must not change or be freed until `drain` returns."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lends = sys.platform == "linux" and stat.S_ISFIFO(os.fstat(file.fileno()).st_mode)

    def write(self, data: Any, /) -> int:
        if self._lends and len(data) >= LEND_FROM:
            import numpy as np

            self._file.flush()
            span = (ctypes.c_size_t * 2)(np.frombuffer(data, np.uint8).ctypes.data, len(data))
            if (lent := ctypes.CDLL(None).vmsplice(self._file.fileno(), span, ctypes.c_size_t(1), 0)) > 0:
                return int(lent)
        return self._file.write(data)

    def drain(self) -> None:
        self._file.flush()
        unread = array.array("i", [0])
        while self._lends and not fcntl.ioctl(self._file, termios.FIONREAD, unread) and unread[0]:
            time.sleep(0.0002)
