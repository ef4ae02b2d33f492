"""Each bound that the search prunes by, against every member of its region in exact arithmetic.

The search as a whole can hide a wrong bound: a good first guess leaves it nothing to lose.
"""

import math
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest

from modalhpo.chances.boxes.branching import RegionTree
from modalhpo.chances.boxes.exclusion import largest_box_without
from modalhpo.chances.boxes.free_method import FreeMethod
from modalhpo.chances.boxes.frontier import cost_range, frontier
from modalhpo.chances.boxes.incumbents import Incumbents
from modalhpo.chances.boxes.regions import Boxes, Weightings, every_box
from modalhpo.chances.boxes.spaces import axes_of
from modalhpo.chances.boxes.weightings import keeping_first
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import AllowedDraws, Sampling, SearchFamily, group_cost
from modalhpo.language.theories import parse_formula
from modalhpo.logic.intervals import Interval
from tests import reference
from tests.chances import boxed

RISING, FALLING, NEITHER = "J beats K", "K beats J", "best(J).test > best(K).test"
CLAIMS = [RISING, FALLING, NEITHER, "J beats K and not J beats K by 1"]


def problem(text, count, freedom, seed, size=7):
    """J is free and K is not. Scores tie, configurations repeat, and some trials fail."""
    random = Random(seed)
    rows = [
        {
            "method": method,
            "a": random.randint(1, 3),
            "b": random.randint(1, 2),
            "score": random.choice([None, 0, 1, 2, 3, 4, 5]) if method == "J" else place,
            "test": random.randint(0, 4),
            "cost": Fraction(random.randint(1, 40), 10),
        }
        for method, trials in (("J", size), ("K", 5))
        for place in range(trials)
    ]
    ours, theirs = boxed.pools_of(reference.table_of(rows, params="ab", costs=seed % 3 > 0))
    keeping = random.choice([Fraction(1, 3), Fraction(1, 2), Fraction(2, 3)])
    family = SearchFamily((AllowedDraws(ours, count, freedom, keeping), AllowedDraws(theirs, 1)))
    return family, GroupClaim.of(parse_formula(text), family.pools)


class Members:
    """Some of J's boxes or weightings, with their exact chances and costs."""

    def __init__(self, family, claim, priced):
        allowed = family.per_method[0]
        self.free = free = FreeMethod(allowed, claim, priced)
        size, random = len(allowed.pool), np.random.default_rng(0)
        if allowed.freedom == "box":
            boxes = every_box(free.axes, size, allowed.keeping, 10**6)
            self.weights = np.array(boxes)[:, free.order]
        else:
            orders = (random.permutation(size) for _ in range(25))
            self.weights = np.array([keeping_first(o, allowed.keeping) for o in orders])
        samplings = [free.sampling(weights) for weights in self.weights]
        self.picks = [family.plain | {"J": sampling} for sampling in samplings]
        self.chance = np.array([claim.chance(pick, AFFORDABLE).low for pick in self.picks])
        self.cost = np.array([sampling.cost(True).low * free.priced for sampling in samplings])
        self.response = free.response(claim.laws(family.plain, exact=False))

    def bounded_by(self, parts):
        """A row for each part, and a column for each member."""
        chance = self.free.chance_at_most(parts.masses, self.response)
        return (chance[:, None] >= self.chance) & (parts.cost[:, None] <= self.cost)

    def within(self, inner, outer, weights=None):
        weights = self.weights if weights is None else weights
        return ((inner[:, None] <= weights) & (weights <= outer[:, None])).all(axis=2)


def assert_envelope_covers(tree, members, claim):
    rival = claim.laws(members.picks[0], exact=False) | tree.envelope
    other = FreeMethod(AllowedDraws(claim.outcomes["K"].pool, 1), claim, False)
    plain = other.masses(np.ones((1, len(other.pool))))
    assert other.chance_at_most(plain, other.response(rival))[0] >= members.chance.max()


@pytest.mark.parametrize("priced", [False, True])
@pytest.mark.parametrize("count", [1, 3, None])
@pytest.mark.parametrize("text", CLAIMS)
def test_each_region_bounds_each_of_its_boxes(text, count, priced):
    for seed in range(6):
        family, claim = problem(text, count, "box", seed, size=9)
        members = Members(family, claim, priced)
        free, tree = members.free, RegionTree(members.free, thorough=True)
        assert members.bounded_by(RegionTree(free, thorough=False).parts).all()
        own = free.masses(members.weights) @ members.response
        assert own == pytest.approx(members.chance.astype(float), abs=1e-10)

        worth = {}
        pairs = zip(members.chance, members.cost, strict=True)
        for signature, pair in zip(free.signatures(members.weights), pairs, strict=True):
            assert worth.setdefault(signature, pair) == pair

        while True:
            _, inner, outer = tree.regions.members(tree.parts.cuts)
            bounded = members.bounded_by(tree.parts)
            assert bounded[members.within(inner, outer)].all()
            assert bounded.any(axis=0).all()
            assert_envelope_covers(tree, members, claim)
            if tree.parts.single.all():
                break
            tree.halve(members.response, 0, Incumbents(claim, None))


