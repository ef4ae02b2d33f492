"""Exact expected costs of a Markov chain, by removing its states one at a time.

FLINT has only dense matrices, whose time grows with the cube of the states however few the moves.
"""

import heapq
from collections.abc import Sequence

from flint import fmpq, fmpq_mat

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.worlds.refinement import MarkovChain, refined_costs

_FEW_STATES = 300  # up to here, elimination is quick even if it fills the matrix
_MOST_DENSE = 600
_CHEAP = 25  # a removal that adds at most so many moves beats a dense solver
_HOPELESS = 2_500


def exact_costs(chain: MarkovChain) -> list[fmpq]:
    elimination = _StateElimination(chain)
    elimination.remove_cheap(0)
    if elimination.left > _FEW_STATES and (solved := refined_costs(elimination.core())):
        return elimination.costs(solved)
    elimination.remove_cheap(_HOPELESS, _MOST_DENSE)
    if elimination.left > _MOST_DENSE:
        raise Undecided(f"the exact cost needs equations in {elimination.left:,} entangled worlds")
    elimination.remove_cheap(_CHEAP)
    core, size = elimination.core(), elimination.left
    matrix = fmpq_mat(size, size)
    for state, target, entry in core.entries():
        matrix[state, target] = entry
    return elimination.costs(matrix.solve(fmpq_mat(size, 1, core.cost)).entries())


class _StateElimination:
    """Changes the chain in place. The states that are left are its core."""

    def __init__(self, chain: MarkovChain) -> None:
        self._chain = chain
        self._entering: list[set[int]] = [set() for _ in chain.moves]
        for state, row in enumerate(chain.moves):
            for target in row:
                self._entering[target].add(state)
        self._queue = sorted((self._growth(state), state) for state in range(len(chain.moves)))
        self._removed: dict[int, fmpq] = {}
        """In order, each with its chance of not staying put."""

    @property
    def left(self) -> int:
        return len(self._chain.moves) - len(self._removed)

    def remove_cheap(self, most_growth: int, down_to: int = 0) -> None:
        queue = self._queue
        while self.left > down_to and queue[0][0] <= most_growth:
            growth, state = heapq.heappop(queue)
            if state not in self._removed and growth == self._growth(state):
                self._remove(state)

    def core(self) -> MarkovChain:
        chain, places = self._chain, {state: place for place, state in enumerate(self._core())}
        return MarkovChain(
            [{places[to]: chance for to, chance in chain.moves[state].items()} for state in places],
            [chain.ending[state] for state in places],
            [chain.cost[state] for state in places],
        )

    def costs(self, of_core: Sequence[fmpq]) -> list[fmpq]:
        """The expected costs of all states, given those of the core."""
        values = list(self._chain.cost)
        for state, value in zip(self._core(), of_core, strict=True):
            values[state] = value
        for state, leaving in reversed(self._removed.items()):
            check_time()
            total = values[state]
            for target, chance in self._chain.moves[state].items():
                total += chance * values[target]
            values[state] = total / leaving
        return values

    def _core(self) -> list[int]:
        return [state for state in range(len(self._chain.moves)) if state not in self._removed]

    def _growth(self, state: int) -> int:
        """About how many more moves there are once the state is removed."""
        leaving, entering = len(self._chain.moves[state]), len(self._entering[state])
        return (leaving - 1) * (entering - 1) if leaving and entering else -1

    def _remove(self, state: int) -> None:
        check_time()
        moves, ending, cost = self._chain.moves, self._chain.ending, self._chain.cost
        row, sources = moves[state], self._entering[state]
        self._removed[state] = leaving = sum(row.values(), ending[state])
        for target in row:
            self._entering[target].remove(state)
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
                    self._entering[target].add(source)
        for other in sources.union(row):
            heapq.heappush(self._queue, (self._growth(other), other))
