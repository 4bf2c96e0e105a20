import json
import pickle
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from data.awkward import COLUMNS, OTHERS, assert_same, objects, random_frame

from deerflow_nb.data.files import save_plain
from deerflow_nb.errors import TransferError


def reloaded(value, folder):
    path, loader = save_plain(value, folder, "sales")
    assert list(folder.iterdir()) == [path]
    names = {"pd": pd, "np": np, "pl": pl, "json": json, "pickle": pickle, "Path": Path}
    return path.suffix, eval(loader.format(path=repr(str(path))), names)


PLAIN = pd.DataFrame({"n": [1, 2], "when": pd.to_datetime(["2024-01-01", None]), "text": ["a", None]})


@pytest.mark.parametrize(
    ("value", "suffix"),
    [
        (PLAIN, ".parquet"),
        (PLAIN.set_index("n").astype({"text": "category"}), ".parquet"),
        (PLAIN["n"], ".parquet"),
        (pd.Series([0.5]), ".parquet"),
        (pl.DataFrame({"a": [1, None]}), ".parquet"),
        (pl.Series("a", [1]), ".parquet"),
        (np.eye(2), ".npy"),
        (np.float32(2), ".npy"),
        ({"a": [1, None, "万"]}, ".json"),
        ({1: (2,)}, ".pkl"),
        (objects(2**62 + 1, None).to_frame("n"), ".pkl"),
        (objects([1], [2]).to_frame("n"), ".pkl"),
        (np.ma.array([1], mask=[True]), ".pkl"),
    ],
)
def test_the_most_ordinary_exact_format_is_chosen(value, suffix, tmp_path):
    chosen, back = reloaded(value, tmp_path / "data [1]")
    assert chosen == suffix
    assert_same(back, value)


def test_awkward_values_come_back_exactly(tmp_path):
    values = [column.to_frame("c") for column in COLUMNS.values()]
    values += [*map(random_frame, range(10)), OTHERS["polars"], OTHERS["structured"], OTHERS["plain"]]
    for number, value in enumerate(values):
        assert_same(reloaded(value, tmp_path / str(number))[1], value)


def test_a_function(tmp_path):
    assert reloaded(lambda x: x + 1, tmp_path)[1](1) == 2


def test_a_name_cannot_leave_the_folder(tmp_path):
    assert save_plain(1, tmp_path, "../up")[0].parent == tmp_path


def test_what_cannot_be_saved_is_named_and_leaves_nothing(tmp_path):
    with pytest.raises(TransferError, match=r"`guard`.*lock"):
        save_plain(threading.Lock(), tmp_path, "guard")
    assert not list(tmp_path.iterdir())