@pytest.mark.parametrize("size", [3, 7])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("text", CLAIMS)
def test_no_weighting_escapes_the_regions_or_their_bounds(text, count, size):
    for seed in range(4):
        family, claim = problem(text, count, "weighting", seed, size)
        members = Members(family, claim, priced=True)
        assert members.bounded_by(RegionTree(members.free, thorough=False).parts).all()
        tree, keeping = RegionTree(members.free, thorough=True), family.per_method[0].keeping
        assert members.bounded_by(tree.parts).any(axis=0).all()
        scaled = members.weights * (Weightings.unit / (keeping * size).denominator)
        for _ in range(6 if tree.regions else 0):
            tree.halve(members.response, 0, Incumbents(claim, None))
            _, inner, outer = tree.regions.members(tree.parts.cuts)
            within = members.within(inner, outer, scaled)
            assert within.any(axis=0).all()
            assert members.bounded_by(tree.parts)[within].all()
            assert (outer.sum(axis=1) >= keeping * size * Weightings.unit).all()
            assert_envelope_covers(tree, members, claim)


def unanimity(chance):
    return Interval(*(3 / q**3 if q else math.inf for q in reversed(chance)))


def price(cost, chance):
    return cost * unanimity(Interval.point(chance)).low


@pytest.mark.parametrize("count", [2, None])
@pytest.mark.parametrize("seed", range(6))
def test_only_what_cannot_win_is_hopeless(count, seed):
    family, claim = problem(RISING, count, "box", seed, size=9)
    members = Members(family, claim, priced=True)
    costs = np.array([group_cost(pick, exact=True).low for pick in members.picks])
    prices = np.array([price(*pair) for pair in zip(costs, members.chance, strict=True)])
    least = np.nextafter(costs.astype(float), 0)
    most = np.nextafter(members.chance.astype(float), 1)
    incumbents, worst_first = Incumbents(claim, unanimity), np.argsort(-prices)
    for place in worst_first:
        incumbents.offer(members.picks[place])
        incumbents.sharpen(least, most, calls=1)
        incumbents.sharpen_entries(calls=1)
        assert not incumbents.hopeless(least, most)[prices <= prices[place]].any()
        assert min(price(e.cost.low, e.chance.low) for e in incumbents.entries) == prices[place]


def test_picks_beyond_those_reported_leave_a_corner(monkeypatch):
    monkeypatch.setattr("modalhpo.chances.boxes.frontier._MOST_PICKS", 1)
    for seed in range(1, 13):
        family, claim = problem(RISING, 2, "box", seed, size=12)
        members = Members(family, claim, priced=True)
        found = frontier(family, claim, True, lambda _: Interval(Fraction(1), math.inf))
        (pick,) = found.picks
        ends = [(group_cost(pick, True).low, claim.chance(pick).low)]
        ends += [(corner.cost, corner.chance) for corner in found.corners]
        for member, chance in zip(members.picks, members.chance, strict=True):
            assert any(c <= group_cost(member, True).low and q >= chance for c, q in ends)


def test_a_grid_runs_at_least_the_points_that_hold_its_share():
    rows = [{"method": "J", "lr": lr, "score": 1, "cost": 1} for lr in (1, 1, 1, 2, 2, 3, 4)]
    (pool,) = boxed.pools_of(reference.table_of(rows))
    for kept, runs in [(3, 1), (Fraction(7, 2), 2), (5, 2), (6, 3)]:
        family = SearchFamily((AllowedDraws(pool, None, "box", Fraction(kept, 7)),))
        assert cost_range(family) == (runs, Sampling(pool, None).cost(True).high)


@pytest.mark.parametrize("count", [2, None])
def test_the_least_cost_of_each_region_in_a_batch_is_its_own(count):
    family, claim = problem(RISING, count, "box", seed=1, size=6)
    free, random = FreeMethod(family.per_method[0], claim, True), np.random.default_rng(0)
    subsets = np.array([s for s in product((False, True), repeat=6) if sum(s) >= 2])
    costs = np.array([free.sampling(subset).cost(True).low for subset in subsets])
    outer = subsets[random.integers(len(subsets), size=80)]
    inner = outer & (random.random(outer.shape) < 0.4)

    for low, high, bound in zip(inner, outer, free.cost_at_least(inner, outer, 2), strict=True):
        least = costs[((low <= subsets) & (subsets <= high)).all(axis=1)].min()
        assert bound <= least
        assert count is None or bound == pytest.approx(float(least))


def test_the_widest_weighting_of_a_region_keeps_the_whole_share():
    regions, unit = Weightings(2, Fraction(2, 3)), Weightings.unit
    spare = 2 * unit // 3
    cuts = np.array([[[0, lost], [unit, unit]] for lost in (spare, spare + 1, unit)])
    outer = regions.members(cuts)[2]

    assert outer.tolist() == [[unit, unit - spare]]


def test_a_box_can_drop_any_value_of_a_categorical_parameter():
    rows = [{"method": "J", "kind": kind, "score": 1} for kind in ("a", "b", "c", None)]
    (pool,) = boxed.pools_of(reference.table_of(rows, params=["kind"]))
    regions = Boxes(axes_of(pool), np.arange(4), Fraction(1, 4))
    _, (inner,), _ = regions.members(regions.whole)

    assert [rows[row]["kind"] for row in pool.rows[inner]] == [None]


def test_the_largest_box_without_some_trials_may_drop_several_categories():
    for seed in range(25):
        random = Random(seed)
        rows = [
            {"method": "J", "score": place} | {name: random.choice("wxyz") for name in "ab"}
            for place in range(14)
        ]
        (pool,) = boxed.pools_of(reference.table_of(rows, params="ab"))
        kept, _ = largest_box_without(axes_of(pool), np.arange(14) >= 10, 0)
        sizes = [sum(box) for box in boxed.boxes(rows, "ab") if not any(box[10:])]

        assert (0 if kept is None else kept.sum()) == max(sizes, default=0)
