"""Approximate expected costs of a Markov chain that mixes quickly, however tangled it is."""

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Floats, Ints

_MOST_STEPS = 250


class Iteration:
    """Solves x = cost + Px by BiCGSTAB (van der Vorst, 1992). The target `size` ends the chain."""

    def __init__(self, size: int, source: Ints, target: Ints, chance: Floats) -> None:
        self._size, self._source, self._target, self._chance = size, source, target, chance
        self._padded = np.zeros(size + 1)
        # A fixed vector without structure, on which the method is unlikely to break down.
        self._shadow = np.cos(np.arange(size) ** 2.0)

    def polished(self, cost: Floats, guess: Floats, tolerance: float) -> Floats | None:
        """A solution that misses no equation by more than the tolerance, relative to its value."""
        values = guess
        for _ in range(5):
            residual = cost - self._apply(values)
            if (np.abs(residual) <= tolerance * np.abs(values)).all():
                return values
            change = self.solve(residual, 1e-9, tolerance * np.abs(values).min() / 4)
            if change is None:
                break
            values = values + change
        return None

    def solve(self, cost: Floats, relative: float, absolute: float = 0.0) -> Floats | None:
        """None if the residual does not soon fall below either bound."""
        enough = max(relative**2 * (cost @ cost), absolute**2)
        values, residual, direction = np.zeros(self._size), cost, cost
        rho = self._shadow @ residual
        for _ in range(_MOST_STEPS):
            check_time()
            moved = self._apply(direction)
            alpha = rho / (self._shadow @ moved)
            half = residual - alpha * moved
            turned = self._apply(half)
            omega = (turned @ half) / ((turned @ turned) or 1.0)
            values += alpha * direction + omega * half
            residual = half - omega * turned
            if not residual @ residual > enough:
                return values if np.isfinite(values).all() else None
            rho, previous = self._shadow @ residual, rho
            direction = residual + (rho / previous) * (alpha / omega) * (direction - omega * moved)
        return None

    def _apply(self, vector: Floats) -> Floats:
        self._padded[:-1] = vector
        terms = self._chance * self._padded.take(self._target)
        return vector - np.bincount(self._source, terms, self._size)
