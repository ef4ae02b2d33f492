"""How far the demon's boxes and weightings can push a claim."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Family, Pick
from modalhpo.logic.intervals import Interval


@dataclass(frozen=True, slots=True)
class Corner:
    """Stands for picks that were not searched: none costs less or has a higher chance."""

    cost: Fraction
    chance: Fraction


@dataclass(frozen=True, slots=True)
class Frontier:
    """No allowed pick does better than the best of these picks and corners."""

    picks: tuple[Pick, ...]
    """At least one. With no corners, one of them is exactly optimal."""
    corners: tuple[Corner, ...] = ()


def frontier(
    family: Family,
    claim: GroupClaim,
    thorough: bool,
    groups_needed: Callable[[Interval], Interval] | None = None,
) -> Frontier:
    """The likeliest picks; or, with `groups_needed`, those with the least group cost times that.

    `groups_needed` encloses a function that never rises with the chance.
    """
    corners = (Corner(Fraction(0), Fraction(1)),) if family.is_free else ()
    return Frontier((family.plain,), corners)


def cost_range(family: Family) -> Interval:
    """Encloses the cost of a group over all allowed picks."""
    raise NotImplementedError


def every_pick(family: Family, most: int) -> list[Pick] | None:
    """All allowed picks, or None if there are more than `most`."""
    return None if family.is_free else [family.plain]
