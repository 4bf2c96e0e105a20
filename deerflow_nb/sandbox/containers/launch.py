"""Starts a container or pod, has it prove its isolation, and keeps a few pods ready."""

import asyncio
import atexit
import contextlib
import math
import os
import threading
import time
import uuid
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox import shipping
from deerflow_nb.sandbox.containers import image, wire
from deerflow_nb.sandbox.containers.engine import Engine, Order, open_engine
from deerflow_nb.sandbox.containers.link import Link
from deerflow_nb.sandbox.containers.records import Record, Records
from deerflow_nb.sandbox.containers.session import ContainerSession
from deerflow_nb.sandbox.leftovers import sweep
from deerflow_nb.sandbox.limits import limits_of
from deerflow_nb.sandbox.local.environment import FIXED, PROXY_VARIABLES
from deerflow_nb.sandbox.placing import explained
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.session import MIN_CHORE_SECONDS, WORKER

KEEPER = "deerflow_nb.sandbox.containers.keeper"
_VERSION_CHECK = "import sys\nif sys.version_info < (3, 11): sys.exit('Python 3.11 or later is needed')\n"
_COMMAND = ["python3", "-P", "-c", _VERSION_CHECK + shipping.BOOTSTRAP]


class _StillPendingError(SandboxError):
    pass


class _Facts(Struct):
    python: Annotated[str, Meta(max_length=10)]
    missing: list[str]
    breaches: list[str]
    routes: bool


_spares: dict[object, list["asyncio.Task[Link]"]] = {}  # never used, so they suit any thread
_swept: set[tuple[Path, str]] = set()
_started: dict[str, tuple[int, Engine]] = {}
_chores: set["asyncio.Task[Any]"] = set()


async def start_container(backend: str, spec: SandboxSpec) -> ContainerSession:
    home, config = spec.home or spec.folder, spec.config
    wanted = config.kubernetes.warm_pods if backend == "kubernetes" and not spec.network else 0
    spares = _spares.setdefault((asyncio.get_running_loop(), home, repr(config)), []) if wanted else []
    link = None
    while spares and not (link and link.alive):
        spare = spares.pop(0)
        was_starting = not spare.done()
        try:
            link = await spare
        except SandboxError as error:
            if was_starting and isinstance(error, _StillPendingError):  # a new one would wait as long again
                raise
    if not (link and link.alive):
        link = await _open(backend, config, home, spec.network)
    spares += [_in_background(_open(backend, config, home, False)) for _ in range(wanted - len(spares))]
    try:
        with explained("set up the sandbox's folder"):
            return ContainerSession(link, backend, spec)
    except SandboxError:
        link.kill()
        raise


async def close_spares() -> None:
    async def close(spare: "asyncio.Task[Link]") -> None:
        spare.cancel()
        await asyncio.wait([spare])
        if not spare.cancelled() and not spare.exception():
            spare.result().kill()
            await spare.result().wait()

    loop = asyncio.get_running_loop()
    own = [key for key, spares in _spares.items() if spares and spares[0].get_loop() is loop]
    await asyncio.gather(*(close(spare) for key in own for spare in _spares.pop(key)))
    if chores := [chore for chore in _chores if chore.get_loop() is loop]:
        await asyncio.wait(chores)


def _in_background(work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
    _chores.add(task := asyncio.create_task(work))
    task.add_done_callback(_chores.discard)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return task


async def _open(backend: str, config: SandboxConfig, home: Path, network: bool) -> Link:
    engine, records = await asyncio.to_thread(open_engine, backend, config), Records(home)
    limits = limits_of(config, engine.default_memory_bytes)
    name, chosen = f"deerflow-{uuid.uuid4().hex[:16]}", config.image or image.default_image()
    with explained(f"put the {engine.noun} on record"):
        order = Order(name, await asyncio.to_thread(records.owner), chosen, network, limits, config)
        records.add(name, Record(backend, engine.place))
    if (home, engine.place) not in _swept:  # what a killed kernel left
        _swept.add((home, engine.place))
        threading.Thread(target=_sweep_quietly, args=(engine, home), daemon=True).start()
    _started[name] = os.getpid(), engine
    creating = _in_background(asyncio.to_thread(engine.create, order))

    async def take_back() -> None:
        await asyncio.wait([creating])
        await asyncio.to_thread(records.retire, engine, name)
        del _started[name]

    try:
        await asyncio.shield(creating)
        await _until_running(engine, order)
        stream = await engine.connect(name, _COMMAND)
    except BaseException:
        await asyncio.shield(_in_background(take_back()))
        raise
    link = Link(stream, engine, order, records)
    link.life.add_done_callback(lambda _: _started.pop(name))
    try:
        await link.send(await asyncio.to_thread(_parcels, order))
        await _check(link, engine, order)
    except BaseException:
        link.kill()
        await link.wait()
        raise
    return link


def _sweep_quietly(engine: Engine, home: Path) -> None:
    with contextlib.suppress(SandboxError, OSError, RuntimeError):  # the last, if Python is exiting
        sweep(engine, Records(home))


async def _until_running(engine: Engine, order: Order) -> None:
    seconds, began = order.config.kubernetes.start_seconds, time.monotonic()
    while why := await asyncio.to_thread(engine.waiting_for, order):
        if (waited := time.monotonic() - began) > seconds:
            raise _StillPendingError(
                f"The pod did not start in {seconds:g} s (sandbox.kubernetes.start_seconds). {why}"
            )
        await asyncio.sleep(min(2, 0.1 + waited / 20))


def _parcels(order: Order) -> bytes:
    proxies = [*PROXY_VARIABLES, *map(str.lower, PROXY_VARIABLES)] * order.network
    # Libraries would start a thread for each of the machine's cores, whatever the container's share.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS"), str(math.ceil(order.config.cpus)))
    inherited = {name: os.environ[name] for name in ("TZ", *proxies) if name in os.environ}
    settings = {
        "bootstrap": shipping.BOOTSTRAP,
        "environment": {"LANG": "C.UTF-8"} | FIXED | threads | inherited,
        "limits": order.limits,
        "idle_seconds": order.config.idle_minutes * 60,
        "step_seconds": min(max(order.config.timeout_seconds, MIN_CHORE_SECONDS), 1e8),
    }
    return shipping.parcel(KEEPER, settings) + wire.frame(wire.WORKER, shipping.parcel(WORKER))


async def _check(link: Link, engine: Engine, order: Order) -> None:
    try:
        facts = await link.ask(_Facts, "facts")
    except (SandboxError, OSError) as error:
        raise SandboxError(
            f"The sandbox did not start from {order.image}. {error} An image needs Python 3.11 or later "
            "as `python3`, and /tmp and /var/tmp open to all. `deerflow-nb sandbox build` makes one."
        ) from None
    if facts.missing:
        raise SandboxError(
            f"The image {order.image} lacks {', '.join(facts.missing)}. "
            "Add them to it, or make an image with `deerflow-nb sandbox build`."
        )
    if facts.breaches:
        raise SandboxError(
            f"The {engine.noun} failed its isolation check: it {' and '.join(facts.breaches)}. "
            "Nothing was run. Something on the engine or cluster has changed what was asked for."
        )
    link.python = facts.python
    if not order.network:
        await engine.check_closed(
            order, facts.routes, lambda to: link.ask(list[str], "reachable", addresses=to)
        )


@atexit.register
def _remove_at_exit() -> None:
    """They would end by themselves, but an ended pod stays listed. The records wait for the next sweep."""
    with contextlib.suppress(SandboxError):
        for name, (process, engine) in list(_started.items()):
            if process == os.getpid():
                engine.remove(name)
