"""Columns of finite numbers of which few are distinct, as costs and probabilities are."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from modalhpo.logic.arrays import Floats, Ints, Mask, Numbers, Objects, classes, examples, objects
from modalhpo.logic.numbers import nearest_double


@dataclass(frozen=True, slots=True, eq=False)
class Rationals:
    """Row r has the number `distinct[codes[r]]`."""

    distinct: list[Fraction]
    codes: Ints

    @staticmethod
    def of(values: Iterable[Fraction]) -> Rationals:
        return Rationals(*coded(values))

    @staticmethod
    def quotients(tops: Ints, bottoms: Ints) -> Rationals:
        """Of integers that are not negative, over positive ones."""
        is_wide = max(tops.max(initial=0), bottoms.max(initial=0)) >= 2**31  # for keys of classes
        kinds = np.arange(len(tops)) if is_wide else classes([bottoms, tops], len(tops))
        rows = examples(kinds)
        return Rationals([*map(Fraction, tops[rows].tolist(), bottoms[rows].tolist())], kinds)

    def __getitem__(self, row: int | np.integer[Any]) -> Fraction:
        value: Fraction = self.distinct[self.codes[row]]
        return value

    def take(self, rows: Ints) -> Rationals:
        return Rationals(self.distinct, self.codes[rows])

    def positive(self) -> Mask:
        return np.array([value.numerator > 0 for value in self.distinct], np.bool_)[self.codes]

    def doubles(self) -> Floats:
        return np.array([*map(nearest_double, self.distinct)], np.float64)[self.codes]

    def numbers(self) -> Numbers:
        return Numbers.of(self.distinct).take(self.codes)

    def fractions(self) -> Objects:
        return objects(self.distinct)[self.codes]

    def flints(self) -> Objects:
        """FLINT's rationals are many times quicker than Python's."""
        from flint import fmpq  # slow to load

        return objects([fmpq(*value.as_integer_ratio()) for value in self.distinct])[self.codes]

    def unit(self, most: int) -> int | None:
        """The least common denominator, unless it is more than so much."""
        unit = 1
        for denominator in {value.denominator for value in self.distinct}:
            if (unit := math.lcm(unit, denominator)) > most:
                return None
        return unit

    def times(self, unit: int) -> list[int]:
        """The distinct numbers, made whole by a common denominator."""
        return [value.numerator * (unit // value.denominator) for value in self.distinct]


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
