"""Isolation by Linux namespaces."""

import shutil
import subprocess
import sys
from pathlib import Path

from deerflow_nb.sandbox.local import seccomp
from deerflow_nb.sandbox.local.folders import Folders
from deerflow_nb.sandbox.local.view import View, is_covered

# No --new-session: the warden has already made one, and finds the sandbox's processes by it.
FLAGS = ["--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL"]
KERNEL_FOLDERS = ["--proc", "/proc", "--dev", "/dev"]


def obstacle() -> str:
    if why := seccomp.obstacle():
        return why
    program = shutil.which("bwrap")
    if not program:
        return "not installed"
    trial = [program, *FLAGS, "--ro-bind", "/", "/", *KERNEL_FOLDERS, sys.executable, "-V"]
    try:
        result = subprocess.run(trial, capture_output=True, stdin=subprocess.DEVNULL, env={}, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if result.returncode:
        return result.stderr.decode(errors="replace").strip()[:300] or "it failed to start"
    return ""


def command(view: View, folders: Folders, network: bool) -> list[str]:
    """Everything before the program to run. Paths are the same inside as outside."""
    mounts: list[tuple[Path, list[str | Path]]] = [
        (Path("/tmp"), ["--bind", folders.temporary]),
        (Path("/dev/shm"), ["--bind", folders.shared_memory]),
        (folders.files / "uploads", ["--ro-bind", folders.uploads]),
    ]
    masked = [path for path in view.hidden if path.is_dir() and is_covered(path, view.readable, view.hidden)]
    mounts += [(path, ["--tmpfs"]) for path in masked]
    mounts += [(path, ["--ro-bind", path]) for path in (*view.readable, *folders.read_only, folders.outbox)]
    mounts += [(path, ["--bind", path]) for path in folders.writable]
    mounts += [
        (link, ["--symlink", target])
        for link, target in view.links.items()
        if not is_covered(link, view.readable, view.hidden)
    ]
    words: list[str | Path] = [shutil.which("bwrap") or "bwrap", *FLAGS, *KERNEL_FOLDERS]
    if network:
        words.append("--share-net")
    for destination, how in sorted(mounts, key=lambda mount: mount[0]):  # parents first
        words += [*how, destination]
    for path in (
        *masked,
        *map(Path, ("/dev", "/proc", "/")),
    ):  # what is written to a tmpfs would escape every limit
        words += ["--remount-ro", path]
    return [*map(str, words), "--chdir", str(folders.files)]
