"""One way to read a column's cells, whichever library holds them, in whole or as a seeded sample."""

from functools import lru_cache
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from deerflow_nb.data.tree import Array

Family = Literal["number", "time", "coded", "other"]


class Cells(Protocol):
    family: Family
    # Work per cell of a full pass, relative to plain numbers; None if only a sample is affordable.
    cost: int | None

    def __len__(self) -> int: ...
    def take(self, positions: Array) -> "Cells": ...
    def nulls(self) -> int: ...
    def extremes(self) -> tuple[object, object]: ...
    def present(self) -> list[Any]:
        """The cells that are not null, as Python values."""

    def tally(self) -> list[tuple[object, int]]:
        """For coded cells: each value that occurs, with its count."""


@lru_cache(maxsize=4)
def sample_positions(length: int, size: int) -> Array:
    """One row from each of `size` equal stretches, so sorted or periodic data is still covered."""
    edges = np.linspace(0, length, size + 1).astype(np.int64)
    positions: Array = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    return positions


class PandasCells:
    def __init__(self, series: Any) -> None:
        self._series, dtype = series, series.dtype
        self.family: Family = "other"
        self.cost: int | None = None
        if isinstance(dtype, pd.SparseDtype):
            return
        if isinstance(dtype, pd.CategoricalDtype):
            if len(dtype.categories) <= 10_000:
                self.family, self.cost = "coded", 3
        elif dtype.kind == "b":
            self.family, self.cost = "coded", 6
        elif dtype.kind in "iufmM":
            self.family = "time" if dtype.kind in "mM" else "number"
            plain = isinstance(dtype, np.dtype) and dtype != np.float16 and series.values.flags.contiguous
            self.cost = 2 if self.family == "time" and plain else 1 if plain else 10
        elif isinstance(dtype, pd.PeriodDtype):
            self.family, self.cost = "time", 10
        elif self._in_arrow():
            self.cost = 1

    def _in_arrow(self) -> bool:
        return isinstance(self._series.array, pd.arrays.ArrowExtensionArray)

    def __len__(self) -> int:
        return len(self._series)

    def take(self, positions: Array) -> Cells:
        if not self._in_arrow():
            # Indexed, because `take` first copies the whole of a strided column.
            return PandasCells(pd.Series(self._series.array[positions], dtype=self._series.dtype))
        # Arrow would join all the chunks before taking from them.
        whole, start, parts = self._series.array.__arrow_array__(), 0, []
        for chunk in whole.chunks:
            first, last = np.searchsorted(positions, (start, start + len(chunk)))
            if last > first:
                parts.append(chunk.take(positions[first:last] - start))
            start += len(chunk)
        return PandasCells(pd.Series(pd.arrays.ArrowExtensionArray(pa.chunked_array(parts, whole.type))))

    def nulls(self) -> int:
        if self._in_arrow():
            return int(self._series.array.__arrow_array__().null_count)
        return int(np.count_nonzero(np.asarray(self._series.array.isna())))

    def extremes(self) -> tuple[object, object]:
        dtype = self._series.dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            values = self._series.to_numpy()  # fmin skips NaN without the copy that pandas makes
            return np.fmin.reduce(values), np.fmax.reduce(values)
        return self._series.min(), self._series.max()

    def present(self) -> list[Any]:
        if self._in_arrow():
            array = self._series.array.__arrow_array__().drop_null()
            is_text = pa.types.is_large_string(array.type)
            return list(array.to_numpy() if is_text else array.to_pylist())
        items = np.asarray(self._series.array, dtype=object)
        return list(items[~np.asarray(self._series.array.isna())].tolist())

    def tally(self) -> list[tuple[object, int]]:
        if not isinstance(self._series.dtype, pd.CategoricalDtype):
            true = int(self._series.sum())
            counts = [(False, len(self) - self.nulls() - true), (True, true)]
            return [(value, count) for value, count in counts if count]
        array = self._series.array
        totals = np.bincount(np.add(array.codes, 1, dtype=np.intp), minlength=len(array.categories) + 1)[1:]
        return list(zip(array.categories[totals > 0], totals[totals > 0].tolist(), strict=True))


class PolarsCells:
    def __init__(self, series: Any) -> None:
        self._series, dtype = series, series.dtype
        self.family: Family = "number" if dtype.is_numeric() else "time" if dtype.is_temporal() else "other"
        if dtype.base_type().__name__ in ("Boolean", "Enum"):
            self.family = "coded"
        self.cost: int | None = 10 if self.family == "coded" else 2

    def __len__(self) -> int:
        return len(self._series)

    def take(self, positions: Array) -> Cells:
        return PolarsCells(self._series.gather(positions))

    def nulls(self) -> int:
        return int(self._series.null_count())

    def nans(self) -> int:
        """polars does not count NaN as null."""
        return int(self._series.is_nan().sum()) if self._series.dtype.is_float() else 0

    def extremes(self) -> tuple[object, object]:
        ends = self._series.gather([self._series.arg_min() or 0, self._series.arg_max() or 0])
        # Python's own types would drop nanoseconds and lengthen a Float32.
        if self.family == "time" or ends.dtype.is_float():
            ends = ends.to_pandas().array
        return ends[0], ends[1]

    def present(self) -> list[Any]:
        return list(self._series.drop_nulls().to_list())

    def tally(self) -> list[tuple[object, int]]:
        return list(self._series.drop_nulls().rename("value").value_counts().sort("value").iter_rows())
