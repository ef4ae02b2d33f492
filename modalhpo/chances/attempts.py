"""The demon who looks after each group and may start over: optimal stopping.

If the belief is worth V groups, the *gain* of an attempt is V times its chance of the belief, less
its expected groups. One backward sweep finds the best gain. It rises with V, and is 0 where V is
the cost. Over a range of chances, each step takes the end that is best, or worst, for the demon.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np
from flint import fmpz

from modalhpo.base.deadline import check_time
from modalhpo.chances.boundaries import GOES_ON, Boundary
from modalhpo.chances.precision import Precision, shortened
from modalhpo.logic.arrays import Ints
from modalhpo.logic.intervals import Interval

MOST_TALLIES = 3e8
"""In one sweep in doubles."""
MOST_SWEEP_BITS = 2e10
"""Tallies times the length of their numbers, in one sweep in integers."""
LARGEST = 1e280
"""Of a worth in doubles. What underflows is then far less than the rounding of one group."""
_LEVEL = 1_000  # a level takes as long as this many more tallies
_SHORTEST_NUMBER = 2_500  # handling any Python integer takes as long as this many more bits
_DOUBLE = 50  # bits; a slack of the last one covers the five roundings of a step
_MOST_SWEEPS = 80


@dataclass(frozen=True, eq=False)
class Attempts:
    """The runs of one rule, as they bear on one goal."""

    firsts: Ints
    ends: Ints
    """For each number of groups from 0, the range of wins that matter."""
    endings: Mapping[int, tuple[Ints, Ints]]
    """For some numbers of groups: the wins that meet the goal, and all that end the run."""

    @staticmethod
    def of_majority(agree: int, groups: int, either: bool) -> Attempts:
        wins = np.arange(groups + 1)
        met = wins[(wins >= agree) | (either & (groups - wins >= agree))]
        return Attempts(np.maximum(wins - groups + met[0], 0), wins + 1, {groups: (met, met)})

    @staticmethod
    @lru_cache(maxsize=8)
    def of_boundary(boundary: Boundary, either: bool) -> Attempts:
        firsts, sizes = np.array([(level.first, len(level.fates)) for level in boundary.levels]).T
        endings = {
            groups: (level.first + np.flatnonzero(level.meets(either)), level.first + ended)
            for groups, level in enumerate(boundary.levels)
            if len(ended := np.flatnonzero(level.fates != GOES_ON))
        }
        return Attempts(firsts, firsts + sizes, endings)

    @property
    def groups(self) -> int:
        return len(self.firsts) - 1

    def cost(self, chance: Interval, known: Interval, precision: Precision) -> Interval:
        """Narrows what is known of the expected groups, as far as the work limits allow."""
        ends, tallies = sorted(set(chance.fractions)), int((self.ends - self.firsts).sum())
        rarest = min(side for q in ends for side in (q, 1 - q) if side)
        has_doubles = known.low < LARGEST and rarest > 1 / LARGEST
        if has_doubles and tallies + _LEVEL * self.groups <= MOST_TALLIES:
            known = self._enclosed(ends, known, _DOUBLE)
        room = min(MOST_SWEEP_BITS, precision.sweep_bits if has_doubles else math.inf)
        longest, bits = room / tallies - _SHORTEST_NUMBER, min(precision.bits, 400)
        if known.high == math.inf or int(known.high).bit_length() + bits > longest:
            return known
        is_short = self.groups * math.log2(ends[0].denominator) <= longest
        is_exact = chance.is_point and is_short and not precision.bits_for(self.groups, ends[0])
        if not (is_exact and has_doubles):  # exact secants grow long unless they start close
            known = self._enclosed(ends, known, bits + 32)
        if is_exact:
            gain = partial(self._gain, ends, hopeful=True, bits=None)
            return Interval.point(_root(gain, Fraction(known.high), None))
        return known

    def _enclosed(self, chances: Sequence[Fraction], known: Interval, bits: int) -> Interval:
        """A worth is below the cost if its hopeful gain is not positive, and likewise above."""
        bounds, blur = list(known), Fraction(self.groups + 4, 2 ** (bits - 2))
        start = Fraction(min(known.high, LARGEST) if bits == _DOUBLE else known.high)
        for end, sign in enumerate((-1, 1)):
            gain = partial(self._gain, chances, hopeful=sign < 0, bits=bits)
            if end < len(chances):
                root = _root(gain, start, blur)
            guesses = (root * (1 + sign * blur * 64**wider) for wider in range(4))
            if bound := next((worth for worth in guesses if sign * gain(worth) >= 0), None):
                bounds[end] = min(max(bound, known.low), known.high)
        return Interval(*bounds)

    def _gain(
        self, chances: Sequence[Fraction], worth: Fraction, hopeful: bool, bits: int | None
    ) -> Fraction:
        """A bound on the best gain, from above if hopeful and else from below; or with no bits,
        the exact one."""
        sign, firsts, ends, error = 1 if hopeful else -1, self.firsts, self.ends, Fraction(0)
        one, prize, odds, shift, growth = _numbers(chances, worth, hopeful, bits)
        if bits is not None:
            # By Hoeffding's bound, a run strays this far so rarely that any value will do there.
            error, drawn = Fraction(1, 2**bits), np.arange(self.groups + 1)
            rarity = int(worth * 4 * self.groups / error).bit_length() * math.log(2)
            stray = np.sqrt(drawn * rarity / 2) + 2
            firsts = np.maximum(firsts, (drawn * float(chances[0]) - stray).astype(int))
            ends = np.minimum(ends, (drawn * float(chances[-1]) + stray).astype(int) + 1)
            error += error * self.groups * (hopeful and shift > 0)  # each shift rounds down
        gains = np.zeros(self.groups + 2, np.float64 if bits == _DOUBLE else object)
        kernel, *others = np.array(odds, gains.dtype)
        better = np.maximum if hopeful else np.minimum
        floor = len(gains)  # all gains below it are 0

        def onward(window: Any) -> Any:
            values = np.correlate(window, kernel)
            for other in others:
                values = better(values, np.correlate(window, other))
            return (values >> shift if shift else values) - one

        spans = zip(range(self.groups + 1), firsts.tolist(), ends.tolist(), strict=True)
        for groups, first, end in reversed(list(spans)[1:]):
            check_time()
            if (first := max(first, floor - 1)) < end:
                np.maximum(onward(gains[first : end + 1]), 0, out=gains[first:end])
                if floor < first:
                    gains[floor:first] = 0
                floor = first
            if ending := self.endings.get(groups):
                gains[ending[1]], gains[ending[0]] = 0, prize
                floor = min([floor, *ending[0][:1].tolist()])
            while floor < end and not gains[floor]:
                floor += 1
            one, prize = one * growth, prize * growth
        gain = onward(gains[:2])[0]
        return (Fraction(gain) if bits == _DOUBLE else Fraction(int(gain), int(one))) + sign * error


def _numbers(
    chances: Sequence[Fraction], worth: Fraction, hopeful: bool, bits: int | None
) -> tuple[Any, Any, Any, int, int]:
    """A group, the worth and the odds of a loss and a win, rounded to one side. Then the bits to
    drop after each step, and the factor by which the scale grows."""
    sides = [(1 - q, q) for q in chances]
    if bits is None:
        total = chances[0].denominator
        odds = [[fmpz(int(p * total)) for p in sides[0]]]
        return fmpz(worth.denominator), fmpz(worth.numerator), odds, 0, total
    if bits == _DOUBLE:
        slack = 1 + 2.0**-bits if hopeful else 1 - 2.0**-bits
        return 1.0, float(worth) * slack, np.array(sides, np.float64) * slack, 0, 1
    rounded = math.ceil if hopeful else math.floor
    shift = bits + int(1 / min(p for pair in sides for p in pair if p)).bit_length()
    odds = [[rounded(p * 2**shift) for p in pair] for pair in sides]
    return 2**bits, rounded(worth * 2**bits), odds, shift, 1


def _root(gain: Callable[[Fraction], Fraction], near: Fraction, blur: Fraction | None) -> Fraction:
    """By secants from above. The exact gain is convex and has few pieces, so they end on its 0."""
    far = near * (1 + Fraction(1, 2**24))
    far_gain, sweeps = gain(far), 0
    while (near_gain := gain(near)) and near_gain != far_gain:
        better = near - near_gain * (near - far) / (near_gain - far_gain)
        if blur is not None:
            # Far above the cost, rounding swamps what is left of the worth after the step.
            better = min(max(better, near / 2**20, Fraction(1)), 2 * near)
            better = shortened(better, blur.denominator.bit_length() + 8, upward=True)
            if abs(better - near) < blur * near or (sweeps := sweeps + 1) == _MOST_SWEEPS:
                return better
        if near_gain > -1:  # else no attempt is worth a second group, and the gain has no slope
            far, far_gain = near, near_gain
        near = better
    return near


@lru_cache(maxsize=16)
def dissent_that_pays(chance: float, worth: float, groups: int) -> list[int]:
    """For each size of log up to `groups`, about the fewest groups that a majority rule must let
    disagree for an attempt to gain. A gain depends only on the groups and the losses still to come,
    so one sweep serves all rules."""
    gains, least, odds = np.zeros(groups + 1), [0], np.array([1 - chance, chance])
    # Each place is one more than the losses that he can afford.
    for drawn in range(1, groups + 1):
        first = least[-1]
        gains[drawn] = max(worth - drawn + 1, 0)
        onward = np.correlate(gains[first : drawn + 1], odds) - 1
        np.maximum(onward, 0, out=gains[first + 1 : drawn + 1])
        least.append(first + int(onward.searchsorted(0)))
    return least
