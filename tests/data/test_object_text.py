"""Long object columns, which take other paths than short ones."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from data.awkward import crossed

from deerflow_nb.data.packet import encode

ROWS = 6_000
WORDS = ["north", "", "a\0b", "a\0c", "é😀", "nan", "None"]
GAPS = [None, np.nan, pd.NA, pd.NaT]


def drawn(values):
    return np.fromiter(values, object)[np.random.default_rng(0).integers(len(values), size=ROWS)]


def unshared(items):
    """Equal values, each an object of its own."""
    fresh = {str: lambda text: (text + ".")[:-1], float: lambda number: number + 0}
    return np.fromiter((fresh.get(type(item), lambda same: same)(item) for item in items), object)


def described(items):
    return [(type(item), repr(item)) for item in items]


COLUMNS = {
    "repeats": drawn(WORDS),
    "repeats with gaps": drawn(WORDS + GAPS),
    **{f"{n} values": drawn([f"w{each}" for each in range(n)] + GAPS) for n in (251, 252, 253)},
    "distinct with gaps": np.fromiter((f"id {n}" if n % 9 else GAPS[n % 4] for n in range(ROWS)), object),
    "repeats among numbers": drawn([*WORDS, 1, 1.0, True]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_it_crosses_exactly_and_shared_objects_leave_no_trace(name, tmp_path):
    items = COLUMNS[name]
    back = crossed(items, tmp_path)
    assert described(back) == described(items)
    mixed = np.concatenate([items[:-500], unshared(items[-500:])])
    assert (
        len({encode(each, allow_pickle=False).digest for each in (items, back, unshared(items), mixed)}) == 1
    )


@pytest.mark.parametrize("name", ["repeats with gaps", "distinct with gaps"])
@pytest.mark.parametrize(
    "odd",
    [np.str_("north"), b"north", "\udc80", 1.5, np.float64("nan"), Decimal("NaN"), ["north"]],
    ids=ascii,
)
def test_one_odd_item_that_the_sample_misses_is_kept(name, odd, tmp_path):
    items = COLUMNS[name].copy()
    items[1] = odd
    assert described(crossed(items, tmp_path)) == described(items)


def test_text_that_repeats_is_stored_and_rebuilt_once(tmp_path):
    items = unshared(COLUMNS["repeats with gaps"])
    assert encode(items, allow_pickle=False).size < ROWS + 1000
    assert len(set(map(id, crossed(items, tmp_path)))) == len(WORDS + GAPS)
