"""Shares, amounts and counts, as an option or a keyword argument gives them."""

import re
from fractions import Fraction
from typing import TypeAlias

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted

Amount: TypeAlias = float | str | Fraction
Share: TypeAlias = float | str | Fraction
"""From 0 to 1: 0.95, "95%" or a fraction."""

AMOUNT = re.compile(r"\d{1,30}/[1-9]\d{0,29}|(\d{1,30}\.?\d{0,30}|\.\d{1,30})(e[+-]?\d{1,3})?")
_SHARE = re.compile(
    r"(\d{1,9}/[1-9]\d{0,8}|(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e-?\d{1,3})?) ?(%?)"
)


def read_share(given: Share, option: str) -> Fraction:
    share = given if isinstance(given, Fraction) else None
    if share is None and (match := _SHARE.fullmatch(str(given).strip())):
        share = Fraction(match[1]) / (100 if match[2] else 1)
    if share is None or not 0 <= share <= 1:
        message = f"{option} must be from 0 to 1, not {quoted(str(given))}"
        raise InputError("bad-option", message, hint="write a share as 0.95 or 95%")
    return share


def read_amount(given: Amount, option: str) -> Fraction:
    text = str(given).strip().lower()
    if not AMOUNT.fullmatch(text):
        message = f"{option} must be a number that is not negative, not {quoted(str(given))}"
        raise InputError("bad-option", message)
    return Fraction(text)


def read_count(given: int | None, option: str, most: int) -> int | None:
    if given is None:
        return None
    if isinstance(given, bool) or not hasattr(given, "__index__") or not 1 <= given <= most:
        raise InputError("bad-option", f"{option} must be a whole number from 1 to {most:,}")
    return int(given)
