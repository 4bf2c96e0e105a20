"""File requests. They run in the sandbox, so a symlink leads only where code could already go."""

import contextlib
import errno
import os
import stat
from pathlib import Path
from typing import BinaryIO

from deerflow_nb.sandbox.removal import empty_folder

WORKING_FOLDERS = ("workspace", "outputs")
MAX_DELIVERABLES = 10_000


# Where the host keeps Python or the thread under /tmp, the sandbox's own /tmp starts with their mount points.
_TEMPORARY = Path(os.environ["TMPDIR"])
_MOUNT_POINTS = [path.name for path in _TEMPORARY.iterdir()]


def make_folders() -> None:
    for name in WORKING_FOLDERS:
        with contextlib.suppress(OSError):
            Path(name).mkdir()


def read_file(path: str, max_bytes: int) -> bytes:
    with _open_regular(path, os.O_RDONLY) as file:
        return file.read(min(max_bytes, os.fstat(file.fileno()).st_size))


def write_file(path: str, content: bytes, append: bool) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with _open_regular(path, os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)) as file:
        file.write(content)


def copy_out(path: str, target: str) -> None:
    with _open_regular(path, os.O_RDONLY) as source, Path(target).open("wb") as sink:
        while chunk := source.read(1 << 20):
            sink.write(chunk)


def deliverables() -> dict[str, str]:
    found: dict[str, str] = {}
    if Path("outputs").is_symlink():
        return found
    for folder, subfolders, names in os.walk("outputs"):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            with contextlib.suppress(OSError):
                info = Path(folder, name).lstat()
                if stat.S_ISREG(info.st_mode):
                    found[f"{folder}/{name}"] = f"{info.st_size}-{info.st_mtime_ns}-{info.st_ino}"
            if len(found) == MAX_DELIVERABLES:
                return found
    return found


def clear_files() -> None:
    # The folders themselves stay, since one may be the working directory of running code.
    kept = [name for name in WORKING_FOLDERS if Path(name).is_dir() and not Path(name).is_symlink()]
    empty_folder(Path(), keep=("uploads", *kept))
    for folder in kept:
        empty_folder(Path(folder))
    empty_folder(_TEMPORARY, keep=_MOUNT_POINTS)
    make_folders()


def _open_regular(path: str, flags: int) -> BinaryIO:
    descriptor = os.open(path, flags | os.O_NONBLOCK, 0o666)  # opening a FIFO would otherwise hang
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Is a directory" if stat.S_ISDIR(mode) else "Not a regular file")
    return os.fdopen(descriptor, "wb") if flags & os.O_WRONLY else os.fdopen(descriptor, "rb")
