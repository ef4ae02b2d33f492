"""Binomial sums, in exact rationals or in balls with a proven radius."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from modalhpo.deadline import check_time
from modalhpo.logic.intervals import Interval

MOST_BITS = 400_000
"""Longer numbers take seconds to reduce and to hand to the solver."""


def at_least(successes: int, draws: int, yes: Any, no: Any) -> Any:
    """The chance of so many successes or more, when each draw has the odds `yes` to `no`."""
    if successes > draws:
        return 0 * yes
    if 2 * successes <= draws and not isinstance(yes, fmpq):
        # The other tail is shorter. Subtracting it keeps enough digits unless it is most of 1.
        rest = at_least(draws - successes + 1, draws, no, yes)
        if rest < 0.999:
            return 1 - rest
    term = total = yes**0
    for count in range(draws, successes, -1):  # by Horner's rule, so whole numbers stay whole
        check_time()
        term = term * no * count / (draws - count + 1)
        total = total * yes + term
    return total * yes**successes / (yes + no) ** draws


def evaluated(formula: Callable[[Any, Any], Any], chance: Fraction, bits: int | None) -> Interval:
    """A formula of the odds that is never negative: to about so many bits, or exactly."""
    odds = chance.numerator, chance.denominator - chance.numerator
    if bits is None:
        value = formula(*map(fmpq, odds))
        return Interval.point(Fraction(int(value.p), int(value.q)))
    with ctx.workprec(bits + 32):
        ball = formula(*map(arb, odds))
        return Interval(_end(ball.lower(), upward=False), _end(ball.upper(), upward=True))


def tail(successes: int, draws: int, chance: Fraction, bits: int | None) -> Interval:
    low, high = evaluated(lambda yes, no: at_least(successes, draws, yes, no), chance, bits)
    return Interval(low, min(high, Fraction(1)))


def tail_reaches(successes: int, draws: int, chance: Fraction, level: Fraction) -> bool:
    low, high = tail(successes, draws, chance, 64)
    if low < level <= high:
        low, _ = tail(successes, draws, chance, None)
    return low >= level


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
