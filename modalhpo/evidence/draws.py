"""Which logged trials are independent draws, and the two readings of repeated configurations."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from weakref import WeakKeyDictionary

import numpy as np

from modalhpo.chances.searches import Pool
from modalhpo.evidence.adaptivity import is_clustered, rise_together
from modalhpo.logic.arrays import Ints, Labels, classes, examples
from modalhpo.logs.averaging import averaged
from modalhpo.logs.trials import LazyColumns, Origin, TrialTable


class Basis(StrEnum):
    """Why a method's trials count, or do not count, as independent draws."""

    MARKED = "marked"
    """The log says how trials were chosen. Those marked as random, quasi-random or grid count."""
    TREND = "trend"
    """It says nothing, and scores improve with time. None counts."""
    CLUSTERED = "clustered"
    """It says nothing, and a parameter is spread as the tuner's random sampler would not have
    spread it. None counts."""
    NO_TREND = "no trend"
    ASSUMED = "assumed"
    """It records neither how nor when."""

    @property
    def is_adaptive(self) -> bool:
        return self in (Basis.TREND, Basis.CLUSTERED)


_BASES: WeakKeyDictionary[TrialTable, dict[str, Basis]] = WeakKeyDictionary()
_DRAWS: WeakKeyDictionary[Pool, Draws] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Draws:
    """How many of a pool's trials can speak for fresh ones."""

    basis: Basis
    logged: int
    independent: int
    configurations: int
    """Among the independent trials."""

    @staticmethod
    def of(pool: Pool) -> Draws:
        if pool not in _DRAWS:
            sample = independent(pool)
            size, kinds = (len(sample), configurations(sample)) if sample else (0, 0)
            _DRAWS[pool] = Draws(basis_of(pool), len(pool), size, kinds)
        return _DRAWS[pool]

    @property
    def has_repeats(self) -> bool:
        """Whether there is a second reading."""
        return 1 < self.configurations < self.independent

    @property
    def count(self) -> int:
        """The number of draws, in the reading that has fewer."""
        return self.configurations if self.has_repeats else self.independent


def basis_of(pool: Pool) -> Basis:
    """Judged on all the method's trials: a condition that picks some could hide a trend."""
    known = _BASES.setdefault(pool.table, {})
    if pool.method not in known:
        known[pool.method] = _basis(pool.table, pool.table.rows_of(pool.method))
    return known[pool.method]


def independent(pool: Pool) -> Pool | None:
    if (basis := basis_of(pool)).is_adaptive:
        return None
    wanted = Origin.INDEPENDENT if basis is Basis.MARKED else Origin.UNMARKED
    kept = pool.table.origin[pool.rows] == wanted
    if kept.all():
        return pool
    return Pool(pool.table, pool.method, pool.rows[kept]) if kept.any() else None


def readings(pools: Sequence[Pool], grids: Collection[str] = ()) -> list[tuple[Pool, ...]]:
    """The independent trials as rows and, if any repeat, as configurations' means.

    There is no reading if a method has no such trial, or if a grid has any other: it could lose
    points. A grid's repeats are seeds by design, and are never averaged.
    """
    samples = tuple(filter(None, map(independent, pools)))
    if len(samples) < len(pools):
        return []
    if any(p.method in grids and s is not p for p, s in zip(pools, samples, strict=True)):
        return []
    repeating = [s.method not in grids and 1 < configurations(s) < len(s) for s in samples]
    return [samples, as_means(samples, repeating)] if any(repeating) else [samples]


def as_means(pools: Sequence[Pool], chosen: Sequence[bool]) -> tuple[Pool, ...]:
    """The pools over one new table, in which each chosen one has a row for each configuration."""
    table, rows = pools[0].table, np.concatenate([pool.rows for pool in pools])
    kinds = [
        p.configuration if c else np.arange(len(p)) for p, c in zip(pools, chosen, strict=True)
    ]
    owner = np.repeat(np.arange(len(pools)), [len(pool) for pool in pools])
    sets = classes([table.method.codes[rows], np.concatenate(kinds)], len(rows))
    means = averaged(replace(_taken(table, rows), params={"set": Labels(sets, ())}))
    example = examples(sets)
    means = replace(means, params=_taken(table, rows[example]).params)
    return tuple(
        Pool.of(means, pool.method, np.flatnonzero(owner[example] == at))
        for at, pool in enumerate(pools)
    )


def _taken(table: TrialTable, rows: Ints) -> TrialTable:
    params = table.params
    return replace(
        table,
        method=table.method.take(rows),
        score=table.score.take(rows),
        params=params and LazyColumns(list(params), lambda name: params[name].take(rows)),
        cost=None if table.cost is None else table.cost.take(rows),
        origin=table.origin[rows],
        order=None,
        column=lambda name, span: table.column(name, span).take(rows),
        place=lambda row: table.place(int(rows[row])),
    )


def configurations(pool: Pool) -> int:
    """Studies that end at the same configuration are still separate draws."""
    return len(pool) if pool.table.studied else int(pool.configuration.max()) + 1


def _basis(table: TrialTable, rows: Ints) -> Basis:
    """A few trials marked as queued by hand, or as replayed, say nothing of the sampler."""
    origin = table.origin[rows]
    rows = rows[origin == Origin.UNMARKED]
    if not len(rows) or (origin == Origin.INDEPENDENT).any():
        return Basis.MARKED
    if table.order is None:
        return Basis.ASSUMED
    timed = rows[~np.isnan(table.order[rows])]
    times = np.unique(table.order[timed], return_inverse=True)[1]
    if not times.any():
        return Basis.ASSUMED
    if rise_together(times, table.rank[timed]):
        return Basis.TREND
    return Basis.CLUSTERED if is_clustered(table, rows) else Basis.NO_TREND
