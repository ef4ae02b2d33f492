import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from modalhpo.logs.cells import as_labels


@given(st.dictionaries(st.integers(0, 2999), st.sampled_from(["rare", "other", None]), max_size=3))
def test_a_long_column_keeps_labels_that_occur_once(rare):
    cells = [rare.get(row, "usual") for row in range(3000)]
    labels = as_labels(pl.Series(cells))

    assert [labels.at(row) for row in range(3000)] == cells
