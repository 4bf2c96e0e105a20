"""Objects that only pickle can carry, pickled so that equal ones give equal bytes.

A plain cloudpickle holds the kernel's temp file name, random class ids, the hash order of sets and
the block layout of frames. Pickle's persistent ids let each be swapped for a canonical stand-in.
"""

import io
import pickle
import types
from collections.abc import Sequence
from typing import Any

import cloudpickle
import xxhash
from cloudpickle.cloudpickle import _DYNAMIC_CLASS_TRACKER_BY_ID as CLASSES_BY_RANDOM_ID

from deerflow_nb.data.kinds import is_data
from deerflow_nb.data.tree import Place, Raw, Reader, Writer
from deerflow_nb.data.values import set_order
from deerflow_nb.errors import TransferError


class _Reduced:
    """Pickles as the given recipe."""

    def __init__(self, *recipe: object) -> None:
        self.recipe = recipe

    def __reduce__(self) -> tuple[Any, ...]:
        return self.recipe


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, *, name_classes: bool = True) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file, protocol=5)
        self.nodes: list[object] = []
        self.buffers: list[Raw] = []
        self._name_classes = name_classes
        self._strings: dict[str, str] = {}
        # Holds each original too, so that its id is not used again.
        self._stand_ins: dict[int, tuple[object, object]] = {}

    def persistent_id(self, value: Any) -> object:
        kind = type(value)
        if kind is str:
            # Pickle writes a repeat by reference, so equal strings must be one object.
            if value not in self._strings:
                self._strings[value] = self._class_id(value) if value in CLASSES_BY_RANDOM_ID else value
            return self._strings[value]
        if kind not in (set, frozenset, types.CodeType) and not is_data(value):
            return None
        if id(value) not in self._stand_ins:
            self._stand_ins[id(value)] = (value, self._stand_in(value))
        return self._stand_ins[id(value)][1]

    def _stand_in(self, value: Any) -> object:
        if type(value) is set:
            # Filled after it is made, as its members may refer back to it.
            return _Reduced(set, (), _in_order(value), None, None, set.update)
        if type(value) is frozenset:
            return _Reduced(frozenset, (_in_order(value),))
        if type(value) is types.CodeType:
            return value.replace(co_filename="<notebook>", co_firstlineno=1)
        writer = Writer(allow_pickle=False)
        try:
            self.nodes.append(writer.node(value))
        except TransferError:
            return None
        self.buffers += writer.buffers
        return len(self.nodes) - 1

    def _class_id(self, random_id: str) -> str:
        """An id from the class's content, so that a class sent twice is one class in the sandbox."""
        if not self._name_classes:
            return ""
        pickler = _Pickler(name_classes=False)
        pickler.dump(CLASSES_BY_RANDOM_ID[random_id])
        hasher = xxhash.xxh3_128(pickler.file.getvalue() + ascii(pickler.nodes).encode())
        for buffer in pickler.buffers:
            for piece in buffer.pieces:
                hasher.update(piece.data)
        return hasher.hexdigest()

    def reducer_override(self, value: object) -> Any:
        recipe = super().reducer_override(value)
        if recipe is NotImplemented or len(recipe) < 3 or not isinstance(recipe[2], tuple):
            return recipe
        attributes, slots = recipe[2]
        if isinstance(value, type):
            # A cache that pickling an instance leaves behind, and the class's line in its cell.
            attributes.pop("__slotnames__", None)
            attributes.pop("__firstlineno__", None)
        elif isinstance(value, types.FunctionType):
            modules = slots["_cloudpickle_submodules"]
            # numpy loads its own parts on first use, so whether they are loaded yet means nothing.
            needed = (module for module in modules if module.__name__.rpartition(".")[0] != "numpy")
            modules[:] = sorted(needed, key=lambda module: module.__name__)
        return recipe


def _in_order(members: set[object] | frozenset[object]) -> list[object]:
    try:
        return sorted(members, key=set_order)
    except Exception:  # a broken repr costs the stable order, not the transfer
        return list(members)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, embedded: Sequence[object]) -> None:
        super().__init__(io.BytesIO(data))
        self._embedded = embedded

    def persistent_load(self, stand_in: object) -> object:
        return self._embedded[stand_in] if type(stand_in) is int else stand_in


def dump(places: list[Place]) -> tuple[object, list[Raw]]:
    """Pickle the values together, so that what they share stays shared. Gives nodes and their buffers."""
    pickler = _Pickler()
    try:
        pickler.dump([place.value for place in places])
    except Exception as error:
        culprit = next((place for place in places if not _can_pickle(place.value)), places[0])
        raise TransferError(
            f"{culprit.where} cannot be sent to the sandbox: {str(error)[:200] or type(error).__name__}. "
            "Send the data itself, without open files, connections, locks or generators."
        ) from error
    data = pickler.file.getvalue()
    return [*pickler.nodes, ["raw", len(data)]], [*pickler.buffers, Raw(data)]


def _can_pickle(value: object) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:
        return False
    return True


def restore(nodes: list[object], reader: Reader) -> list[object]:
    """Undo `dump`. This runs whatever the packet says, so it is for trusted packets only."""
    *embedded, data = [reader.value(node) for node in nodes]
    try:
        values: list[object] = _Unpickler(data.tobytes(), embedded).load()
    except Exception as error:
        raise TransferError(f"The value cannot be rebuilt here: {type(error).__name__}: {error}") from error
    return values
