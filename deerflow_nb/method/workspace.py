"""A sandbox that starts ahead of need, and the few that are kept between a thread's runs."""

import asyncio
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import BaseFileLock

from deerflow_nb.config.paths import config_home
from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.protocol import CONTAINER_BACK_ENDS, Sandbox, SandboxSpec
from deerflow_nb.store.home import Store

PACKAGES = "packages"


class Workspace:
    def __init__(self, spec: SandboxSpec, claim: BaseFileLock | None = None, lasting: bool = False) -> None:
        self.spec = spec
        self.claim = claim  # on its folder
        self.lasting = lasting  # the folder is the thread's own
        self.turns: tuple[str, ...] | None = ()  # whose code has run in it; None when that is not known
        self.inputs: set[str] = set()  # names that hold, or once held, the caller's values
        self.defined: set[str] = set()
        self.attached: dict[str, str] = {}
        self.differing: tuple[tuple[str, ...], list[str]] = (), []  # after a rebuild of those turns
        self._starting: asyncio.Task[Sandbox] | None = None

    def warm(self) -> "asyncio.Task[Sandbox]":
        if self._starting is None or self._ended():
            self._starting = asyncio.create_task(_start(self.spec))
            self._starting.add_done_callback(lambda task: task.cancelled() or task.exception())
            self.turns, self.inputs, self.defined, self.attached = (), set(), set(), {}
            self.differing = (), []
        return self._starting

    def _ended(self) -> bool:
        task = self._starting
        return bool(
            task and task.done() and (task.cancelled() or task.exception() or not task.result().alive)
        )

    @property
    def running(self) -> Sandbox | None:
        task = self._starting
        return task.result() if task and task.done() and not self._ended() else None

    async def sandbox(self) -> Sandbox:
        return await asyncio.shield(self.warm())

    async def close(self) -> None:
        task, self._starting = self._starting, None
        if task:
            if self.spec.config.backend in CONTAINER_BACK_ENDS:  # a pod may be Pending for minutes
                await asyncio.sleep(0)  # `_start` must have begun, to give others that wait a cause
                task.cancel()
            with suppress(SandboxError):
                await (await task).close()

    def forget_attachments(self) -> None:
        """They are links to stored copies, which could not be freed while these last."""
        for path in list((self.spec.folder / "uploads").glob("*")):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.attached = {}

    def detach(self, network: bool) -> "Workspace":
        """Hand the running sandbox to a new owner, so that this one can start another beside it."""
        old = Workspace(self.spec)
        old._starting, self._starting = self._starting, None
        self.spec = replace(self.spec, network=network)
        return old


async def _start(spec: SandboxSpec) -> Sandbox:
    from deerflow_nb.sandbox.start import start_sandbox

    try:
        return await start_sandbox(spec)
    except asyncio.CancelledError:
        raise SandboxError("The sandbox was closed while it was starting.") from None


def private_folders(project: Path, store: Store) -> tuple[Path, ...]:
    return project, store.home, config_home()


_idle: dict[Path, Workspace] = {}  # least recently used first


async def take(store: Store, thread_id: str, config: SandboxConfig, private: tuple[Path, ...]) -> Workspace:
    """The thread's workspace; or a passing one, if another run or process has that."""
    folder = store.thread_folder(thread_id)
    if workspace := _idle.pop(folder, None):
        if (workspace.spec.config, workspace.spec.private) == (config, private):
            return workspace
        await discard(workspace)
    if claim := store.claim_folder(folder):
        return Workspace(SandboxSpec(config, folder, private=private, home=store.home), claim, lasting=True)
    return await passing(store, thread_id, config, private)


async def passing(
    store: Store, thread_id: str, config: SandboxConfig, private: tuple[Path, ...]
) -> Workspace:
    """A clean workspace, with the thread's packages but none of its files."""
    own = store.thread_folder(thread_id)
    folder, claim = store.passing_folder()
    if (own / PACKAGES).is_dir():
        await asyncio.to_thread(shutil.copytree, own / PACKAGES, folder / PACKAGES, symlinks=True)
    return Workspace(SandboxSpec(config, folder, private=private, home=store.home), claim)


async def give_back(workspace: Workspace) -> None:
    if not workspace.lasting:
        return await discard(workspace)
    _idle[workspace.spec.folder] = workspace
    while len(_idle) > workspace.spec.config.max_idle:
        await discard(_idle.pop(next(iter(_idle))))


async def discard(workspace: Workspace) -> None:
    await workspace.close()
    if workspace.lasting:
        workspace.forget_attachments()
    else:
        await asyncio.to_thread(shutil.rmtree, workspace.spec.folder, ignore_errors=True)
    if workspace.claim:
        workspace.claim.release()


async def close_idle() -> None:
    from deerflow_nb.sandbox.start import close_spares

    while _idle:
        await discard(_idle.popitem()[1])
    await close_spares()
