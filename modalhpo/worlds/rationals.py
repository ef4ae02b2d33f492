"""Columns of numbers as FLINT's rationals, which are many times quicker than Python's."""

import math

import numpy as np
from flint import fmpq

from modalhpo.logic.arrays import Numbers, Objects, objects
from modalhpo.worlds.columns import distinct


def rationals(numbers: Numbers) -> Objects:
    """The numbers are finite."""
    values, places = distinct(numbers.exact())
    return objects([fmpq(value.numerator, value.denominator) for value in values])[places]


def summable(numbers: Numbers) -> tuple[Objects, int]:
    """Finite numbers times a unit, and that unit: as machine integers if no sum can overflow."""
    values, places = distinct(numbers.exact())
    unit, most = 1, 2**62 // (len(numbers) + 1)
    for value in values:
        unit = math.lcm(unit, value.denominator)
        if unit > most:
            break
    if unit * max([1, *map(abs, values)]) > most:
        return rationals(numbers), 1
    return np.array([int(value * unit) for value in values], dtype=np.int64)[places], unit
