"""The exact sign test, for draws that are each won or not: pairs, tasks, or the groups of a run."""

import math
from bisect import bisect_left
from fractions import Fraction
from functools import lru_cache

import numpy as np

from modalhpo.chances.binomial import tail_reaches

HALF = Fraction(1, 2)
_STEPS = 2**32


def wins_exceed(wins: int, draws: int, risk: Fraction, chance: Fraction = HALF) -> bool:
    """Whether so many wins establish that a fresh draw is won with more than the chance.

    The test is exact, so it has no room for the opposite direction and takes half of the risk.
    """
    return wins > 0 and tail_reaches(draws - wins + 1, draws, 1 - chance, 1 - risk / 2)


@lru_cache(maxsize=8192)
def chance_won(wins: int, draws: int, risk: Fraction) -> Fraction:
    """A lower bound on the chance that a fresh draw is won. Doubles guess it, and the test
    confirms."""
    counts, half = np.arange(wins, draws + 1), float(risk / 2)
    ways = np.cumsum(np.r_[0, np.log((draws - np.arange(draws)) / np.arange(1, draws + 1))])[wins:]

    def is_too_high(step: int) -> bool:
        masses = (
            ways + counts * math.log(step / _STEPS) + (draws - counts) * math.log1p(-step / _STEPS)
        )
        return bool(np.exp(masses).sum() > half)

    step, back = bisect_left(range(_STEPS), True, lo=1, key=is_too_high) - 1, 1
    while step > 0 and not wins_exceed(wins, draws, risk, Fraction(step, _STEPS)):
        step, back = step - back, 2 * back
    return Fraction(max(step, 0), _STEPS)


@lru_cache(maxsize=8192)
def wins_needed(draws: int, risk: Fraction, chance: Fraction = HALF) -> int:
    """For `wins_exceed`. One more than the draws, if no number is enough."""
    return bisect_left(range(draws + 1), True, key=lambda w: wins_exceed(w, draws, risk, chance))
