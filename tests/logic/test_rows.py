"""Columns of text, read as flags and beside numbers."""

import pytest

from modalhpo.base.errors import InputError
from modalhpo.language.theories import parse_formula
from modalhpo.logic.rows import RowSemantics
from tests.reference import column_of


def truths(text, **columns):
    size = len(columns["x"])
    rows = RowSemantics(size, lambda name, _: column_of(columns[name]))
    return rows.truth_of(parse_formula(text)).tolist()


def test_words_for_true_and_false_are_flags():
    assert truths("x", x=["Yes", "no", "TRUE", "false", None]) == [True, False, True, False, False]
    with pytest.raises(InputError, match="other than true and false"):
        truths("x", x=["yes", "perhaps"])


def test_a_column_of_words_and_numbers_compares_with_numbers():
    columns = {"x": ["sqrt", "0.5", "0.5", None, "0.5"], "y": [0.5, 0.5, 1, 0.5, None]}

    assert truths("x == y", **columns) == [False, True, False, False, False]
    assert truths("x != y", **columns) == [True, False, True, False, False]
