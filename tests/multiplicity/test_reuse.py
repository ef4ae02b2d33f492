import json
from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

import modalhpo
from modalhpo.logic.holdout import adaptive_error, fixed_error

COUNTS = st.integers(1, 1000) | st.integers(1, 10**18)


def ball(value):
    return arb(fmpq(value.numerator, value.denominator))


@given(COUNTS, COUNTS, st.fractions(0, 1).filter(lambda c: 0 < c < 1))
def test_bounds_lie_just_above_the_formulas(size, queries, confidence):
    with ctx.workprec(400):
        union = ball(2 * queries / (1 - confidence)).log()
        for bound, extra in ((fixed_error, 0), (adaptive_error, queries - 1)):
            true = ((union + extra * arb(size + 1).log()) / (2 * size)).sqrt()
            assert true < ball(bound(size, queries, confidence)) < true * (1 + 1e-10)


def test_the_command_and_the_function_agree(cli):
    arguments = ("reuse", "--test-size", 10_000, "--queries", 200)
    found = json.loads(cli(*arguments, "--json").stdout)
    assert (round(found["fixed"], 3), round(found["adaptive"], 3)) == (0.021, 0.303)
    assert found == modalhpo.reuse(test_size=10_000, queries=200).to_dict()
    assert "0.3035 if each could depend" in cli(*arguments).stdout


@pytest.mark.parametrize("confidence", ["99%", "0.99", 0.99, Fraction(99, 100)])
def test_spellings_of_the_confidence(confidence):
    assert modalhpo.reuse(100, 3, confidence).fixed == fixed_error(100, 3, Fraction(99, 100))


def test_a_useless_bound_is_called_so(cli):
    assert "promises nothing" in cli("reuse", "--test-size", 100, "--queries", 200).stdout


@pytest.mark.parametrize(
    "size, queries, confidence, fault",
    [
        (0, 1, "95%", "test size"),
        (10**19, 1, "95%", "test size"),
        (5, -1, "95%", "queries"),
        *((5, 1, level, "confidence") for level in ("100%", "0", "95", "nan", "high")),
    ],
)
def test_bad_options(cli, size, queries, confidence, fault):
    ran = cli("reuse", "--test-size", size, "--queries", queries, "--confidence", confidence)
    assert ran.exit_code == 2
    assert fault in ran.stderr


@pytest.mark.parametrize("size", [2.5, True, "10", None])
def test_a_count_must_be_whole(size):
    with pytest.raises(modalhpo.InputError, match="whole number"):
        modalhpo.reuse(size, 1)
