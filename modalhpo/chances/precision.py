"""How closely a chance or a cost is worked out, and rounding to the safe side."""

import math
from dataclasses import dataclass
from fractions import Fraction

from modalhpo.chances.binomial import MOST_BITS


@dataclass(frozen=True, slots=True)
class Precision:
    bits: int
    exact_up_to: int
    """The answer is exact if it is sure to fit in so many bits."""
    sweep_bits: float = math.inf
    """For `abandons`: the work that it is worth to pass the ten digits of doubles."""

    def bits_for(self, groups: int, chance: Fraction) -> int | None:
        length = groups * math.log2(chance.denominator)
        return None if length <= min(self.exact_up_to, MOST_BITS) else self.bits


def shortened(value: Fraction, bits: int, upward: bool) -> Fraction:
    """Rounded to so many leading bits."""
    step = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - bits)
    return (math.ceil if upward else math.floor)(value / step) * step


def on_grid(chance: Fraction, bits: int, upward: bool) -> Fraction:
    """The next multiple of 2 ** -bits."""
    return Fraction((math.ceil if upward else math.floor)(chance * 2**bits), 2**bits)
