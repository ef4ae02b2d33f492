"""Costed random actions, and which of them are sure to reach a goal."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modalhpo.deadline import check_time
from modalhpo.logic.arrays import Ints, Mask, Numbers
from modalhpo.worlds.graphs import Graph, offsets, spans


@dataclass(frozen=True, eq=False)
class Actions:
    """Sorted by world. The outcomes of action a lie between `starts[a]` and `starts[a + 1]`."""

    size: int
    """The number of worlds."""
    world: Ints
    cost: Numbers
    starts: Ints
    target: Ints
    probability: Numbers
    """Positive, and summing to 1 for each action."""

    @staticmethod
    def of(
        size: int, world: Ints, cost: Numbers, action: Ints, target: Ints, probability: Numbers
    ) -> Actions:
        """From a table of actions and one of outcomes, in any order."""
        order = np.argsort(world, kind="stable")
        possible = np.flatnonzero(probability.high > 0)
        action = np.argsort(order)[action[possible]]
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

    def __len__(self) -> int:
        return len(self.world)

    @cached_property
    def action(self) -> Ints:
        """The action of each outcome."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def firsts(self) -> Ints:
        """The actions of world w lie between `firsts[w]` and `firsts[w + 1]`."""
        return offsets(self.world, self.size)

    @cached_property
    def into(self) -> Graph:
        """From each world to the actions that may end there."""
        return Graph.of(self.target, self.action, self.size)

    def at(self, world: int) -> range:
        return range(self.firsts[world], self.firsts[world + 1])

    def outcomes(self, action: int) -> range:
        return range(self.starts[action], self.starts[action + 1])

    def may_end_in(self, worlds: Mask) -> Mask:
        """For each action, whether it may."""
        return np.bincount(self.action[worlds[self.target]], minlength=len(self)) > 0

    def edges(self, chosen: Ints) -> tuple[Ints, Ints]:
        """The worlds and the targets of all outcomes of these actions."""
        outcomes = spans(self.starts, chosen)
        return self.world[self.action[outcomes]], self.target[outcomes]

    def steps_from(self, start: Mask, chosen: Ints) -> Ints:
        """The fewest of the chosen actions that may lead from a start to each world, or -1."""
        return Graph.of(*self.edges(chosen), self.size).distances(np.flatnonzero(start))

    def steps_to(self, end: Mask, chosen: Ints) -> Ints:
        """The fewest of the chosen actions that may lead from each world to an end, or -1."""
        sources, targets = self.edges(chosen)
        return Graph.of(targets, sources, self.size).distances(np.flatnonzero(end))


class Prospects(NamedTuple):
    policy: Ints
    """An action for each world, together sure to reach the goal; -1 at it and where none is."""
    doom: Ints
    """0 where some policy is sure to. Elsewhere a positive level: each allowed action either
    stays on that level or risks a lower one."""


def prospects(actions: Actions, goal: Mask, allowed: Mask) -> Prospects:
    """Finds where the allowed actions can reach the goal with probability 1."""
    forest = _Forest(actions, goal, allowed)
    forest.grow(np.flatnonzero(goal).tolist())
    doom = np.zeros(actions.size, dtype=np.int64)
    lost = [world for world, attached in enumerate(forest.attached) if not attached]
    level = 0
    while lost:
        check_time()
        level += 1
        doom[lost] = level
        orphans = forest.forbid(lost)
        forest.grow([world for world in orphans if forest.adopt(world)])
        lost = [world for world in orphans if not forest.attached[world]]
    return Prospects(np.where(doom > 0, -1, np.array(forest.way, dtype=np.int64)), doom)


class _Forest:
    """A way to the goal from each attached world, by actions not yet known to be risky.

    Losing an action detaches only the worlds whose way used it. Searching afresh each time would
    be quadratic on a long chain that ends in a trap.
    """

    def __init__(self, actions: Actions, goal: Mask, allowed: Mask) -> None:
        self.actions = actions
        self.starts, self.entering = actions.into.starts.data, actions.into.targets.data
        self.world = actions.world.data
        self.usable: list[bool] = allowed.tolist()
        self.attached: list[bool] = goal.tolist()
        self.way = [-1] * actions.size
        self.parent = [-1] * actions.size

    def grow(self, frontier: list[int]) -> None:
        starts, usable, attached = self.starts, self.usable, self.attached
        for target in frontier:
            check_time()
            for action in self.entering[starts[target] : starts[target + 1]]:
                if usable[action] and not attached[world := self.world[action]]:
                    attached[world], self.way[world], self.parent[world] = True, action, target
                    frontier.append(world)

    def forbid(self, lost: list[int]) -> list[int]:
        """Rules out the actions that risk a lost world, and gives the worlds that this detaches."""
        starts, attached, orphans = self.starts, self.attached, []
        for target in lost:
            for action in self.entering[starts[target] : starts[target + 1]]:
                self.usable[action] = False
                if attached[world := self.world[action]] and self.way[world] == action:
                    attached[world] = False
                    orphans.append(world)
        for target in orphans:
            for action in self.entering[starts[target] : starts[target + 1]]:
                if attached[world := self.world[action]] and self.parent[world] == target:
                    attached[world] = False
                    orphans.append(world)
        return orphans

    def adopt(self, world: int) -> bool:
        starts, targets = self.actions.starts.data, self.actions.target.data
        for action in self.actions.at(world):
            if self.usable[action]:
                for target in targets[starts[action] : starts[action + 1]]:
                    if self.attached[target]:
                        self.attached[world] = True
                        self.way[world], self.parent[world] = action, target
                        return True
        return False
