import math
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.base.errors import InputError
from modalhpo.logic.arrays import Numbers, classes
from modalhpo.logic.formulas import Arithmetic, Compare, Number, Truth, Variable
from modalhpo.logic.intervals import Interval, IntervalSemantics
from modalhpo.logic.numbers import OPERATORS, ORDERS, calculate, logged, outward, rounded, spelled
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Fact, Obligation, Unknown

AWKWARD = [0.1, 0.2, 0.3, 0.1 + 0.2, 0.7, 0.8, 0.0, -0.1, 5e-324, 1.7e308, math.inf, -math.inf]
DOUBLES = st.sampled_from([*AWKWARD, math.nan]) | st.floats()
EXACT = st.sampled_from(
    [Fraction(-2), Fraction(0), Fraction(1, 2), Fraction(3), math.inf, -math.inf]
)
HOW, ORDER = st.sampled_from(list(OPERATORS)), st.sampled_from(list(ORDERS))


def or_none(function, *arguments):
    try:
        return function(*arguments)
    except InputError:
        return None


@settings(max_examples=300)
@given(st.lists(st.tuples(DOUBLES, DOUBLES, DOUBLES), max_size=6), HOW, ORDER)
def test_columns_compare_and_rank_as_their_decimals_do(rows, how, order):
    def exact(a, b):
        return None if math.isnan(a) or math.isnan(b) else calculate(how, logged(a), logged(b))

    rows = [row for row in rows if or_none(lambda a, b: [exact(a, b)], *row[:2])]
    a, b, c = (Numbers.logged(column) for column in np.array(rows).reshape(-1, 3).T)
    left = [exact(x, y) for x, y, _ in rows]
    right = [None if math.isnan(z) else logged(z) for _, _, z in rows]

    assert a.combine(how, b).compare(order, c).tolist() == [
        x is not None and y is not None and ORDERS[order](x, y)
        for x, y in zip(left, right, strict=True)
    ]
    ranks = Numbers.joined(a.combine(how, b), -c).ranks()
    opposite = [z and -z for z in right]
    ordered = [None, *sorted(set(left + opposite) - {None})]
    assert ranks.tolist() == [ordered.index(x) for x in left + opposite]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2**40), st.integers(0, 2**40)), min_size=1)
)
def test_classes_number_the_distinct_rows_in_order(rows):
    assert classes(list(np.array(rows).T), len(rows)).tolist() == [
        sorted(set(rows)).index(row) for row in rows
    ]


@given(st.fractions(), st.integers(-400, 400))
def test_rounding_encloses(value, exponent):
    value *= Fraction(10) ** exponent
    low, high = outward(value, value)

    assert Fraction(low) <= value <= Fraction(high)
    assert Fraction(str(low)) <= value <= Fraction(str(high))
    down, up = (Fraction(rounded(value, 5, way)) for way in (ROUND_FLOOR, ROUND_CEILING))
    assert down <= value <= up <= down + abs(value) / 10**4


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (52, "52"),
        ("2/3", "0.666667"),
        (1234567, "1,234,567"),
        ("1.2e606", "1.2e606"),
        ("1e-8", "1e-8"),
    ],
)
def test_spelling(value, text):
    assert spelled(Fraction(value)) == text


@settings(max_examples=400)
@given(
    st.lists(EXACT, min_size=3, max_size=3),
    st.lists(EXACT, min_size=3, max_size=3),
    HOW,
    ORDER,
    EXACT,
)
def test_intervals_decide_only_what_is_true_of_every_value(xs, ys, how, order, bound):
    (x_low, x, x_high), (y_low, y, y_high) = sorted(xs), sorted(ys)
    formula = Compare(order, Arithmetic(how, Variable("x"), Variable("y")), Number(bound))
    semantics = IntervalSemantics({"x": Interval(x_low, x_high), "y": Interval(y_low, y_high)})
    answer, value = or_none(lambda: [semantics.truth_of(formula)]), or_none(calculate, how, x, y)

    if value is None:
        assert answer is None or semantics.doubtful
    else:
        assert answer in ([None], [ORDERS[order](value, bound)])


@settings(max_examples=100)
@given(EXACT, EXACT, HOW, ORDER, EXACT)
def test_the_solver_treats_infinities_as_exact_arithmetic_does(x, y, how, order, bound):
    def unknown(name, value):
        return Arithmetic("-", Number(Fraction(0)), Variable(name)) if value < 0 else Variable(name)

    given = {"x": abs(x), "y": abs(y)}
    facts = [Fact("exact", Compare("==", Variable(n), Number(v)), "") for n, v in given.items()]
    goal = Compare(order, Arithmetic(how, unknown("x", x), unknown("y", y)), Number(bound))
    unknowns, value = (Unknown("x", "cost"), Unknown("y", "cost")), or_none(calculate, how, x, y)
    solution = decide(Obligation(unknowns, tuple(facts), goal))

    assert (solution is None) == (value is not None and ORDERS[order](value, bound))
    assert decide(Obligation(unknowns, tuple(facts), Truth(False))).values == given
