"""Least expected costs in any model, by policy iteration."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np
from flint import fmpq

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Ints, Mask, Objects, above, below, objects
from modalhpo.logic.numbers import Exact, fraction
from modalhpo.worlds.actions import Actions, prospects
from modalhpo.worlds.costs import LeastCost
from modalhpo.worlds.elimination import exact_costs
from modalhpo.worlds.enclosures import enclose
from modalhpo.worlds.free_loops import enclose_merged
from modalhpo.worlds.graphs import components
from modalhpo.worlds.refinement import MarkovChain

FEW_ACTIONS = 60
"""Up to here, exact arithmetic is quicker than finding bounds first."""

_Move: TypeAlias = tuple[int, fmpq, list[tuple[int, fmpq]]]
"""An action, its cost, and its targets with their chances."""


class CyclicCost(LeastCost):
    def __init__(self, actions: Actions, goal: Mask, few_actions: int = FEW_ACTIONS) -> None:
        free = prospects(actions, goal, ~actions.cost.positive())
        gratis = free.doom == 0
        policy, self.doom = prospects(actions, gratis, np.ones(len(actions), dtype=np.bool_))
        policy, self._open = np.where(gratis, free.policy, policy), ~gratis & (self.doom == 0)
        is_safe = ~actions.may_end_in(self.doom > 0)
        self._contenders = self._open[actions.world] & is_safe & actions.moving
        self._values: dict[int, fmpq] = {}
        low = np.where(self.doom > 0, np.inf, 0.0)
        high = np.where(gratis, 0.0, np.inf)
        if self._contenders.sum() > few_actions and (
            found := enclose(actions, self._contenders, policy)
            or enclose_merged(actions, self._contenders, policy)
        ):
            policy, self._contenders = found.policy, found.contenders
            low = np.where(self._open, below(found.low), low)
            high = np.where(self._open, above(found.high), high)
        super().__init__(actions, goal, policy, low, high)

    def exact(self, worlds: Ints) -> Objects:
        self._settle(worlds[self._open[worlds]].tolist())
        return objects([self._value(world) for world in worlds.tolist()])

    def _value(self, world: int) -> Exact:
        if world in self._values:
            return fraction(self._values[world])
        return math.inf if self.doom[world] else Fraction(0)

    @cached_property
    def _rationals(self) -> tuple[list[fmpq], list[fmpq]]:
        return self.actions.cost.flints().tolist(), self.actions.probability.flints().tolist()

    def _settle(self, worlds: Iterable[int]) -> None:
        """Solves the worlds that these depend on, one strongly connected part at a time."""
        actions, values = self.actions, self._values
        firsts, starts, targets = actions.firsts.data, actions.starts.data, actions.target.data
        contends, is_open = self._contenders.data, self._open.data
        moves: dict[int, list[_Move]] = {}

        def successors(world: int) -> list[int]:
            cost, chance = self._rationals
            moves[world] = own = []
            for action in range(firsts[world], firsts[world + 1]):
                if contends[action]:
                    outcomes = range(starts[action], starts[action + 1])
                    onward = [(targets[at], chance[at]) for at in outcomes if is_open[targets[at]]]
                    own.append((action, cost[action], onward))
            return [target for move in own for target, _ in move[2] if target not in values]

        for part in components((world for world in worlds if world not in values), successors):
            if len(part) == 1:
                self._solve_alone(part[0], moves.pop(part[0]))
            else:
                self._solve_together({world: moves.pop(world) for world in part})

    def _solve_alone(self, world: int, moves: list[_Move]) -> None:
        """An action that may come back here is best repeated until it leaves."""
        options = []
        for action, total, outcomes in moves:
            leaving = None
            for target, chance in outcomes:
                if target != world:
                    total = total + chance * self._values[target]
                else:
                    leaving = (fmpq(1) if leaving is None else leaving) - chance
            options.append((total if leaving is None else total / leaving, action))
        self._values[world], self.policy[world] = min(options)

    def _solve_together(self, moves: dict[int, list[_Move]]) -> None:
        """Policy iteration. Changing only for a strict gain never enters a free loop."""
        chosen = {
            world: next(move for move in own if move[0] == self.policy[world])
            for world, own in moves.items()
        }
        improved = True
        while improved:
            improved = False
            values = dict(zip(chosen, policy_costs(chosen, self._values), strict=True))
            for world, own in moves.items():
                check_time()
                least = values[world]
                for move in own if len(own) > 1 else ():
                    total = move[1]
                    for target, chance in move[2]:
                        total = (
                            total + chance * (values if target in values else self._values)[target]
                        )
                    if total < least:
                        least, chosen[world], improved = total, move, True
        self._values.update(values)
        self.policy[list(chosen)] = [move[0] for move in chosen.values()]


def policy_costs(policy: Mapping[int, _Move], known: Mapping[int, fmpq] | Objects) -> list[fmpq]:
    """From each of the policy's worlds. It is sure to leave them, for some whose cost is known."""
    places = {world: place for place, world in enumerate(policy)}
    chain = MarkovChain([], [], [])
    for world, (_, cost, outcomes) in policy.items():
        row: dict[int, fmpq] = {}
        ending = fmpq(1)
        for target, chance in outcomes:
            if target not in places:
                cost = cost + chance * known[target]
                continue
            ending = ending - chance
            if target != world:
                row[places[target]] = chance + row.get(places[target], 0)
        chain.moves.append(row)
        chain.ending.append(ending)
        chain.cost.append(cost)
    return exact_costs(chain)
