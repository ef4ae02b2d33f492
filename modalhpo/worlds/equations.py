"""Expected costs of a Markov chain, in doubles. They are guesses, which callers must test."""

from functools import cached_property
from typing import Any

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Floats, Ints

_MOST_DENSE = 300  # up to here, solving takes less time than loading SciPy
_MOST_STEPS = 250
_MOST_FILL = 100  # entries of the factors, for each of the matrix


class CostEquations:
    """x = cost + Px, where the target `size` ends the chain.

    Plain iteration suits a tangle, which mixes quickly. Long paths need the matrix's LU factors.
    """

    def __init__(self, size: int, source: Ints, target: Ints, chance: Floats, mixes: bool) -> None:
        states, staying = np.arange(size), target < size
        places = np.r_[states, source[staying]], np.r_[states, target[staying]]
        entries = np.r_[np.ones(size), -chance[staying]]
        self.mixes = mixes
        self._matrix: Any
        if size <= _MOST_DENSE:
            self._matrix = np.zeros((size, size))
            np.add.at(self._matrix, places, entries)
        else:
            from scipy.sparse import csr_array

            self._matrix = csr_array((entries, places), (size, size))

    def polished(self, cost: Floats, guess: Floats, tolerance: float) -> Floats:
        """It tries to miss no equation by more than the tolerance, relative to its value."""
        values = guess
        for _ in range(5):
            residual = cost - self._matrix @ values
            if (np.abs(residual) <= tolerance * np.abs(values)).all():
                break
            values = values + self.solve(residual, 1e-9)
        return values

    def solve(self, cost: Floats, tolerance: float) -> Floats:
        """Raises `LinAlgError` if doubles make no headway."""
        if isinstance(self._matrix, np.ndarray):
            return np.linalg.solve(self._matrix, cost).astype(np.float64)
        from scipy.sparse.linalg import bicgstab

        scale = np.abs(cost).max() or 1.0  # SciPy takes small numbers for a breakdown
        while True:
            values, failure = bicgstab(
                self._matrix,
                cost / scale,
                # From zero, the method breaks down on costs with much structure.
                x0=np.cos(np.arange(len(cost)) ** 2.0),
                rtol=tolerance,
                maxiter=_MOST_STEPS,
                M=None if self.mixes else self._inverse,
                callback=lambda _: check_time(),
            )
            if not failure and np.isfinite(values).all():
                solution: Floats = values * scale
                return solution
            if not self.mixes:
                raise np.linalg.LinAlgError
            self.mixes = False

    @cached_property
    def _inverse(self) -> Any:
        from scipy.sparse.linalg import LinearOperator, spilu

        try:
            factors = spilu(self._matrix.tocsc(), 0, _MOST_FILL, diag_pivot_thresh=0)
        except RuntimeError:  # singular, in doubles
            raise np.linalg.LinAlgError from None
        return LinearOperator(self._matrix.shape, factors.solve, dtype=np.float64)
