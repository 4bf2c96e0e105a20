import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pytest

from deerflow_nb.data.kinds import is_data, summary


class Touchy:
    def __getattribute__(self, name):
        raise AssertionError(name)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (pd.DataFrame(np.zeros((1000, 9))), "DataFrame 1,000 x 9"),
        (pd.Series([1]), "Series 1"),
        (pl.DataFrame({"a": [1, 2]}), "polars DataFrame 2 x 1"),
        (pl.Series([1]), "polars Series 1"),
        (np.ma.zeros((2, 3, 4)), "array 2 x 3 x 4"),
        (np.array(1), "array 0-d"),
    ],
)
def test_data(value, words):
    assert (is_data(value), summary(value)) == (True, words)


def test_other_objects_give_only_their_type_and_are_not_touched():
    others = ["hunter2", Touchy(), Mock(spec=pd.DataFrame), pd.DataFrame, pl.LazyFrame()]
    assert not any(map(is_data, others))
    assert list(map(summary, others)) == ["str", "Touchy", "Mock", "type", "LazyFrame"]


def test_no_data_library_is_imported():
    code = (
        "import sys, deerflow_nb.data.kinds as k; k.summary(1); print({'numpy', 'pandas'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
