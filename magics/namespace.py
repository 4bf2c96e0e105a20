"""Putting a run's variables in the notebook without overwriting the user's work."""

import builtins
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from deerflow_nb.data.kinds import is_data
from deerflow_nb.errors import TransferError
from deerflow_nb.events import Noted
from deerflow_nb.method.inputs import mentioned
from deerflow_nb.run import Run


@dataclass(frozen=True)
class _Returned:
    digest: str
    cell: str
    was_input: bool


class Namespace:
    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self._returned: dict[str, _Returned] = {}

    def _has_digest(self, name: str, digest: str) -> bool:
        from deerflow_nb.data.packet import encode

        try:
            return (
                name in self.variables and encode(self.variables[name], allow_pickle=False).digest == digest
            )
        except TransferError:
            return False

    def seen_by(self, cell: str) -> dict[str, Any]:
        """A cell that is run again must not find its own last result and take it for the user's data."""
        own = [
            (name, item)
            for name, item in list(self._returned.items())
            if item.cell == cell and not item.was_input
        ]
        hidden = {name for name, item in own if self._has_digest(name, item.digest)}
        return {name: value for name, value in list(self.variables.items()) if name not in hidden}

    def changed_values(self, prompt: str, besides: Collection[str]) -> list[str]:
        """Returned scalars and the like that the question names, and that the user has changed since.

        Unlike tables they never cross unasked, so the sandbox still has the old ones.
        """
        plain = [
            name
            for name in list(self._returned)
            if name in self.variables and not is_data(self.variables[name])
        ]
        named = (name for name in mentioned(prompt, plain) if name not in besides)
        return [name for name in named if not self._has_digest(name, self._returned[name].digest)]

    def marks(self, names: Iterable[str]) -> dict[str, object]:
        """To tell later whether the user has touched these."""
        from deerflow_nb.data.packet import encode

        found: dict[str, object] = dict.fromkeys(names)
        for name in found.keys() & self.variables.keys():
            found[name] = id(self.variables[name])
            with suppress(TransferError):
                found[name] = encode(self.variables[name], allow_pickle=True).digest
        return found

    def receive(self, run: Run, before: Mapping[str, object]) -> None:
        """`before` has the marks from when a background run began: -o replaces those values, not later work."""
        touched = (
            {name for name, mark in self.marks(before).items() if mark != before[name]} if before else set()
        )
        state, given, withheld = run.state, [], []
        for name, value in run.variables.items():
            blob, earlier = state.variables[name].blob, self._returned.get(name)
            free = name not in self.variables and not hasattr(builtins, name) and not name.startswith("_")
            if (
                (name in state.start.options.outputs and name not in touched)
                or free
                or (earlier and self._has_digest(name, earlier.digest))
            ):
                self.variables[name] = value
                self._returned[name] = _Returned(blob, run.cell, name in state.inputs)
                given.append(f"`{name}` ({state.variables[name].summary})")
            elif not self._has_digest(name, blob):
                withheld.append(name)
        if given:
            run.remarks.append(Noted(f"Now in the notebook: {', '.join(given)}"))
        for name in withheld:
            how = f'Use `-o {name}` to replace it, or `-r run` and then `run.variables["{name}"]`.'
            how = "You changed it while the run went on." if name in touched else how
            run.remarks.append(
                Noted(f"Your own `{name}` was kept; the new one stays in `run.variables`. {how}", "warning")
            )
