"""Recordings as one file beside a notebook, for a colleague. The file is data: reading it runs nothing."""

import datetime
import functools
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.errors import StoreError
from deerflow_nb.outputs import Failure
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.logs import question_key
from deerflow_nb.store.threads import SHARED_THREAD

SUFFIX = ".deerflow"
FORMAT = 1
MAX_LOG_BYTES, MAX_TOTAL_BYTES = 500_000_000, 20_000_000_000
_LOGS = "recordings.json"
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_FAILED = Failure("SubagentFailed", "The sub-agent did not finish.")


class _Version(msgspec.Struct):
    format: int


class _Recordings(_Version):
    runs: dict[str, list[ev.Event]]
    threads: list[dict[str, str]] = []  # cell to run, in the order asked, which need not be the notebook's


def write_recordings(store: Store, threads: Sequence[Mapping[str, RunState]], path: Path) -> None:
    """Neither the inputs nor any setting goes in: only their fingerprints, and what the runs showed."""
    states = [state for turns in threads for state in turns.values()]
    runs = {state.id: list(_shareable(state)) for state in states}
    order = [{cell: state.id for cell, state in turns.items()} for turns in threads]
    with store.blobs.scratch() as scratch:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_LOGS, msgspec.json.encode(_Recordings(FORMAT, runs, order)))
            for blob in sorted({blob for state in states for blob in _blobs_of(state)}):
                archive.write(store.blobs.path(blob), f"blobs/{blob}")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(scratch, path)


def _shareable(state: RunState) -> Iterator[ev.Event]:
    for event in state.events:
        if isinstance(event, ev.RunStarted):
            options = replace(event.options, files=(), budget=None)
            private = dict.fromkeys(("folder", "model", "project", "scope", "person", "origin"), "")
            yield replace(event, thread=SHARED_THREAD, options=options, **private)
        elif isinstance(event, ev.Replied):
            yield replace(
                event, model="", echo={}, calls=tuple(replace(call, echo={}) for call in event.calls)
            )
        elif isinstance(event, ev.AgentStarted):
            yield replace(event, model="")
        elif isinstance(event, ev.AgentFinished) and event.status == "failed":  # why may name an endpoint
            yield replace(event, result=_FAILED.message)
        elif isinstance(event, ev.StepFinished) and event.failure and event.failure.name == _FAILED.name:
            yield replace(event, result=_FAILED.message, failure=_FAILED)
        elif isinstance(event, ev.Told):
            yield ev.without_memory(replace(event, images=()))
        elif not isinstance(
            event,
            ev.Transient
            | ev.Requested
            | ev.RequestFailed
            | ev.SandboxReady
            | ev.Noted
            | ev.Recalled
            | ev.WebAllowed,
        ):
            yield event


def _blobs_of(state: RunState) -> set[str]:
    return {item.blob for item in (*state.variables.values(), *state.files.values())} - {""}  # type: ignore[attr-defined]


def import_beside(store: Store, folder: Path) -> set[str]:
    """Take in the recordings files in a folder, and return the ids of their runs."""
    paths = (path for path in folder.glob(f"*{SUFFIX}") if path.is_file() and not path.name.startswith("."))
    return {run_id for path in paths for run_id in runs_in(store, path)}


def runs_in(store: Store, path: Path) -> tuple[str, ...]:
    return _import(store, path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=64)
def _import(store: Store, path: Path, modified: int) -> tuple[str, ...]:
    try:
        with zipfile.ZipFile(path) as archive:
            total = sum(member.file_size for member in archive.infolist())
            if archive.getinfo(_LOGS).file_size > MAX_LOG_BYTES or total > MAX_TOTAL_BYTES:
                raise StoreError(
                    f"{path} is too large: it unpacks to more than recordings may hold. "
                    "Ask for one with fewer turns, or remove it to run afresh."
                )
            # A declared size may be false. Only these methods unpack no more than is asked for.
            if any(info.compress_type not in _METHODS for info in archive.infolist()):
                raise ValueError("it is packed in a way that recordings never are")
            with archive.open(_LOGS) as member:
                logs = member.read(archive.getinfo(_LOGS).file_size + 1)
            if (version := msgspec.json.decode(logs, type=_Version).format) != FORMAT:
                raise StoreError(f"{path} has format {version}, from a newer deerflow-nb. Upgrade to use it.")
            recordings = msgspec.json.decode(logs, type=_Recordings)
            for run_id, events in recordings.runs.items():
                if store.logs.status(run_id) is None:
                    _take_in(store, archive, run_id, events)
            for turns in recordings.threads:
                if not recordings.runs.keys() >= set(turns.values()):
                    raise ValueError("a cell has no recording")
                thread_id = f"{SHARED_THREAD} {question_key(repr(turns))}"
                for cell, run_id in turns.items() if not store.threads.turns(thread_id) else ():
                    store.threads.put_turn(thread_id, cell, run_id, "")
            return tuple(recordings.runs)
    except (
        zipfile.BadZipFile,
        zlib.error,
        msgspec.DecodeError,
        ArithmeticError,
        AttributeError,
        TypeError,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        AssertionError,
        RuntimeError,
    ) as error:
        cause = str(error)[:200] or "its log is out of order"
        raise StoreError(
            f"{path} is damaged ({cause}). Ask for a new copy, or remove it to run afresh."
        ) from None


def _check(state: RunState) -> None:
    """Refuse now what would otherwise fail later, in a card or a report."""
    from deerflow_nb.method.script import script_of

    bound = [cell.bound for cell in script_of([state]) if cell.bound]
    names = [*state.variables, *state.inputs, *(item.name for item in bound)]
    if not (state.id.isascii() and state.id.isalnum() and all(name.isidentifier() for name in names)):
        raise ValueError("it holds a name that cannot be one")
    if not all(re.fullmatch("[0-9a-f]{32}", blob) for blob in _blobs_of(state)):
        raise ValueError("it names a stored value wrongly")
    # A value that is only named would be looked up among the reader's own stored inputs.
    own = {(name, read.digest) for name, read in state.inputs.items()}
    unchanged = [state.inputs.get(name) for name, item in state.variables.items() if not item.blob]
    if any(not read or read.from_tool for read in unchanged) or any(
        (b.name, b.digest) not in own for b in bound
    ):
        raise ValueError("it uses an input that it never read")
    for event in state.events:
        datetime.datetime.fromtimestamp(event.at)


def _take_in(store: Store, archive: zipfile.ZipFile, run_id: str, events: list[ev.Event]) -> None:
    state = RunState.fold(run_id, events)
    state = RunState.fold(run_id, _shareable(state))  # whoever wrote it may have left more in
    _check(state)
    for blob in _blobs_of(state):
        if not store.blobs.has(blob):
            with store.blobs.scratch() as scratch, archive.open(f"blobs/{blob}") as member:
                with scratch.open("wb") as file:
                    shutil.copyfileobj(member, file)
                if store.blobs.adopt(scratch) != blob:
                    raise ValueError("a stored value does not match its fingerprint")
    store.logs.add(state)
