"""Exact numbers: rationals, and the two infinities."""

import math
import operator
from collections.abc import Callable
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)
from fractions import Fraction
from numbers import Rational
from typing import Any, Literal, NamedTuple, TypeAlias

from modalhpo.base.errors import InputError, Span

Exact: TypeAlias = Fraction | float
"""A `float` here is always `inf` or `-inf`."""
Operator: TypeAlias = Literal["+", "-", "*", "/", "min", "max"]
Order: TypeAlias = Literal["<", "<=", "==", "!=", ">=", ">"]

MOST_EXACT_BITS = 2_000_000
"""Of the operands of one step, which then takes seconds and cannot be stopped."""

ORDERS: dict[Order, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
OPERATORS: dict[Operator, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}
_UNDEFINED = {
    "+": "infinity minus infinity",
    "-": "infinity minus infinity",
    "*": "zero times infinity",
    "/": "infinity over infinity",
}


def logged(double: float) -> Exact:
    """What a logged number means: the shortest decimal that gives its double."""
    double = float(double)
    return double if math.isinf(double) else Fraction(Decimal(repr(double)))


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` takes a `Rational` as it is. Reducing a long one again would be slow."""

    numerator: int
    denominator: int


def fraction(rational: Any) -> Fraction:
    """From a rational or an integer of FLINT's, NumPy's or Python's."""
    terms: Any = _LowestTerms(int(rational.numerator), int(rational.denominator))
    return Fraction(terms)


def length_of(value: Exact) -> int:
    """In bits."""
    if isinstance(value, float):
        return 0
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def calculate(how: Operator, left: Exact, right: Exact, span: Span | None = None) -> Exact:
    if how == "/" and right == 0:
        raise InputError("undefined", "this divides by zero", span)
    if how in ("min", "max") or not (isinstance(left, float) or isinstance(right, float)):
        if how not in ("min", "max") and length_of(left) + length_of(right) > MOST_EXACT_BITS:
            raise InputError("limit", "the exact value of this has too many digits", span)
        exact: Exact = OPERATORS[how](left, right)
        return exact
    # Beside an infinity only the sign matters, and a huge rational would overflow a double.
    signs = (x if isinstance(x, float) else float((x > 0) - (x < 0)) for x in (left, right))
    result = OPERATORS[how](*signs)
    if math.isnan(result):
        raise InputError("undefined", f"this is {_UNDEFINED[how]}, which has no value", span)
    return float(result) if math.isinf(result) else Fraction(0)


def nearest_double(value: Exact) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def rounded(value: Fraction, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """The value to so many significant digits, in time linear in its length."""
    if not value:
        return Decimal(0)
    top, bottom = abs(value.numerator), value.denominator
    shift = digits + 3 - int((top.bit_length() - bottom.bit_length()) * math.log10(2))
    whole, rest = divmod(top * 10 ** max(shift, 0), bottom * 10 ** max(-shift, 0))
    # A last digit of 1 stands for any remainder, so that each rounding mode still sees it.
    sticky = Decimal((whole * 10 + bool(rest)) * (1 if value > 0 else -1))
    context = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return sticky.scaleb(-shift - 1, context).normalize(context)


def spelled(value: Exact, digits: int = 6, rounding: str = ROUND_HALF_EVEN) -> str:
    """The value as people read it: 52, 13,497.2, 0.555465, 1.2e606 or inf."""
    if isinstance(value, float):
        return repr(value) if math.isinf(value) else spelled(logged(value), digits, rounding)
    if 10**digits <= abs(value) < 10**12:
        digits = len(str(int(abs(value))))
    number = rounded(value, digits, rounding)
    if -5 <= number.adjusted() < 12:
        return f"{number:,f}"
    return f"{number:e}".replace("e+", "e")


def outward(low: Exact, high: Exact) -> list[float | str]:
    """Bounds for JSON. They enclose whether they are read as doubles or as decimals."""
    return [_rounded_away(low, -math.inf), _rounded_away(high, math.inf)]


def _rounded_away(value: Exact, towards: float) -> float | str:
    if isinstance(value, float):
        return repr(value)
    double, rounding = nearest_double(value), ROUND_CEILING if towards > 0 else ROUND_FLOOR
    if value and not 1e-300 < abs(double) < 1e308:
        return spelled(value, 17, rounding)
    order = ORDERS[">=" if towards > 0 else "<="]
    while not (order(Fraction(double), value) and order(logged(double), value)):
        double = math.nextafter(double, towards)
    return double
