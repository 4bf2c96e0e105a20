"""Deletes what untrusted code made, which may include symlinks and locked folders."""

import contextlib
import os
from collections.abc import Container
from pathlib import Path


def empty_folder(folder: Path, keep: Container[str] = ()) -> None:
    """Symlinks are removed, never followed. Outside a sandbox, call this only once its code has ended."""
    import shutil

    with contextlib.suppress(OSError):
        folder.chmod(0o700)
    for path in folder.iterdir():
        if path.name in keep:
            continue
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        else:
            _unlock(path)
            shutil.rmtree(path)


def _unlock(top: Path) -> None:
    top.chmod(0o700)
    for folder, subfolders, _ in os.walk(top):
        for path in (Path(folder, name) for name in subfolders):
            if not path.is_symlink():
                path.chmod(0o700)
