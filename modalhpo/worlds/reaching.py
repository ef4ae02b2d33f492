"""The greatest chance of reaching a goal in a model, without ever overspending."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.logic.arrays import Ints, Mask, Numbers, Objects, objects
from modalhpo.logic.numbers import Exact, fraction
from modalhpo.logic.spending import balances
from modalhpo.logic.steps import done
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.graphs import spans

MOST_STEPS = 3e8
"""Balances times outcomes and worlds, in doubles."""
MOST_EXACT_STEPS = 5e6
MOST_LOOPING = 500
"""Worlds with free actions, when some of those are random and may be repeated."""
_UNDERFLOW = 1e-290


def best_chances(actions: Actions, goal: Mask, budget: Exact) -> Numbers:
    game = _Game(actions, goal, budget)
    exact = cache(lambda: objects([fraction(value) for value in game.values(exact=True)]))
    if game.has_free_luck:
        return Numbers.of(exact().tolist())
    near = game.values(exact=False)
    widest = int(np.diff(actions.starts).max(initial=0))
    slack = len(game.left) * (widest + 6) * 2.0**-51
    low, high = near * (1 - slack) - _UNDERFLOW, near * (1 + slack) + _UNDERFLOW
    low, high = np.where(goal, 1, low.clip(0, 1)), high.clip(0, 1)
    high[actions.steps_to(goal, np.arange(len(actions))) < 0] = 0
    return Numbers(low, high, lambda rows: done(exact()[rows]))


class _Game:
    def __init__(self, actions: Actions, goal: Mask, budget: Exact) -> None:
        self._actions, self._goal = actions, goal
        useful = np.flatnonzero(~goal[actions.world])
        by_cost: dict[Fraction, list[int]] = {}
        for action, cost in zip(useful.tolist(), actions.cost.fractions()[useful], strict=True):
            if cost <= budget:
                by_cost.setdefault(Fraction(0) if isinstance(budget, float) else cost, []).append(
                    action
                )
        self._width = len(actions.target) + actions.size + 3_000 * (len(by_cost) + 1)
        limit = Fraction(0) if isinstance(budget, float) else budget
        if not (spent := balances(limit, list(by_cost), int(MOST_STEPS / self._width))):
            raise Undecided("there are too many ways to spend the budget in a model of this size")
        self.left, costs = spent
        self._paid = dict(zip(costs, map(np.array, by_cost.values()), strict=True))
        self._free = self._paid.pop(0, useful[:0])
        self.has_free_luck = bool((np.diff(actions.starts)[self._free] > 1).any())

    def values(self, exact: bool) -> Any:
        actions = self._actions
        if exact and len(self.left) * len(actions.target) > MOST_EXACT_STEPS:
            raise Undecided("the exact chance within this budget is too much work")
        chances: Any = actions.probability.flints() if exact else actions.probability.doubles()
        reached: Any = objects([*map(fmpq, self._goal.tolist())]) if exact else self._goal * 1.0
        moves = {cost: _Moves(actions, own, chances) for cost, own in self._paid.items()}
        free, values = _Moves(actions, self._free, chances), dict[int, Any]()
        dearest, oldest = max(moves, default=0), 0
        for balance in self.left:
            check_time()
            best = reached.copy()
            for cost, own in moves.items():
                if cost <= balance:
                    np.maximum.at(best, own.world, own.expected(values[balance - cost]))
            values[balance] = self._with_free_actions(free, best)
            while self.left[oldest] < balance - dearest:
                del values[self.left[oldest]]
                oldest += 1
        return values[self.left[-1]]

    def _with_free_actions(self, free: _Moves, paying: Any) -> Any:
        values, rounds = paying.copy(), 0
        while len(free.world) and ((gains := free.expected(values)) > values[free.world]).any():
            check_time()
            # Around a loop with luck in it, the values would rise for ever.
            if self.has_free_luck and (rounds := rounds + 1) > 20:
                return free.solved(paying)
            np.maximum.at(values, free.world, gains)
        return values


class _Moves:
    """Some of the actions."""

    def __init__(self, actions: Actions, chosen: Ints, chances: Any) -> None:
        outcomes = spans(actions.starts, chosen)
        self.world, self._target, self._chance = (
            actions.world[chosen],
            actions.target[outcomes],
            chances[outcomes],
        )
        self._starts = np.r_[0, np.cumsum(np.diff(actions.starts)[chosen])]

    def expected(self, values: Any) -> Any:
        return np.add.reduceat(self._chance * values[self._target], self._starts[:-1])

    def solved(self, paying: Objects) -> Objects:
        """By policy iteration. A policy changes only where that gains, so it always ends."""
        values, policy = paying.copy(), dict[int, int]()
        while len(better := np.flatnonzero(self.expected(values) > values[self.world])):
            check_time()
            policy |= {int(self.world[move]): move for move in better.tolist()}
            if len(policy) > MOST_LOOPING:
                raise Undecided(f"more than {MOST_LOOPING} worlds repeat random actions for free")
            place = {world: row for row, world in enumerate(policy)}
            left, right = fmpq_mat(len(place), len(place)), fmpq_mat(len(place), 1)
            for row, move in enumerate(policy.values()):
                left[row, row] += 1
                for outcome in range(self._starts[move], self._starts[move + 1]):
                    if (target := int(self._target[outcome])) in place:
                        left[row, place[target]] -= self._chance[outcome]
                    else:
                        right[row, 0] += self._chance[outcome] * paying[target]
            values[list(policy)] = objects(left.solve(right).entries())
        return values
