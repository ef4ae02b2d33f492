"""Costed random actions, and which of them are sure to reach a goal."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.worlds.graphs import Adjacency, marked, offsets, spans
from modalhpo.worlds.rationals import Rationals


@dataclass(frozen=True, eq=False)
class Actions:
    """Sorted by world. The outcomes of action a lie between `starts[a]` and `starts[a + 1]`."""

    size: int
    """The number of worlds."""
    world: Ints
    cost: Rationals
    starts: Ints
    target: Ints
    probability: Rationals
    """Positive, and summing to 1 for each action."""

    @staticmethod
    def of(
        size: int, world: Ints, cost: Rationals, action: Ints, target: Ints, probability: Rationals
    ) -> Actions:
        """From a table of actions and one of outcomes, in any order."""
        order = np.argsort(world, kind="stable")
        possible = np.flatnonzero(probability.positive())
        action = np.argsort(order, kind="stable")[action[possible]]
        outcomes = possible[np.argsort(action, kind="stable")]
        starts = offsets(action, len(world))
        return Actions(
            size,
            world[order],
            cost.take(order),
            starts,
            target[outcomes],
            probability.take(outcomes),
        )

    @staticmethod
    def none(size: int) -> Actions:
        empty, nothing = np.zeros(0, np.int64), Rationals.of([])
        return Actions(size, empty, nothing, np.zeros(1, np.int64), empty, nothing)

    def __len__(self) -> int:
        return len(self.world)

    @cached_property
    def action(self) -> Ints:
        """The action of each outcome."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def moving(self) -> Mask:
        """For each action, whether it may leave its world."""
        return marked(self.action[self.target != self.world[self.action]], len(self))

    @cached_property
    def firsts(self) -> Ints:
        """The actions of world w lie between `firsts[w]` and `firsts[w + 1]`."""
        return offsets(self.world, self.size)

    @cached_property
    def into(self) -> Adjacency:
        """From each world to the actions that may end there."""
        return Adjacency.of(self.target, self.action, self.size)

    def at(self, world: int) -> range:
        return range(self.firsts[world], self.firsts[world + 1])

    def outcomes(self, action: int) -> range:
        return range(self.starts[action], self.starts[action + 1])

    def may_end_in(self, worlds: Mask) -> Mask:
        """For each action, whether it may."""
        return marked(self.action[worlds[self.target]], len(self))

    def edges(self, chosen: Ints) -> tuple[Ints, Ints]:
        """The worlds and the targets of all outcomes of these actions."""
        outcomes = spans(self.starts, chosen)
        return self.world[self.action[outcomes]], self.target[outcomes]

    def steps_from(self, start: Mask, chosen: Ints) -> Ints:
        """The fewest of the chosen actions that may lead from a start to each world, or -1."""
        return Adjacency.of(*self.edges(chosen), self.size).distances(np.flatnonzero(start))

    def steps_to(self, end: Mask, chosen: Ints) -> Ints:
        """The fewest of the chosen actions that may lead from each world to an end, or -1."""
        sources, targets = self.edges(chosen)
        return Adjacency.of(targets, sources, self.size).distances(np.flatnonzero(end))


class Prospects(NamedTuple):
    policy: Ints
    """An action for each world, together sure to reach the goal; -1 at it and where none is."""
    doom: Ints
    """0 where some policy is sure to. Elsewhere a positive level: each allowed action either
    stays on that level or risks a lower one."""


def prospects(actions: Actions, goal: Mask, allowed: Mask) -> Prospects:
    """Finds where the allowed actions can reach the goal with probability 1."""
    steps = actions.steps_to(goal, np.flatnonzero(allowed))
    source = actions.world[actions.action]
    nearer = (steps[source] > 0) & (steps[actions.target] == steps[source] - 1)
    outcomes = np.flatnonzero(allowed[actions.action] & nearer)
    outcomes = outcomes[np.diff(source[outcomes], prepend=-1) > 0]  # the first of each world
    way, parent = np.full(actions.size, -1), np.full(actions.size, -1)
    way[source[outcomes]] = actions.action[outcomes]
    parent[source[outcomes]] = actions.target[outcomes]
    doom = (steps < 0).astype(np.int64)
    usable = allowed & ~actions.may_end_in(steps < 0)
    if not (risking := source[outcomes][~usable[actions.action[outcomes]]].tolist()):
        return Prospects(way, doom)
    forest, level = _Forest(actions, usable, steps >= 0, way, parent), 1
    while risking:
        level += 1
        lost = forest.reroute(risking)
        doom[lost] = level
        risking = forest.forbid(lost)
    return Prospects(np.where(doom > 0, -1, way), doom)


class _Forest:
    """A way to the goal from each attached world, by actions not yet known to be risky.

    Losing an action detaches only the worlds whose way used it. Searching afresh each time would
    be quadratic on a long chain that ends in a trap.
    """

    def __init__(
        self, actions: Actions, usable: Mask, attached: Mask, way: Ints, parent: Ints
    ) -> None:
        """Changes the arrays in place, through views that Python indexes quickly."""
        self.actions, self.world = actions, actions.world.data
        self.usable, self.attached = usable.data, attached.data
        self.way, self.parent = way.data, parent.data
        self.starts, self.into = actions.into.starts.data, actions.into.targets.data

    def forbid(self, lost: list[int]) -> list[int]:
        """Rules out the actions that risk a lost world, and gives the worlds that took them."""
        risking = []
        for target in lost:
            for action in self._entering(target):
                world = self.world[action]
                if self.usable[action] and self.attached[world] and self.way[world] == action:
                    risking.append(world)
                self.usable[action] = False
        return risking

    def reroute(self, orphans: list[int]) -> list[int]:
        """Finds new ways for these worlds and those behind them, and gives the ones left over."""
        attached = self.attached
        for world in orphans:
            attached[world] = False
        for target in orphans:
            for action in self._entering(target):
                if attached[world := self.world[action]] and self.parent[world] == target:
                    attached[world] = False
                    orphans.append(world)
        frontier = [world for world in orphans if self._adopt(world)]
        for target in frontier:
            for action in self._entering(target):
                if self.usable[action] and not attached[self.world[action]]:
                    self._attach(action, target)
                    frontier.append(self.world[action])
        return [world for world in orphans if not attached[world]]

    def _adopt(self, world: int) -> bool:
        starts, targets = self.actions.starts.data, self.actions.target.data
        for action in self.actions.at(world):
            if self.usable[action]:
                for target in targets[starts[action] : starts[action + 1]]:
                    if self.attached[target]:
                        self._attach(action, target)
                        return True
        return False

    def _attach(self, action: int, target: int) -> None:
        world = self.world[action]
        self.attached[world], self.way[world], self.parent[world] = True, action, target

    def _entering(self, world: int) -> Iterable[int]:
        check_time()
        return self.into[self.starts[world] : self.starts[world + 1]]
