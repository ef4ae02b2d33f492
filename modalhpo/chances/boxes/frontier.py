"""How far the demon's boxes and weightings can push a claim."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np

from modalhpo.chances.boxes.branching import BranchAndBound, RegionTree, undominated
from modalhpo.chances.boxes.free_method import FreeMethod, cost_varies
from modalhpo.chances.boxes.incumbents import MOST_EXACT_COSTS, Incumbents, rounded
from modalhpo.chances.boxes.regions import every_box
from modalhpo.chances.boxes.spaces import axes_of, limits_of
from modalhpo.chances.boxes.weightings import by_cost, by_score
from modalhpo.chances.boxes.witnesses import good_samplings
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.laws import law_of
from modalhpo.chances.pairs import shared_keeps
from modalhpo.chances.searches import AllowedDraws, Pick, Sampling, SearchFamily
from modalhpo.chances.tasks import TaskClaim
from modalhpo.logic.arrays import Floats
from modalhpo.logic.intervals import Interval

_MOST_PICKS = 12


@dataclass(frozen=True, slots=True)
class Corner:
    """Stands for picks that were not searched: none costs less or has a higher chance."""

    cost: Fraction
    chance: Fraction


@dataclass(frozen=True, slots=True)
class Frontier:
    """No allowed pick does better than the best of these picks and corners."""

    picks: tuple[Pick, ...]
    """At least one. With no corners, one of them is exactly optimal."""
    corners: tuple[Corner, ...] = ()


def frontier(
    family: SearchFamily,
    claim: GroupClaim,
    thorough: float,
    groups_needed: Callable[[Interval], Interval] | None = None,
) -> Frontier:
    """The likeliest picks; or, with `groups_needed`, those with the least group cost times that.

    `groups_needed` encloses a function that never rises with the chance. `thorough` is the share
    of the work limit to use; with 0, no region is halved.
    """
    if not family.is_free:
        return Frontier((family.plain,))
    if claim.is_paired or not claim.reads_only_bests:
        return _by_extremes(family, claim)
    priced = groups_needed is not None and any(map(cost_varies, family.per_method))
    fixed, free_methods = _divide(family, claim, priced)
    if not free_methods:
        return Frontier((_described(family, fixed, free_methods),))
    laws = {m: law_of(fixed[m], claim.outcomes[m], False) for m in fixed if m in claim.outcomes}
    incumbents = Incumbents(claim, groups_needed if priced else None)
    incumbents.offer({**family.plain, **fixed})
    for price, stages in _attempts(free_methods, bool(thorough)):
        incumbents.offer(fixed | good_samplings(free_methods, laws, price, stages))
    steady = [a for a in family.per_method if priced and a.pool.method not in fixed]
    costs = [a.plain.cost(False).low for a in steady if not cost_varies(a)]
    costs += [sampling.cost(False).low for sampling in fixed.values() if priced]
    cost = float(rounded([sum(costs, Fraction(0))], -1)[0])
    whole = Corner(Fraction(cost_range(family).low), _chance_at_most(fixed, free_methods, claim))
    corners = []
    if not incumbents.cover(whole.cost * priced, whole.chance):
        if thorough:
            incumbents.sharpen_entries(calls=8)
        trees = [RegionTree(free, bool(thorough)) for free in free_methods]
        remaining = BranchAndBound(trees, fixed, laws, cost, incumbents, thorough or 1).run()
        if thorough:
            incumbents.sharpen_entries(calls=8)
            incumbents.sharpen(*remaining, calls=12)
        corners = _corners(*remaining, incumbents, whole)
    entries = sorted(incumbents.entries, key=lambda entry: (-entry.chance.low, entry.cost.high))
    if spare := entries[_MOST_PICKS:]:
        least = min(entry.cost.low for entry in spare) if priced else whole.cost
        corners.append(Corner(Fraction(least), Fraction(max(e.chance.high for e in spare))))
    picks = (_described(family, entry.pick, free_methods) for entry in entries[:_MOST_PICKS])
    return Frontier(tuple(picks), tuple(corners))


def _by_extremes(family: SearchFamily, claim: GroupClaim) -> Frontier:
    """For a claim that the search through boxes cannot read. A weighting contains every box."""
    free = [a for a in family.per_method if a.freedom and a.pool.method in claim.outcomes]
    picks, spent, most = [family.plain], cost_range(family), Fraction(1)
    if isinstance(claim, TaskClaim):
        picks.insert(0, claim.likeliest(family))
        least, most = claim.chance(picks[0]).fractions
        if spent.is_point and least == most:
            return Frontier(tuple(picks))
    elif claim.is_paired:
        most = Fraction(claim.chance(family.plain).high) / shared_keeps(family, claim.outcomes)
    elif all(a.count and claim.directions[a.pool.method] for a in free):
        moved = {a.pool.method: by_score(a, claim.directions[a.pool.method] or 0) for a in free}
        most = Fraction(claim.chance({**family.plain, **moved}).high)
        allowed = {a.pool.method: moved[a.pool.method] for a in free if a.freedom == "weighting"}
        picks.append({**family.plain, **allowed})
    elif all(a.count for a in free):
        keeps = math.prod(a.keeping ** (a.count or 0) for a in free)
        most = Fraction(claim.chance(family.plain).high) / keeps
    return Frontier(tuple(picks), (Corner(Fraction(spent.low), min(most, Fraction(1))),))


def _divide(
    family: SearchFamily, claim: GroupClaim, priced: bool
) -> tuple[dict[str, Sampling], list[FreeMethod]]:
    """The samplings that are best whatever the other methods do, and the methods left over."""
    fixed, free_methods = {}, []
    for allowed in sorted(family.per_method, key=lambda allowed: allowed.pool.method):
        method = allowed.pool.method
        direction = claim.directions.get(method, 0)
        at_stake = priced and cost_varies(allowed)
        if allowed.freedom is None or (direction == 0 and not at_stake):
            fixed[method] = allowed.plain
        elif allowed.freedom == "weighting" and direction == 0:
            fixed[method] = by_cost(allowed, -1)
        elif allowed.freedom == "weighting" and direction and not at_stake:
            fixed[method] = by_score(allowed, direction)
        elif allowed.count is None and direction == 1 and not at_stake:
            fixed[method] = allowed.plain
        else:
            free = FreeMethod(allowed, claim, priced)
            has_choice = allowed.freedom == "weighting" or free.axes
            if has_choice and (at_stake or free.direction != 0):
                free_methods.append(free)
            else:
                fixed[method] = allowed.plain
    return fixed, free_methods


def _attempts(free_methods: Sequence[FreeMethod], thorough: bool) -> list[tuple[float, int]]:
    """Prices of cost in terms of chance, and numbers of stages, to seek witnesses with."""
    cost = sum(
        float(free.trial_costs.mean()) * (free.count or len(free.pool))
        for free in free_methods
        if free.priced
    )
    if not cost:
        return [(0, 3), (0, 1), (0, 8)] if thorough else [(0, 3)]
    weights = [0, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 8] if thorough else [0, 1 / 2]
    return [(weight / cost, 3) for weight in [1e6, *reversed(weights)]]


def _chance_at_most(fixed: Pick, free_methods: Sequence[FreeMethod], claim: GroupClaim) -> Fraction:
    """The chance under the extreme weightings, where they bound it. It can be exact."""
    pick = dict(fixed)
    for free in free_methods:
        allowed, size = free.allowed, len(free.pool)
        if free.direction is None or (free.count is None and free.direction < 0):
            return Fraction(1)
        if allowed.freedom == "box":
            keeping = Fraction(math.ceil(allowed.keeping * size), size)
            allowed = replace(allowed, keeping=keeping)
        extreme = free.direction and free.count is not None
        pick[free.method] = by_score(allowed, free.direction) if extreme else allowed.plain
    return Fraction(claim.chance(pick).high)


def _corners(cost: Floats, chance: Floats, incumbents: Incumbents, whole: Corner) -> list[Corner]:
    """One for each stair, with no bound weaker than the whole family's."""
    alive = ~incumbents.hopeless(cost, chance)
    cost, chance = undominated(cost[alive], chance[alive])
    stairs = incumbents.stair(chance)
    bounds = [(cost[stairs == s][0], chance[stairs == s][-1]) for s in np.unique(stairs)]
    corners = (
        Corner(max(Fraction(least), whole.cost), min(Fraction(most), whole.chance))
        for least, most in bounds
    )
    return [c for c in corners if not incumbents.cover(c.cost * incumbents.priced, c.chance)]


