import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.chances.boxes import branching
from modalhpo.chances.boxes.bands import cost_bands
from modalhpo.chances.boxes.free_method import FreeMethod
from modalhpo.chances.boxes.frontier import cost_range, every_pick, frontier
from modalhpo.chances.boxes.weightings import keeping_first
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import AllowedDraws, Sampling, SearchFamily, group_cost
from modalhpo.language.theories import parse_formula
from modalhpo.logic.intervals import Interval
from tests import reference
from tests.chances import boxed

SHARES = st.sampled_from([Fraction(1, 5), Fraction(1, 2), Fraction(2, 3), Fraction(4, 5)])
MONOTONE = st.sampled_from(["J beats K", "not (J beats K by 0.1)", "best(J) > 0.2"])
AGREEING = st.sampled_from([None, None, 1, 4])


def unanimity(groups):
    """What it takes until so many groups all agree; None stands for the chance alone."""

    def needed(chance):
        return Interval(*(groups / q**groups if q else math.inf for q in reversed(chance)))

    return groups and needed


def value(cost, chance, groups):
    """Lower is better."""
    if groups is None:
        return -chance
    return cost * groups / chance**groups if chance else math.inf


def value_of(pick, claim, groups):
    return value(group_cost(pick, exact=True).low, claim.chance(pick, AFFORDABLE).low, groups)


def bounds(family, claim, thorough, groups):
    """On the best value, with the frontier that gives them."""
    found = frontier(family, claim, thorough, unanimity(groups))
    reached = min(value_of(pick, claim, groups) for pick in found.picks)
    return min([reached, *(value(c.cost, c.chance, groups) for c in found.corners)]), reached, found


def box_samplings(allowed, rows, params=boxed.PARAMS):
    pool = allowed.pool
    if allowed.freedom is None:
        return [allowed.plain]
    every = boxed.boxes([rows[row] for row in pool.rows], params)
    large = [kept for kept in every if sum(kept) >= allowed.keeping * len(pool)]
    return [Sampling(pool, allowed.count, np.array(kept)) for kept in large]


def box_picks(family, rows, params=boxed.PARAMS):
    choices = [box_samplings(allowed, rows, params) for allowed in family.per_method]
    return [dict(zip(family.plain, pick, strict=True)) for pick in itertools.product(*choices)]


def assert_allowed(pick, family, rows):
    for allowed in family.per_method:
        sampling = pick[allowed.pool.method]
        weights = sampling.weight.tolist()
        assert sampling.count == allowed.count
        assert min(weights) >= 0
        assert sum(weights) >= max(weights) * allowed.keeping * len(weights)
        if allowed.freedom != "weighting":
            box = sampling.box or {}
            assert weights == [boxed.inside(rows[row], box) for row in allowed.pool.rows]


def any_family(data, rows, freedoms, maximize=True, costs=True):
    per_method = []
    for pool in boxed.pools_of(reference.table_of(rows, maximize, boxed.PARAMS, costs)):
        freedom = data.draw(st.sampled_from(freedoms))
        count = data.draw(st.sampled_from([1, 2, 3] if freedom == "weighting" else [1, 2, None]))
        per_method.append(AllowedDraws(pool, count, freedom, data.draw(SHARES) if freedom else 1))
    return SearchFamily(tuple(per_method))


@pytest.mark.parametrize(("methods", "most"), [("JK", 5), ("JKL", 3)])
@settings(max_examples=50)
@given(data=st.data(), groups=AGREEING, maximize=st.booleans(), costs=st.booleans())
def test_boxes_equal_brute_force(methods, most, data, groups, maximize, costs):
    rows = data.draw(boxed.trials(methods, most))
    family = any_family(data, rows, ["box", "box", "box", None], maximize, costs)
    text = data.draw(MONOTONE | reference.claims(methods))
    claim = GroupClaim.of(parse_formula(text), family.pools)
    best = min(value_of(pick, claim, groups) for pick in box_picks(family, rows))

    for thorough in (False, True):
        low, high, found = bounds(family, claim, thorough, groups)
        assert low <= best <= high
        for pick in found.picks:
            assert_allowed(pick, family, rows)
    assert high == best
    assert not found.corners


@settings(max_examples=40)
@given(st.data(), boxed.trials(), st.booleans())
def test_every_pick_and_the_range_of_costs(data, rows, costs):
    family = any_family(data, rows, ["box", "box", None], costs=costs)
    expected = box_picks(family, rows)
    picks, (low, high) = every_pick(family, len(expected)), cost_range(family)

    def weights(picks):
        return sorted([sampling.weight.tolist() for sampling in p.values()] for p in picks)

    assert weights(picks) == weights(expected)
    assert every_pick(family, len(expected) - 1) is None
    for pick in picks:
        assert_allowed(pick, family, rows)
        assert low <= group_cost(pick, exact=True).low <= high


def random_weighting(allowed, random):
    size = len(allowed.pool)
    weights = np.array([random.choice([0, 60, random.randint(0, 60)]) for _ in range(size)])
    while weights.sum() < 60 * size * allowed.keeping:
        place = random.randrange(size)
        weights[place] = min(weights[place] + 6, 60)
    return Sampling(allowed.pool, allowed.count, weights)


