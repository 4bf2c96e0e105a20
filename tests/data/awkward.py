"""Awkward values that analysts really have, and a comparison that forgives nothing."""

import datetime as dt
import random
from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
from dateutil import tz

from deerflow_nb.data.packet import encode, load

ROWS = 4


def objects(*items):
    return pd.Series(np.fromiter(items, object), dtype=object)


def arrow(items, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(items, kind)))


def columns():
    """Series of ROWS rows, whose first two values differ."""
    days = pd.Series(pd.to_datetime(["2023-12-30", "2024-03-31", None, "1969-01-01"]))
    text = ["a", "é万😀", None, ""]
    paris = pd.Timestamp("2024-07-01", tz="Europe/Paris")
    pair = pa.struct([("x", pa.int8()), ("y", pa.list_(pa.string()))])
    return {
        **{code: pd.Series([1, 2, 0, 7], dtype=code) for code in ("i1", "u8", "i8", "f2", "f4", "c16")},
        "float": pd.Series([0.1, -0.0, np.nan, np.inf]),
        "bool": pd.Series([True, False, True, True]),
        **{code: pd.Series([1, 0, None, 1], dtype=code) for code in ("Int8", "UInt64", "Float32", "boolean")},
        "inferred text": pd.Series(text),
        "string python": pd.Series(["a", "\ud800", None, ""], dtype="string[python]"),
        "string arrow": pd.Series(text, dtype="string[pyarrow]"),
        "object text": objects("a", "b\0", "", "é"),
        "text with gaps": objects("a", None, np.nan, pd.NA),
        "surrogates": objects("\ud83d" + "\ude00", "😀", "\udc80", "x"),
        "int and str": objects(1, "1", 1.0, True),
        "huge ints": objects(2**70, -(2**64), 2**63, 0),
        "ints with None": objects(2**62 + 1, None, 3, 4),
        "missing kinds": objects(None, np.nan, pd.NA, pd.NaT),
        "lists": objects([1, 2], [], [[None], "a"], (1, 2)),
        "even lists": objects([1, 2], [3, 4], [5, 6], [7, 8]),
        "arrays": objects(np.arange(2), np.ones(2), None, np.arange(2)),
        "dicts": objects({"a": 1}, {"b": 2, 3: None}, {}, {1, 2}),
        "str and bytes": objects("a", b"a", b"\xff\0", bytearray(b"z")),
        "zones": objects(paris, paris.tz_convert("Asia/Tokyo"), paris.to_pydatetime(), paris.as_unit("s")),
        "object stamps": objects(*pd.date_range("2020", periods=ROWS)),
        "decimals": objects(Decimal("1.10"), Decimal("-0"), Decimal("1E+40"), None),
        "dates": objects(dt.date.min, dt.date(2024, 2, 29), None, dt.time(1, 2, 3, 4)),
        "numpy scalars": objects(np.int8(1), np.float32(2), np.str_("a"), np.datetime64("2020-01")),
        "cut": pd.Series(pd.cut([1, 9, np.nan, 5], 3)),
        "categories": pd.Series(pd.Categorical(["b", "a", None, "b"], ["z", "b", "a"])),
        "mixed categories": pd.Series(pd.Categorical([1, "a", None, 1])),
        "sparse": pd.Series(pd.arrays.SparseArray([1.0, np.nan, np.nan, 2.0])),
        "sparse blocks": pd.Series(pd.arrays.SparseArray([7, 1, 2, 7], fill_value=7, kind="block")),
        **{f"datetime {unit}": days.dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
        "paris": days.dt.as_unit("ms").dt.tz_localize("Europe/Paris"),
        "utc": days.dt.tz_localize("UTC"),
        "offset": days.dt.tz_localize("+05:30"),
        "dateutil": days.dt.tz_localize("dateutil/Asia/Tokyo"),
        "timedelta": (days - days[0]).dt.as_unit("s"),
        "months": days.dt.to_period("M"),
        "quarters": days.dt.to_period("Q-MAR"),
        "intervals": pd.Series(pd.interval_range(0, ROWS, closed="left")),
        "time intervals": pd.Series(pd.interval_range(paris, periods=ROWS)),
        "arrow int": arrow([1, 2, None, 4], pa.int16()),
        "arrow bool": arrow([True, False, None, True], pa.bool_()),
        "arrow text": arrow(text, pa.string()),
        "arrow binary": arrow([b"ab", b"cd", None, b"ef"], pa.binary(2)),
        "arrow decimal": arrow([Decimal("1.5"), None, Decimal(2), Decimal(3)], pa.decimal128(9, 2)),
        "arrow stamp": arrow([1, 2, None, 4], pa.timestamp("ms", "Asia/Tokyo")),
        "arrow date": arrow([1, 2, None, 4], pa.date32()),
        "arrow list": arrow([[1, None], [], None, [3]], pa.list_(pa.int64())),
        "arrow pairs": arrow([[1, 2], [3, 4], None, [5, None]], pa.list_(pa.int8(), 2)),
        "arrow struct": arrow([{"x": 1, "y": ["a"]}, {"x": None, "y": None}, None, {"x": 2, "y": []}], pair),
        "arrow map": arrow([[("a", 1)], [], None, [("b", None)]], pa.map_(pa.string(), pa.int8())),
        "arrow dictionary": arrow(text, pa.dictionary(pa.int32(), pa.string())),
    }


def indexes():
    holidays = pd.offsets.CustomBusinessDay(holidays=["2024-01-02"])
    frequencies = ("D", "MS", "W-WED", "15min", pd.offsets.MonthEnd(), pd.DateOffset(months=2), holidays)
    return [
        pd.RangeIndex(ROWS),
        pd.RangeIndex(10, 2, -2, name="n"),
        pd.Index([3, 1, 1, 2], name=("a", 1)),
        pd.Index(["a", "b", "c", "d"], dtype=object),
        pd.Index([1, "a", None, (1, 2)]),
        pd.Index([(1, 2), (3, 4), (5, 6), (7, 8)], tupleize_cols=False),
        pd.Index([1, None, 3, 4], dtype="Int32"),
        *(pd.date_range("2024-01-01", periods=ROWS, freq=freq) for freq in frequencies),
        pd.date_range("2024-03-30", periods=ROWS, tz="Europe/Paris", unit="s"),
        pd.timedelta_range("1h", periods=ROWS, freq="2h"),
        pd.period_range("2024-01", periods=ROWS, freq="M"),
        pd.interval_range(0.0, 4.0),
        pd.CategoricalIndex(list("abab"), ordered=True),
        pd.MultiIndex.from_product([["x", "y"], pd.date_range("2020", periods=2)], names=["k", None]),
        pd.MultiIndex.from_arrays([[1, None, 2, 2, 9], pd.Categorical(list("abcde"))])[:ROWS],
    ]


COLUMNS, INDEXES = columns(), indexes()


def random_frame(seed):
    rng = random.Random(seed)
    frame = pd.concat(rng.choices(list(COLUMNS.values()), k=ROWS), axis=1, ignore_index=True)
    frame.index, frame.columns = rng.choice(INDEXES), rng.choice(INDEXES)
    frame.attrs = rng.choice([{}, {"unit": "kg", "since": dt.date(2020, 1, 1)}])
    return frame


def polars_frame():
    return pl.DataFrame(
        {
            "int": pl.Series([1, None, 3], dtype=pl.UInt8),
            "": [0.5, float("nan"), None],
            "huge": pl.Series([2**100, None, -1], dtype=pl.Int128),
            "text": ["a", None, "long enough to leave the view"],
            "bytes": [b"a", None, b""],
            "flag": [True, None, False],
            "category": pl.Series(["b", "a", None], dtype=pl.Categorical),
            "enum": pl.Series(["b", "a", None], dtype=pl.Enum(["z", "b", "a"])),
            "day": [dt.date(2020, 1, 1), None, dt.date(1900, 1, 1)],
            "clock": [dt.time(1), None, dt.time(2)],
            "stamp": pl.Series([1, 2, None], dtype=pl.Datetime("ms", "Asia/Tokyo")),
            "span": pl.Series([1, 2, None], dtype=pl.Duration("ns")),
            "money": pl.Series([Decimal("1.50"), None, Decimal(2)], dtype=pl.Decimal(9, 2)),
            "tags": pl.Series([["a"], None, []], dtype=pl.List(pl.Categorical)),
            "pair": pl.Series([[1, 2], None, [3, None]], dtype=pl.Array(pl.Int8, 2)),
            "record": [{"x": 1, "y": "a"}, None, {"x": None, "y": "b"}],
            "nothing": [None, None, None],
        }
    )


def other_values():
    padded = np.dtype([("a", "i1"), ("b", "f8", (2,)), ("c", [("d", "U2")])], align=True)
    table = pd.DataFrame({"a": [1, 2], "b": objects("x", None)})
    return {
        "empty frame": pd.DataFrame(),
        "no columns": pd.DataFrame(index=list("ab")),
        "no rows": pd.DataFrame(COLUMNS).iloc[:0],
        "unique labels": table.set_flags(allows_duplicate_labels=False),
        "wide": pd.DataFrame({f"{name}{n}": column for n in range(2) for name, column in COLUMNS.items()}),
        "all null": pd.DataFrame({"a": arrow([None], pa.null()), "b": arrow([None], pa.int8())}),
        "dtypes": pd.DataFrame(COLUMNS).dtypes,
        "repeated text": objects(*["a", "b"] * 15_000, None).to_numpy(),
        "matrix": np.arange(6.0).reshape(2, 3),
        "fortran": np.asfortranarray(np.arange(6).reshape(2, 3)),
        "strided": np.arange(24).reshape(4, 6)[::2, ::-3],
        "0-d": np.array(1.5),
        "0-d object": np.array(None),
        "empty array": np.zeros((0, 3)),
        "big-endian": np.arange(3, dtype=">f4"),
        "long double": np.arange(3, dtype=np.longdouble) / 3,
        "fixed text": np.array([["a", "bcd"]]),
        "structured": np.array([(1, [2, 3], ("x",))], padded),
        "records": table.to_records(),
        "masked": np.ma.array([1.0, 2, 3], mask=[0, 1, 0], fill_value=-1),
        "masked bytes": np.ma.array([1, 2], dtype="i1"),
        "numpy scalars": [np.bool_(1), np.uint64(2**63), np.timedelta64(1, "D"), np.bytes_(b"a\0")],
        "plain": [None, True, 1, 10**5000, -0.0, float("nan"), 1j, "\ud83d" + "\ude00", b"", ["raw", 8]],
        "containers": {1: (2,), (3, "a"): {4, "b"}, None: frozenset({(1,)}), "t": [table]},
        "collections": [OrderedDict(a=1), Counter("aab"), defaultdict(list, a=[1]), deque([1], 3)],
        "stdlib": [Fraction(1, 3), UUID(int=5), Path("a/b"), range(1, 9, 2), slice(1, None), np.dtype("f4")],
        "times": [
            dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
            dt.datetime(2020, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=2), "EET")),
            dt.datetime(2020, 1, 1, tzinfo=tz.tzutc()),
            dt.datetime(2020, 1, 1, tzinfo=tz.tzoffset(None, 3600)),
            dt.timedelta(-1, 2, 3),
            pd.Timedelta(1),
            pd.Period("2024Q1"),
            pd.Interval(1, 2.5),
        ],
        "polars": polars_frame(),
        "polars slice": polars_frame()[1:],
        "polars no rows": polars_frame().clear(),
        "polars empty": pl.DataFrame(),
        "polars series": pl.Series("s", [1, None]),
    }


