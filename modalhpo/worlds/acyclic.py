"""Least expected costs in a model without cycles, by one pass backwards from the goal."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Floats, Ints, Mask, Objects, above, below, objects
from modalhpo.logic.numbers import Exact, fraction
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.costs import LeastCost
from modalhpo.worlds.graphs import Adjacency, marked, spans

SHORT_BITS = 3_000
"""Integers up to this length are about as quick as doubles."""
MOST_UNIT = 2**200
_MOST_BITS = 2**32  # of all worlds' costs as integers
_HUGE, _UNDERFLOW = 1e140, 1e-150  # what underflows moves a cost below the first by less than this


def acyclic_cost(actions: Actions, goal: Mask) -> AcyclicCost | None:
    """None if there is a cycle. An action that only stays put is of no use, and makes none."""
    useful = actions.moving & ~goal[actions.world]
    outcomes = np.flatnonzero(useful[actions.action])
    owners, targets = actions.action[outcomes], actions.target[outcomes]
    sources, size = actions.world[owners], actions.size
    waiting = np.bincount(sources, minlength=size)
    order, waiting = np.flatnonzero(waiting == 0).tolist(), waiting.tolist()
    entering = Adjacency.of(targets, sources, size)
    starts, earlier, steps = entering.starts.tolist(), entering.targets.data, [0] * size
    for world in order:  # Kahn's algorithm
        for source in earlier[starts[world] : starts[world + 1]]:
            if left := waiting[source] - 1:
                waiting[source] = left
            else:
                order.append(source)
                steps[source] = steps[world] + 1
    if len(order) < size:
        return None
    choices = np.bincount(actions.world[useful], minlength=size)
    doomed = np.flatnonzero((choices == 0) & ~goal).tolist()
    safe, left_at, owner = useful.data, choices.data, actions.world.data
    for world in doomed:
        for action in actions.into.successors(world):
            if safe[action]:
                safe[action] = False
                left_at[owner[action]] -= 1
                if not left_at[owner[action]]:
                    doomed.append(owner[action])
    chosen = spans(actions.firsts, np.array(order))
    return AcyclicCost(actions, goal, chosen[useful[chosen]], steps[order[-1]])


class AcyclicCost(LeastCost):
    """Most of the work with fractions is in reducing them, so it is done in integers where it can.

    No cost has more than `steps` probabilities in a product, which gives a common denominator.
    """

    def __init__(self, actions: Actions, goal: Mask, contenders: Ints, steps: int) -> None:
        """The contenders risk no dead end, and each comes after the actions of its targets."""
        self.actions, self.policy = actions, np.full(actions.size, -1)
        self._contenders, self._steps = contenders, steps
        self._open = marked(actions.world[contenders], actions.size)
        self._fixed = np.where(goal, 0.0, np.inf)
        self._solved, self._values = np.zeros_like(goal), list[Any]()
        self._units = actions.probability.unit(MOST_UNIT), actions.cost.unit(MOST_UNIT)
        self._bits = steps * math.log2(self._units[0] or 1) if all(self._units) else math.inf
        self._scale = 1
        if actions.cost.doubles().max(initial=0) > _HUGE:
            low, high = np.zeros(actions.size), np.full(actions.size, np.inf)
        elif self._bits <= SHORT_BITS:
            self._solve(self._open)
            near = np.array([value / self._scale for value in self._values])
            low, high = below(near), above(near)
        else:
            low, high = self._enclosed()
        low, high = (np.where(self._open, end, self._fixed) for end in (low.clip(0), high))
        super().__init__(actions, goal, self.policy, low, high)

    def exact(self, worlds: Ints) -> Objects:
        if (self._open & ~self._solved)[worlds].any():
            # After a second question, more are likely.
            asked = self._open if self._solved.any() else marked(worlds, self.actions.size)
            self._solve(self.actions.steps_from(asked, self._contenders) >= 0)
        return objects([*map(self._value, worlds.tolist())])

    def _value(self, world: int) -> Exact:
        check_time()
        if not self._open[world]:
            return math.inf if self._fixed[world] else Fraction(0)
        value = self._values[world]
        if type(value) is int:
            return Fraction(value, self._scale)
        return fraction(_flint().fmpq(value) / self._scale)

    def _enclosed(self) -> tuple[Floats, Floats]:
        """In doubles. It also drops the contenders that are surely too dear."""
        actions, contenders = self.actions, self._contenders
        chances, costs = actions.probability.doubles(), actions.cost.doubles()
        near = np.array(self._pass(contenders, chances, costs, float))
        # Nothing is subtracted, so each step adds a rounding for each outcome, and a few more.
        slack = (self._steps + 1) * (int(np.diff(actions.starts).max(initial=0)) + 4) * 2.0**-52
        low, high = near * (1 - slack) - _UNDERFLOW, near * (1 + slack) + _UNDERFLOW
        least = (costs + np.bincount(actions.action, chances * near[actions.target])) * (1 - slack)
        self._contenders = contenders[(least - _UNDERFLOW <= high[actions.world])[contenders]]
        return low, high

    def _solve(self, worlds: Mask) -> None:
        """The worlds include all that their contenders lead to."""
        actions, (unit, cost_unit) = self.actions, self._units
        chosen = self._contenders[worlds[actions.world[self._contenders]]]
        is_short = self._bits <= SHORT_BITS
        if unit and cost_unit and (is_short or self._bits * worlds.sum() <= _MOST_BITS):
            whole = int if is_short else _flint().fmpz
            scale = cost_unit * whole(unit) ** self._steps
            chances = objects(actions.probability.times(unit))[actions.probability.codes]
            costs = objects(actions.cost.times(scale * unit))[actions.cost.codes]
            values = self._pass(chosen, chances, costs, lambda total: total // unit)
        else:
            chances, costs, scale = actions.probability.flints(), actions.cost.flints(), 1
            values = self._pass(chosen, chances, costs, lambda total: total)
        self._solved, self._values, self._scale = worlds, values, scale

    def _pass(
        self, chosen: Ints, chances: Objects, costs: Objects, cost_of: Callable[[Any], Any]
    ) -> list[Any]:
        """For each world with chosen actions, the cost of their least total. It sets the policy."""
        actions, worlds = self.actions, self.actions.world[chosen]
        outcomes, ends = spans(actions.starts, chosen), np.zeros(len(actions.target), np.int8)
        # 1 marks the last outcome of an action, and 2 that of a world's last action.
        ends[actions.starts[chosen + 1] - 1] = 1 + (worlds != np.append(worlds[1:], -1))
        rows = chances[outcomes].tolist(), actions.target[outcomes].data, ends[outcomes].data
        prices = zip(costs[chosen].tolist(), chosen.data, worlds.data, strict=True)
        values: list[Any] = [0] * actions.size
        policy, total, least = self.policy.data, 0, None
        for chance, target, end in zip(*rows, strict=True):
            total += chance * values[target]
            if end:
                price, action, world = next(prices)
                total += price
                if least is None or total < least:
                    least, policy[world] = total, action
                total = 0
                if end == 2:
                    check_time()
                    values[world], least = cost_of(least), None
        return values


def _flint() -> Any:
    import flint  # slow to load

    return flint
