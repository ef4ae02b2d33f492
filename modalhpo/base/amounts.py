"""Shares, amounts and counts, as an option or a keyword argument gives them."""

import re
from fractions import Fraction
from typing import TypeAlias

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted

Amount: TypeAlias = float | str | Fraction
"""Not negative: 1.5, "1e5", "1/3", "90%" or, for a multiple, "20x"."""
Share: TypeAlias = float | str | Fraction
"""From 0 to 1: 0.95, "95%" or a fraction."""

_DIGITS = r"\d(?:_?\d){0,29}"  # bounded, as is the exponent, so that no text can fill the memory
_DECIMAL = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:e[+-]?\d{{1,3}})?"
AMOUNT = re.compile(rf"{_DIGITS}/(?=[1-9]){_DIGITS}|{_DECIMAL}")
"""In lower case, and without its suffix."""
_SUFFIXED = re.compile(rf"({AMOUNT.pattern}) ?([%x]?)")


def read_amount(given: Amount, option: str) -> Fraction:
    """For an option that may be a multiple of something."""
    return _required(_number(given, may_be_multiple=True), given, option)


def read_quantity(given: Amount, option: str) -> Fraction:
    """For an option with a unit of its own, where `20x` must not pass for 20 trials."""
    return _required(_number(given, may_be_multiple=False), given, option)


def read_share(given: Share, option: str) -> Fraction:
    share = _number(given, may_be_multiple=False)
    if share is None or share > 1:
        message = f"{option} must be from 0 to 1, not {quoted(str(given))}"
        raise InputError("bad-option", message, hint="write a share as 0.95 or 95%")
    return share


def read_count(given: int | None, option: str, most: int) -> int | None:
    if given is None:
        return None
    if isinstance(given, bool) or not hasattr(given, "__index__") or not 1 <= given <= most:
        raise InputError("bad-option", f"{option} must be a whole number from 1 to {most:,}")
    return int(given)


def _number(given: Amount, may_be_multiple: bool) -> Fraction | None:
    """A float means its shortest decimal, so 0.1 is exactly a tenth."""
    if isinstance(given, int | Fraction) and not isinstance(given, bool):
        return Fraction(given) if given >= 0 else None
    match = _SUFFIXED.fullmatch(str(given).strip().lower())
    if match is None or (match[2] == "x" and not may_be_multiple):
        return None
    return Fraction(match[1]) / (100 if match[2] == "%" else 1)


def _required(number: Fraction | None, given: Amount, option: str) -> Fraction:
    if number is None:
        message = f"{option} must be a number that is not negative, not {quoted(str(given))}"
        raise InputError("bad-option", message, hint="write it as 1.5, 1e5 or 1/3")
    return number
