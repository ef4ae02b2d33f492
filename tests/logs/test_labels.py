import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modalhpo.logs.cells import as_labels
from tests.logs.made import table


@given(st.dictionaries(st.integers(0, 2999), st.sampled_from(["rare", "other", None]), max_size=3))
def test_a_long_column_keeps_labels_that_occur_once(rare):
    cells = [rare.get(row, "usual") for row in range(3000)]
    labels = as_labels(pl.Series(cells))

    assert [labels.at(row) for row in range(3000)] == cells


@pytest.mark.parametrize(
    "slip", ["Adam.", "\uff21\uff44\uff41\uff4d", "Adam\u200b", "adam ,", "Adam\u3002"]
)
def test_a_slip_in_a_label_makes_no_third_method(slip):
    log = {"m": ["Adam", "Adam", slip, "SGD"], "acc": [1, 2, 3, 4]}
    read = table(log, method="m", maximize="acc")
    assert read.method.names == ("Adam", "SGD")
    assert "are taken as one method" in read.notes[0]


def test_marks_that_may_be_meant_keep_labels_apart():
    names = ["k-means", "k-means++", "k-means*", "k-means'", "v1.1", "v11", ".", ","]
    assert as_labels(pl.Series(names)).names == tuple(sorted(names))
