"""`clean`: free disk space."""

from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.store import cleaning
from deerflow_nb.views.wording import counted


def clean_arguments(parser: Parser) -> None:
    about = "also delete threads not used for this long, with their files and recordings"
    parser.add_argument("--older-than", type=float, metavar="DAYS", help=about)


def clean(surface: Surface, options: Any) -> None:
    """Remove the stored copies of inputs, and files that no run refers to."""
    if options.older_than is not None and not options.older_than >= 0:
        raise UsageError("--older-than needs a number of days, 0 or more.")
    store = surface.client.store
    before = cleaning.size_of(store.home)
    deleted = cleaning.clean(store, options.older_than)
    after = cleaning.size_of(store.home)
    print(f"Freed {max(0, before - after) / 1e6:,.1f} MB; {store.home} now holds {after / 1e6:,.1f} MB.")
    print(
        f"Deleted {counted(deleted, 'thread')}." if deleted else "Every conversation and recording is kept."
    )
