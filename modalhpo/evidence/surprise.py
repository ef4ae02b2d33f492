"""Approximate p-values. They only raise doubts, so no bound rests on their levels."""

import math
from collections.abc import Sequence

import numpy as np

from modalhpo.logic.arrays import Floats, Ints, dot

_LEAST = 1e-300


def normal_tail(deviations: float) -> float:
    return max(math.erfc(deviations / math.sqrt(2)) / 2, _LEAST)


def chi_square_tail(statistic: float, freedom: int) -> float:
    """By Wilson and Hilferty's cube root."""
    if freedom < 1:
        return 1.0
    spread = 2 / (9 * freedom)
    return normal_tail((math.cbrt(statistic / freedom) - 1 + spread) / math.sqrt(spread))


def together(chances: Sequence[float]) -> float:
    """Fisher's p-value for several independent ones."""
    return chi_square_tail(-2 * sum(math.log(max(c, _LEAST)) for c in chances), 2 * len(chances))


def kuiper_tail(gap: float, size: int) -> float:
    """For the sum of the greatest gaps above and below a distribution function (Stephens, 1970)."""
    square = (gap * (math.sqrt(size) + 0.155 + 0.24 / math.sqrt(size))) ** 2
    if square < 0.5:
        return 1.0
    terms = ((4 * j * j * square - 1) * math.exp(-2 * j * j * square) for j in (1, 2, 3))
    return min(max(2 * sum(terms), _LEAST), 1.0)


def centred_ranks(values: Floats | Ints) -> Floats:
    """Mid-ranks, from -1/2 to 1/2."""
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = ((np.cumsum(counts) - counts / 2) / len(values) - 0.5)[kinds]
    return ranks


def correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    spread = math.sqrt(dot(first, first) * dot(second, second))
    return dot(first, second) / spread if spread > 1e-12 else 0.0


def rank_correlation(first: Floats | Ints, second: Floats | Ints) -> float:
    return correlation(centred_ranks(first), centred_ranks(second))


def rise_together(first: Floats | Ints, second: Floats | Ints) -> float:
    """Spearman's test, one-sided."""
    return normal_tail(rank_correlation(first, second) * math.sqrt(len(first) - 1))


def between_kinds(kinds: Ints, scores: Floats) -> tuple[float, int]:
    """Kruskal and Wallis's statistic, if the scores are ranks, and its degrees of freedom."""
    scores, sizes = scores - scores.mean(), np.bincount(kinds)
    sums, sizes = np.bincount(kinds, scores)[sizes > 0], sizes[sizes > 0]
    if (total := dot(scores, scores)) < 1e-12:
        return 0.0, 0
    return float((sums**2 / sizes).sum()) * (len(scores) - 1) / total, len(sizes) - 1


def unequal_shares(counts: Ints) -> float:
    """Pearson's test on a table of counts with no empty row or column."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return chi_square_tail(float(((counts - expected) ** 2 / expected).sum()), freedom)
