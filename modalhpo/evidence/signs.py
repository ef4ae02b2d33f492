"""The exact sign test, for draws that are each won or not: pairs, or the groups of a run."""

from fractions import Fraction

from modalhpo.chances.binomial import tail_reaches

HALF = Fraction(1, 2)


def wins_exceed(wins: int, draws: int, risk: Fraction, chance: Fraction = HALF) -> bool:
    """Whether so many wins establish that a fresh draw is won with more than the chance.

    The test is exact, so it has no room for the opposite direction and takes half of the risk.
    """
    return wins > 0 and tail_reaches(draws - wins + 1, draws, 1 - chance, 1 - risk / 2)
