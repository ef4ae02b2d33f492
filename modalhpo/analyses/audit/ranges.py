"""The ranges that a method was searched over, and whether its best trial lies at their edge."""

import math

import numpy as np

from modalhpo.analyses.audit.facts import Edge, MethodSearch
from modalhpo.chances.searches import Range
from modalhpo.evidence.samples import Sample
from modalhpo.logic.arrays import Floats, Labels
from modalhpo.logic.numbers import logged

_NEAR = 0.1
"""Near an end, the share of trials that lie beyond the best is under this over the number of
parameters, and under half of it. Otherwise some parameter would be flagged in most logs."""


def search_of(sample: Sample, method: str) -> MethodSearch:
    """Its ranges are those of the single trials, even if whole studies are drawn."""
    table, drawn = sample.trials, sample.pool(method)
    params, rows = table.params or {}, table.rows_of(method)
    ranks = table.rank[rows]
    best = np.flatnonzero(ranks == ranks.max())
    ranges: dict[str, Range | frozenset[str]] = {}
    edges = []
    for name, column in params.items():
        if isinstance(column, Labels):
            present = np.flatnonzero(np.bincount(column.codes[rows] + 1)[1:])
            if len(present):
                ranges[name] = frozenset(column.names[code] for code in present.tolist())
        elif not math.isnan(low := np.fmin.reduce(values := column.low[rows])):
            high = np.fmax.reduce(values)
            ranges[name] = logged(low), logged(high)
            if ranks.max() and ((low < values) & (values < high)).any():  # of two, each is an end
                edges.append(_edge(name, values, values[best], _NEAR / max(len(params), 2)))
    cost, configurations = sample.mean_cost(method), sample.repeats(method).configurations
    return MethodSearch(
        sample.draws(drawn), ranges, tuple(filter(None, edges)), cost, configurations
    )


def _edge(name: str, values: Floats, winners: Floats, near: float) -> Edge | None:
    """All the trials that tie for the best must be there."""
    if np.isnan(winners).any():
        return None
    for top, value in ((True, winners.min()), (False, winners.max())):
        beyond = np.count_nonzero(values > value if top else values < value)
        if beyond < near * np.count_nonzero(values == values):
            return Edge(name, logged(value), top, not beyond)
    return None
