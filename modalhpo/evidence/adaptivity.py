"""Signs that an adaptive sampler chose the trials, for logs that do not say.

These can only take a conclusion away, so no bound rests on their levels.
"""

import math
from fractions import Fraction

import numpy as np

from modalhpo.logic.arrays import Floats, Ints, Numbers
from modalhpo.logs.trials import TrialTable

_TREND_LIMIT = Fraction(196, 100)  # standard deviations: one-sided 2.5%
_BATCH = 10_000  # products of two ranks that a 64-bit sum can hold
_CLUSTER_LEVEL = 0.01
_CROWDING_LIMIT = 2.33  # standard deviations: one-sided 1%
_LEAST_SPREAD = 1e-9  # even steps differ only by rounding
_FEWEST_VALUES = 15


def rise_together(first: Ints, second: Ints) -> bool:
    """Spearman's test at one-sided 2.5%, on ranks that are not negative, in whole numbers."""
    x, y = _centred(first), _centred(second)
    together = _dot(x, y)
    return together > 0 and together**2 * (len(x) - 1) > _TREND_LIMIT**2 * _dot(x, x) * _dot(y, y)


def _centred(ranks: Ints) -> Ints:
    """Twice each mid-rank's distance from their mean."""
    counts = np.bincount(ranks)
    return (2 * np.cumsum(counts) - counts - len(ranks))[ranks]


def _dot(x: Ints, y: Ints) -> int:
    return sum(int(x[at : at + _BATCH] @ y[at : at + _BATCH]) for at in range(0, len(x), _BATCH))


def is_clustered(table: TrialTable, rows: Ints) -> bool:
    """Whether the parameters of an Optuna log are spread as its random sampler would not have.

    That sampler is uniform or log-uniform. The default, TPE, often settles within a few trials, and
    then leaves no trend; but its trials crowd where the scores are good.
    """
    if not table.formats or not all(name.startswith("Optuna") for name in table.formats):
        return False
    chances, crowdings = [], []
    for column in (table.params or {}).values():
        if not isinstance(column, Numbers):
            continue
        known = rows[np.isfinite(column.low[rows])]
        known = known[np.lexsort((table.rank[known], column.low[known]))]
        values = column.low[known]
        distinct = 1 + np.count_nonzero(values[1:] > values[:-1])
        if distinct < _FEWEST_VALUES:
            continue
        with np.errstate(all="ignore"):
            values = min([values, np.log(values)] if values[0] > 0 else [values], key=_unevenness)
            crowdings.append(_crowding(values, table.rank[known]))
            if distinct == len(values):
                chances.append(_uniformity(values))
    if chances and min(chances) * len(chances) < _CLUSTER_LEVEL:
        return True
    return sum(crowdings) > _CROWDING_LIMIT * math.sqrt(len(crowdings))


def _unevenness(values: Floats) -> float:
    """Kuiper's statistic, standardised, for sorted values between their own two ends."""
    places = (values[1:-1] - values[0]) / (values[-1] - values[0])
    gaps, root = places - np.arange(len(places)) / len(places), math.sqrt(len(places))
    return float((np.ptp(gaps) + 1 / len(places)) * (root + 0.155 + 0.24 / root))


def _uniformity(values: Floats) -> float:
    """About the p-value of Kuiper's test."""
    square = _unevenness(values) ** 2
    return 2 * (4 * square - 1) * math.exp(-2 * square) if square > 1 else 1.0


def _crowding(values: Floats, ranks: Ints) -> float:
    """In standard deviations, how much closer together the better trials lie than the worse.

    The gaps between sorted uniform draws are exchangeable, whatever the scores around them.
    """
    scores = _centred(np.unique(ranks, return_inverse=True)[1])
    gaps, around = np.diff(values) / (values[-1] - values[0]), scores[1:] + scores[:-1]
    gaps, around = gaps - gaps.mean(), around - around.mean()
    spread = math.sqrt((gaps @ gaps) * (around @ around) / (len(gaps) - 1))
    return -float(gaps @ around) / spread if spread > _LEAST_SPREAD else 0.0
