"""The weightings that keep one end of an ordering of the trials."""

import math
from fractions import Fraction

import numpy as np

from modalhpo.chances.searches import AllowedDraws, Sampling
from modalhpo.logic.arrays import Ints, Objects


def keeping_first(order: Ints, keeping: Fraction) -> Ints | Objects:
    """Full weight on the first share of the trials, and the remainder on the next one."""
    share = keeping * len(order)
    whole, full = math.floor(share), share.denominator
    weights = np.zeros(len(order), dtype=np.int64 if full * len(order) < 2**53 else object)
    weights[order[:whole]] = full
    weights[order[whole : whole + 1]] = share.numerator % full
    return weights


def by_score(allowed: AllowedDraws, direction: int) -> Sampling:
    """Keeps the best trials if the direction is 1, and the worst if it is -1."""
    order = np.arange(len(allowed.pool))[::-direction]
    return Sampling(allowed.pool, allowed.count, keeping_first(order, allowed.keeping))


def by_cost(allowed: AllowedDraws, direction: int) -> Sampling:
    """Keeps the dearest trials if the direction is 1, and the cheapest if it is -1."""
    pool = allowed.pool
    if pool.table.cost is None:
        return allowed.plain
    order = np.argsort(pool.table.cost.take(pool.rows).ranks(), kind="stable")[::-direction]
    return Sampling(pool, allowed.count, keeping_first(order, allowed.keeping))