@settings(max_examples=30)
@given(st.data(), boxed.trials(), MONOTONE | reference.claims(), AGREEING)
def test_bounds_enclose_random_weightings(data, rows, text, groups):
    family = any_family(data, rows, ["weighting", "weighting", "box"])
    claim = GroupClaim.of(parse_formula(text), family.pools)
    random = data.draw(st.randoms(use_true_random=True))
    random.seed(0)

    def any_sampling(allowed):
        if allowed.freedom == "box":
            return random.choice(box_samplings(allowed, rows))
        return random_weighting(allowed, random)

    picks = [{a.pool.method: any_sampling(a) for a in family.per_method} for _ in range(15)]
    (quick, _, first), (low, high, found) = (bounds(family, claim, t, groups) for t in (0, 1))

    assert max(quick, low) <= min(high, *(value_of(pick, claim, groups) for pick in picks))
    for pick in (*first.picks, *found.picks):
        assert_allowed(pick, family, rows)
    if groups is None and None not in claim.directions.values():
        assert not found.corners


@pytest.mark.parametrize("seed", range(3))
def test_a_share_of_the_work_encloses_the_price(seed):
    pools = boxed.pools_of(reference.table_of(scattered(14, "ab", seed), True, "ab", True))
    family = SearchFamily(tuple(AllowedDraws(pool, 2, "box", Fraction(2, 3)) for pool in pools))
    claim = GroupClaim.of(parse_formula("J beats K"), pools)
    (none, _, _), (low, high, _), (least, best, _) = (
        bounds(family, claim, share, 4) for share in (0, 1 / 200, 1)
    )

    assert none <= low < least == best <= high


def scattered(size, params, seed, methods="JK"):
    random = np.random.default_rng(seed)
    return [
        {
            name: Fraction(int(random.integers(1, 1000)))
            for name in (*params, "score", "test", "cost")
        }
        | {"method": method}
        for method in methods
        for _ in range(size)
    ]


def problem(rows, params, text, count, freedom="box", keeping=Fraction(3, 4)):
    pools = boxed.pools_of(reference.table_of(rows, params=params, costs=True))
    family = SearchFamily(tuple(AllowedDraws(pool, count, freedom, keeping) for pool in pools))
    return family, GroupClaim.of(parse_formula(text), pools)


@pytest.mark.parametrize("text", ["J beats K by 20", "best(J).test > best(K).test"])
@pytest.mark.parametrize(("count", "groups"), [(3, None), (3, 2), (None, None), (None, 2)])
def test_the_search_alone_finds_the_best_box_or_encloses_it(text, count, groups, monkeypatch):
    monkeypatch.setattr("modalhpo.chances.boxes.frontier.good_samplings", lambda *_: {})
    monkeypatch.setattr("modalhpo.chances.boxes.frontier._attempts", lambda *_: [])
    rows = scattered(12, "ab", seed=count or 1)
    family, claim = problem(rows, "ab", text, count)
    best = min(value_of(pick, claim, groups) for pick in box_picks(family, rows, "ab"))

    assert bounds(family, claim, True, groups)[:2] == (best, best)
    for work in (0, 600_000, 1_500_000):
        monkeypatch.setattr(branching, "WORK", work)
        low, high, _ = bounds(family, claim, True, groups)
        assert low <= best <= high


@pytest.mark.parametrize("groups", [None, 3])
def test_the_order_of_the_rows_does_not_matter(groups):
    rows = [row | {"score": row["score"] // 200} for row in scattered(30, "ab", seed=2)]

    def summary(rows):
        found = frontier(*problem(rows, "ab", "J beats K", 2), True, unanimity(groups))
        return [{m: s.box for m, s in pick.items()} for pick in found.picks], found.corners

    assert summary(rows) == summary(rows[::-1])
    assert all(summary(rows)[0][0].values())


@pytest.mark.parametrize("seed", range(4))
def test_bands_of_cost_bound_each_weighting_in_them(seed):
    rows = scattered(9, "a", seed)
    family, claim = problem(rows, "a", "J beats K", 2, "weighting", Fraction(3, 5))
    random = np.random.default_rng(seed)
    for allowed in family.per_method:
        free = FreeMethod(allowed, claim, priced=True)
        masses, edges = cost_bands(free, float(cost_range(SearchFamily((allowed,))).low) * 0.999)
        for _ in range(100):
            merit = free.direction * np.arange(9) - random.exponential(0.02) * free.trial_costs
            weights = keeping_first(np.argsort(random.normal(-merit)), allowed.keeping)
            band = np.searchsorted(edges, float(free.sampling(weights).cost(True).low)) - 1
            surplus = (free.masses(weights[None])[0] - masses[band]).cumsum()
            assert (free.direction * surplus > -1e-12).all()


def test_refining_narrows_the_cost_over_weightings():
    family, claim = problem(scattered(60, "a", seed=0), "a", "J beats K", 3, "weighting")
    (quick, _, _), (low, high, _) = (bounds(family, claim, t, 2) for t in (False, True))

    assert quick < low <= high
    assert high - low < (high - quick) * Fraction(3, 4)
