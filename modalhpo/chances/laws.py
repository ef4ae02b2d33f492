"""The law of one method's best trial in a group."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Span
from modalhpo.chances.searches import ROUNDING, Pool, Sampling
from modalhpo.logic.arrays import (
    Column,
    Floats,
    Ints,
    Labels,
    Numbers,
    Objects,
    classes,
    examples,
    objects,
    places_in_class,
)
from modalhpo.logic.formulas import Best
from modalhpo.logic.numbers import fraction

NEGLIGIBLE = 40
"""Doubles leave out the worst trials, as far as their chance of being the best is under e to the
minus this. That errs by less than one rounding."""


@dataclass(frozen=True, eq=False)
class BestTrials:
    """The best trials that a claim can tell apart, from the worst score to the best."""

    pool: Pool
    columns: tuple[str, ...] = ()
    """Those that the claim reads, beside the objective."""

    @cached_property
    def of_trial(self) -> Ints:
        """The outcome of each trial in the pool."""
        if not self.columns:
            return self.pool.level
        table, rows = self.pool.table, self.pool.rows
        finished = table.rank[rows] > 0
        keys = [table.column(name, None).take(rows).ranks() * finished for name in self.columns]
        return classes([self.pool.level, *keys], len(rows))

    @cached_property
    def example(self) -> Ints:
        """For each outcome, the place in the pool of one of its trials."""
        return examples(self.of_trial)

    def __len__(self) -> int:
        return len(self.example)

    @property
    def splits_ties(self) -> bool:
        """Whether the claim tells apart trials with the same score."""
        return len(self) > len(self.pool.starts)

    def read(self, term: Best) -> Column:
        """One trial is its own mean and median."""
        return self.values(term.column, term.span)

    def values(self, column: str | None, span: Span | None = None) -> Column:
        """A column, or the objective. A group whose trials all failed has no best to read."""
        table, rows = self.pool.table, self.pool.rows[self.example]
        if column is None:
            return table.score.take(rows)
        values, failed = table.column(column, span).take(rows), table.rank[rows] == 0
        if isinstance(values, Labels):
            return Labels(np.where(failed, -1, values.codes), values.names)
        low, high = (np.where(failed, np.nan, end) for end in (values.low, values.high))
        return Numbers(low, high, values.compute)


@dataclass(frozen=True, slots=True)
class Law:
    """The chance of each outcome is its mass over the total."""

    masses: Floats | Objects
    """Doubles with a total of 1, or exact Python integers."""
    total: int = 1
    error: float = 0.0
    """Bounds the sum of the absolute errors of the masses."""


def exact_bits(sampling: Sampling) -> float:
    """The length of the integers in the exact law."""
    if sampling.count is not None:
        total = len(sampling.pool) if sampling.weights is None else int(sampling.weights.sum())
        return sampling.count * math.log2(total)
    sizes = np.bincount(sampling.pool.configuration[sampling.weight > 0])
    return float(np.log2(sizes[sizes > 0]).sum())


def law_of(sampling: Sampling, outcomes: BestTrials, exact: bool) -> Law:
    """Ties for the best score break uniformly among the trials drawn."""
    check_time()
    starts = sampling.pool.starts
    if sampling.count is not None and sampling.replacement:
        by_level = best_of_draws(_at_most(sampling, exact), sampling.count, exact)
    else:
        by_trial = _best_of_subset(sampling, exact)
        by_level = replace(by_trial, masses=np.add.reduceat(by_trial.masses, starts))
    return _split_ties(by_level, sampling, outcomes, starts) if outcomes.splits_ties else by_level


def _at_most(sampling: Sampling, exact: bool) -> Ints | Objects:
    """For each distinct score, the weight of the trials that are no better."""
    if sampling.weights is None:
        return sampling.pool.ends
    weights = np.add.reduceat(sampling.weights, sampling.pool.starts)
    return np.cumsum(weights.astype(object) if exact else weights)


def best_of_draws(at_most: Ints | Objects, count: int, exact: bool) -> Law:
    if exact:
        powers = objects([_raised(base, count) for base in at_most.tolist()])
        return Law(np.diff(powers, prepend=0), powers[-1])
    negligible = int(int(at_most[-1]) * Fraction(math.exp(-NEGLIGIBLE / count)))
    first = int(np.searchsorted(at_most, negligible))
    cumulative = power(np.asarray(at_most[first:] / at_most[-1], dtype=np.float64), count)
    masses = np.zeros(len(at_most))
    masses[first] = cumulative[0]
    np.subtract(cumulative[1:], cumulative[:-1], out=masses[first + 1 :])
    return Law(masses, 1, (2 * count * float(cumulative.sum()) + 3) * ROUNDING)


def _raised(base: int, exponent: int) -> int:
    check_time()
    return int(base**exponent)


def power(base: Floats, exponent: int) -> Floats:
    """By squaring: unlike `pow`, it provably adds under `exponent` roundings."""
    result = base
    for bit in bin(exponent)[3:]:
        result = result * result * base if bit == "1" else result * result
    return result


def _best_of_subset(sampling: Sampling, exact: bool) -> Law:
    """From the best trial down: given that no better one was drawn, `drawn` of `left` are."""
    size = len(sampling.pool)
    kept = np.flatnonzero(sampling.weight)
    if sampling.count is None:
        configuration = sampling.pool.configuration[kept]
        sizes = np.bincount(configuration)
        left = places_in_class(configuration)
    else:
        left = np.arange(1, size + 1)
    drawn = sampling.count or 1
    last = np.flatnonzero(left == drawn)[-1]  # this trial is surely drawn if no better one is
    places, left = kept[last:][::-1], left[last:][::-1]
    if not exact:
        masses: Any = np.zeros(size)
        masses[places] = np.cumprod(np.r_[1, (left[:-1] - drawn) / left[:-1]]) * (drawn / left)
        return Law(masses, 1, (2 * size + 4) * ROUNDING)
    if sampling.count is None:
        total = math.prod(n**times for n, times in Counter(sizes[sizes > 0].tolist()).items())
    else:
        total = math.comb(size, drawn)
    masses, remaining = np.zeros(size, dtype=object), total
    for place, among in zip(places.tolist(), left.tolist(), strict=True):
        masses[place] = remaining * drawn // among
        remaining -= masses[place]
    return Law(masses, total)


def best_of_random_subset(size: int, count: int) -> Law:
    """Of the best trials only: a subset misses t of them with chance under exp(-t count / size)."""
    top = min(size - count + 1, size * NEGLIGIBLE // count + 1)
    left = np.arange(size, size - top, -1, dtype=np.float64)
    from_best = count / left
    from_best[1:] *= np.cumprod((left[:-1] - count) / left[:-1])
    return Law(from_best[::-1], 1, (2 * size + 5) * ROUNDING)


def _split_ties(by_level: Law, sampling: Sampling, outcomes: BestTrials, starts: Ints) -> Law:
    level = sampling.pool.level[outcomes.example]
    weight = sampling.weight
    if sampling.count is None:
        contested = np.flatnonzero((np.bincount(level) > 1) & (by_level.masses > 0))
        weight = _grid_tie_weights(sampling, np.r_[starts, len(weight)], contested)
    parts = np.zeros(len(outcomes), dtype=weight.dtype)
    np.add.at(parts, outcomes.of_trial, weight)
    wholes = np.maximum(np.add.reduceat(weight, starts)[level], 1)
    masses = by_level.masses[level]
    if masses.dtype != object:
        shares = (parts / wholes).astype(np.float64)
        return Law(masses * shares, 1, by_level.error + 4 * ROUNDING)
    scale = math.lcm(*set((wholes // np.gcd(parts, wholes)).tolist()))
    multiples = parts.astype(object) * scale // wholes.astype(object)
    return Law(masses * multiples, by_level.total * scale)


def _grid_tie_weights(sampling: Sampling, bounds: Ints, levels: Ints) -> Objects:
    """For each trial, a number in proportion to its chance of winning a tie at its score.

    Give each drawn trial a uniform lot x. A configuration with `worse` trials below the score and
    `tied` at it stays behind the lot x in `worse + tied * x` ways; integrate over the others.
    """
    from flint import fmpq_poly

    configuration, weights = sampling.pool.configuration, sampling.weight.astype(object)
    below, counted = np.zeros(len(weights), dtype=np.int64), 0
    for level in levels.tolist():
        check_time()
        start, end = bounds[level : level + 2]
        np.add.at(below, configuration[counted:start], sampling.weight[counted:start])
        counted = start
        trials = start + np.flatnonzero(weights[start:end])
        tied = Counter(configuration[trials].tolist())
        kinds = {c: (int(below[c]), count) for c, count in tied.items()}
        tally = Counter(kinds.values())
        product = math.prod((fmpq_poly(list(k)) ** n for k, n in tally.items()), start=fmpq_poly(1))
        areas = {kind: (product // fmpq_poly(list(kind))).integral()(1) for kind in tally}
        ways = {kind: fraction(area) for kind, area in areas.items()}
        scale = math.lcm(*(way.denominator for way in ways.values()))
        weights[trials] = objects([int(ways[kinds[c]] * scale) for c in configuration[trials]])
    return weights
