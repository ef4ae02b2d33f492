"""The exact sign test, for draws that are each won or not: pairs, or the groups of a run."""

from bisect import bisect_left
from fractions import Fraction

from modalhpo.chances.binomial import tail_reaches

HALF = Fraction(1, 2)
_STEPS = 2**32


def wins_exceed(wins: int, draws: int, risk: Fraction, chance: Fraction = HALF) -> bool:
    """Whether so many wins establish that a fresh draw is won with more than the chance.

    The test is exact, so it has no room for the opposite direction and takes half of the risk.
    """
    return wins > 0 and tail_reaches(draws - wins + 1, draws, 1 - chance, 1 - risk / 2)


def chance_won(wins: int, draws: int, risk: Fraction) -> Fraction:
    """A lower bound on the chance that a fresh draw is won."""

    def is_too_high(step: int) -> bool:
        return not wins_exceed(wins, draws, risk, Fraction(step, _STEPS))

    return Fraction(bisect_left(range(_STEPS), True, lo=1, key=is_too_high) - 1, _STEPS)


def wins_needed(draws: int, risk: Fraction) -> int:
    """For a lead. One more than the draws, if no number is enough."""
    return bisect_left(range(draws + 1), True, key=lambda wins: wins_exceed(wins, draws, risk))
