"""Recordings as one file beside a notebook, for a colleague. The file is data: reading it runs nothing."""

import functools
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.errors import StoreError
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store

SUFFIX = ".deerflow"
FORMAT = 1
SHARED_THREAD = "(shared)"
MAX_LOG_BYTES, MAX_TOTAL_BYTES = 500_000_000, 20_000_000_000
_LOGS = "recordings.json"


class _Version(msgspec.Struct):
    format: int


class _Recordings(_Version):
    runs: dict[str, list[ev.Event]]


def write_recordings(store: Store, states: Sequence[RunState], path: Path) -> None:
    """Neither the inputs nor any setting goes in: only their fingerprints, and what the runs showed."""
    runs = {state.id: list(_shareable(state)) for state in states}
    with store.blobs.scratch() as scratch:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_LOGS, msgspec.json.encode(_Recordings(FORMAT, runs)))
            for blob in sorted({blob for state in states for blob in _blobs_of(state)}):
                archive.write(store.blobs.path(blob), f"blobs/{blob}")
        shutil.copyfile(scratch, path)


def _shareable(state: RunState) -> Iterator[ev.Event]:
    for event in state.events:
        if isinstance(event, ev.RunStarted):
            yield replace(
                event, thread=SHARED_THREAD, folder="", model="", options=replace(event.options, files=())
            )
        elif isinstance(event, ev.Replied):
            yield replace(
                event, model="", echo={}, calls=tuple(replace(call, echo={}) for call in event.calls)
            )
        elif isinstance(event, ev.Told):
            yield replace(event, images=())
        elif not isinstance(event, ev.Requested | ev.RequestFailed | ev.SandboxReady | ev.Noted):
            yield event


def _blobs_of(state: RunState) -> set[str]:
    return {item.blob for item in (*state.variables.values(), *state.files.values())} - {""}  # type: ignore[attr-defined]


def import_beside(store: Store, folder: Path) -> set[str]:
    """Take in the recordings files in a folder, and return the ids of their runs."""
    paths = (path for path in folder.glob(f"*{SUFFIX}") if path.is_file() and not path.name.startswith("."))
    return {run_id for path in paths for run_id in _import(store, path, path.stat().st_mtime_ns)}


@functools.lru_cache(maxsize=64)
def _import(store: Store, path: Path, modified: int) -> tuple[str, ...]:
    try:
        with zipfile.ZipFile(path) as archive:
            total = sum(member.file_size for member in archive.infolist())
            if archive.getinfo(_LOGS).file_size > MAX_LOG_BYTES or total > MAX_TOTAL_BYTES:
                raise ValueError("it unpacks to more than recordings may hold")
            logs = archive.read(_LOGS)
            if (version := msgspec.json.decode(logs, type=_Version).format) != FORMAT:
                raise StoreError(f"{path} has format {version}, from a newer deerflow-nb. Upgrade to use it.")
            runs = msgspec.json.decode(logs, type=_Recordings).runs
            for run_id, events in runs.items():
                if store.logs.status(run_id) is None:
                    _take_in(store, archive, run_id, events)
            return tuple(runs)
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        AssertionError,
        RuntimeError,
    ) as error:
        raise StoreError(
            f"{path} is damaged ({error}). Ask for a new copy, or remove it to run afresh."
        ) from None


def _take_in(store: Store, archive: zipfile.ZipFile, run_id: str, events: list[ev.Event]) -> None:
    state = RunState.fold(run_id, events)
    state = RunState.fold(run_id, _shareable(state))  # whoever wrote it may have left more in
    if not (run_id.isascii() and run_id.isalnum()) or not all(
        name.isidentifier() for name in state.variables
    ):
        raise ValueError("it holds a name that cannot be one")
    for blob in _blobs_of(state):
        if not store.blobs.has(blob):
            with store.blobs.scratch() as scratch, archive.open(f"blobs/{blob}") as member:
                with scratch.open("wb") as file:
                    shutil.copyfileobj(member, file)
                if store.blobs.adopt(scratch) != blob:
                    raise ValueError("a stored value does not match its fingerprint")
    store.logs.add(state)
