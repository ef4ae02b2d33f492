"""An audit's numbers and ranges, as people read them."""

import math
from fractions import Fraction

from modalhpo.base.text import listed
from modalhpo.chances.searches import Limits, Range
from modalhpo.logic.numbers import Exact, spelled

_MOST_VALUES = 6


def percent(chance: float) -> str:
    """Rounding never makes a chance look certain, impossible or even."""
    if 1e-9 < chance < 0.005:
        return "<1%"
    if 0.995 <= chance < 1 - 1e-9:
        return ">99%"
    return f"{chance:.1%}" if 1e-9 < abs(chance - 0.5) < 0.01 else f"{chance:.0%}"


def percent_below(bound: Fraction) -> str:
    return f"{spelled(Fraction(math.floor(bound * 1000), 10))}%"


def share(exact: Fraction) -> str:
    return f"{spelled(exact * 100)}%"


def about(amount: float) -> str:
    return spelled(float(f"{amount:.1e}"))


def difference(amount: float) -> str:
    return spelled(amount, 3)


def value(setting: Exact | str, digits: int = 4) -> str:
    return setting if isinstance(setting, str) else spelled(setting, digits)


def limit(values: Range | frozenset[str]) -> str:
    if isinstance(values, frozenset):
        return listed(sorted(values), "or", most=_MOST_VALUES)
    low, high = values
    return value(low) if low == high else f"{value(low)} to {value(high)}"


def ranges(limits: Limits, most: int = 6) -> str:
    """Those that vary come first."""
    parts = [
        f"{name} {limit(values)}"
        for name, values in sorted(limits.items(), key=lambda item: len(set(item[1])) == 1)
    ]
    if len(parts) > most:
        parts[most:] = [f"and {len(parts) - most:,} more"]
    return "; ".join(parts) or "no parameters"
