"""Importing large libraries quickly."""

import functools
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_one_at_a_time = threading.RLock()  # two threads that import one package may each be handed half of it


@contextmanager
def without_collecting() -> Iterator[None]:
    """Imports make a great many objects and no garbage, and the collector would walk them again and again."""
    with _one_at_a_time:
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


@functools.cache
def collect_once() -> None:
    """The collector walks all that was imported at its next chance, which would be in the middle of a run."""
    if gc.isenabled():
        gc.collect()
