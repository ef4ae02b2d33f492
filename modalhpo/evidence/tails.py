"""Binomial tails in doubles, with their errors bounded. docs/confidence.md has the proofs."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from modalhpo.chances.searches import ROUNDING
from modalhpo.logic.arrays import Floats

STEPS = 2**32
"""Bounds on a chance are multiples of one over this."""
_LEAST_RISK = Fraction(1, 10**200)  # below it, doubles would underflow; nothing is established


@lru_cache(maxsize=4096)
def rules_out(chance: Fraction, share: Fraction, groups: int, risk: Fraction) -> bool:
    """Whether a U-statistic as high as `share` proves its mean to be above `chance`."""
    return _is_unlikely(max(math.floor(chance * STEPS) + 1, 1), share, groups, risk)


def mean_at_least(share: Fraction, groups: int, risk: Fraction) -> Fraction:
    """A lower bound on the mean of a U-statistic whose sample holds so many disjoint groups."""
    low, high = 0, STEPS
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _is_unlikely(middle, share, groups, risk) else (low, middle)
    return Fraction(low, STEPS)


@lru_cache(maxsize=4096)
def share_needed(groups: int, risk: Fraction, chance: Fraction = Fraction(1, 2)) -> float:
    """The least U-statistic that `rules_out` the chance, but for rounding. Above 1 if none does."""
    step = max(math.floor(chance * STEPS) + 1, 1)
    if groups < 1 or risk < _LEAST_RISK or step >= STEPS:
        return math.inf
    first, excess = _excess(groups, step, risk)
    return float((first + np.arange(len(excess)) + excess / float(risk)).min()) / groups


@lru_cache(maxsize=4096)
def count_at_least(size: int, chance: Fraction, risk: Fraction) -> int:
    """A number that Binomial(size, chance) falls short of with at most the risk."""
    step = math.floor(chance * STEPS)
    if not step or risk < _LEAST_RISK:
        return 0
    first, masses, outside = _masses(size, min(step, STEPS - 1), float(risk))
    return first + int(np.searchsorted(np.cumsum(masses) + outside, float(risk), side="right"))


def _is_unlikely(step: int, share: Fraction, groups: int, risk: Fraction) -> bool:
    """Whether E(Binomial(groups, step / STEPS) - h)+ <= risk * (groups * share - h) for an h."""
    if groups < 1 or risk < _LEAST_RISK or share * STEPS <= step:
        return False
    first, excess = _excess(groups, step, risk)
    wins = math.nextafter(float(groups * share - first), -math.inf)
    return bool((excess <= float(risk) * (wins - np.arange(len(excess)))).any())


def _excess(groups: int, step: int, risk: Fraction) -> tuple[int, Floats]:
    """Upper bounds on E(Binomial(groups, step / STEPS) - h)+, for each h from a first one."""
    first, masses, outside = _masses(groups, step, float(risk))
    return first, np.append(masses[:0:-1].cumsum().cumsum()[::-1], 0.0) + groups * outside


def _masses(size: int, step: int, risk: float) -> tuple[int, Floats, float]:
    """Upper bounds on the binomial masses from a first count on, and on all the rest together.

    Each mass takes under four roundings for each count between it and the middle, and so does the
    total. The factor covers those, and two running sums and a few more operations by the caller.
    """
    outside = risk * 1e-12 / size
    # Hoeffding's inequality leaves under half of `outside` beyond; underflow loses far less.
    reach = math.ceil(math.sqrt(size * math.log(4 / outside) / 2)) + 2
    middle = size * step // STEPS
    first, last = max(middle - reach, 0), min(middle + reach, size)
    odds = step / (STEPS - step)
    up, down = np.arange(middle, last), np.arange(middle, first, -1)
    rising = np.cumprod((size - up) / (up + 1) * odds)
    falling = np.cumprod(down / (size - down + 1) / odds)
    weights = np.concatenate([falling[::-1], [1.0], rising])
    return first, weights * ((1 + (8 * len(weights) + 16) * ROUNDING) / weights.sum()), outside
