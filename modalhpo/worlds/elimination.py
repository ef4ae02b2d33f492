"""Exact expected costs of a Markov chain, by removing its states one at a time.

FLINT has only dense matrices, whose time grows with the cube of the states however few the moves.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided

_CHEAP = 25  # a removal that adds at most so many moves beats a dense solver
_HOPELESS = 2_500


@dataclass(frozen=True, slots=True)
class Chain:
    """It is sure to end. A state's chance of staying put is whatever its row leaves over."""

    moves: list[dict[int, Any]]
    """The chances of moving to each other state."""
    ending: list[Any]
    """The chance of leaving the chain."""
    cost: list[Any]

    def __len__(self) -> int:
        return len(self.moves)

    def matrix(self) -> list[list[Any]]:
        """Times the expected costs, it gives `cost`."""
        matrix: list[list[Any]] = [[0] * len(self) for _ in self.moves]
        for state, (row, line) in enumerate(zip(self.moves, matrix, strict=True)):
            line[state] = sum(row.values(), self.ending[state])
            for target, chance in row.items():
                line[target] = -chance
        return matrix


class Elimination:
    """Changes the chain in place. The states that are left are its core."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._entering: list[set[int]] = [set() for _ in chain.moves]
        for state, row in enumerate(chain.moves):
            for target in row:
                self._entering[target].add(state)
        self._queue = sorted((self._growth(state), state) for state in range(len(chain)))
        self._removed: dict[int, Any] = {}
        """In order, each with its chance of not staying put."""

    @property
    def left(self) -> int:
        return len(self._chain) - len(self._removed)

    def remove_cheap(self, most_growth: int, down_to: int = 0) -> None:
        queue = self._queue
        while self.left > down_to and queue[0][0] <= most_growth:
            growth, state = heapq.heappop(queue)
            if state not in self._removed and growth == self._growth(state):
                self._remove(state)

    def shrink(self, most: int) -> None:
        """Leaves a core of at most so many states, for a dense solver."""
        self.remove_cheap(_HOPELESS, most)
        if self.left > most:
            raise Undecided(f"the exact cost needs equations in {self.left:,} entangled worlds")
        self.remove_cheap(_CHEAP)

    def core(self) -> Chain:
        chain, places = self._chain, {state: place for place, state in enumerate(self._core())}
        return Chain(
            [{places[to]: chance for to, chance in chain.moves[state].items()} for state in places],
            [chain.ending[state] for state in places],
            [chain.cost[state] for state in places],
        )

    def costs(self, of_core: Sequence[Any]) -> list[Any]:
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
        return [state for state in range(len(self._chain)) if state not in self._removed]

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
