"""Isolation by Landlock, which needs no set-up: the rules. `confine` applies them."""

import os
from collections.abc import Iterator
from pathlib import Path

from deerflow_nb.sandbox.local import confine, seccomp
from deerflow_nb.sandbox.local.folders import Folders
from deerflow_nb.sandbox.local.plan import Ruleset
from deerflow_nb.sandbox.local.view import View

EXECUTE, WRITE_FILE, READ_FILE, READ_FOLDER = 1, 2, 4, 8
MAKE_DEVICES = 1 << 6 | 1 << 11
TRUNCATE = 1 << 14
READ = EXECUTE | READ_FILE | READ_FOLDER
FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE  # the rest make sense only on a folder
SCOPE_SOCKETS_AND_SIGNALS = 3

# The first version of the interface with each ability.
ABI_REFER, ABI_TRUNCATE, ABI_SCOPES = 2, 3, 6

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")


def abi() -> int:
    return confine.landlock_abi()


def obstacle() -> str:
    return seccomp.obstacle() or ("" if abi() else "this kernel lacks it, or has it turned off")


def ruleset(view: View, folders: Folders, version: int) -> Ruleset:
    handled = (1 << (15 if version >= ABI_TRUNCATE else 14 if version >= ABI_REFER else 13)) - 1
    readable = [part for path in view.readable for part in _without(path, view.hidden)]
    rights = dict.fromkeys((*readable, *folders.read_only, *map(Path, MACHINE_FACTS)), READ)
    rights |= dict.fromkeys(map(Path, DEVICES), READ_FILE | WRITE_FILE | TRUNCATE)
    rights |= dict.fromkeys(folders.writable, ~MAKE_DEVICES)
    rights[folders.outbox] = WRITE_FILE | TRUNCATE
    return {
        "handled": handled,
        "scoped": SCOPE_SOCKETS_AND_SIGNALS if version >= ABI_SCOPES else 0,
        "rights": {
            str(path): allowed & handled & (-1 if path.is_dir() else FOR_FILES)
            for path, allowed in rights.items()
            if path.exists()
        },
    }


def _without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a hidden part is allowed piece by piece."""
    if path in hidden:
        return
    if not any(folder.is_relative_to(path) for folder in hidden):
        yield path
    elif os.access(path, os.R_OK):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, hidden)
