"""Type hints on nodes: whether a value fits one, and whether two can agree. What is unclear passes."""

import numbers
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Union, get_args, get_origin

_WIDER: dict[type, Any] = {int: numbers.Integral, float: numbers.Real, complex: numbers.Complex}


def hints_of(thing: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(thing)
    except Exception:  # a name that only a type checker knows
        written = getattr(thing, "__annotations__", {})
        return {name: hint for name, hint in written.items() if not isinstance(hint, str)}


def named(hint: Any) -> str:
    return hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")


def _choices(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) is Annotated:
        return _choices(get_args(hint)[0])
    return get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)


def _class_of(hint: Any) -> Any:
    base = dict if typing.is_typeddict(hint) else get_origin(hint) or hint
    unclear = base is Any or not isinstance(base, type) or getattr(base, "_is_protocol", False)
    return object if unclear else base


def _is_a(kind: type, wanted: type) -> bool:
    if (kind.__module__, wanted) == ("numpy", bool):
        return kind.__name__.startswith("bool")
    # By name too: running a cell again makes a new class, and older nodes still hold the old one.
    names = {(base.__module__, base.__qualname__) for base in kind.__mro__}
    return issubclass(kind, _WIDER.get(wanted, wanted)) or (wanted.__module__, wanted.__qualname__) in names


def misfit(value: object, hint: Any) -> str:
    """What the value is, if that is not what the hint asks for."""
    found = [_misfit(value, choice) for choice in _choices(hint)]
    return max(found, key=len) if all(found) else ""


def _misfit(value: Any, hint: Any) -> str:
    parts = get_args(hint)
    if get_origin(hint) is Literal:
        return "" if isinstance(value, str | int | None) and value in parts else repr(value)[:40]
    if not _is_a(type(value), _class_of(hint)):
        return "None" if value is None else type(value).__name__
    if isinstance(value, Mapping) and len(parts) == 2:
        items, inner = value.values(), parts[1]
    elif isinstance(value, list | set | frozenset | tuple) and parts and parts[1:] in ((), (...,)):
        items, inner = value, parts[0]  # type: ignore[assignment]
    else:
        return ""
    wrong = next(filter(None, (misfit(item, inner) for item in items)), "")
    return wrong and f"{type(value).__name__} holding {wrong}"


def can_agree(given: Any, wanted: Any) -> bool:
    return any(_can_agree(one, other) for one in _choices(given) for other in _choices(wanted))


def _can_agree(given: Any, wanted: Any) -> bool:
    one, other = _class_of(given), _class_of(wanted)
    if not (_is_a(one, other) or issubclass(other, one)):
        return False
    parts = get_args(given), get_args(wanted)
    comparable = object not in (one, other) and len(parts[0]) == len(parts[1])
    return not comparable or all(map(can_agree, *parts))
