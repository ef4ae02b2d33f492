"""Expected costs of a Markov chain, by removing its states one at a time.

The same steps serve doubles and exact rationals. They never subtract, so doubles stay accurate.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from modalhpo.deadline import check_time
from modalhpo.errors import Undecided

_CHEAP = 32  # a removal that adds at most so many moves beats the dense solver
_HOPELESS = 2_500


@dataclass(frozen=True, slots=True)
class Chain:
    """It is sure to end. A state's chance of staying put is whatever its row leaves over."""

    moves: list[dict[int, Any]]
    """The chances of moving to each other state."""
    ending: list[Any]
    """The chance of leaving the chain."""
    cost: list[Any]


def expected_costs(
    chain: Chain, solve: Callable[[list[list[Any]], list[Any]], list[Any]], most_dense: int
) -> list[Any]:
    """Uses the chain up. A tangled core of at most `most_dense` states goes to `solve`."""
    moves, ending, cost = chain.moves, chain.ending, chain.cost
    entering: list[set[int]] = [set() for _ in moves]
    for state, row in enumerate(moves):
        for target in row:
            entering[target].add(state)
    queue = [(len(row) * len(entering[state]), state) for state, row in enumerate(moves)]
    heapq.heapify(queue)
    removed: dict[int, Any] = {}
    while queue:
        work, state = heapq.heappop(queue)
        if state in removed:
            continue
        row, sources = moves[state], entering[state]
        if len(row) * len(sources) > work:
            heapq.heappush(queue, (len(row) * len(sources), state))
            continue
        if work > _CHEAP and len(moves) - len(removed) <= most_dense:
            break
        if work > _HOPELESS:
            tangled = len(moves) - len(removed)
            raise Undecided(f"the exact cost needs equations in {tangled:,} entangled worlds")
        check_time()
        removed[state] = leaving = sum(row.values(), ending[state])
        for target in row:
            entering[target].remove(state)
        for source in sources:
            theirs = moves[source]
            share = theirs.pop(state) / leaving
            ending[source] += share * ending[state]
            cost[source] += share * cost[state]
            for target, chance in row.items():
                if target in theirs:
                    theirs[target] += share * chance
                elif target != source:
                    theirs[target] = share * chance
                    entering[target].add(source)
        for other in (*row, *sources):
            if (less := len(moves[other]) * len(entering[other])) <= work:
                heapq.heappush(queue, (less, other))
    values = list(cost)
    if core := [state for state in range(len(moves)) if state not in removed]:
        solved = solve(_matrix(chain, core), [cost[state] for state in core])
        for state, value in zip(core, solved, strict=True):
            values[state] = value
    for state, leaving in reversed(removed.items()):
        check_time()
        total = cost[state]
        for target, chance in moves[state].items():
            total += chance * values[target]
        values[state] = total / leaving
    return values


def _matrix(chain: Chain, core: list[int]) -> list[list[Any]]:
    places = {state: place for place, state in enumerate(core)}
    matrix: list[list[Any]] = [[0] * len(core) for _ in core]
    for state, line in zip(core, matrix, strict=True):
        line[places[state]] = sum(chain.moves[state].values(), chain.ending[state])
        for target, chance in chain.moves[state].items():
            line[places[target]] = -chance
    return matrix
