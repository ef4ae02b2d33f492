"""Whether a parameter's values are spread as a random search would have spread them.

A tuner returns to what scored well. That shows in any order of the rows, as values that fit no
usual distribution, and that lie closer together or recur more often where the scores are better.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from modalhpo.evidence.surprise import chi_square_tail, correlation, kuiper_tail
from modalhpo.logic.arrays import Column, Floats, Ints, Labels

_FEWEST = 8
_MOST_CHOICES = 12
"""So few values may be a list that somebody typed, however they are spaced."""
_SCALES: tuple[Callable[[Floats], Floats], ...] = (np.positive, np.log, lambda v: -np.log1p(-v))
"""Uniform, log-uniform, and one minus log-uniform, as for a momentum."""


class Spread(NamedTuple):
    fit: float
    """The p-value of the usual distribution that fits best."""
    crowding: float
    """In standard deviations, how much denser the values are where the scores are better."""


def spread_of(column: Column, gains: Floats) -> Spread | None:
    """`gains` are the centred ranks of the scores. None if there is too little to judge."""
    values = (
        np.where(column.missing, np.nan, column.codes) if isinstance(column, Labels) else column.low
    )
    known = np.isfinite(values)
    distinct, counts = np.unique(values[known], return_counts=True)
    if len(distinct) > _MOST_CHOICES:
        # Zero, or one value that dwarfs the rest, often means that the thing is switched off.
        second, most = np.sort(counts)[-2:]
        known &= (values != 0) | (distinct[0] < 0)
        known &= (values != distinct[counts.argmax()]) | (most < max(4 * second, counts.sum() / 5))
    distinct, kinds, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    size = int(counts.sum())
    if size < _FEWEST or len(distinct) < 2:
        return None
    means = np.bincount(kinds, gains[known]) / counts
    if isinstance(column, Labels):
        return _as_cells(counts, np.full(len(counts), 1 / len(counts)), means, ordered=False)
    if len(distinct) > 0.9 * size:
        return max((_as_points(p, counts, means) for p in _scaled(distinct)), default=None)
    spreads = [
        _as_cells(counts, np.diff(places), means, ordered=len(distinct) > _MOST_CHOICES)
        for edges in _cell_edges(distinct)
        for places in _scaled(edges)
    ]
    if len(distinct) <= max(_MOST_CHOICES, size / 3):
        spreads.append(_as_cells(counts, np.full(len(counts), 1 / len(counts)), means, False))
    return max(spreads, default=None)


def _scaled(values: Floats) -> Iterator[Floats]:
    """Rising values, from 0 to 1 on each scale that they fit."""
    for scale in _SCALES:
        with np.errstate(all="ignore"):
            scaled = scale(values)
            places = (scaled - scaled[0]) / (scaled[-1] - scaled[0])
        if np.isfinite(places).all():
            yield places


def _cell_edges(values: Floats) -> Iterator[Floats]:
    """The draws that become each value: by rounding, with whole or half cells at the two ends, or
    by cutting the decimals off."""
    with np.errstate(all="ignore"):
        middles, (first, last) = values[:-1] / 2 + values[1:] / 2, np.diff(values)[[0, -1]]
        low = max(values[0] - first / 2, values[0] / 2) if values[0] > 0 else values[0] - first / 2
        high = min(values[-1] + last / 2, 0.5 + values[-1] / 2 if values[-1] < 1 else np.inf)
        edges = [
            (low, middles, high),
            (values[0], middles, values[-1]),
            (values, values[-1] + last),
        ]
    return map(np.hstack, edges)


def _as_points(places: Floats, counts: Ints, means: Floats) -> Spread:
    """The gaps between sorted uniform draws are exchangeable, whatever the scores around them."""
    inner = np.repeat(places, counts)[1:-1]
    gap = np.ptp(inner - np.arange(len(inner)) / len(inner)) + 1 / len(inner)
    gaps = np.sqrt(np.diff(places))  # so that a few wide ones do not drown the rest
    crowding = -correlation(gaps, means[1:] + means[:-1]) * math.sqrt(len(places) - 2)
    return Spread(kuiper_tail(float(gap), len(inner)), crowding)


def _as_cells(counts: Ints, chances: Floats, means: Floats, ordered: bool) -> Spread:
    size, chances = int(counts.sum()), np.maximum(chances, 1e-12)
    excess = counts - size * chances
    if ordered:
        fit = kuiper_tail(float(np.ptp(np.cumsum(excess))) / size, size)
    else:
        statistic = 2 * float(counts @ np.log(counts / (size * chances)))
        fit = chi_square_tail(max(statistic, 0.0), len(counts) - 1)
    means = means - means @ chances
    variance = size * float(means**2 @ chances)
    return Spread(fit, float(excess @ means) / math.sqrt(variance) if variance > 1e-12 else 0.0)
