"""Binomial sums, in exact rationals or in balls with a proven radius.

FLINT is imported where it is used, since the usual audit needs none of it.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import fraction

MOST_BITS = 400_000
"""Longer numbers take seconds to reduce and to hand to the solver."""


def at_least(successes: int, draws: int, yes: Any, no: Any) -> Any:
    """The chance of so many successes or more, when each draw has the odds `yes` to `no`."""
    if successes > draws or (yes == 0 and successes > 0):
        return 0 * yes
    if successes <= 0 or no == 0:
        return yes**0
    from flint import arb

    if isinstance(yes, arb):
        if successes * (yes + no) < draws * yes:  # at least 1/2, so subtracting loses no digits
            return 1 - _far_tail(draws - successes + 1, draws, no, yes)
        return _far_tail(successes, draws, yes, no)
    term = total = yes**0
    for count in range(draws, successes, -1):  # by Horner's rule, so whole numbers stay whole
        check_time()
        term = term * no * count / (draws - count + 1)
        total = total * yes + term
    return total * yes**successes / (yes + no) ** draws


def _far_tail(successes: int, draws: int, yes: Any, no: Any) -> Any:
    """A ball for a tail beyond the mean, where all but about sqrt(draws) terms are negligible."""
    from flint import arb, ctx

    odds, unit = yes / no, arb(2) ** -ctx.prec
    term = arb.bin_uiui(draws, successes) * odds**successes * (no / (yes + no)) ** draws
    total, negligible = term, term * unit
    for count in range(successes, draws):
        check_time()
        term = term * odds * (draws - count) / (count + 1)
        if term < negligible and odds * (draws - count) < count + 1:  # the terms only fall now
            return total.union(total + term * (draws - count))
        total += term
    return total


def evaluated(formula: Callable[[Any, Any], Any], chance: Fraction, bits: int | None) -> Interval:
    """A formula of the odds that is never negative: to about so many bits, or exactly."""
    from flint import arb, ctx, fmpq

    odds = chance.numerator, chance.denominator - chance.numerator
    if bits is None:
        return Interval.point(fraction(formula(*map(fmpq, odds))))
    with ctx.workprec(bits + 32):
        ball = formula(*map(arb, odds))
        return Interval(_end(ball.lower(), upward=False), _end(ball.upper(), upward=True))


def tail(successes: int, draws: int, chance: Fraction, bits: int | None) -> Interval:
    low, high = evaluated(lambda yes, no: at_least(successes, draws, yes, no), chance, bits)
    return Interval(low, min(high, Fraction(1)))


def tail_reaches(successes: int, draws: int, chance: Fraction, level: Fraction) -> bool:
    is_short = draws * math.log2(chance.denominator) <= MOST_BITS
    for bits in (64, 1_000, None if is_short else 20_000):
        low, high = tail(successes, draws, chance, bits)
        if not low < level <= high:
            return low >= level
    raise Undecided(f"a chance over {draws:,} groups is too close to its level to be compared")


def _end(end: Any, upward: bool) -> Fraction | float:
    mantissa, exponent = map(int, end.man_exp())
    size = mantissa.bit_length() + exponent
    if mantissa <= 0:
        return Fraction(0)
    if size > MOST_BITS:
        return math.inf if upward else Fraction(2**MOST_BITS)
    if size < -MOST_BITS:
        return Fraction(int(upward), 2**MOST_BITS)
    return mantissa * Fraction(2) ** exponent
