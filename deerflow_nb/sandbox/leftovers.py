"""Containers and pods that no living process has in use."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers.engine import Engine, open_engine
from deerflow_nb.sandbox.containers.records import Records
from deerflow_nb.sandbox.protocol import CONTAINER_BACK_ENDS

if TYPE_CHECKING:
    from deerflow_nb.config.load import Config


class HasHome(Protocol):
    home: Path


def remove_leftovers(config: "Config", store: HasHome, dry_run: bool = False) -> list[str]:
    """A sentence on each. Only what has this home's owner label or record is touched."""
    records, settings = Records(store.home), config.settings.sandbox
    if not records.folder.is_dir():
        return []
    lines, asked = [], set()
    recorded = {record.backend for record in records.read().values()}
    for backend in CONTAINER_BACK_ENDS:
        if backend == settings.backend or backend in recorded:
            try:
                engine = open_engine(backend, settings)
                lines += sweep(engine, records, dry_run)
                asked.add(engine.place)
            except SandboxError as error:
                lines.append(str(error))
    for name, record in sorted(records.read().items()):
        if record.place not in asked and records.hold(name):
            records.release(name)
            lines.append(f"{name} may be left in {record.place}, which was not reached. Its record is kept.")
    return lines


def sweep(engine: Engine, records: Records, dry_run: bool = False) -> list[str]:
    recorded = {name for name, record in records.read().items() if record.place == engine.place}
    present = set(engine.owned_by(records.owner()))

    def settle(name: str) -> str:
        if not records.hold(name):
            return ""
        what = f"the {engine.noun} {name}" if name in present else f"the record of the {engine.noun} {name}"
        if dry_run:
            records.release(name)
            return f"Would remove {what}."
        why = records.retire(engine, name)
        return (
            f"Could not confirm that {name} is gone, so its record is kept. {why}"
            if why
            else f"Removed {what}."
        )

    with ThreadPoolExecutor(8) as pool:
        return list(filter(None, pool.map(settle, sorted(present | recorded))))
