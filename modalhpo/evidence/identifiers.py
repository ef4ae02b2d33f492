"""Parameters that set nothing: seeds, folds, run names and output folders.

Among the parameters, these pass reruns of one configuration off as new configurations.
"""

from collections.abc import Mapping

import numpy as np

from modalhpo.evidence import names
from modalhpo.evidence.surprise import between_kinds, centred_ranks, chi_square_tail
from modalhpo.logic.arrays import Column, Ints, Labels, classes, count_distinct, distinct
from modalhpo.logs.trials import TrialTable

_FEWEST_VALUES = 4
_HUGE = 1e6
_EFFECT_LEVEL = 0.001
_BINS = 6


def identifiers(table: TrialTable, rows: Ints) -> list[str]:
    """Of one method's trials: by their names, or else by their values."""
    params = table.params or {}
    found = [name for name in params if names.is_seed(name) or names.is_run(name)]
    rest = [name for name in params if name not in found]
    # Two columns of different real numbers leave no repeats, whichever is dropped.
    if sum(_is_continuous(params[name].take(rows[:: len(rows) // 200 + 1])) for name in rest) > 1:
        return found
    columns = {name: params[name].take(rows) for name in rest}
    ranks = {name: column.ranks() for name, column in columns.items()}
    sizes = {name: count_distinct(r) for name, r in ranks.items()}
    varying = [name for name in columns if sizes[name] >= _FEWEST_VALUES]
    unique = [name for name in varying if sizes[name] >= 0.9 * len(rows)]
    labels = [name for name in unique if isinstance(columns[name], Labels)]
    if all(sizes[name] == 1 or name in labels for name in columns):
        labels = []  # then such names are all that tells configurations apart
    found += [
        name for name in varying if name in labels or (name in unique and names.is_place(name))
    ]
    ranks = {name: own for name, own in ranks.items() if name not in found}
    scores = table.rank[rows]
    return found + [
        name
        for name in varying
        if name in ranks and _repeats_the_rest(name, columns[name], ranks, scores, name in unique)
    ]


def _is_continuous(column: Column) -> bool:
    if isinstance(column, Labels):
        return False
    values = column.low
    return bool(
        len(distinct(values[np.isfinite(values) & (values != values.round())])) > 0.9 * len(values)
    )


def _repeats_the_rest(
    name: str, column: Column, ranks: Mapping[str, Ints], scores: Ints, unique: bool
) -> bool:
    """Whether the other parameters are repeated on purpose, and this one changes nothing."""
    if isinstance(column, Labels) or column.missing.any():
        return False
    rest = classes([own for other, own in ranks.items() if other != name], len(column))
    sizes, whole = np.bincount(rest), bool((column.low == column.low.round()).all())
    if np.median(sizes) < _FEWEST_VALUES:
        return False
    huge = unique and np.median(column.low) >= _HUGE
    even = len(sizes) > 1 and sizes.min() >= 0.9 * sizes.max()
    once_each = whole and count_distinct(rest, ranks[name]) == len(column)
    if not (huge or (even and (unique or once_each))):
        return False
    gains = centred_ranks(scores)
    gains -= (np.bincount(rest, gains) / sizes)[rest]
    bins = ((centred_ranks(ranks[name]) + 0.5) * _BINS).astype(np.int64)
    return chi_square_tail(*between_kinds(bins, gains)) > _EFFECT_LEVEL
