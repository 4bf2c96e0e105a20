import os
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from data.awkward import COLUMNS, ROWS, crossed, objects, polars_frame, random_frame

from deerflow_nb.data.packet import encode
from deerflow_nb.store.blobs import digest_of


def digest(value):
    return encode(value, allow_pickle=True).digest


def with_column(frame, number, values):
    columns = [frame.iloc[:, each].reset_index(drop=True) for each in range(ROWS)]
    columns[number] = values.reset_index(drop=True)
    changed = pd.concat(columns, axis=1, ignore_index=True)
    changed.index, changed.columns, changed.attrs = frame.index, frame.columns, frame.attrs
    return changed


def test_any_one_change_to_a_frame_is_noticed():
    for seed in range(120):
        frame, number = random_frame(seed), random.Random(seed).randrange(ROWS)
        column = frame.iloc[:, number].reset_index(drop=True)
        assert digest(with_column(frame, number, column)) == digest(frame)
        changes = [
            frame,
            with_column(frame, number, column.iloc[[1, 1, 2, 3]]),
            with_column(frame, number, column.iloc[[1, 0, 2, 3]]),
            frame.iloc[[1, 0, 2, 3]],
            frame.iloc[:-1],
            frame.set_axis([*frame.columns[:-1], "renamed"], axis=1),
            frame.set_axis(range(100, 100 + ROWS)),
            frame.rename_axis(["renamed"] * frame.index.nlevels),
        ]
        assert len(set(map(digest, changes))) == len(changes), seed


def test_one_value_anywhere_in_a_large_frame_is_noticed():
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 1000, 50_000)
    frame = pd.DataFrame({"i": numbers, "f": numbers / 7, "s": numbers.astype(str)})
    frame["o"] = frame["s"].astype(object)
    seen = {digest(frame)}
    for row in (0, len(frame) - 1, *rng.choice(np.arange(1, len(frame) - 1), 4, replace=False)):
        for name, value in {"i": -1, "f": np.nextafter(frame["f"][row], 1e9), "s": "", "o": None}.items():
            frame.loc[row, name] = value
            seen.add(digest(frame))
    assert len(seen) == 25


def test_the_same_numbers_in_other_types_differ():
    dtypes = ("i8", "u8", "Int64", "int64[pyarrow]", "f8", "M8[ns]", "M8[us]", "m8[ns]", "category", object)
    values = [pd.Series([0, 1]).astype(dtype) for dtype in dtypes]
    values += [[0, 1], (0, 1), {0, 1}, [False, True], [0.0, 1.0], np.arange(2), pl.Series([0, 1])]
    values += [objects("ab", "c"), objects("a", "bc"), objects("a", None), objects("a", np.nan)]
    assert len(set(map(digest, values))) == len(values)


def test_block_layout_leaves_no_trace():
    matrix = np.arange(12.0).reshape(4, 3)
    pieced = pd.DataFrame({0: matrix[:, 0]})
    pieced[1], pieced[2] = matrix[:, 1], matrix[:, 2]
    layouts = [pd.DataFrame(matrix, copy=False), pd.DataFrame(np.asfortranarray(matrix), copy=False), pieced]
    assert len({digest(frame.set_axis(list("abc"), axis=1)) for frame in layouts}) == 1


@pytest.mark.parametrize("name", [name for name in COLUMNS if "arrow" in name or "text" in name])
def test_chunks_and_slices_leave_no_trace(name):
    column = COLUMNS[name]
    pieced = pd.concat([column[2:], column[:1], column[1:3], column[3:], column])[2 : 2 + ROWS]
    assert digest(pieced.reset_index(drop=True)) == digest(column)


def test_polars_chunks_and_slices_leave_no_trace():
    frame = polars_frame()
    assert digest(pl.concat([frame, frame[:1], frame[1:]], rechunk=False)[3:]) == digest(frame)


def test_what_lies_under_a_null_leaves_no_trace():
    def hidden(number, text):
        offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
        letters = pa.Array.from_buffers(
            pa.large_string(), 1, [pa.py_buffer(b"\0"), offsets, pa.py_buffer(text)]
        )
        return [
            pd.arrays.IntegerArray(np.array([number]), np.array([True])),
            pd.arrays.ArrowExtensionArray(pa.array(np.array([number]), mask=np.array([True]))),
            pd.arrays.ArrowExtensionArray(letters),
            np.copysign([np.nan], number),
        ]

    assert digest(hidden(1, b"")) == digest(hidden(-2, b"old"))


CELL = """
import dataclasses, enum
import numpy as np, pandas as pd
RATE, TAGS, TABLE = 0.2, {"a", "b", "c", ("d", frozenset("efg"))}, pd.DataFrame({"k": ["x", "y"]})
class Size(enum.Enum):
    BIG = 1
@dataclasses.dataclass
class Rule:
    cap: int = 5
    def apply(self, x):
        return min(x, self.cap)
def tax(x):
    if x in {"p", "q", "r", "s"}:
        return np.fft.fft([len(TAGS), len(TABLE), Size.BIG.value])
    return sum(Rule().apply(x) * RATE for _ in "a")
value = [tax, Rule(), TAGS]
"""
RUN_CELL = """
import sys
from deerflow_nb.data.packet import encode
space = {"__name__": "__main__"}
exec(compile(sys.stdin.read(), sys.argv[1], "exec"), space)
for _ in "ab":
    print(encode(space["value"], allow_pickle=True).digest)
    space["tax"]("p")
"""


def defined(source):
    space = {"__name__": "__main__"}
    exec(source, space)
    return space["value"]


def test_notebook_objects_keep_their_digest_across_kernels():
    seen = []
    for seed in (1, 2):
        seen += subprocess.run(
            [sys.executable, "-c", RUN_CELL, f"ipykernel_{seed}/{seed}.py"],
            input="\n" * seed + CELL,
            env={**os.environ, "PYTHONHASHSEED": str(seed)},
            capture_output=True,
            text=True,
            check=True,
        ).stdout.split()
    assert seen == seen[:1] * 4


@pytest.mark.parametrize(
    ("old", "new"),
    [("0.2", "0.3"), ("min(", "max("), ('"y"', '"z"'), ('"q"', '"t"'), ("= 5", "= 6"), ("= 1\n", "= 2\n")],
)
def test_a_function_changes_with_its_code_and_its_globals(old, new):
    assert digest(defined(CELL.replace(old, new))) != digest(defined(CELL))


def test_notebook_objects_work_after_crossing_apart(tmp_path):
    tax, rule, _ = defined(CELL)
    tax, rule, kind = (crossed(each, tmp_path, allow_pickle=True) for each in (tax, rule, type(rule)))
    assert (tax(10), tax("p")[0], type(rule)) == (1.0, 7, kind)


def test_a_files_digest_is_plain_xxh3(tmp_path):
    (tmp_path / "empty").touch()
    assert digest_of(tmp_path / "empty") == "99aa06d3014798d86001c324468d497f"
