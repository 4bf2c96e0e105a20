"""Moves values in and out of the namespace."""

import contextlib
from pathlib import Path
from types import ModuleType
from typing import Any

from deerflow_nb.errors import TransferError
from deerflow_nb.sandbox.worker.piping import Pipe

MAX_SUMMARY_CHARACTERS = 200


class Variables:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def bind(self, name: str, path: str) -> None:
        from deerflow_nb.data.packet import load

        try:
            self._namespace[name] = load(Path(path), allow_pickle=True)
        except Exception as error:
            raise TransferError(f"`{name}` could not be loaded in the sandbox: {error}") from None

    def unbind(self, names: list[str]) -> None:
        for name in names:
            self._namespace.pop(name, None)

    def fetch(self, name: str, path: str) -> str:
        """Write the value as a packet, or else as a pickle. Returns the reason for a pickle."""
        from deerflow_nb.data.packet import encode

        if name not in self._namespace:
            raise TransferError(f"There is no variable named `{name}` in the sandbox.")
        value = self._namespace[name]
        with Path(path).open("wb") as file:
            try:
                packet = encode(value, allow_pickle=False)
            except TransferError as error:
                refusal = str(error) or "It is not data."
            else:
                packet.write(pipe := Pipe(file))
                pipe.drain()
                return ""
            import cloudpickle

            try:
                cloudpickle.dump(value, file)
            except Exception as error:
                raise TransferError(
                    f"`{name}` cannot leave the sandbox. {refusal} Nor can it be pickled: {error}"
                ) from None
            return refusal

    def summaries(self) -> dict[str, str]:
        from deerflow_nb.data.kinds import summary

        found = {}
        for name, value in list(self._namespace.items()):
            if not name.startswith("__") and not isinstance(value, ModuleType):
                found[name] = type(value).__name__
                with contextlib.suppress(Exception):  # one odd object must not hide the rest
                    found[name] = summary(value)[:MAX_SUMMARY_CHARACTERS]
        return found

    def digests(self, names: list[str]) -> dict[str, str]:
        found = {name: digest_of(self._namespace[name]) for name in names if name in self._namespace}
        return {name: digest for name, digest in found.items() if digest}


def digest_of(value: object) -> str:
    """Empty for a value that cannot be written out at all."""
    from deerflow_nb.data.kinds import is_data
    from deerflow_nb.data.packet import encode

    for allow_pickle in (False, True) if is_data(value) else (False,):
        with contextlib.suppress(TransferError):
            return encode(value, allow_pickle=allow_pickle).digest
    return ""
