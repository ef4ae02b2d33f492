from fractions import Fraction

import numpy as np
import pytest

from modalhpo import InputError
from modalhpo.base.amounts import read_amount, read_quantity, read_share

READERS = [read_amount, read_quantity, read_share]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "given",
    ["0.1", ".1", " 10% ", "10 %", "1/10", "1E-1", "0.01e+1", "1_0%", 0.1, np.float32(0.1)],
)
def test_every_reader_takes_the_same_spellings_exactly(read, given):
    assert read(given, "--it") == Fraction(1, 10)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "given",
    ["", "%", "x", "1/0", "1%x", "1__0", "0,5", "1e9999", "-1", -1, True, None, np.nan, np.inf],
)
def test_what_is_no_amount_is_refused_by_its_option(read, given):
    with pytest.raises(InputError, match="--it must be"):
        read(given, "--it")


@pytest.mark.parametrize("read", [read_quantity, read_share])
def test_only_an_amount_may_be_a_multiple(read):
    assert read_amount("20X", "--it") == 20
    with pytest.raises(InputError):
        read("1x", "--it")


@pytest.mark.parametrize("given", [10**400, Fraction(10**400, 3)])
def test_exact_numbers_may_have_any_length(given):
    assert read_quantity(given, "--it") == given


def test_a_share_is_at_most_one():
    assert read_share("100%", "--it") == 1
    with pytest.raises(InputError, match="from 0 to 1"):
        read_share("101%", "--it")
