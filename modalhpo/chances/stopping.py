"""The demon who looks after each group and may start over: optimal stopping.

A policy that finishes an attempt with chance P, and draws C groups in it on average, pays C / P.
For a guess V of the least such ratio, one backward sweep finds the policy with the largest gain
V P - C, and its ratio is the next guess (Dinkelbach's method). At the answer the gain is 0.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz

from modalhpo.base.deadline import check_time
from modalhpo.logic.intervals import Interval


def states(agree: int, groups: int, either: bool) -> int:
    """How many (wins, losses) a sweep may visit."""
    return groups * (groups if either else groups - agree + 1)


def enclosed(
    agree: int, groups: int, chance: Fraction, either: bool, guess: Fraction, bits: int
) -> Interval:
    """`guess` is at least the answer."""
    while True:
        guess = shortened(guess, bits + math.ceil(math.log2(groups)) + 8, upward=True)
        # Each of the roundings down, one to a group, can also mislead the choices before it.
        slips = (groups + 1) ** 2
        unit = 1 << (int(guess) * slips).bit_length() + bits + 8
        finishes, draws = _sweep(agree, groups, chance, either, guess, unit)
        gain = (guess * finishes - draws + (guess + 1) * slips) / unit
        ratio = min(guess, Fraction(draws + groups, finishes)) if finishes else guess
        if ratio >= guess * (1 - Fraction(1, 2**bits)):
            # The best policy has C >= 1 and gains C (V / answer - 1), which is at most `gain`.
            return Interval(guess / (1 + max(gain, Fraction(0))), ratio)
        guess = ratio


def exactly(agree: int, groups: int, chance: Fraction, either: bool, guess: Fraction) -> Fraction:
    while True:
        finishes, draws = _sweep(agree, groups, chance, either, guess, None)
        if (ratio := Fraction(draws, finishes)) == guess:
            return ratio
        guess = ratio


def shortened(value: Fraction, bits: int, upward: bool) -> Fraction:
    """Rounded to so many leading bits."""
    step = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - bits)
    return (math.ceil if upward else math.floor)(value / step) * step


def _sweep(
    agree: int, groups: int, chance: Fraction, either: bool, guess: Fraction, unit: int | None
) -> tuple[int, int]:
    """P and C of the best policy, as multiples of 1 / unit; with no unit, on one exact scale."""
    whole: Any = int if unit else fmpz
    yes, total, one = whole(chance.numerator), whole(chance.denominator), whole(unit or 1)
    top, bottom, no = whole(guess.numerator), whole(guess.denominator), total - yes
    # Both are indexed by the losses so far. Beyond their end the demon has started over.
    finishes = np.full(groups + 1 if either else groups - agree + 1, one, dtype=object)
    finishes[groups - agree + 1 : agree] = 0
    draws, nothing = finishes * 0, np.zeros(1, dtype=object)
    for drawn in reversed(range(groups)):
        check_time()
        if len(finishes) < drawn + 2:
            finishes, draws = np.concatenate([finishes, nothing]), np.concatenate([draws, nothing])
        if unit:
            finishes, draws = (x[1:] + (x[:-1] - x[1:]) * yes // total for x in (finishes, draws))
        else:
            finishes, draws = (x[:-1] * yes + x[1:] * no for x in (finishes, draws))
            one *= total
        draws += one
        if either and drawn:
            hopeless = finishes * top < draws * bottom
            finishes[hopeless] = draws[hopeless] = 0
        elif drawn:  # one more loss never helps, so the states to give up are the last ones
            end = len(finishes)
            while end > 1 and finishes[end - 1] * top < draws[end - 1] * bottom:
                end -= 1
            finishes, draws = finishes[:end], draws[:end]
    return int(finishes[0]), int(draws[0])