def _described(family: SearchFamily, pick: Pick, free_methods: Sequence[FreeMethod]) -> Pick:
    """In the family's order, and with the limits of each box."""
    described = {method: pick[method] for method in family.plain}
    for free in free_methods:
        sampling = pick[free.method]
        if np.all(sampling.weight == sampling.weight[0]):
            described[free.method] = free.allowed.plain
        elif free.allowed.freedom == "box":
            box = limits_of(free.axes, sampling.weight > 0)
            described[free.method] = replace(sampling, box=box)
    return described


def cost_range(family: SearchFamily) -> Interval:
    """Encloses the cost of a group over all allowed picks."""
    return Interval.total([_cost_range(allowed) for allowed in family.per_method])


def _cost_range(allowed: AllowedDraws) -> Interval:
    pool = allowed.pool
    exact = len(pool) <= MOST_EXACT_COSTS
    if allowed.freedom == "tasks":
        return reduce(Interval.hull, allowed.plain.task_costs(exact).values())
    if not cost_varies(allowed):
        return allowed.plain.cost(exact)
    if allowed.count is not None:
        low, high = (by_cost(allowed, direction).cost(exact) for direction in (-1, 1))
        return Interval(low.low, high.high)
    # A grid runs at least as many configurations as it takes of the largest to keep its share.
    sizes = np.sort(np.bincount(pool.configuration))[::-1]
    runs = int(np.searchsorted(sizes.cumsum(), math.ceil(allowed.keeping * len(pool)))) + 1
    cheapest = by_cost(replace(allowed, count=runs, keeping=Fraction(runs, len(pool))), -1)
    return Interval(cheapest.cost(exact).low, allowed.plain.cost(exact).high)


def every_pick(family: SearchFamily, most: int) -> list[Pick] | None:
    """All allowed picks, or None if there are more than `most`."""
    choices = []
    for allowed in family.per_method:
        samplings = _every_sampling(allowed, most)
        if samplings is None or len(samplings) > most:
            return None
        choices.append(samplings)
        most //= len(samplings)
    return [dict(zip(family.plain, pick, strict=True)) for pick in product(*choices)]


def _every_sampling(allowed: AllowedDraws, most: int) -> list[Sampling] | None:
    pool = allowed.pool
    if allowed.freedom is None or len(pool) == 1:
        return [allowed.plain]
    if allowed.freedom != "box":
        return None
    axes = axes_of(pool)
    boxes = every_box(axes, len(pool), allowed.keeping, most)
    if boxes is None:
        return None
    narrowed = (
        Sampling(pool, allowed.count, kept.astype(np.int64), limits_of(axes, kept))
        for kept in boxes[1:]
    )
    return [allowed.plain, *narrowed]
