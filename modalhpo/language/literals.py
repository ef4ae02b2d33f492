"""Numbers as a theory or an option spells them."""

import re
from decimal import Decimal
from fractions import Fraction

from modalhpo.base.errors import InputError, Span
from modalhpo.language.syntax import Syntax
from modalhpo.logic.numbers import Exact, length_of

MOST_DIGITS = 20_000
"""Of a literal, and of its exponent's value."""
_MOST_BITS = 8 * MOST_DIGITS  # room for the longest literal at the largest exponent


def literal(syntax: Syntax) -> Fraction:
    text = syntax.text
    whole, _, decimals = text.partition(".")
    if len(text) < 100 and (whole + decimals).isdigit():
        return Fraction(int(whole + decimals), 10 ** len(decimals))
    digits, _, exponent = re.sub(r"[\s_%]|#.*", "", text).lower().partition("e")
    power = exponent.lstrip("+-").lstrip("0")
    if len(digits) > MOST_DIGITS or len(power) > 9 or int(power or 0) > MOST_DIGITS:
        raise _too_large(syntax.span)
    value = Fraction(Decimal(f"{digits}e{'-' * exponent.startswith('-')}{power or 0}"))
    return value / 100 if text.endswith("%") else value


def bounded(value: Exact, span: Span) -> Exact:
    """Stops constants that square each other from filling the memory."""
    if length_of(value) > _MOST_BITS:
        raise _too_large(span)
    return value


def _too_large(span: Span) -> InputError:
    return InputError("limit", f"this number has more than {MOST_DIGITS:,} digits", span)
