"""The ranges that a method was searched over, and whether its best trial lies at their edge."""

import math

import numpy as np

from modalhpo.analyses.audit.facts import Edge, Search
from modalhpo.chances.searches import Pool, Range
from modalhpo.evidence.samples import Draws
from modalhpo.logic.arrays import Ints, Labels, Numbers
from modalhpo.logic.numbers import logged

_NEAR = 0.1
"""Near an end, the share of trials that lie beyond the best is under this over the number of
parameters, and under half of it. Otherwise some parameter would be flagged in most logs."""


def search_of(drawn: Pool, pool: Pool, draws: Draws) -> Search:
    """The pool has the single trials, which are not what is drawn if whole studies are."""
    table, params = pool.table, pool.table.params or {}
    rows = table.rows_of(pool.method)
    best = pool.rows[np.searchsorted(pool.level, pool.level[-1]) :]
    ranges: dict[str, Range | frozenset[str]] = {}
    edges = []
    for name, column in params.items():
        if isinstance(column, Labels):
            present = np.flatnonzero(np.bincount(column.codes[rows] + 1)[1:])
            if len(present):
                ranges[name] = frozenset(column.names[code] for code in present.tolist())
        elif not column.missing[rows].all():
            values = column.low[rows]
            ranges[name] = logged(np.nanmin(values)), logged(np.nanmax(values))
            if table.rank[best[0]]:
                edges.append(_edge(name, column, rows, best, _NEAR / max(len(params), 2)))
    costs = drawn.table.cost
    cost = None if costs is None else math.fsum(costs.approximate[drawn.rows] / len(drawn))
    return Search(
        draws, ranges, tuple(filter(None, edges)), cost, int(pool.configuration.max()) + 1
    )


def _edge(name: str, column: Numbers, rows: Ints, best: Ints, near: float) -> Edge | None:
    """All the trials that tie for the best must be there. Of two values, each is an end."""
    values = column.low[rows]
    values, winners = values[~np.isnan(values)], column.low[best]
    if np.isnan(winners).any() or not ((values > values.min()) & (values < values.max())).any():
        return None
    for top, value in ((True, winners.min()), (False, winners.max())):
        beyond = np.count_nonzero(values > value if top else values < value)
        if beyond < near * len(values):
            return Edge(name, logged(value), top, not beyond)
    return None
