import os
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from data.awkward import COLUMNS, INDEXES, OTHERS, assert_same, crossed, objects, random_frame, written

from deerflow_nb.data.packet import encode, load
from deerflow_nb.errors import TransferError
from deerflow_nb.store.blobs import digest_of


def check_crossing(value, folder):
    before = encode(value, allow_pickle=False).digest
    back = crossed(value, folder)
    assert_same(back, value)
    assert encode(back, allow_pickle=False).digest == before
    # The same bytes go in both directions, and encoding left the value alone.
    assert encode(value, allow_pickle=True).digest == before


@pytest.mark.parametrize("name", COLUMNS)
def test_column(name, tmp_path):
    check_crossing(COLUMNS[name].rename(name), tmp_path)
    check_crossing(COLUMNS[name].to_frame(name).iloc[::-2], tmp_path)


@pytest.mark.parametrize("number", range(len(INDEXES)))
def test_index(number, tmp_path):
    check_crossing(INDEXES[number], tmp_path)
    check_crossing(INDEXES[number][:0], tmp_path)


@pytest.mark.parametrize("name", OTHERS)
def test_other_value(name, tmp_path):
    check_crossing(OTHERS[name], tmp_path)


def test_random_frames(tmp_path):
    for seed in range(150):
        frame = random_frame(seed)
        check_crossing(frame, tmp_path)
        assert_same(crossed(frame, tmp_path, allow_pickle=True), frame)


def test_fortran_order_is_kept(tmp_path):
    assert crossed(OTHERS["fortran"], tmp_path).flags.f_contiguous


def test_polars_objects(tmp_path):
    back = crossed(pl.Series("o", [{1}, "a"], dtype=pl.Object), tmp_path)
    assert (back.dtype, back.to_list()) == (pl.Object, [{1}, "a"])


@pytest.mark.parametrize("name", [name for name in COLUMNS if not name.startswith(("sparse", "arrow"))])
def test_every_column_can_be_written_to(name, tmp_path):
    back, expected = crossed(COLUMNS[name].to_frame("c"), tmp_path), COLUMNS[name].to_frame("c").copy()
    for frame in (back, expected):
        frame.iloc[2:, 0] = frame["c"].array[:2].copy()
    assert_same(back, expected)


@pytest.mark.parametrize("rows", [10, 1_000_000], ids=["read", "mapped"])
def test_writes_never_reach_the_file(rows, tmp_path):
    value = [pd.DataFrame({"a": np.arange(rows), "b": 0.5}), np.ones(rows)]
    path = written(value, tmp_path)
    frame, array = load(path, allow_pickle=False)
    frame.loc[3, "a"] = -1
    array *= 2
    assert digest_of(path) == path.name
    assert path.stat().st_size == encode(value, allow_pickle=False).size
    path.unlink()
    assert (frame.loc[3, "a"], frame["b"].sum(), array.sum()) == (-1, rows / 2, rows * 2)


def test_small_values_hold_no_file_open(tmp_path):
    path = written(np.ones(1000), tmp_path)
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    kept = [load(path, allow_pickle=False) for _ in range(50)]
    assert len(os.listdir("/dev/fd")) <= before < before + len(kept)  # noqa: PTH208


@pytest.mark.filterwarnings("error")
def test_a_wide_frame_takes_new_columns_without_warning(tmp_path):
    frame = crossed(pd.DataFrame(np.ones((3, 500))), tmp_path)
    frame["new"] = 1
    assert frame.shape == (3, 501)


def test_write_copes_with_a_sink_that_takes_a_little_at_a_time(tmp_path):
    class Trickle(bytearray):
        def write(self, data):
            self.extend(data[:7])
            return len(data[:7])

    sink = Trickle()
    encode(random_frame(1), allow_pickle=False).write(sink)
    assert sink == written(random_frame(1), tmp_path).read_bytes()


def test_odd_objects_cross_only_by_pickle(tmp_path):
    class Point:
        x = 3

    point = Point()
    frame = pd.DataFrame({"fine": [1, 2, 3], "odd one": objects(point, "a", point)})
    with pytest.raises(TransferError, match=r"Column 'odd one' cannot cross.*Point"):
        encode(frame, allow_pickle=False)
    back = crossed({"frame": frame, "kind": Point}, tmp_path, allow_pickle=True)
    first, text, last = back["frame"]["odd one"]
    assert (first.x, text, first is last, type(first)) == (3, "a", True, back["kind"])


def test_a_subclass_of_str_is_not_taken_for_text():
    class Code(str):
        pass

    with pytest.raises(TransferError, match="Column 'c'"):
        encode(objects("a", Code("b")).to_frame("c"), allow_pickle=False)


def test_frame_subclass(tmp_path):
    class Survey(pd.DataFrame):
        _metadata = ["wave"]

    survey = Survey({"a": [1, 2]})
    survey.wave = 7
    back = crossed(survey, tmp_path, allow_pickle=True)
    assert (type(back).__name__, back.wave, back["a"].tolist()) == ("Survey", 7, [1, 2])
    with pytest.raises(TransferError, match="Survey"):
        encode(survey, allow_pickle=False)


def test_what_cannot_be_pickled_is_named():
    frame = pd.DataFrame({"ok": objects(len), "guard": objects(threading.Lock())})
    with pytest.raises(TransferError, match=r"Column 'guard'.*lock"):
        encode(frame, allow_pickle=True)


def test_a_value_that_contains_itself(tmp_path):
    loop = [1]
    loop += [loop, loop]
    back = crossed(loop, tmp_path, allow_pickle=True)
    assert back[1] is back
    with pytest.raises(TransferError, match="contains itself"):
        encode(loop, allow_pickle=False)
