"""`database`: where the store is, and moving into Postgres."""

from pathlib import Path
from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.config.paths import data_home
from deerflow_nb.errors import UsageError
from deerflow_nb.store.home import SQLITE_FILE, Store, open_store
from deerflow_nb.views.wording import counted


def database_arguments(parser: Parser) -> None:
    parser.add_argument("action", nargs="?", choices=["copy"], help="copy the SQLite store into Postgres")
    parser.add_argument("--from", dest="source", metavar="FOLDER", help="by default DEERFLOW_HOME")


def database(surface: Surface, options: Any) -> None:
    """Say where threads, runs and memory are stored, or copy them into Postgres."""
    if options.source and not options.action:
        raise UsageError("--from belongs to `database copy`.")
    store = surface.client.store
    if options.action:
        return _copy(Path(options.source or data_home()).expanduser().resolve(), store)
    [(threads, runs)] = store.database.execute(
        "SELECT (SELECT count(*) FROM threads WHERE title != ''), (SELECT count(*) FROM runs)"
    )
    files = store.blobs.listing().values()
    print(f"{'Postgres' if store.shared else 'SQLite'}: {store.place}")
    print(
        f"It holds {counted(threads, 'thread')}, {counted(runs, 'run')} and {counted(len(files), 'stored file')} "
        f"({sum(file.size for file in files) / 1e6:,.1f} MB)."
    )
    print(f"Working folders and copies of inputs are in {store.home}.")


def _copy(home: Path, target: Store) -> None:
    from deerflow_nb.memory.copying import copy_memory
    from deerflow_nb.store.copying import copy_store

    if not target.shared:
        raise UsageError("There is no Postgres to copy into. Set `database: {url: ...}` in deerflow.yaml.")
    if not (home / SQLITE_FILE).is_file():
        raise UsageError(f"{home} has no {SQLITE_FILE}. Name the folder that has, with --from.")
    if not (claim := target.claim("copying")):
        raise UsageError("Another copy into this store is under way. Wait for it.")
    try:
        print(f"Copying {home} into {target.place}.", flush=True)
        copied, facts = copy_store(open_store(home), target), copy_memory(home, target)
    finally:
        claim.release()
    print(
        f"Copied {counted(copied.rows['threads'], 'thread')}, {counted(copied.rows['runs'], 'run')}, "
        f"{counted(copied.files, 'stored file')} and {counted(facts, 'fact')}. The original is kept."
    )
    if copied.differing:
        print(f"Changed on both sides, and left as in Postgres: {counted(copied.differing, 'row')}.")
