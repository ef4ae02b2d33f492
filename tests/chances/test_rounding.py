"""Doubles err by no more than they say, and always to the safe side."""

import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from modalhpo.chances.binomial import tail, tail_reaches
from modalhpo.chances.boxes.branching import added
from modalhpo.chances.boxes.frontier import cost_range
from modalhpo.chances.boxes.incumbents import Entry, rounded
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.laws import BestTrials, Law, best_of_random_subset, law_of
from modalhpo.chances.searches import AllowedDraws, Sampling, SearchFamily
from modalhpo.evidence import tails
from modalhpo.language.theories import parse_formula
from modalhpo.logic.intervals import Interval
from tests import reference
from tests.chances.boxed import pools_of


def pools(size, levels, methods="J"):
    random = Random(size)
    rows = [
        {
            "method": method,
            "lr": random.randrange(size // 3),
            "score": random.randrange(levels),
            "test": random.randrange(3),
            "cost": Fraction(random.randint(1, 999), 1000),
        }
        for method in methods
        for _ in range(size)
    ]
    return pools_of(reference.table_of(rows, costs=True))


def distance(doubles, exact):
    return sum(abs(Fraction(d) - e) for d, e in zip(doubles, exact, strict=True))


@pytest.mark.parametrize("columns", [(), ("test",)])
@pytest.mark.parametrize(
    ("size", "count", "replacement"),
    [(300, 1, True), (300, 7, True), (300, 150, True), (300, 7, False), (30, None, True)],
)
def test_a_law_is_within_its_stated_error(size, count, replacement, columns):
    (pool,) = pools(size, size)
    sampling, outcomes = Sampling(pool, count, replacement=replacement), BestTrials(pool, columns)
    rough, exact = (law_of(sampling, outcomes, is_exact) for is_exact in (False, True))

    assert (
        0 < distance(rough.masses, exact.masses * Fraction(1, exact.total)) <= rough.error < 1e-11
    )


@pytest.mark.parametrize(("size", "count"), [(9, 1), (9, 9), (200, 3), (300, 90)])
def test_the_best_of_a_subset_is_within_its_stated_error(size, count):
    law = best_of_random_subset(size, count)
    exact = [Fraction(math.comb(worse, count - 1), math.comb(size, count)) for worse in range(size)]

    assert distance(np.r_[np.zeros(size - len(law.masses)), law.masses], exact) <= law.error < 1e-11


@pytest.mark.parametrize("text", ["J beats K", "best(J).test > best(K).test or J beats K by 9"])
def test_a_chance_allows_for_the_errors_of_its_laws_and_of_its_sums(text):
    both = pools(200, 200, "JK")
    claim = GroupClaim.of(parse_formula(text), both)
    pick = {pool.method: Sampling(pool, 2) for pool in both}
    exact, laws = claim.chance(pick, AFFORDABLE).low, claim.laws(pick, exact=False)

    for factor in (1, 1 - 1e-6, 1 + 1e-6):
        skewed = {m: Law(law.masses * factor, 1, abs(factor - 1)) for m, law in laws.items()}
        low, high = claim.chance_under(skewed)
        assert low < exact < high


@pytest.mark.parametrize("count", [3, None])
def test_a_cost_in_doubles_encloses_the_exact_one(count):
    for size in range(3, 40):
        sampling = Sampling(*pools(size, 5), count)
        (low, high), exact = sampling.cost(False), sampling.cost(True)
        assert low < exact.low == exact.high < high


@pytest.mark.parametrize(("size", "percent"), [(1, 50), (12, 3), (150, 50), (150, 97)])
def test_binomial_masses_are_upper_bounds(size, percent):
    step = tails.STEPS * percent // 100
    first, masses, outside = tails._masses(size, step, 0.05)
    ways = [
        math.comb(size, j) * step**j * (tails.STEPS - step) ** (size - j) for j in range(size + 1)
    ]
    exact = [Fraction(way, tails.STEPS**size) for way in ways]
    inside = exact[first : first + len(masses)]

    assert all(true <= bound for true, bound in zip(inside, masses.tolist(), strict=True))
    assert 1 - sum(inside) <= outside


def test_a_count_is_not_promised_when_the_risk_is_missed_by_a_hair():
    assert tails.count_at_least(5, Fraction(1, 10**12), Fraction(1, 20)) == 0
    for chance in (Fraction(1, 3), Fraction(1, 2), Fraction(9, 10)):
        none = (1 - chance) ** 5
        assert tails.count_at_least(5, chance, none * (1 - Fraction(1, 10**30))) == 0
        assert tails.count_at_least(5, chance, none * (1 + Fraction(1, 10**6))) == 1


@pytest.mark.parametrize("bits", [64, None])
@pytest.mark.parametrize("chance", [Fraction(0), Fraction(1, 3), Fraction(1)])
def test_a_tail_encloses_its_sum_at_each_edge(chance, bits):
    for successes in range(-1, 8):
        terms = (math.comb(5, j) * chance**j * (1 - chance) ** (5 - j) for j in range(6))
        exact = sum(term for j, term in enumerate(terms) if j >= successes)
        low, high = tail(successes, 5, chance, bits)
        assert low <= exact <= high <= low + Fraction(1, 10**18)


@pytest.mark.parametrize("hair", [Fraction(1, 10**9), Fraction(1, 10**100), Fraction(1, 10**400)])
def test_a_tail_reaches_its_own_value_and_no_more(hair):
    level = Fraction(7, 27)
    reached = [tail_reaches(2, 3, Fraction(1, 3), level + side * hair) for side in (-1, 0, 1)]

    assert reached == [True, True, False]


def test_costs_are_rounded_to_the_side_asked_for():
    values = [Fraction(n, 7) for n in range(30)]
    lows, highs = (rounded(values, side).tolist() for side in (-1, 1))

    for low, value, high in zip(lows, values, highs, strict=True):
        assert low <= value <= high
        assert (low == high) == (value.denominator == 1)
        assert float(added(low, 0.1)) <= Fraction(low) + Fraction(0.1)


def test_the_range_of_costs_in_doubles_encloses_the_exact_one(monkeypatch):
    family = SearchFamily((AllowedDraws(*pools(30, 5), 2, "weighting", Fraction(1, 2)),))
    exact = cost_range(family)
    monkeypatch.setattr("modalhpo.chances.boxes.frontier.MOST_EXACT_COSTS", 0)
    low, high = cost_range(family)

    assert low < exact.low < exact.high < high


def test_a_pick_rules_out_another_only_at_its_own_worst():
    quarter, half = Fraction(1, 4), Fraction(1, 2)
    entry = Entry({}, cost=Interval(quarter, half), chance=Interval(quarter, half))

    assert entry.covers(half, quarter)
    assert not entry.covers(quarter, quarter)
    assert not entry.covers(half, half)
