"""The greatest chance of a belief, for a demon who may never spend more than a budget."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.binomial import MOST_BITS, tail
from modalhpo.chances.boundaries import GOES_ON, Boundary, Level
from modalhpo.chances.demons import BeliefRule, chance_of_belief, groups_to_believe
from modalhpo.chances.goals import BudgetedGoal
from modalhpo.chances.precision import Precision, on_grid, shortened
from modalhpo.logic.arrays import Ints
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import calculate
from modalhpo.logic.spending import balances

MOST_STEPS = 3e8
"""Balances times tallies, in doubles."""
MOST_TALLIES = 5_000_000
_OVERHEAD = 2_000  # a balance takes as long as this many more tallies
_UNDERFLOW = Fraction(1, 10**290)
_ZERO, _ONE = Fraction(0), Fraction(1)


class CostAndChance(NamedTuple):
    """A search, or any of several: what a group costs, and its chance of the claim."""

    cost: Fraction
    chance: Interval


def best_chance(
    reach: BudgetedGoal,
    sure: Sequence[CostAndChance],
    possible: Sequence[CostAndChance],
    precision: Precision,
) -> Interval:
    """Each sure offer stands for an allowed search that costs no more. Each allowed search has a
    possible offer that costs no more. A search's chance lies within its offer's."""
    low = _solved(reach, _kept(reach, sure, False), precision).low
    return Interval(low, _solved(reach, _kept(reach, possible, True), precision).high)


def _kept(
    reach: BudgetedGoal, offers: Sequence[CostAndChance], hopeful: bool
) -> tuple[CostAndChance, ...]:
    """Those that can matter."""
    if not reach.rises:
        return tuple(sorted(set(offers)))
    kept: list[CostAndChance] = []
    for cost, rarity in sorted((offer.cost, -offer.chance[hopeful]) for offer in offers):
        if not kept or -rarity > kept[-1].chance.low:
            kept.append(CostAndChance(cost, Interval.point(-rarity)))
    return tuple(kept)


@lru_cache(maxsize=256)
def _solved(
    reach: BudgetedGoal, offers: tuple[CostAndChance, ...], precision: Precision
) -> Interval:
    rule, either, budget = reach.rule, not reach.goal.is_one_belief, reach.budget
    if not all(offer.cost for offer in offers):
        return _with_free_groups(reach, offers, precision)
    if rule.demon == "cherry_picks":
        targets = rule.boundary.targets(either) if rule.boundary else _majorities(rule, either)
        each = [_picks(targets, int(budget // cost), chance, precision) for cost, chance in offers]
        most = sum(own.high for own in each)
        if reach.rises:  # no better than the likeliest search at the lowest cost
            most = min(
                most,
                _picks(targets, int(budget // offers[0].cost), offers[-1].chance, precision).high,
            )
        return Interval(max(own.low for own in each), min(most, _ONE))
    boundary = rule.boundary
    if boundary is None and rule.demon == "reruns":  # a whole log is then one step
        offers = tuple(
            CostAndChance(c * rule.groups, _succeeds(rule, either, q, precision)) for c, q in offers
        )
        if len(offers) == 1:
            return _once_in(int(budget // offers[0].cost), offers[0].chance, precision)
        boundary, either = _majority(1, 1, True), False
    elif boundary is None:
        if rule.groups * (rule.groups if either else rule.groups - rule.agree + 1) > MOST_TALLIES:
            whole = BudgetedGoal(reach.goal, budget, BeliefRule(rule.agree, rule.groups))
            low, high = _by_price(reach, offers, precision)[1]
            return Interval(max(low, _solved(whole, offers, precision).low), high)
        boundary = _majority(rule.agree, rule.groups, not either)
    ends = []
    for hopeful in (False, True)[all(offer.chance.is_point for offer in offers) :]:
        game = _BudgetGame(boundary, either, rule.demon == "abandons", offers, hopeful)
        if not (found := game.solved(budget, precision)):
            block, found = _by_price(reach, offers, precision)
            if block < game.most_budget:  # the longer blocks give the closer bounds
                low, high = game.in_blocks(budget, precision)
                found = Interval(max(low, found.low), min(high, found.high))
        ends.append(found)
    return Interval(ends[0].low, ends[-1].high)


def _by_price(
    reach: BudgetedGoal, offers: Sequence[CostAndChance], precision: Precision
) -> tuple[Fraction, Interval]:
    """Bounds from the expected cost V of `abandons`, and the block of budget that they rest on.

    Repeating any use of a block b costs at most b / chance, so that chance is at most b / V. And
    if he starts attempts until he has spent s, Wald's identity gives chance V >= (1 - chance) s.
    """
    rule, budget, either = reach.rule, reach.budget, not reach.goal.is_one_belief
    if rule.demon != "abandons":
        return _ZERO, Interval(_ZERO, _ONE)
    groups = [(cost, groups_to_believe(rule, q, precision, either)) for cost, q in offers]
    least, most = (min(calculate("*", cost, n[end]) for cost, n in groups) for end in (0, 1))
    if isinstance(least, float):
        return budget, Interval(_ZERO, _ZERO)
    longest = rule.longest * max(offer.cost for offer in offers)
    block = min(budget, longest * (1 + math.isqrt(int(least / longest))))
    spent = max(block - longest, _ZERO)
    once = Interval(calculate("/", spent, calculate("+", most, spent)), min(block / least, _ONE))
    low, high = _in_blocks(budget, block, longest, once, precision)
    return block, Interval(low, min(high, budget / least))


def _in_blocks(
    budget: Fraction, block: Fraction, longest: Fraction, once: Interval, precision: Precision
) -> Interval:
    """He can play each block of the budget by itself. And the attempts that he starts within one
    block are over before he has spent one run's cost more."""
    low = _once_in(int(budget // block) if block else 0, once, precision).low
    if block <= longest:
        return Interval(low, _ONE)
    return Interval(low, _once_in(math.ceil(budget / (block - longest)), once, precision).high)


def _with_free_groups(
    reach: BudgetedGoal, offers: tuple[CostAndChance, ...], precision: Precision
) -> Interval:
    """A free search is sure to bring about whatever it can bring about at all."""
    rule, either = reach.rule, not reach.goal.is_one_belief
    free = [_succeeds(rule, either, offer.chance, precision) for offer in offers if not offer.cost]
    paid = tuple(offer for offer in offers if offer.cost)
    low, high = _solved(reach, paid, precision) if paid else (_ZERO, _ZERO)
    return Interval(
        _ONE if any(c.low for c in free) else low, _ONE if any(c.high for c in free) else high
    )


def _succeeds(rule: BeliefRule, either: bool, chance: Interval, precision: Precision) -> Interval:
    sides = (chance, chance.complement())[: 1 + either]
    low, high = Interval.total([chance_of_belief(rule, side, precision) for side in sides])
    return Interval(low, min(high, _ONE))


def _once_in(tries: int, chance: Interval, precision: Precision) -> Interval:
    if tries > 2**62:
        return Interval(_once_in(2**62, chance, precision).low, Fraction(chance.high > 0))
    low, high = (
        tail(1, tries, q, None)
        if tries < 1_000 and precision.bits_for(tries, q) is None
        else tail(tries, tries, 1 - q, precision.bits_for(tries, q)).complement()
        for q in chance.fractions
    )
    least, most = (tries * q for q in chance.fractions)  # these keep the digits of a tiny chance
    floor = max(_short(low.low, False, precision), shortened(least / (1 + least), 64, False))
    return Interval(floor, min(_short(high.high, True, precision), most))


def _short(chance: Any, upward: bool, precision: Precision) -> Fraction:
    """One less a tiny number is very long."""
    is_long = chance.denominator.bit_length() > min(precision.exact_up_to, MOST_BITS)
    return on_grid(chance, precision.bits + 32, upward) if is_long else Fraction(chance)


def _majorities(rule: BeliefRule, either: bool) -> list[tuple[int, int]]:
    wins = [
        *range(rule.groups - rule.agree + 1 if either else 0),
        *range(rule.agree, rule.groups + 1),
    ]
    return [(own, rule.groups - own) for own in wins]


def _picks(
    targets: Sequence[tuple[int, int]], draws: int, chance: Interval, precision: Precision
) -> Interval:
    """The chance that so many draws hold the wins and the losses of some target."""
    if draws > 10**9:
        return Interval(_picks(targets, 10**9, chance, precision).low, _ONE)
    spans: list[list[int]] = []
    for wins, losses in targets:
        if wins + losses <= draws and spans and wins <= spans[-1][1]:
            spans[-1][1] = draws - losses + 1
        elif wins + losses <= draws:
            spans.append([wins, draws - losses + 1])
    low: Any = _ZERO
    high: Any = _ZERO
    for span in spans:
        enough, too_many = (_at_least(wins, draws, chance, precision) for wins in span)
        low, high = low + max(enough.low - too_many.high, _ZERO), high + enough.high - too_many.low
    return Interval(low, min(high, _ONE))


def _at_least(wins: int, draws: int, chance: Interval, precision: Precision) -> Interval:
    if 2 * wins > draws:
        return chance_of_belief(BeliefRule(wins, draws), chance, precision)
    low, high = chance_of_belief(
        BeliefRule(draws - wins + 1, draws), chance.complement(), precision
    ).complement()
    direct = chance_of_belief(BeliefRule(wins, draws), chance, precision) if low < 1e-9 else None
    return direct or Interval(_short(low, False, precision), _short(high, True, precision))


@lru_cache(maxsize=8)
def _majority(agree: int, groups: int, only: bool) -> Boundary:
    return Boundary.of(
        lambda wins, losses: (wins >= agree) & (wins + losses == groups), groups, only
    )


@lru_cache(maxsize=8)
def _moves(boundary: Boundary, either: bool, abandons: bool) -> tuple[Ints, Ints, Ints]:
    """For each tally at which a run goes on: where a win leads, where a loss does, and its groups.

    Place 0 is the belief, 1 is a fresh start, and the tallies follow, from the last to the first.
    """
    sizes = np.array([len(level.fates) for level in boundary.levels])
    firsts = np.array([level.first for level in boundary.levels])
    every = Level(0, np.concatenate([level.fates for level in boundary.levels]))
    offsets, groups = np.cumsum(sizes) - sizes - firsts, np.repeat(np.arange(len(sizes)), sizes)
    wins, met = np.arange(len(groups)) - offsets[groups], every.meets(either)
    live = every.fates == GOES_ON
    if abandons:  # he starts over once he has more losses than any belief allows
        live[1:] &= (groups - wins)[1:] <= (groups - wins)[met].max(initial=-1)
    tallies, places = np.flatnonzero(live)[::-1], np.where(met, 0, 1)
    places[tallies] = np.arange(2, len(tallies) + 2)
    lost = offsets[groups[tallies] + 1] + wins[tallies]
    return places[lost + 1], places[lost], groups[tallies]


class _BudgetGame:
    """The value of each tally with each balance left, from the smallest balance up.

    Over a range of chances, each step takes the end that is best for him if `hopeful`, and else
    the worst. Only that side of the result is then a bound.
    """

    def __init__(
        self,
        boundary: Boundary,
        either: bool,
        abandons: bool,
        offers: Sequence[CostAndChance],
        hopeful: bool,
    ) -> None:
        self._won, self._lost, self._drawn = _moves(boundary, either, abandons)
        self._abandons, self._offers, self._hopeful = abandons, offers, hopeful
        self._longest = (len(boundary.levels) - 1) * max(offer.cost for offer in offers)
        self._renews = not abandons and len(offers) == 1 and offers[0].chance.is_point
        tallies = len(boundary.levels) if self._renews else len(self._won)
        self._most_balances = int(MOST_STEPS / (tallies + _OVERHEAD) / len(offers))
        self.most_budget = self._most_balances * min(offer.cost for offer in offers)

    def solved(self, budget: Fraction, precision: Precision) -> Interval | None:
        """None if it is too much work."""
        spent = balances(budget, [offer.cost for offer in self._offers], self._most_balances)
        if spent is None:
            return None
        left, costs = spent
        depth = left[-1] // min(costs)
        total = math.lcm(*(q.denominator for o in self._offers for q in o.chance.fractions))
        length, steps = depth * math.log2(total), len(left) * len(self._won) * len(costs)
        room = 2e10 if precision.bits > 64 else 2e7
        if length <= min(precision.exact_up_to, MOST_BITS) and steps * (length + 1_000) <= room:
            return Interval.point(Fraction(self._value(left, costs, total), total**depth))
        if self._renews:  # each run adds up a term for each of its lengths
            value, slack = (
                Fraction(self._renewed(depth)),
                Fraction((depth + 1) * (int(self._drawn[0]) + 8), 2**50),
            )
        else:
            value, slack = Fraction(self._value(left, costs, None)), Fraction(depth + 1, 2**50)
        low, high = value * (1 - slack) - _UNDERFLOW, value * (1 + slack) + _UNDERFLOW
        return Interval(max(low, _ZERO), min(high, _ONE))

    def in_blocks(self, budget: Fraction, precision: Precision) -> Interval:
        block = min(budget, self.most_budget)
        while not (once := self.solved(block, precision)):
            block /= 2
        return _in_blocks(budget, block, self._longest, once, precision)

    def _renewed(self, groups: int) -> float:
        """With one search and whole runs, all that matters is when a run ends, and how."""
        q, size = Fraction(self._offers[0].chance.low), len(self._won) + 2
        yes, no, longest = float(q), float(1 - q), min(int(self._drawn[0]) + 1, groups)
        edges = np.searchsorted(-self._drawn, -np.arange(-1, longest), "left").tolist()
        masses, ending = np.zeros(size), np.zeros((longest + 1, 2))
        masses[-1] = 1
        for drawn in range(longest):
            check_time()
            level = slice(edges[drawn + 1], edges[drawn])
            here = masses[2:][level]
            np.add.at(masses, self._won[level], here * yes)
            np.add.at(masses, self._lost[level], here * no)
            ending[drawn + 1], masses[:2] = masses[:2], 0
        believed, failed = np.cumsum(ending[:, 0]).tolist(), ending[:0:-1, 1].copy()
        values = np.zeros(longest + groups + 1)
        for left in range(1, groups + 1):
            check_time()
            values[longest + left] = believed[min(left, longest)] + failed.dot(
                values[left : left + longest]
            )
        return float(values[-1])

    def _value(self, left: Sequence[int], costs: Sequence[int], total: int | None) -> Any:
        """In doubles; or as a whole number, over `total` to the power of the most groups."""
        kind, cheapest, size = object if total else np.float64, min(costs), len(self._won) + 2
        better = np.maximum if self._hopeful else np.minimum
        odds = [
            [
                (int(q * total), int((1 - q) * total)) if total else (float(q), float(1 - q))
                for q in sorted(set(offer.chance.fractions))
            ]
            for offer in self._offers
        ]
        # He cannot have drawn more groups than he has paid for.
        paid = [-((left[-1] - balance) // cheapest) for balance in left]
        known: dict[tuple[int, int], Any] = {}
        possible, start = set(left), 0
        for balance, first in zip(left, np.searchsorted(-self._drawn, paid).tolist(), strict=True):
            check_time()
            depth, rows = balance // cheapest, []
            for search, cost in enumerate(costs):
                rows.append(values := (np.empty if cost <= balance else np.zeros)(size, kind))
                if cost <= balance:
                    after, onward = known.pop((search, balance - cost)), values[first + 2 :]
                    after.take(self._won[first:], out=onward, mode="wrap")
                    lost = after.take(self._lost[first:], mode="wrap")
                    (yes, no), *rest = odds[search]
                    others = [onward * other[0] + lost * other[1] for other in rest]
                    onward *= yes
                    lost *= no
                    onward += lost
                    for other in others:
                        better(onward, other, out=onward)
                    if total and (skipped := depth - (balance - cost) // cheapest - 1):
                        onward *= total**skipped
            start = max(values[-1] for values in rows)
            for search, values in enumerate(rows):
                if self._abandons:
                    onward = values[first + 2 :]
                    np.putmask(onward, onward < start, np.array(start, kind))
                values[0], values[1] = total**depth if total else 1, start
                if balance + costs[search] in possible:
                    known[search, balance] = values
        return start
