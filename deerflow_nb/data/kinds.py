"""Which of a notebook's objects count as data. Imports no data library and runs no user code."""

import sys
from typing import Any

_KINDS = (
    ("pandas", "DataFrame", "DataFrame"),
    ("pandas", "Series", "Series"),
    ("polars", "DataFrame", "polars DataFrame"),
    ("polars", "Series", "polars Series"),
    ("numpy", "ndarray", "array"),
)


def kind_of(value: object) -> str | None:
    """The kind of data that `value` is, such as "polars Series", or None for any other object."""
    for module, name, kind in _KINDS:
        # A library that was never imported has no instances.
        base = getattr(sys.modules.get(module), name, None)
        # isinstance would read __class__, which wakes lazy proxies and believes mocks.
        if isinstance(base, type) and issubclass(type(value), base):
            return kind
    return None


def is_data(value: object) -> bool:
    """Whether `value` is a pandas or polars DataFrame or Series, or a numpy array."""
    return kind_of(value) is not None


def summary(value: Any) -> str:
    """A few words such as "DataFrame 1,000 x 9". Never any content."""
    kind = kind_of(value)
    if kind is None:
        return type(value).__name__
    try:
        return f"{kind} {' x '.join(f'{length:,}' for length in value.shape) or '0-d'}"
    except Exception:  # a broken subclass must not stop a scan of the namespace
        return kind
