"""How far the scores of K queries on N test points can be from the truth (Hoeffding's inequality).

Both bounds are for the mean of a loss on [0, 1] over independent points, and hold for all the
queries at once. Each is rounded up, so it is still a bound.
"""

from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction

from modalhpo.base.errors import InputError
from modalhpo.logic.numbers import rounded, spelled

DEFAULT_CONFIDENCE = Fraction(95, 100)
LARGEST_COUNT = 10**18
_DIGITS = 12
_UP = Context(prec=40, rounding=ROUND_CEILING)


def fixed_error(
    test_size: int, queries: int, confidence: Fraction = DEFAULT_CONFIDENCE
) -> Fraction:
    """sqrt(ln(2K/d) / 2N), for queries chosen before any score was seen."""
    _check(test_size, queries, confidence)
    return _error(int(test_size), int(queries), confidence, answers_seen=0)


def adaptive_error(
    test_size: int, queries: int, confidence: Fraction = DEFAULT_CONFIDENCE
) -> Fraction:
    """For queries that may depend on the earlier scores, each of which has N + 1 values."""
    _check(test_size, queries, confidence)
    return _error(int(test_size), int(queries), confidence, answers_seen=int(queries) - 1)


def _error(test_size: int, queries: int, confidence: Fraction, answers_seen: int) -> Fraction:
    union = _ln_above(2 * queries / (1 - Fraction(confidence)))
    square = (union + answers_seen * _ln_above(Fraction(test_size + 1))) / (2 * test_size)
    root = _UP.next_plus(_UP.sqrt(_above(square)))
    return Fraction(rounded(Fraction(root), _DIGITS, ROUND_CEILING))


def _ln_above(value: Fraction) -> Fraction:
    # `ln` and `sqrt` round to the nearest whatever the context says, so the next one is above.
    return Fraction(_UP.next_plus(_UP.ln(_above(value))))


def _above(value: Fraction) -> Decimal:
    return rounded(value, _UP.prec, ROUND_CEILING)


def _check(test_size: int, queries: int, confidence: Fraction) -> None:
    for name, count in (("test size", test_size), ("number of queries", queries)):
        whole = hasattr(count, "__index__") and not isinstance(count, bool)
        if not (whole and 1 <= count <= LARGEST_COUNT):
            raise InputError("bad-count", f"the {name} must be a whole number from 1 to 1e18")
    if not 0 < confidence < 1:
        message = f"the confidence must be between 0 and 1, not {spelled(confidence)}"
        raise InputError("bad-confidence", message, hint="write 95% or 0.95")
