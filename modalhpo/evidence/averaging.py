"""Tables with one row for a set of trials: a configuration's mean, or a study's best."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Span
from modalhpo.base.text import counted
from modalhpo.chances.searches import ROUNDING
from modalhpo.logic.arrays import (
    Column,
    Floats,
    Ints,
    Labels,
    Numbers,
    Objects,
    above,
    below,
    classes,
    objects,
)
from modalhpo.logic.numbers import Exact
from modalhpo.logic.steps import Step
from modalhpo.logs.trials import Origin, TrialTable

_TINIEST = 5e-324


class _Sets:
    """The rows, gathered by a class numbered from 0."""

    def __init__(self, of_row: Ints) -> None:
        self.rows = np.argsort(of_row, kind="stable")
        self.sizes = np.bincount(of_row)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.first = self.rows[self.starts]

    def reduce(self, how: np.ufunc, values: Floats | Ints) -> Objects:
        with np.errstate(all="ignore"):
            return how.reduceat(values[self.rows], self.starts)

    def mean(self, numbers: Numbers) -> Numbers:
        """Missing where a member is, or where infinities of both signs meet."""
        least, most = self.reduce(np.minimum, numbers.low), self.reduce(np.maximum, numbers.high)
        with np.errstate(all="ignore"):
            # Each of n decimals, n - 1 additions and one division errs by at most half a
            # ROUNDING of the largest member, or half the least double.
            slack = (self.sizes + 2) * ROUNDING * np.maximum(abs(least), abs(most)) + 2 * _TINIEST
            low = below(self.reduce(np.add, numbers.low) / self.sizes - slack)
            high = above(self.reduce(np.add, numbers.high) / self.sizes + slack)
        sure = np.isfinite(low) & np.isfinite(high)
        low = np.where(sure, np.maximum(low, least), least)
        high = np.where(sure, np.minimum(high, most), most)
        up = self.reduce(np.maximum, numbers.low) == np.inf
        down = self.reduce(np.minimum, numbers.high) == -np.inf
        low[up], high[down] = np.inf, -np.inf
        low[up & down] = high[up & down] = np.nan
        return Numbers(low, high, lambda sets: self._exact_means(numbers, sets))

    def _exact_means(self, numbers: Numbers, sets: Ints) -> Step[Objects]:
        check_time()
        sizes = self.sizes[sets]
        starts = np.cumsum(sizes) - sizes
        members = self.rows[np.repeat(self.starts[sets] - starts, sizes) + np.arange(sizes.sum())]
        values: list[Exact] = (yield numbers.compute(members)).tolist()
        bounds = zip(starts.tolist(), sizes.tolist(), strict=True)
        return objects([_exact_mean(values[start : start + size]) for start, size in bounds])

    def shared(self, labels: Labels) -> Labels:
        """Missing where the members differ."""
        least, most = self.reduce(np.minimum, labels.codes), self.reduce(np.maximum, labels.codes)
        return Labels(np.where(least == most, least, -1), labels.names)


def _exact_mean(values: list[Exact]) -> Exact:
    finite = [value for value in values if not isinstance(value, float)]
    if len(finite) < len(values):
        return next(value for value in values if isinstance(value, float))
    common = math.lcm(*(value.denominator for value in finite))
    total = sum(value.numerator * (common // value.denominator) for value in finite)
    return Fraction(total, common * len(finite))


def averaged(table: TrialTable, kinds: Ints) -> TrialTable:
    """One row for each kind of row, numbered from 0.

    Numbers, the cost among them, become exact means, and a mean with a failure fails.
    """
    sets = _Sets(kinds)

    def column(name: str, span: Span | None) -> Column:
        values = table.column(name, span)
        return sets.mean(values) if isinstance(values, Numbers) else sets.shared(values)

    return replace(
        table.take(sets.first),
        score=sets.mean(table.score),
        cost=None if table.cost is None else sets.mean(table.cost),
        origin=sets.reduce(np.maximum, table.origin),
        order=None if table.order is None else sets.reduce(np.fmin, table.order),
        column=column,
    )


def best_of_each_study(
    table: TrialTable, studies: Ints, tie_breaker: Callable[[], Ints]
) -> TrialTable:
    """One row for each study of each method: its best trial, at the cost of all its trials."""
    study = classes([table.entrant, studies], len(table))
    sets = _Sets(study)
    rows = np.flatnonzero(table.rank == sets.reduce(np.maximum, table.rank)[study])
    ties = tie_breaker()[rows] if len(rows) > len(sets.sizes) else rows
    rows = rows[np.lexsort((ties, study[rows]))]
    best = rows[np.unique(study[rows], return_index=True)[1]]
    cost = table.cost
    if cost is not None:
        cost = sets.mean(cost).combine("*", Numbers.logged(sets.sizes.astype(np.float64)))
    note = (
        f"Each of {counted(len(best), 'study', 'studies')}, with {counted(len(table), 'trial')} "
        "in all, counts as one trial: its best."
    )
    origin = np.full(len(best), Origin.INDEPENDENT)
    return replace(
        table.take(best), cost=cost, origin=origin, notes=(*table.notes, note), studied=table
    )
