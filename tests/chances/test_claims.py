from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.base.errors import Undecided
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import Pool, Sampling, group_cost
from modalhpo.language.theories import parse_formula
from tests import reference


def pools_of(table):
    return [Pool.of(table, method, table.rows_of(method)) for method in table.method.names]


def any_sampling(data, pool, rows):
    """A sampling of any form, and the same spelled out draw by draw."""
    form = data.draw(st.sampled_from(["grid", "random", "weighted", "subset", "part of a grid"]))
    count = None if "grid" in form else data.draw(st.integers(1, min(3, len(pool))))
    weights = None
    if form in ("weighted", "part of a grid"):
        each = st.integers(0, 3 if count else 1)
        weights = data.draw(st.lists(each, min_size=len(pool), max_size=len(pool)).filter(any))
    sampling = Sampling(pool, count, weights and np.array(weights), replacement=form != "subset")
    own = [rows[row] for row in pool.rows]
    return sampling, reference.groups(own, count, weights, form != "subset")


@pytest.mark.parametrize("methods", ["JK", "JKL"])
@settings(max_examples=200)
@given(data=st.data(), maximize=st.booleans())
def test_chances_and_costs_equal_enumeration_of_the_draws(methods, data, maximize):
    rows = data.draw(reference.trials(methods, most=5))
    formula = parse_formula(data.draw(reference.claims(methods)))
    pools = pools_of(reference.table_of(rows, maximize, costs=True))
    both = {pool.method: any_sampling(data, pool, rows) for pool in pools}
    pick, drawn = ({method: pair[i] for method, pair in both.items()} for i in (0, 1))
    claim, expected = GroupClaim.of(formula, pools), reference.chance(formula, drawn, maximize)

    assert claim.chance(pick, AFFORDABLE) == (expected, expected)
    assert claim.opposite.chance(pick, AFFORDABLE) == (1 - expected, 1 - expected)
    low, high = claim.chance(pick, 0)
    assert expected - Fraction(1, 10**10) < low <= expected <= high < expected + Fraction(1, 10**10)
    cost = reference.group_cost(drawn)
    assert group_cost(pick, exact=True) == (cost, cost)
    low, high = group_cost(pick, exact=False)
    assert cost * Fraction(999_999, 10**6) < low <= cost <= high


@settings(max_examples=150)
@given(reference.trials(), reference.claims())
def test_a_direction_is_claimed_only_where_the_claim_is_monotone(rows, text):
    formula, table = parse_formula(text), reference.table_of(rows)
    finished = {
        m: [r if r["score"] is not None else None for r in rows if r["method"] == m] for m in "JK"
    }

    def rank(row):
        return -1 if row is None else row["score"]

    for method, direction in GroupClaim.of(formula, pools_of(table)).directions.items():
        other = "K" if method == "J" else "J"
        for rival in finished[other] if direction is not None else ():
            truths = [
                (rank(row), reference.satisfies(formula, {method: row, other: rival}, True))
                for row in finished[method]
            ]
            for (a, at_a), (b, at_b) in ((x, y) for x in truths for y in truths):
                assert a > b or at_a == at_b or (at_b - at_a == direction and a < b)


def random_table(methods, size):
    scores = np.random.default_rng(0).random((len(methods), size))
    rows = [
        {"method": method, "lr": i, "score": score}
        for method, own in zip(methods, scores, strict=True)
        for i, score in enumerate(own)
    ]
    return reference.table_of(rows)


def test_one_of_fifteen_methods_is_the_best():
    methods = "ACDEFGHIJKLMNOP"
    pools = pools_of(random_table(methods, 100))
    pick = {pool.method: Sampling(pool, 3) for pool in pools}
    texts = (" and ".join(f"{m} beats {k}" for k in methods if k != m) for m in methods)
    chances = [GroupClaim.of(parse_formula(t), pools).chance(pick, AFFORDABLE) for t in texts]

    assert sum(low for low, _ in chances) == 1


def test_doubles_enclose_the_chance_of_many_trials_on_a_large_table():
    pools = pools_of(random_table("JK", 3000))
    claim = GroupClaim.of(parse_formula("J beats K by 0.001"), pools)
    for replacement in (True, False):
        pick = {pool.method: Sampling(pool, 100, replacement=replacement) for pool in pools}
        (low, high), exact = claim.chance(pick, 0), claim.chance(pick, AFFORDABLE)

        assert exact.is_point
        assert low < exact.low < high < low + Fraction(1, 10**9)


def test_too_many_tangled_outcomes_are_undecided():
    pools = pools_of(random_table("JKL", 300))
    with pytest.raises(Undecided, match="27,000,000 combinations"):
        GroupClaim.of(parse_formula("best(J) * best(K) * best(L) > 0.5"), pools)