OTHERS = other_values()


def written(value, folder, *, allow_pickle=False):
    packet = encode(value, allow_pickle=allow_pickle)
    path = folder / packet.digest
    with path.open("wb") as file:
        packet.write(file)
    return path


def crossed(value, folder, *, allow_pickle=False):
    return load(written(value, folder, allow_pickle=allow_pickle), allow_pickle=allow_pickle)


def assert_same(got, want):
    assert type(got) is type(want)
    if isinstance(want, pd.DataFrame):
        pd.testing.assert_frame_equal(got, want, check_exact=True, check_index_type=True)
        assert_same([got.index, got.columns, got.attrs], [want.index, want.columns, want.attrs])
        for number in range(want.shape[1]):
            assert_same(list(got.iloc[:, number]), list(want.iloc[:, number]))
    elif isinstance(want, pd.Series):
        assert_same([got.name, got.attrs, got.to_frame(0)], [want.name, want.attrs, want.to_frame(0)])
    elif isinstance(want, pd.Index):
        pd.testing.assert_index_equal(got, want, exact=True)
        assert getattr(got, "freq", None) == getattr(want, "freq", None)
        assert_same(list(got), list(want))
    elif isinstance(want, pl.DataFrame):
        polars.testing.assert_frame_equal(got, want, check_exact=True)
    elif isinstance(want, pl.Series):
        polars.testing.assert_series_equal(got, want, check_exact=True)
    elif isinstance(want, np.ndarray):
        assert (got.dtype, got.shape, repr(got)) == (want.dtype, want.shape, repr(want))
        assert repr(got.tolist()) == repr(want.tolist())
    elif isinstance(want, dict):
        assert_same(list(got.items()), list(want.items()))
    elif isinstance(want, list | tuple):
        for one, other in zip(got, want, strict=True):
            assert_same(one, other)
    elif isinstance(want, int | set | frozenset):
        assert got == want
    else:
        assert (repr(got), getattr(got, "unit", None)) == (repr(want), getattr(want, "unit", None))
