"""What can be left of a hard budget."""

import math
from collections.abc import Sequence
from fractions import Fraction

from modalhpo.base.deadline import check_time


def balances(
    budget: Fraction, costs: Sequence[Fraction], most: int
) -> tuple[list[int], list[int]] | None:
    """Every balance, rising, and the costs, in a unit that makes them whole. None past `most`."""
    unit = math.lcm(*(cost.denominator for cost in costs))
    whole = [int(cost * unit) for cost in costs]
    left = {math.floor(budget * unit)}
    for cost in set(whole) - {0}:
        for balance in sorted(left, reverse=True):
            check_time()
            if balance // cost > most:
                return None
            while (balance := balance - cost) >= 0 and balance not in left:
                left.add(balance)
            if len(left) > max(most, 1):
                return None
    return sorted(left), whole
