"""What a sample of trials establishes about fresh ones."""

from fractions import Fraction

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Family


def chance_at_least(family: Family, claim: GroupClaim, risk: Fraction) -> Fraction:
    """A lower bound on the claim's chance on fresh trials, for every search in the family.

    The bound is wrong for at most the share `risk` of all samples.
    """
    return Fraction(0)
