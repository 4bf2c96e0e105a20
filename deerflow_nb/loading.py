"""Importing large libraries quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Imports make a great many objects and no garbage, and the collector would walk them again and again."""
    was_on = gc.isenabled()
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules and not gc.get_freeze_count():
            gc.freeze()  # with unfreeze, this moves the new objects to the oldest generation unwalked
            gc.unfreeze()
        if was_on:
            gc.enable()
