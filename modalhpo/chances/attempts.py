"""The demon who abandons runs of a stopping rule.

If the belief is worth V groups, the *gain* of an attempt is V times its chance of the belief, less
its expected groups. The best gain rises with V, and is 0 where V is the cost. Over a range of
chances, each step may take the end that is best, or worst, for the demon.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz

from modalhpo.base.deadline import check_time
from modalhpo.chances.boundaries import GOES_ON, Boundary
from modalhpo.logic.intervals import Interval

_SLACK = 2.0**-50  # covers the five roundings of one step
_LARGEST = 1e280
_MOST_SWEEPS = 60


def enclosed(boundary: Boundary, either: bool, chance: Interval, reruns: Interval) -> Interval:
    """In doubles. `reruns` encloses what the demon who finishes every run would pay."""
    ends = sorted(set(chance.fractions))
    # An attempt ends in the belief no more often than a whole run does.
    low, high = reruns.low / (len(boundary.levels) - 1), reruns.high
    if low > _LARGEST or any(0 < side < 1 / _LARGEST for q in ends for side in (q, 1 - q)):
        return Interval(low, high)
    start = float(min(high, Fraction(_LARGEST)))
    worth, gain, _ = _root(boundary, either, ends, start, True)
    # The best attempt draws at least one group, so it gains at least worth / cost - 1.
    low = max(low, Fraction(worth) / (1 + max(Fraction(gain), Fraction(0))))
    worth, gain, slope = _root(boundary, either, ends, worth if len(ends) == 1 else start, False)
    for margin in (1e-13, 1e-10, 1e-6) if slope else ():
        enough = min((worth - gain / slope) * (1 + margin), _LARGEST)
        if _gain(boundary, either, ends, enough, False)[0] >= 0:
            return Interval(low, min(high, Fraction(enough)))
    return Interval(low, high)


def exactly(boundary: Boundary, either: bool, chance: Fraction, guess: Fraction) -> Fraction:
    """`guess` is at least the answer. Each sweep replaces it by what its best attempts cost."""
    yes, total = fmpz(chance.numerator), fmpz(chance.denominator)
    while True:
        top, bottom, one = fmpz(guess.numerator), fmpz(guess.denominator), fmpz(1)
        finishes = boundary.levels[-1].meets(either).astype(object) * one
        draws = finishes * 0
        for groups in reversed(range(len(boundary.levels) - 1)):
            check_time()
            one *= total
            finishes, draws = (x[1:] * yes + x[:-1] * (total - yes) for x in (finishes, draws))
            draws += one
            worthwhile = (finishes * top >= draws * bottom) | (groups == 0)
            finishes = _placed(boundary, groups, either, finishes, worthwhile, one)
            draws = _placed(boundary, groups, either, draws, worthwhile, 0)
        if (cost := Fraction(int(draws[0]), int(finishes[0]))) == guess:
            return cost
        guess = cost


def _root(
    boundary: Boundary, either: bool, ends: Sequence[Fraction], worth: float, hopeful: bool
) -> tuple[float, float, float]:
    """By Newton's method: a worth, with its gain and the gain's slope."""
    for sweep in range(_MOST_SWEEPS):
        gain, slope = _gain(boundary, either, ends, worth, hopeful)
        if not slope or abs(gain) < 1e-12 * worth * slope or sweep == _MOST_SWEEPS - 1:
            break
        # Far above the cost, rounding swamps what is left of the worth after the step.
        better = max(worth - gain / slope, worth * 1e-9, 1.0)
        if not math.isfinite(better) or better > _LARGEST:
            break
        worth = better
    return worth, gain, slope


def _gain(
    boundary: Boundary, either: bool, ends: Sequence[Fraction], worth: float, hopeful: bool
) -> tuple[float, float]:
    """A bound on the best gain, from above if hopeful and else from below, and about its slope."""
    slack = 1 + _SLACK if hopeful else 1 - _SLACK
    odds = [(float(q) * slack, float(1 - q) * slack) for q in ends]
    finishes = boundary.levels[-1].meets(either).astype(np.float64)
    gains = finishes * worth
    for groups in reversed(range(len(boundary.levels) - 1)):
        check_time()
        yes, no = odds[0]
        if odds[1:]:
            higher = (gains[1:] > gains[:-1]) == hopeful
            yes, no = np.where(higher, odds[1][0], yes), np.where(higher, odds[1][1], no)  # type: ignore[assignment]
        gains, finishes = (x[1:] * yes + x[:-1] * no for x in (gains, finishes))
        gains -= 1
        worthwhile = (gains > 0) | (groups == 0)
        gains = _placed(boundary, groups, either, gains, worthwhile, worth)
        finishes = _placed(boundary, groups, either, finishes, worthwhile, 1)
    return float(gains[0]), float(finishes[0])


def _placed(
    boundary: Boundary, groups: int, either: bool, onward: Any, kept: Any, goal: Any
) -> Any:
    """The values of a level, from those of drawing another group."""
    level = boundary.levels[groups]
    values = np.zeros(len(level.fates), dtype=onward.dtype)
    start = boundary.levels[groups + 1].first - level.first
    span = slice(start, start + len(onward))
    np.copyto(values[span], onward, where=kept & (level.fates[span] == GOES_ON))
    values[level.meets(either)] = goal
    return values
