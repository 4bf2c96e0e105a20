"""A digest of a value, or of a function with all that it refers to. When in doubt, it differs."""

import copyreg
import dataclasses
import dis
import functools
import hashlib
import importlib.util
import os
import re
import site
import sys
import sysconfig
import types
import typing
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from deerflow_nb.data.kinds import is_data
from deerflow_nb.data.packet import encode
from deerflow_nb.errors import TransferError
from deerflow_nb.store.blobs import digest_of
from deerflow_nb.workflow.nodes import Node

MAX_READ_BYTES = 50_000_000  # a larger file is known by its size and time
_SCALARS = (type(None), bool, int, float, complex, bytes, range, type(...))
_CLASS_MACHINERY = (
    "_abc_",
    "__pydantic_",
    "__dataclass_",
    "__signature__",
    "__firstlineno__",
    "__slotnames__",
)


class Fingerprint:
    """The user's own code is followed all the way. An installed library's is known by name and version."""

    def __init__(self, *values: object) -> None:
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # holds each, so that its id is not used again
        self.classes: dict[str, type] = {}  # the user's own, met on the way
        self.opaque: list[str] = []  # the types whose content could not be read
        self._add(values)
        self.digest = self._hash.hexdigest()

    def _note(self, *parts: object) -> None:
        self._hash.update(ascii(parts).encode())

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind in _SCALARS:
            return self._note(hex(value) if kind is int else value, kind.__name__)
        if kind is str or isinstance(value, PurePath):
            return self._note(value, _file_state(str(value)))
        if kind in (tuple, frozenset, set):
            self._note(kind.__name__, len(value))
            return self._add_all(value if kind is tuple else sorted(value, key=repr))
        if id(value) in self._seen:
            return self._note("again", self._seen[id(value)][0])
        self._seen[id(value)] = len(self._seen), value
        self._note(kind.__name__)
        self._add_all(self._parts(value))
        self._note("end")

    def _add_all(self, values: Any) -> None:
        for value in values:
            self._add(value)

    def _parts(self, value: Any) -> Any:
        if type(value) is list:
            return value
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if is_data(value):
            with suppress(TransferError):
                return [encode(value, allow_pickle=True).digest]
        match value:
            case Node():
                how = value.options  # less what cannot change its result
                return [
                    value.function,
                    how.outputs,
                    how.over,
                    how.when,
                    how.model,
                    how.memory,
                    how.keep_failures,
                ]
            case types.FunctionType():
                return self._function(value)
            case types.CodeType():
                names = value.co_names, value.co_varnames, value.co_freevars
                return [value.co_code, value.co_exceptiontable, value.co_consts, *map(ascii, names)]
            case types.MethodType():
                return [value.__func__, value.__self__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
            case functools.cached_property():
                return [value.func]
            case types.ModuleType():
                file = getattr(value, "__file__", None)
                return [_release(value.__name__), file if _is_own(value.__name__) else None]
            case type() if not isinstance(value, types.GenericAlias):
                return self._class(value)
        if typing.get_origin(value):
            return [typing.get_origin(value), typing.get_args(value)]
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):  # such as lru_cache's
            return [value.__wrapped__]
        return self._object(value)

    def _function(self, function: types.FunctionType) -> Iterator[object]:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not set yet
                cells.append(cell.cell_contents)
        home = function.__globals__.get("__name__", "")
        if not _is_own(home):  # but it may be a decorator's wrapper round the user's
            yield from (_release(home), function.__qualname__, *filter(callable, cells))
            return
        codes = list(_codes(function.__code__))
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, *cells)
        yield function.__annotations__
        names = sorted({name for code in codes for name in code.co_names})
        steps = [step for code in codes for step in dis.get_instructions(code)]
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        found = [function.__globals__[name] for name in sorted(used & function.__globals__.keys())]
        found += [_own_import(step.argval, function) for step in steps if step.opname == "IMPORT_NAME"]
        yield from found
        modules = [item for item in (*found, *cells) if isinstance(item, types.ModuleType)]
        for module in modules:  # which grows, for `package.module.name`
            if _is_own(module.__name__):
                inner = [vars(module)[name] for name in names if name in vars(module)]
                modules += [m for m in inner if isinstance(m, types.ModuleType) and m not in modules]
                yield from inner

    def _class(self, kind: type) -> list[object]:
        if not _is_own(kind.__module__):
            return [_release(kind.__module__), kind.__qualname__]
        self.classes[kind.__qualname__] = kind
        own = {name: item for name, item in vars(kind).items() if not name.startswith(_CLASS_MACHINERY)}
        slots = types.GetSetDescriptorType | types.MemberDescriptorType
        # A dataclass's methods are made from its fields, and its docstring holds addresses.
        made = ("__doc__", "__init__", "__repr__") * dataclasses.is_dataclass(kind)
        kept = [pair for pair in own.items() if not (isinstance(pair[1], slots) or pair[0] in made)]
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        described: list[object] = [(field.name, field.default_factory) for field in fields]
        described += [(name, repr(field)) for name, field in getattr(kind, "model_fields", {}).items()]
        return [kind.__qualname__, kind.__bases__, *kept, *described]

    def _object(self, value: Any) -> list[object]:
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # a connection, a lock or a generator
            self.opaque.append(type(value).__name__)
            return [
                type(value),
                re.sub(r"0x[0-9a-fA-F]+", "", repr(value)),
                getattr(value, "__dict__", None) if _is_own(type(value).__module__) else None,
            ]
        if isinstance(recipe, str):
            return [recipe]
        return [type(value), *recipe[:3], *(list(items or ()) for items in recipe[3:5])]


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


def _own_import(name: str, function: types.FunctionType) -> object:
    """An import in a function's body, made now: the digest must be the same before and after the first call."""
    with suppress(Exception):
        spec = importlib.util.find_spec(name.partition(".")[0]) if name else None
        if spec is None:
            return importlib.import_module(f".{name}", function.__globals__["__package__"])
        if not _is_installed(spec.origin or next(iter(spec.submodule_search_locations or ()))):
            return importlib.import_module(name)
    return None


def _file_state(text: str) -> object:
    """Text that names a file stands for the file too: it may hold a prompt, or the data."""
    text = os.path.expanduser(text) if text.startswith(("~/", "~\\")) else text  # noqa: PTH111
    if not (len(text) < 1000 and ("." in text or os.sep in text) and os.path.isfile(text)):  # noqa: PTH113
        return None
    with suppress(OSError):
        about = Path(text).stat()
        return (
            digest_of(Path(text)) if about.st_size <= MAX_READ_BYTES else (about.st_size, about.st_mtime_ns)
        )
    return None


def _release(module: str) -> str:
    top = sys.modules.get(module.partition(".")[0])
    return f"{module} {getattr(top, '__dict__', {}).get('__version__', '')}"


def _is_own(module: str) -> bool:
    top = module.partition(".")[0]
    if top == "deerflow_nb" or (top in sys.stdlib_module_names and top != "__main__"):
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or not (file and _is_installed(file))


@functools.cache
def _is_installed(file: str) -> bool:
    folders = sysconfig.get_path("stdlib"), *site.getsitepackages()
    return file in ("built-in", "frozen") or file.startswith(folders) or "site-packages" in Path(file).parts
