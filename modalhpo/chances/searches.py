"""What the demon may choose from, and one choice of his."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from typing import Literal, TypeAlias

import numpy as np

from modalhpo.logic.arrays import (
    Ints,
    Objects,
    above,
    below,
    classes,
    examples,
    objects,
    run_starts,
    sorting,
)
from modalhpo.logic.formulas import Formula
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact
from modalhpo.logs.trials import TrialTable

ROUNDING = 2.0**-52
"""Twice the largest relative error of one operation on doubles, which leaves room for the
products of errors."""

Range: TypeAlias = tuple[Exact, Exact]
Limits: TypeAlias = Mapping[str, Range | frozenset[str]]
"""A box: an interval or a set of values for each parameter that it narrows."""


@dataclass(frozen=True, eq=False)
class Pool:
    """The trials that one method draws from. There is at least one."""

    table: TrialTable
    method: str
    rows: Ints
    """Rows of the table, from the worst score to the best."""
    where: Formula | None = None
    """The condition that picked them, if any."""

    @staticmethod
    def of(table: TrialTable, method: str, rows: Ints, where: Formula | None = None) -> Pool:
        return Pool(table, method, rows[sorting(table.rank[rows])], where)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def level(self) -> Ints:
        """For each trial, the place of its score among the pool's distinct scores, from 0."""
        rank = self.table.rank[self.rows]
        return np.cumsum(np.r_[False, rank[1:] != rank[:-1]])

    @cached_property
    def starts(self) -> Ints:
        """For each distinct score, the place of its first trial."""
        return run_starts(self.level)

    @cached_property
    def ends(self) -> Ints:
        return np.append(self.starts[1:], len(self))

    @cached_property
    def by_task(self) -> dict[int, Pool]:
        """In a benchmark: for each task that it has, the trials there as a plain pool."""
        assert self.table.tasks is not None
        tasks = self.table.tasks.codes[self.rows]
        order = np.argsort(tasks, kind="stable")
        starts = run_starts(tasks[order])
        rows = np.split(self.rows[order], starts[1:])
        pools = (Pool(self.table.as_one_task, self.method, own, self.where) for own in rows)
        return dict(zip(tasks[order][starts].tolist(), pools, strict=True))

    @cached_property
    def whole_costs(self) -> tuple[Objects, int]:
        """Each trial's exact cost, as a whole number over one denominator."""
        assert self.table.cost is not None
        costs = self.table.cost.exact(self.rows)
        unit = math.lcm(*{cost.denominator for cost in costs})
        return objects([cost.numerator * (unit // cost.denominator) for cost in costs]), unit

    @cached_property
    def configuration(self) -> Ints:
        """For each trial, its configuration's number within the pool, from 0."""
        return classes([self.table.configuration[self.rows]], len(self))


@dataclass(frozen=True, eq=False)
class Sampling:
    """Exactly how one method's trials are drawn for a group."""

    pool: Pool
    count: int | None
    """The number of random trials; None for each configuration once."""
    weights: Ints | Objects | None = None
    """Whole numbers, one for each trial of the pool; None for equal ones. A grid takes only
    0 and 1. Use Python integers if their sum could pass 2**53."""
    box: Limits | None = None
    """The box that the weights stand for, if any."""
    replacement: bool = True
    """Without it, a group is a subset of the trials, and there are no weights."""

    @cached_property
    def weight(self) -> Ints | Objects:
        return np.ones(len(self.pool), dtype=np.int64) if self.weights is None else self.weights

    @cached_property
    def task_weights(self) -> dict[int, int]:
        """In a benchmark, a trial's weight is that of its task."""
        assert self.pool.table.tasks is not None
        tasks = self.pool.table.tasks.codes[self.pool.rows].tolist()
        return dict(zip(tasks, self.weight.tolist(), strict=True))

    def over_tasks(self, values: Mapping[int, Interval]) -> Interval:
        """Their mean. Many tasks share a value, which is then multiplied once."""
        weights: Counter[int] = Counter()
        for task, value in values.items():
            weights[id(value)] += self.task_weights[task]
        each = {id(value): value for value in values.values()}
        sums = (sum(each[key][end] * weight for key, weight in weights.items()) for end in (0, 1))
        return Interval(*(Fraction(total) / weights.total() for total in sums))

    def task_costs(self, exact: bool) -> dict[int, Interval]:
        table = self.pool.table
        if table.cost is None and self.count is None and table.tasks is not None:
            points = self.pool.rows[examples(self.pool.configuration)]
            sizes, point = Counter(table.tasks.codes[points].tolist()), cache(Interval.point)
            return {task: point(size) for task, size in sizes.items()}
        return {t: Sampling(pool, self.count).cost(exact) for t, pool in self.pool.by_task.items()}

    def cost(self, exact: bool) -> Interval:
        """Of the method's part of one group, on average."""
        if self.count is not None and self.pool.table.cost is None:
            return Interval.point(self.count)
        if self.pool.table.tasks is not None:
            return self.over_tasks(self.task_costs(exact))
        kept = np.flatnonzero(self.weight)
        weights, costs = self.weight[kept], self.pool.table.cost
        if self.count is None:
            configuration = self.pool.configuration[kept]
            sizes = np.bincount(configuration)
            trials, divisors = int(np.count_nonzero(sizes)), sizes[configuration]
        else:
            trials, divisors = self.count, np.broadcast_to(weights.sum(), len(kept))
        if costs is None:
            return Interval.point(trials)
        rows, times = self.pool.rows[kept], self.count or 1
        if not exact and weights.dtype != object:
            shares, slack = weights / divisors, Fraction((len(kept) + 4) * ROUNDING)
            low = float(below(costs.low[rows]) @ shares)
            high = float(above(costs.high[rows]) @ shares)
            if 1e-200 < low <= high < 1e200:  # clear of underflow and overflow
                return Interval(
                    times * Fraction(low) * (1 - slack), times * Fraction(high) * (1 + slack)
                )
        whole, unit = self.pool.whole_costs
        weighed = whole[kept] * weights.astype(object)
        parts = (Fraction(weighed[divisors == d].sum(), int(d)) for d in set(divisors.tolist()))
        return Interval.point(times * sum(parts, Fraction(0)) / unit)


Pick: TypeAlias = Mapping[str, Sampling]
"""One allowed search with nothing left to choose: a sampling for each method."""


def group_cost(pick: Pick, exact: bool) -> Interval:
    return Interval.total([sampling.cost(exact) for sampling in pick.values()])


@dataclass(frozen=True)
class AllowedDraws:
    """How one method may be searched, once the number of trials is fixed."""

    pool: Pool
    count: int | None
    freedom: Literal["box", "weighting", "tasks"] | None = None
    """None whenever all rows must be kept. Tasks are weighted alike for all methods."""
    keeping: Fraction = Fraction(1)

    @cached_property
    def plain(self) -> Sampling:
        """The whole pool with equal weights, which is always allowed."""
        return Sampling(self.pool, self.count)


@dataclass(frozen=True)
class SearchFamily:
    """A search with its numbers of trials fixed. Boxes and weightings may remain to be picked."""

    per_method: tuple[AllowedDraws, ...]
    name: str = field(default="", compare=False)

    @property
    def pools(self) -> tuple[Pool, ...]:
        return tuple(allowed.pool for allowed in self.per_method)

    @property
    def is_free(self) -> bool:
        return any(allowed.freedom for allowed in self.per_method)

    @cached_property
    def plain(self) -> Pick:
        return {allowed.pool.method: allowed.plain for allowed in self.per_method}
