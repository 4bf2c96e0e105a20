"""What a node gave before, for the same inputs, code and model. Its methods are slow: call them off the loop."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from deerflow_nb.agent.context import RunContext
from deerflow_nb.config.models import resolve
from deerflow_nb.errors import ConfigError, DeerFlowError, TransferError
from deerflow_nb.store.node_cache import NodeCache
from deerflow_nb.workflow import values
from deerflow_nb.workflow.fingerprint import Fingerprint
from deerflow_nb.workflow.nodes import Node

FORMAT = 1


class Uncacheable(Exception):
    """The message says why."""


class Cache:
    def __init__(self, run: RunContext, node: Node, shared: Mapping[str, Any]) -> None:
        self._run, self._node, self._rows = run, node, NodeCache(run.store.database)
        self._rows.drop_expired()
        start = run.state.start
        around = FORMAT, start.memory_scope, start.person, start.instructions, start.shelf, self._models()
        code, inputs = _read(node, around), _read_whole(dict(shared))
        self._base, self._classes = (code.digest, inputs.digest), code.classes | inputs.classes

    def _models(self) -> bytes:
        """All that are set up, since the node's code may name any of them. A new key changes no answer."""
        run = self._run
        models = list(run.settings.models)
        with suppress(ConfigError):
            models.append(resolve(run.config, self._node.options.model or run.state.start.model or None))
        keyless = [msgspec.structs.replace(model, api_key=None) for model in models]
        return msgspec.json.encode([keyless, run.settings.roles, run.settings.thinking])

    def entry(self, own: Mapping[str, Any], memory: str) -> "Entry":
        found = _read_whole(self._base, dict(own), memory)
        return Entry(self, found.digest, self._classes | found.classes)


class Entry:
    def __init__(self, cache: Cache, name: str, classes: dict[str, type]) -> None:
        self._cache, self._name, self._classes = cache, name, classes
        self.blob = ""

    def get(self) -> dict[str, Any] | None:
        cache = self._cache
        if blob := cache._rows.get(self._name, cache._node.expiry):
            with suppress(DeerFlowError, LookupError, TypeError, ValueError):  # pruned, or damaged
                outputs = values.unpacked(blob, cache._run.store.blobs, self._classes)
                self.blob = blob
                return outputs
        return None

    def put(self, outputs: dict[str, Any]) -> None:
        run = self._cache._run
        try:
            self.blob = run.store.blobs.put(values.packed(outputs, self._classes, run.log.secrets))
        except (TransferError, RecursionError):
            raise Uncacheable(
                "its outputs hold a key, or an object that cannot be stored safely. "
                "Return tables, arrays, plain values, dataclasses or pydantic models"
            ) from None
        self._cache._rows.put(self._name, self.blob, self._cache._node.expiry)


def _read(*things: object) -> Fingerprint:
    try:
        return Fingerprint(*things)
    except Exception as error:  # too deep, or changed by another node meanwhile
        raise Uncacheable(f"what it refers to cannot be compared ({type(error).__name__})") from None


def _read_whole(*inputs: object) -> Fingerprint:
    if (found := _read(*inputs)).opaque:
        raise Uncacheable(f"an input holds a {found.opaque[0]}, which cannot be compared")
    return found
