"""Bounds on costs where worlds reach each other for free.

Such worlds cost exactly the same, which leaves bounds in doubles no room for rounding. So each
set of them is merged into one world first.
"""

import numpy as np

from modalhpo.logic.arrays import Ints, Mask
from modalhpo.worlds.actions import Actions, prospects
from modalhpo.worlds.enclosures import Enclosure, enclose
from modalhpo.worlds.graphs import Adjacency, components, marked

_ROUNDS = 30  # each takes a pass over the free actions, and a long chain could need one a world


def enclose_merged(actions: Actions, useful: Mask, policy: Ints) -> Enclosure | None:
    """Like `enclose`. None also if there is nothing to merge."""
    leader, inner = _loops(actions, useful & ~actions.cost.positive())
    if not inner.any():
        return None
    # Actions.of sorts by world, and `order` says where each action came from.
    order = np.argsort(leader[actions.world], kind="stable")
    merged = Actions.of(
        actions.size,
        leader[actions.world],
        actions.cost,
        actions.action,
        leader[actions.target],
        actions.probability,
    )
    outer, finished = (useful & ~inner)[order], ~marked(actions.world[useful], actions.size)
    found = enclose(merged, outer, prospects(merged, finished, outer).policy)
    if found is None:
        return None
    # One world of each set takes the way out, and the others go there for free.
    exits = order[found.policy[found.policy >= 0]]
    inside = prospects(actions, marked(actions.world[exits], actions.size), inner).policy
    policy = np.where(finished, policy, inside)
    policy[actions.world[exits]] = exits
    contenders = inner | marked(order[found.contenders], len(actions))
    return Enclosure(found.low[leader], found.high[leader], policy, contenders)


def _loops(actions: Actions, free: Mask) -> tuple[Ints, Mask]:
    """For each world the leader of its set, and the free actions that stay within a set."""
    for _ in range(_ROUNDS):
        sources, targets = actions.edges(np.flatnonzero(free))
        graph, leader = Adjacency.of(sources, targets, actions.size), np.arange(actions.size)
        for part in components(sources.tolist(), graph.successors):
            leader[part] = part[0]
        leaving = leader[actions.target] != leader[actions.world[actions.action]]
        staying = free & ~marked(actions.action[leaving], len(actions))
        if (staying == free).all():
            return leader, free
        free = staying
    return np.arange(actions.size), np.zeros_like(free)
