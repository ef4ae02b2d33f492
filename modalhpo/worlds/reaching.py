"""The greatest chance of reaching a goal in a model, without ever overspending."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.logic.arrays import Floats, Ints, Mask, Numbers, Objects, objects
from modalhpo.logic.numbers import Exact, fraction
from modalhpo.logic.spending import balances
from modalhpo.logic.steps import done
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.graphs import spans
from modalhpo.worlds.policies import policy_costs

MOST_STEPS = 3e8
"""Balances times outcomes and worlds, in doubles."""
MOST_EXACT_STEPS = 5e6
MOST_ROUNDS = 2_000
"""Of free actions with luck in them, for each balance. Around a loop they would gain for ever."""
_EXACT_ROUNDS = 20
_CALL = 3_000  # steps that take as long as NumPy's calls on a set of actions
_TINY, _CLEAR_OF_UNDERFLOW = 1e-140, 1e-290  # the least probability, and the least product


def best_chances(actions: Actions, goal: Mask, budget: Exact) -> Numbers:
    spending = _Spending(actions, goal, budget)
    exact = cache(lambda: objects([*map(fraction, spending.exact())]))
    try:
        low, high = spending.bound(-1), spending.bound(1)
    except Undecided:
        return Numbers.of(exact().tolist())
    return Numbers(low, high, lambda rows: done(exact()[rows]))


class _Spending:
    """The best chances with each balance that may be left, from the least balance up."""

    def __init__(self, actions: Actions, goal: Mask, budget: Exact) -> None:
        self._actions, self._goal = actions, goal
        useful = np.flatnonzero(~goal[actions.world] & actions.moving)
        by_cost: dict[Fraction, list[int]] = {}
        is_endless = isinstance(budget, float)
        for action, cost in zip(useful.tolist(), actions.cost.fractions()[useful], strict=True):
            if cost <= budget:
                by_cost.setdefault(Fraction(0) if is_endless else cost, []).append(action)
        width = len(actions.target) + actions.size + _CALL * (len(by_cost) + 1)
        limit = Fraction(0 if is_endless else budget)
        if not (spent := balances(limit, list(by_cost), int(MOST_STEPS / width))):
            raise Undecided("there are too many ways to spend the budget in a model of this size")
        self._balances, costs = spent
        self._paid = dict(zip(costs, map(np.array, by_cost.values()), strict=True))
        self._free = self._paid.pop(0, useful[:0])
        widths = np.diff(actions.starts)[self._free]
        self._has_luck = bool((widths > 1).any())
        work = len(self._balances) * (int(widths.sum()) + _CALL)
        self._rounds = min(MOST_ROUNDS, 20 * MOST_STEPS / work)

    def bound(self, side: int) -> Floats:
        """Above or below. Each probability is moved that way by more than its sum can round.

        Once no free action gains, the upper values satisfy the inequalities of which the true
        ones are the least solution. No mean exceeds its greatest term, so that time does come.
        """
        slack = (int(np.diff(self._actions.starts).max(initial=0)) + 6) * 2.0**-52

        chances = self._actions.probability.doubles().clip(_TINY / 2) * (1 + side * slack)
        chances = np.where(chances < _TINY, _TINY * (side > 0), chances)
        least = _CLEAR_OF_UNDERFLOW / chances.clip(_TINY).min(initial=1)

        def rounded(values: Floats) -> Floats:
            return np.where(values < least, least * ((values > 0) & (side > 0)), values)

        def expected(free: _Moves, values: Floats) -> Floats:
            return rounded(free.capped(values) if side > 0 else free.expected(values))

        def settled(free: _Moves, paying: Floats) -> Floats:
            values = rounded(np.minimum(paying, 1))
            if free.gained(values, expected, self._rounds if self._has_luck else np.inf):
                return values
            raise Undecided("doubles do not settle")

        found: Floats = self._values(chances, self._goal * 1.0, settled)
        return found

    def exact(self) -> Objects:
        if len(self._balances) * len(self._actions.target) > MOST_EXACT_STEPS:
            raise Undecided("the exact chance within this budget is too much work")

        def settled(free: _Moves, paying: Objects) -> Objects:
            values, rounds = paying.copy(), _EXACT_ROUNDS if self._has_luck else np.inf
            return values if free.gained(values, _Moves.expected, rounds) else free.solved(paying)

        reached = objects([*map(fmpq, self._goal.tolist())])
        return self._values(self._actions.probability.flints(), reached, settled)

    def _values(self, chances: Objects, best: Objects, settled: Callable[..., Objects]) -> Objects:
        paid = {cost: _Moves(self._actions, own, chances) for cost, own in self._paid.items()}
        free, values = _Moves(self._actions, self._free, chances), dict[int, Objects]()
        dearest, oldest = max(paid, default=0), 0
        for balance in self._balances:
            check_time()
            best = best.copy()  # more money never does worse
            for cost, own in paid.items():
                if cost <= balance:
                    np.maximum.at(best, own.world, own.expected(values[balance - cost]))
            values[balance] = best = settled(free, best)
            while self._balances[oldest] < balance - dearest:
                del values[self._balances[oldest]]
                oldest += 1
        return best


class _Moves:
    """Some of the actions."""

    def __init__(self, actions: Actions, chosen: Ints, chances: Objects) -> None:
        outcomes = spans(actions.starts, chosen)
        self.world = actions.world[chosen]
        self._target, self._chance = actions.target[outcomes], chances[outcomes]
        self._starts = np.r_[0, np.cumsum(np.diff(actions.starts)[chosen])]

    def expected(self, values: Objects) -> Any:
        return np.add.reduceat(self._chance * values[self._target], self._starts[:-1])

    def capped(self, values: Floats) -> Any:
        greatest = np.maximum.reduceat(values[self._target], self._starts[:-1])
        return np.minimum(self.expected(values), greatest)

    def gained(self, values: Objects, expected: Callable[..., Objects], rounds: float) -> bool:
        """Raises the values until no action gains. False if that takes more rounds."""
        while len(self.world) and ((gains := expected(self, values)) > values[self.world]).any():
            check_time()
            if (rounds := rounds - 1) < 0:
                return False
            np.maximum.at(values, self.world, gains)
        return True

    def solved(self, paying: Objects) -> Objects:
        """By policy iteration. A policy changes only where that gains, so it always ends."""
        values, policy = paying.copy(), {}
        while len(better := np.flatnonzero(self.expected(values) > values[self.world])):
            for move in better.tolist():
                own = slice(self._starts[move], self._starts[move + 1])
                outcomes = zip(self._target[own].tolist(), self._chance[own], strict=True)
                policy[int(self.world[move])] = move, fmpq(0), list(outcomes)
            values[list(policy)] = objects(policy_costs(policy, paying))
        return values
