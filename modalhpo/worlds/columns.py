"""The values of worlds as columns."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from modalhpo.language.theory import Value
from modalhpo.logic.arrays import Column, Labels, Numbers
from modalhpo.logic.numbers import nearest_double
from modalhpo.worlds.rationals import coded


def are_flags(given: Mapping[int, Value]) -> bool:
    return all(isinstance(value, bool) for value in given.values())


def column_of(given: Mapping[int, Value], size: int) -> Column:
    """Where a world gives nothing, a flag is false and any other value is missing."""
    worlds, values = np.array(list(given), dtype=np.int64), list(given.values())
    if are_flags(given):
        flags = np.zeros(size)
        flags[worlds] = values
        return Numbers.logged(flags)
    places = np.full(size, -1)
    if not any(isinstance(value, str) for value in values):
        distinct, places[worlds] = coded(values)
        numbers = [Fraction(value) if isinstance(value, bool) else value for value in distinct]
        return Numbers.of([*numbers, None]).take(places)
    words = [_word(value) for value in values]
    codes = {word: code for code, word in enumerate(sorted(set(words)))}
    places[worlds] = [codes[word] for word in words]
    return Labels(places, tuple(codes))


def _word(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return repr(nearest_double(value)).removesuffix(".0")
