"""Columns of finite numbers of which few are distinct, as costs and probabilities are."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import starmap
from typing import Any

import numpy as np

from modalhpo.logic.arrays import Floats, Ints, Mask, Numbers, Objects, classes, examples, objects


@dataclass(frozen=True, slots=True, eq=False)
class Rationals:
    """Row r has the number `ratios[codes[r]]`: a numerator and a denominator, in lowest terms."""

    ratios: list[tuple[int, int]]
    codes: Ints

    @staticmethod
    def of(values: Iterable[Fraction]) -> Rationals:
        """Equal numbers get equal codes."""
        codes: dict[tuple[int, int], int] = {}
        rows = [codes.setdefault(value.as_integer_ratio(), len(codes)) for value in values]
        return Rationals([*codes], np.array(rows, np.int64))

    @staticmethod
    def quotients(tops: Ints, bottoms: Ints) -> Rationals:
        """Of integers that are not negative, over positive ones."""
        is_wide = max(tops.max(initial=0), bottoms.max(initial=0)) >= 2**31  # for keys of classes
        kinds = np.arange(len(tops)) if is_wide else classes([bottoms, tops], len(tops))
        terms = np.array([tops, bottoms])[:, examples(kinds)]
        return Rationals([*zip(*(terms // np.gcd(*terms)).tolist(), strict=True)], kinds)

    def __getitem__(self, row: int | np.integer[Any]) -> Fraction:
        return Fraction(*self.ratios[self.codes[row]])

    def take(self, rows: Ints) -> Rationals:
        return Rationals(self.ratios, self.codes[rows])

    def positive(self) -> Mask:
        return np.array([top > 0 for top, _ in self.ratios], np.bool_)[self.codes]

    def doubles(self) -> Floats:
        """The nearest, or infinity for those that are near its range or beyond."""
        near = [top / bottom if top >> 1000 < bottom else math.inf for top, bottom in self.ratios]
        return np.array(near, np.float64)[self.codes]

    def numbers(self) -> Numbers:
        return Numbers.of([*starmap(Fraction, self.ratios)]).take(self.codes)

    def fractions(self) -> Objects:
        return objects([*starmap(Fraction, self.ratios)])[self.codes]

    def flints(self) -> Objects:
        """FLINT's rationals are many times quicker than Python's."""
        from flint import fmpq  # slow to load

        return objects([*starmap(fmpq, self.ratios)])[self.codes]

    def unit(self, most: int) -> int | None:
        """The least common denominator, unless it is more than so much."""
        unit = 1
        for _, bottom in self.ratios:
            if (unit := math.lcm(unit, bottom)) > most:
                return None
        return unit

    def times(self, unit: int) -> list[int]:
        """The ratios, made whole by a common denominator."""
        return [top * (unit // bottom) for top, bottom in self.ratios]


def coded(values: Iterable[Any]) -> tuple[list[Any], Ints]:
    """The distinct values, and each one's place among them."""
    values, places = list(values), dict[object, int]()
    # Hashing a fraction takes a modular inverse, and comparing it with a double is not meant.
    keys = (
        value.as_integer_ratio()
        if type(value) is Fraction
        else (type(value), value if type(value) in (int, float) else id(value))
        for value in values
    )
    codes = np.array([places.setdefault(key, len(places)) for key in keys], np.int64)
    return [values[row] for row in examples(codes).tolist()], codes
