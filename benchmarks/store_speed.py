"""What the store costs a run, on the database that this folder's settings choose.

It works in a store of its own: a temporary home, and with Postgres a schema that it drops afterwards.
"""

import os
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.config.load import load_config
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.options import Options
from deerflow_nb.store.home import Store
from deerflow_nb.store.postgres import schema_of


def report(label: str, times: int, work: Callable[[], object]) -> None:
    took = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        took.append(time.perf_counter() - began)
    print(f"{label:28} {statistics.median(took) * 1000:8.3f} ms (median of {times})")


def main() -> None:
    config = load_config(Path.cwd())
    config.require_approval()
    owner = f"benchmark_{uuid.uuid4().hex}"
    database = replace(config.settings.database, owner=owner)
    with tempfile.TemporaryDirectory() as home:
        store = Store(Path(home), database if database.url else None)
        print(store.place)
        try:
            log = store.logs.create("run", ev.RunStarted("thread", "Go", Options()), Secrets())
            report("Store an event of 1 kB", 1000, lambda: log.emit(ev.Told("word " * 200)))
            report("Load a run of 1,000 events", 10, lambda: store.logs.load("run"))
            contents = [os.urandom(10_000_000) for _ in range(3)]
            report("Store a file of 10 MB", 3, lambda: store.blobs.put(contents.pop()))
        finally:
            if store.shared:
                store.database.execute(f"DROP SCHEMA {schema_of(owner)} CASCADE")


if __name__ == "__main__":
    main()
