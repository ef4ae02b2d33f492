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
    """Whether a continuous parameter of an Optuna log is neither uniform nor log-uniform.

    Optuna's random sampler has no other distribution. Its default, TPE, often settles within a few
    trials, and then leaves no trend.
    """
    if not table.formats or not all(name.startswith("Optuna") for name in table.formats):
        return False
    columns = (c.low[rows] for c in (table.params or {}).values() if isinstance(c, Numbers))
    samples = (np.sort(values[np.isfinite(values)]) for values in columns)
    chances = [
        max(_uniformity(values), _uniformity(np.log(values)) if values[0] > 0 else 0.0)
        for values in samples
        if len(values) >= _FEWEST_VALUES and (values[1:] > values[:-1]).all()
    ]
    return bool(chances) and min(chances) * len(chances) < _CLUSTER_LEVEL


def _uniformity(values: Floats) -> float:
    """About the p-value of Kuiper's test, for sorted values between their own two ends."""
    with np.errstate(all="ignore"):
        places = (values[1:-1] - values[0]) / (values[-1] - values[0])
    gaps, root = places - np.arange(len(places)) / len(places), math.sqrt(len(places))
    square = float((np.ptp(gaps) + 1 / len(places)) * (root + 0.155 + 0.24 / root)) ** 2
    return 2 * (4 * square - 1) * math.exp(-2 * square) if square > 1 else 1.0
