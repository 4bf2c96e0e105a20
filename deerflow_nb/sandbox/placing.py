"""Puts host files where a thread's sandboxes find them."""

import asyncio
import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from deerflow_nb.errors import SandboxError


async def attach(source: Path, thread: Path, name: str) -> None:
    target, draft = thread / "uploads" / name, thread / f".{uuid.uuid4().hex}"

    def place() -> None:
        try:
            link_or_copy(source, draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    with explained(f"attach {name}"):
        await asyncio.to_thread(place)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(strict=True), target)
    except OSError:  # another file system, or another user's file
        shutil.copyfile(source, target)


@contextlib.contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(f"Could not {action}: {error.strerror or error}.") from None
