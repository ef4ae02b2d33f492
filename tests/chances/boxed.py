"""Every box of a small table, by brute force."""

import itertools
from fractions import Fraction

from hypothesis import strategies as st

from modalhpo.chances.searches import Pool
from tests import reference

PARAMS = ("lr", "decay", "schedule")


def trials(methods="JK", most=5):
    """Rows with a numeric parameter, and a numeric and a categorical one that may be unset."""

    def extended(rows):
        extra = st.fixed_dictionaries(
            {
                "decay": st.sampled_from([None, Fraction(1), Fraction(2), Fraction(3)]),
                "schedule": st.sampled_from([None, "cosine", "flat", "step"]),
            }
        )
        extras = st.lists(extra, min_size=len(rows), max_size=len(rows))
        return extras.map(lambda extras: [r | e for r, e in zip(rows, extras, strict=True)])

    return reference.trials(methods, most).flatmap(extended)


def pools_of(table):
    return [Pool.of(table, method, table.rows_of(method)) for method in table.method.names]


def inside(row, box):
    def allows(limit, value):
        return value in limit if isinstance(limit, frozenset) else limit[0] <= value <= limit[1]

    return all(row[name] is None or allows(limit, row[name]) for name, limit in box.items())


def boxes(rows, params=PARAMS):
    """Each set of rows that some box keeps, as a tuple of zeros and ones."""
    found = {(1,) * len(rows)}
    for name in params:
        values = sorted({row[name] for row in rows} - {None})
        if any(isinstance(value, str) for value in values):
            sizes = range(len(values) + 1)
            limits = [frozenset(c) for n in sizes for c in itertools.combinations(values, n)]
        else:
            limits = [frozenset(), *itertools.combinations_with_replacement(values, 2)]
        cuts = {tuple(inside(row, {name: limit}) for row in rows) for limit in limits}
        found = {tuple(map(min, kept, map(int, cut))) for kept in found for cut in cuts}
    return sorted(kept for kept in found if any(kept))
