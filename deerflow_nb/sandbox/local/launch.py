"""Plans a local sandbox, starts it, and has it prove its isolation."""

import asyncio
import contextlib
import os
import socket
import sys
from pathlib import Path

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox import shipping
from deerflow_nb.sandbox.limits import limits_of
from deerflow_nb.sandbox.local import bubblewrap, font_cache, landlock, seatbelt, seccomp
from deerflow_nb.sandbox.local.courier import LocalCourier
from deerflow_nb.sandbox.local.environment import environment
from deerflow_nb.sandbox.local.folders import Folders
from deerflow_nb.sandbox.local.mechanisms import UNISOLATED, choose
from deerflow_nb.sandbox.local.plan import Filter, Limits, Plan
from deerflow_nb.sandbox.local.transport import LocalTransport
from deerflow_nb.sandbox.local.view import host_view, site_folders
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.session import WORKER, Session

WARDEN = "deerflow_nb.sandbox.local.warden"
CONTAINER_MEMORY_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


async def start_local(spec: SandboxSpec) -> Session:
    limits = limits_of(spec.config, _machine_memory() // 2)
    transport = await LocalTransport.start(limits)  # its Python starts while the plan is made
    try:
        mechanism, folders, parcels = await asyncio.to_thread(_prepare, spec, limits)
    except BaseException:
        transport.kill()
        await transport.wait()
        raise
    transport.write(parcels)
    courier = LocalCourier(folders, limits["disk_bytes"])
    session = Session(transport, courier, mechanism, spec.config.timeout_seconds)
    try:
        await _check(session, folders, spec.network)
    except BaseException:
        await session.close()
        raise
    return session


def _prepare(spec: SandboxSpec, limits: Limits) -> tuple[str, Folders, bytes]:
    mechanism = choose(spec.config)
    try:
        folders = Folders.create(spec.folder)
        folders.place_uploads(as_mount_point=mechanism == "bubblewrap")
        font_cache.seed(folders.home / ".matplotlib")
        for folder in (folders.own, folders.inbox):
            (folder / "canary").touch()
        plan = _plan(spec, mechanism, folders, limits)
    except OSError as error:
        raise SandboxError(f"The sandbox's folder could not be set up: {error}") from None
    return mechanism, folders, shipping.parcel(WARDEN, plan) + shipping.parcel(WORKER)


def _plan(spec: SandboxSpec, mechanism: str, folders: Folders, limits: Limits) -> Plan:
    view = host_view((*spec.private, folders.thread), spec.network)
    for name, package in view.editable.items():
        (folders.editable / name).symlink_to(package)
    plan: Plan = {
        "owner": os.getpid(),
        "mechanism": mechanism,
        "command": [sys.executable, "-P", "-c", shipping.BOOTSTRAP],
        "environment": environment(folders, spec.network or mechanism == UNISOLATED),
        "working_folder": str(folders.files),
        "own_folder": str(folders.own),
        "writable": [str(folder) for folder in folders.writable],
        "site_folders": [str(folder) for folder in site_folders()],
        "limits": limits,
        "ruleset": None,
        "filter": None,
    }
    if mechanism == "bubblewrap":
        plan["command"][:0] = bubblewrap.command(view, folders, spec.network)
        plan["filter"] = _filter(seccomp.for_bubblewrap(spec.network))
    elif mechanism == "landlock":
        version = landlock.abi()
        guards_signals = version >= landlock.ABI_SCOPES
        program = seccomp.for_landlock(spec.network, version >= landlock.ABI_TRUNCATE, guards_signals)
        plan["ruleset"] = landlock.ruleset(view, folders, version)
        plan["filter"] = _filter(program, asks_about_signals=not guards_signals)
    elif mechanism == "seatbelt":
        plan["command"][:0] = seatbelt.command(view, folders, spec.network)
    elif not seccomp.obstacle():
        plan["filter"] = _filter(seccomp.for_no_isolation())
    return plan


def _filter(program: bytes, asks_about_signals: bool = False) -> Filter:
    call = seccomp.numbers()["seccomp"]
    return {"program": program.hex(), "seccomp_call": call, "asks_about_signals": asks_about_signals}


def _machine_memory() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in CONTAINER_MEMORY_FILES:
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            sizes.append(int(Path(file).read_text()))
    return min(sizes)


async def _check(session: Session, folders: Folders, network: bool) -> None:
    try:
        if session.isolation == UNISOLATED:
            await session.breaches(None, None, None)  # only waits for the worker
            return
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = None if network else listener.getsockname()[1]
            found = await session.breaches(str(folders.own / "canary"), str(folders.inbox / "canary"), port)
    except (SandboxError, OSError) as error:
        raise SandboxError(
            f"The sandbox ({session.isolation}) did not start: {error} "
            "`%deerflow doctor` lists the mechanisms, "
            "and `sandbox: {mechanism: ...}` in deerflow.yaml picks another."
        ) from None
    if found:
        raise SandboxError(
            f"The sandbox ({session.isolation}) failed its isolation check: "
            f"code could {' and '.join(found)}. "
            "Nothing was run. Pick another with `sandbox: {mechanism: ...}` in deerflow.yaml."
        )
