"""Every comparison and choice between small intervals, against the values inside them."""

import math
from fractions import Fraction
from itertools import combinations_with_replacement, product

import pytest

from modalhpo.logic.formulas import Arithmetic, Atom, Compare, If, Variable
from modalhpo.logic.intervals import Interval, IntervalSemantics
from modalhpo.logic.numbers import OPERATORS, ORDERS

ENDS = [-math.inf, Fraction(0), Fraction(1), Fraction(2), math.inf]
VALUES = [*ENDS, *(Fraction(n, 3) for n in (-1, 1, 2, 4, 5, 7))]
INTERVALS = [Interval(*ends) for ends in combinations_with_replacement(ENDS, 2)]
X, Y = Variable("x"), Variable("y")


def inside(interval):
    return [value for value in VALUES if interval.low <= value <= interval.high]


@pytest.mark.parametrize("order", ORDERS)
def test_a_comparison_is_decided_exactly_when_all_values_agree(order):
    for x, y in product(INTERVALS, repeat=2):
        truths = {ORDERS[order](a, b) for a, b in product(inside(x), inside(y))}
        found = IntervalSemantics({"x": x, "y": y}).truth_of(Compare(order, X, Y))

        assert found == (truths.pop() if len(truths) == 1 else None)


def test_a_choice_in_doubt_spans_both_branches():
    for x, y in product(INTERVALS, repeat=2):
        values = {"x": x, "y": y, "z": Interval(Fraction(0), Fraction(1)), "one": Interval.point(1)}
        semantics = IntervalSemantics(values, {"yes": True, "no": False})
        doubt, both = Compare("<", Variable("z"), Variable("one")), inside(x) + inside(y)

        assert semantics.value_of(If(Atom("yes"), X, Y)) == x
        assert semantics.value_of(If(Atom("no"), X, Y)) == y
        assert semantics.value_of(If(doubt, X, Y)) == (min(both), max(both))


@pytest.mark.parametrize("how", OPERATORS)
def test_arithmetic_encloses_each_result(how):
    finite = [interval for interval in INTERVALS if math.inf not in map(abs, interval)]
    for x, y in product(finite, repeat=2):
        if how != "/" or y.low > 0:
            results = [OPERATORS[how](a, b) for a, b in product(inside(x), inside(y))]
            found = IntervalSemantics({"x": x, "y": y}).value_of(Arithmetic(how, X, Y))

            assert found == (min(results), max(results))
