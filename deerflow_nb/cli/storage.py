"""`clean`: free disk space."""

from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.views.wording import counted


def clean_arguments(parser: Parser) -> None:
    about = "also delete threads not used for this long, with their files and recordings"
    parser.add_argument("--older-than", type=float, metavar="DAYS", help=about)
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")


def clean(surface: Surface, options: Any) -> None:
    """Remove old traces, copies of inputs, files that nothing refers to, and leftover containers."""
    from deerflow_nb.sandbox.leftovers import remove_leftovers
    from deerflow_nb.store import pruning

    if options.older_than is not None and not options.older_than >= 0:
        raise UsageError("--older-than needs a number of days, 0 or more.")
    config, store = surface.client.config, surface.client.store
    for line in remove_leftovers(config, store, dry_run=options.dry_run):
        print(line)
    gone = pruning.clean(store, config.settings.storage, options.older_than, options.dry_run)
    print(
        f"{'Would remove' if options.dry_run else 'Removed'} {counted(gone.threads, 'thread')}, "
        f"{counted(gone.runs, 'run')} and {counted(gone.files, 'stored file')}: {gone.size / 1e6:,.1f} MB."
    )
    if options.older_than is None:
        print("Every conversation and deliverable is kept, with the recordings that it replays.")
