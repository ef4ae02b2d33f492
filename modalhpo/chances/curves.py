"""Exact functions of the chance q that one group satisfies the claim, and their extremes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

from flint import fmpq, fmpz_poly

from modalhpo.base.deadline import check_time
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, fraction

ONE, YES, NO = fmpz_poly([1]), fmpz_poly([0, 1]), fmpz_poly([1, -1])
_MOST_WORK = 2e7
"""The depth of a cell times the square of the degree."""


def polynomial(terms: Mapping[tuple[int, int], int]) -> Any:
    """The sum of weight * q ** wins * (1 - q) ** losses, from the weight of each tally."""
    rows: dict[int, Any] = {}
    for (wins, losses), weight in terms.items():
        rows.setdefault(losses, fmpz_poly())[wins] = weight
    total = fmpz_poly()
    for losses in range(max(rows, default=0), -1, -1):
        check_time()
        total = total * NO + rows.get(losses, 0)
    return total


class RationalFunction:
    """A quotient of polynomials in q, never negative. It is infinite where the lower one is 0."""

    def __init__(self, top: Any, bottom: Any = ONE) -> None:
        self._top, self._bottom = top, bottom
        self._degree = max(top.degree(), bottom.degree(), 1)
        self._trend = cache(self._trend_in)

    def at(self, chance: Fraction) -> Exact:
        q = fmpq(chance.numerator, chance.denominator)
        return fraction(self._top(q) / below) if (below := self._bottom(q)) else math.inf

    @property
    def direction(self) -> int | None:
        """1 if it is proved never to fall from q = 0 to 1, and -1 if never to rise."""
        return self._trend(0, 0)

    def over(self, chance: Interval, depth: int) -> Interval:
        """Cells are halved, `depth` times at most, until the slope keeps its sign in each."""
        low, high = chance.fractions
        points, values = {low, high}, list[Exact]()
        cells, depth = [(0, 0)] if low < high else [], min(depth, self._deepest)
        while cells:
            check_time()
            level, place = cells.pop()
            start, end = Fraction(place, 2**level), Fraction(place + 1, 2**level)
            if end <= low or high <= start or self._trend(level, place) is not None:
                continue
            if level < depth:
                cells += [(level + 1, 2 * place), (level + 1, 2 * place + 1)]
                points |= {middle} if low < (middle := (start + end) / 2) < high else set()
            else:
                values += self._mediants(level, place)
        values += map(self.at, points)
        return Interval(max(min(values), Fraction(0)), max(values))

    @property
    def _deepest(self) -> int:
        return int(_MOST_WORK / self._degree**2 / (1 if self._bottom == ONE else 4))

    @cached_property
    def _slope(self) -> Any:
        return self._top.derivative() * self._bottom - self._top * self._bottom.derivative()

    def _trend_in(self, level: int, place: int) -> int | None:
        weights = _bernstein(self._slope, max(self._slope.degree(), 0), level, place)
        return 1 if min(weights) >= 0 else -1 if max(weights) <= 0 else None

    def _mediants(self, level: int, place: int) -> list[Exact]:
        """A quotient of two sums with the same weights lies among the quotients of their terms."""
        sides = (_bernstein(side, self._degree, level, place) for side in (self._top, self._bottom))
        return [
            fraction(fmpq(top, bottom)) if bottom else math.copysign(math.inf, 1 if top > 0 else -1)
            for top, bottom in zip(*sides, strict=True)
            if top or bottom
        ]


def _bernstein(poly: Any, degree: int, level: int, place: int) -> list[Any]:
    """Its weights of x ** k * (1 - x) ** (degree - k), up to one positive factor, where x runs
    from 0 to 1 across the cell."""

    def padded(some: Any) -> list[Any]:
        return [*some.coeffs(), *[0] * (degree - some.degree())]

    scaled = fmpz_poly([c << level * (degree - k) for k, c in enumerate(poly.coeffs())])
    return padded(fmpz_poly(padded(scaled(YES + place))[::-1])(YES + 1))
