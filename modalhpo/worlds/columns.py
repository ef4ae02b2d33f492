"""The values of worlds as columns."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from modalhpo.language.theory import Value
from modalhpo.logic.arrays import Column, Ints, Labels, Numbers, Objects, classes, examples, objects
from modalhpo.logic.numbers import Exact, nearest_double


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
    numbers = [value for value in values if not isinstance(value, str)]
    if len(numbers) == len(values):
        places[worlds] = np.arange(len(values))
        return numbers_of([*numbers, None]).take(places)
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


def numbers_of(values: Sequence[Exact | bool | None]) -> Numbers:
    """Like `Numbers.of`, but quick when few of the values are distinct."""
    found, places = distinct(objects(values))
    return Numbers.of([Fraction(x) if isinstance(x, int) else x for x in found]).take(places)


def distinct(values: Objects) -> tuple[Objects, Ints]:
    """Equal numbers are mostly one object, and identity is far cheaper to test than equality."""
    places = np.unique(np.fromiter(map(id, values), np.int64), return_inverse=True)[1]
    return values[examples(places)], places


def quotients(tops: Ints, bottoms: Ints) -> Numbers:
    """Of integers that are not negative. Missing where the bottom is 0."""
    if len(tops) and max(tops.max(), bottoms.max()) >= 2**31:  # too wide for keys of classes
        kinds = np.arange(len(tops))
    else:
        kinds = classes([bottoms, tops], len(tops))
    rows = examples(kinds)
    pairs = zip(tops[rows].tolist(), bottoms[rows].tolist(), strict=True)
    distinct = Numbers.of([Fraction(top, bottom) if bottom else None for top, bottom in pairs])
    return distinct.take(kinds)
