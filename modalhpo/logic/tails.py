"""`tail(n, k, q)`: the chance of at least k successes in n draws, exactly."""

import math
from fractions import Fraction

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError, Span
from modalhpo.logic.arrays import Floats, Ints, Mask, Numbers, Objects, classes, objects
from modalhpo.logic.numbers import MOST_EXACT_BITS, Exact
from modalhpo.logic.steps import Step, done

MOST_DRAWS = 100_000
MEANINGLESS = f"tail(n, k, q) needs a whole n from 0 to {MOST_DRAWS:,}, and a q from 0 to 1"
_MOST_WORK = 2e10  # terms times their length in bits
_UNDERFLOW = 1e-290


def exact_tail(draws: Exact, least: Exact, chance: Exact, span: Span | None = None) -> Fraction:
    if not _has_meaning(draws, chance):
        raise InputError("range", MEANINGLESS, span)
    if not 0 < least <= draws or chance in (0, 1):
        return Fraction(least <= draws * chance)
    n, k, (yes, total) = int(draws), math.ceil(least), chance.as_integer_ratio()
    length = n * math.log2(total)
    if length > MOST_EXACT_BITS or length * min(k, n - k + 1) > _MOST_WORK:
        raise InputError("limit", "the exact value of this has too many digits", span)
    if 2 * k <= n:
        return 1 - exact_tail(draws, Fraction(n - k + 1), 1 - chance, span)
    term = ways = 1
    for count in range(n, k, -1):  # by Horner's rule
        check_time()
        term = term * (total - yes) * count // (n - count + 1)
        ways = ways * yes + term
    return Fraction(ways * yes**k, total**n)


def tails(
    draws: Numbers, least: Numbers, chance: Numbers, span: Span | None
) -> tuple[Numbers, Mask]:
    """One for each row, and the rows where it has no meaning. Those count as missing."""
    size = len(draws)
    low, high, faulty = np.full(size, np.nan), np.full(size, np.nan), np.zeros(size, np.bool_)
    rows = np.flatnonzero(~(draws.missing | least.missing | chance.missing))
    kinds = classes([_kinds(side, rows) for side in (draws, chance)], len(rows))
    order = np.argsort(kinds, kind="stable")
    first = _ceilings(least)
    for alike in (
        np.split(rows[order], np.flatnonzero(np.diff(kinds[order])) + 1) if len(rows) else ()
    ):
        check_time()
        n, q = (side.exact(alike[:1])[0] for side in (draws, chance))
        if not _has_meaning(n, q):
            faulty[alike] = True
            continue
        places = np.clip(first[alike], 0, int(n) + 1).astype(np.int64)
        low[alike], high[alike] = (end[places] for end in _enclosures(int(n), q))

    def compute(some: Ints) -> Step[Objects]:
        each = zip(*(side.exact(some) for side in (draws, least, chance)), strict=True)
        return done(objects([exact_tail(n, k, q, span) for n, k, q in each]))

    return Numbers(low, high, compute), faulty


def _has_meaning(draws: Exact, chance: Exact) -> bool:
    return 0 <= draws <= MOST_DRAWS and draws == int(draws) and 0 <= chance <= 1


def _kinds(values: Numbers, rows: Ints) -> Ints:
    is_constant = values.low.strides == (0,)  # sorting 1/3 with itself would be done in fractions
    return np.zeros(len(rows), np.int64) if is_constant else values.take(rows).ranks()


def _ceilings(values: Numbers) -> Floats:
    ceilings = np.ceil(values.low)
    unsure = np.flatnonzero(ceilings < np.ceil(values.high))
    ceilings[unsure] = [math.ceil(min(max(k, 0), MOST_DRAWS + 1)) for k in values.exact(unsure)]
    return ceilings


def _enclosures(draws: int, chance: Fraction) -> tuple[Floats, Floats]:
    """For each k from 0 to draws + 1. The terms fall away from the mode, so none overflows."""
    low, high = np.zeros(draws + 2), np.ones(draws + 2)
    if chance in (0, 1):
        low[: int(draws * chance) + 1], high[int(draws * chance) + 1 :] = 1, 0
    elif _UNDERFLOW < chance < 1 - Fraction(_UNDERFLOW):
        mode, counts = math.floor((draws + 1) * chance), np.arange(draws)
        steps = (draws - counts) / (counts + 1) * float(chance / (1 - chance))
        terms = np.r_[np.cumprod(1 / steps[:mode][::-1])[::-1], 1, np.cumprod(steps[mode:]), 0]
        # A term takes five roundings for each step and a sum one more, above and below the line.
        slack, total = (16 * draws + 16) * 2.0**-53, terms.sum()
        upper = np.cumsum(terms[::-1])[::-1] / total
        low, high = upper * (1 - slack) - _UNDERFLOW, upper * (1 + slack) + _UNDERFLOW
    low[0], high[0], low[-1], high[-1] = 1, 1, 0, 0
    return np.maximum(low, 0), np.minimum(high, 1)
