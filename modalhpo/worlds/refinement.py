"""Exact expected costs of a tangled chain, where elimination would fill its matrix.

Doubles give some thirty bits of the solution at a time, against a residual kept in integers (Wan,
2006). Fractions are guessed from the bits, and count once they satisfy the equations exactly.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Objects, objects
from modalhpo.worlds.equations import CostEquations
from modalhpo.worlds.graphs import offsets

_DIGIT = 50  # bits of a correction that are kept
_LEAST_GAIN = 8
_MOST_BITS = 2**32  # of the whole solution


class MarkovChain(NamedTuple):
    """It is sure to end. A state's chance of staying put is whatever its row leaves over."""

    moves: list[dict[int, fmpq]]
    """The chances of moving to each other state."""
    ending: list[fmpq]
    """The chance of leaving the chain."""
    cost: list[fmpq]

    def entries(self) -> Iterator[tuple[int, int, fmpq]]:
        """Of the matrix that, times the expected costs, gives `cost`."""
        for state, row in enumerate(self.moves):
            yield state, state, sum(row.values(), self.ending[state])
            yield from ((state, target, -chance) for target, chance in row.items())


def refined_costs(chain: MarkovChain) -> list[fmpq] | None:
    """None if doubles make no headway, or the solution outgrows the memory."""
    system = _IntegerEquations(chain)
    # The corrections so far sum to the solution, but for the residual over 2^shift.
    residual, shift = system.right, 0
    corrections: list[tuple[Objects, int]] = []
    next_try, error = 3, None
    while residual.any():
        if (found := system.correction(residual)) is None:
            return None
        digits, power = found
        if error is not None and power - shift + _DIGIT > error - _LEAST_GAIN:
            return None
        error = power - shift + _DIGIT
        corrections.append((digits, power - shift))
        if power < 0:
            residual, shift, power = residual << -power, shift - power, 0
        residual = residual - (system.times(digits.astype(object)) << power)
        if shift * len(digits) > _MOST_BITS:
            return None
        if len(corrections) == next_try:
            next_try += 1 + next_try // 4
            if values := system.guessed(corrections, error):
                return values
    return system.guessed(corrections, None)


class _IntegerEquations:
    """The chain's equations over the integers. Their solution is `unit` times the costs."""

    def __init__(self, chain: MarkovChain) -> None:
        self.size = len(chain.moves)
        sources, targets, entries = zip(*chain.entries(), strict=True)
        scales, factors, chances = [1] * self.size, [], []
        for state, entry in zip(sources, entries, strict=True):
            scales[state] = math.lcm(scales[state], int(entry.q))
        for state, target, entry in zip(sources, targets, entries, strict=True):
            factors.append(int((entry * scales[state]).p))
            chances.append((target == state) - int(entry.p) / int(entry.q))
        self.targets, self.factors = np.array(targets), objects(factors)
        self.starts, self.scales = offsets(np.array(sources), self.size)[:-1], objects(scales)
        moves = np.array(sources), self.targets, np.array(chances)
        self.equations = CostEquations(self.size, *moves, mixes=True)
        right = [cost * scale for cost, scale in zip(chain.cost, scales, strict=True)]
        self.unit = math.lcm(*{int(cost.q) for cost in right})
        self.right = objects([int((cost * self.unit).p) for cost in right])

    def times(self, vector: Objects) -> Objects:
        product: Objects = np.add.reduceat(self.factors * vector[self.targets], self.starts)
        return product

    def correction(self, residual: Objects) -> tuple[Objects, int] | None:
        """Integers and a power of two whose product nearly solves for the residual."""
        power = max(residual.max(), -residual.min()).bit_length()
        scaled = (residual / (self.scales << power)).astype(np.float64)
        try:
            with np.errstate(all="ignore"):
                change = self.equations.solve(scaled, 1e-12)
        except np.linalg.LinAlgError:
            return None
        if not (change.any() and np.isfinite(change).all()):
            return None
        size = math.frexp(np.abs(change).max())[1]
        return np.rint(np.ldexp(change, _DIGIT - size)).astype(np.int64), power + size - _DIGIT

    def guessed(
        self, corrections: Sequence[tuple[Objects, int]], error: int | None
    ) -> list[fmpq] | None:
        """The costs, if fractions within 2^error of the corrections' sum solve the equations."""
        if not corrections:
            return [fmpq(0)] * self.size
        # Two states expose a hopeless guess at a small part of the price.
        for states in (slice(2), slice(None)):
            numbers, power = _total([(digits[states], power) for digits, power in corrections])
            numbers, shift = numbers << max(power, 0), max(-power, 0)
            denominator = 1 << shift if error is None else _denominator(numbers, shift, -error)
            if not denominator:
                return None
        common, half = fmpz(denominator), (1 << shift) >> 1
        tops = objects([(common * number + half) >> shift for number in numbers])
        if (self.times(tops) != self.right * denominator).any():
            return None
        return [_quotient(top, common * self.unit) for top in tops]


def _total(corrections: Sequence[tuple[Objects, int]]) -> tuple[Objects, int]:
    """Summed in halves, which keeps most of the integers short."""
    check_time()
    if len(corrections) == 1:
        return corrections[0][0].astype(object), corrections[0][1]
    half = len(corrections) // 2
    (upper, high), (lower, low) = _total(corrections[:half]), _total(corrections[half:])
    return (upper << high - low) + lower, low


def _denominator(numbers: Objects, shift: int, bits: int) -> int:
    """A common denominator for the numbers over 2^shift; 0 if so many correct bits are too few."""
    if not 4 <= bits <= shift:
        return 0
    common, most, one = 1, 1 << bits // 2 - 2, 1 << shift
    for number in numbers:
        check_time()
        rest = int(fmpz(number) * common) & one - 1
        if min(rest, one - rest) > common << shift - bits:
            near = Fraction(rest, one).limit_denominator(most // common)
            if abs(near.numerator * one - rest * near.denominator) > (
                common * near.denominator << shift - bits
            ):
                return 0
            common *= near.denominator
    return common


def _quotient(top: fmpz, bottom: fmpz) -> fmpq:
    check_time()
    return fmpq(top, bottom)
