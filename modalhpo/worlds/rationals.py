"""Columns of numbers as FLINT's rationals, which are many times quicker than Python's."""

import math

import numpy as np
from flint import fmpq

from modalhpo.logic.arrays import Ints, Numbers, Objects, examples, objects


def rationals(numbers: Numbers) -> Objects:
    """The numbers are finite."""
    values, places = _distinct(numbers)
    return objects([fmpq(value.numerator, value.denominator) for value in values])[places]


def summable(numbers: Numbers) -> tuple[Objects, int]:
    """Finite numbers times a unit, and that unit: as machine integers if no sum can overflow."""
    values, places = _distinct(numbers)
    unit, most = 1, 2**62 // (len(numbers) + 1)
    for value in values:
        unit = math.lcm(unit, value.denominator)
        if unit > most:
            break
    if unit * max([1, *map(abs, values)]) > most:
        return rationals(numbers), 1
    return np.array([int(value * unit) for value in values], dtype=np.int64)[places], unit


def _distinct(numbers: Numbers) -> tuple[Objects, Ints]:
    """Equal numbers are mostly one object, and identity is far cheaper to test than equality."""
    values = numbers.exact(np.arange(len(numbers)))
    places = np.unique(np.fromiter(map(id, values), np.int64), return_inverse=True)[1]
    return values[examples(places)], places
