"""How many groups each demon must draw, on average, to bring a belief about."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from modalhpo.base.deadline import check_time
from modalhpo.chances.attempts import Attempts
from modalhpo.chances.binomial import MOST_BITS, at_least, evaluated, tail, tail_reaches
from modalhpo.chances.boundaries import Boundary
from modalhpo.chances.curves import RationalFunction
from modalhpo.chances.precision import Precision, on_grid, shortened
from modalhpo.language.theory import Belief, Demon
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, length_of

_ROUGH = Precision(64, 0)


@dataclass(frozen=True, slots=True)
class BeliefRule:
    """A claim is believed when `agree` of the log's `groups` satisfy it, or at a boundary."""

    agree: int
    groups: int
    """With a boundary, both are the fewest groups that lead to a belief."""
    demon: Demon = "reruns"
    boundary: Boundary | None = None

    @staticmethod
    def stopping(boundary: Boundary, demon: Demon) -> BeliefRule:
        return BeliefRule(boundary.fewest, boundary.fewest, demon, boundary)

    @property
    def longest(self) -> int:
        """The most groups in a run."""
        return len(self.boundary.levels) - 1 if self.boundary else self.groups

    @property
    def is_ordered(self) -> bool:
        """Whether it is proved that a likelier claim is no less often believed."""
        return self.boundary is None or self.boundary.is_ordered

    @property
    def cost_falls(self) -> bool:
        """Whether it is proved that belief in a likelier claim never costs more."""
        if self.boundary is None or self.demon != "reruns":
            return self.is_ordered
        # Runs that fail may fail later, and so cost more, as the chance rises.
        return self.boundary.reruns(False).direction == -1

    @staticmethod
    def of(belief: Belief, demon: Demon) -> BeliefRule:
        level, voters, groups = belief.vote_level, belief.agree, belief.groups
        if level is None:
            return BeliefRule(belief.agree, groups, demon)

        def convinces(agree: int) -> bool:
            return tail_reaches(voters // 2 + 1, voters, Fraction(agree, groups), level)

        agree = groups if level == 1 else bisect_left(range(groups), True, key=convinces)
        return BeliefRule(agree, groups, demon)


def chance_of_belief(rule: BeliefRule, chance: Interval, precision: Precision) -> Interval:
    """That one honest run ends in it, for any chance of the claim within the interval."""
    if rule.boundary:
        low, high = _along(rule.boundary.belief, rule.boundary, chance, precision)
        return Interval(low, min(high, Fraction(1)))
    least, most = (
        tail(rule.agree, rule.groups, q, precision.bits_for(rule.groups, q))
        for q in chance.fractions
    )
    return Interval(least.low, most.high)


def groups_to_believe(
    rule: BeliefRule,
    chance: Interval,
    precision: Precision,
    either: bool = False,
    horizon: Exact = math.inf,
) -> Interval:
    """The claim or, with `either`, it or its opposite. For any chance within the interval.

    An answer that is surely above the `horizon` may be rough.
    """
    boundary, abandons = rule.boundary, rule.demon == "abandons"
    if boundary and not abandons:
        curve = boundary.reruns if rule.demon == "reruns" else boundary.cherry_picks
        return _along(curve(either), boundary, chance, precision)
    # No proof is known that abandoning for either belief gets cheaper away from 1/2.
    if not chance.is_point and rule.is_ordered and not (abandons and either):
        worst, best = chance
        if either:
            worst, best = max(Fraction(1, 2), worst, 1 - best), max(best, 1 - worst)
        most, fewest = (
            groups_to_believe(rule, Interval(q, q), precision, either, horizon)
            for q in (worst, best)
        )
        return Interval(fewest.low, most.high)
    if not abandons or not (boundary or either or rule.agree < rule.groups):
        return _by_formula(rule, Fraction(chance.low), either, precision)
    # An attempt ends in the belief no more often than a whole run does, and draws a group.
    low, high = groups_to_believe(replace(rule, demon="reruns"), chance, _ROUGH, either)
    known = Interval(max(low / rule.longest, Fraction(rule.groups)), high)
    if known.is_point or known.low > horizon:
        return known
    return _by_sweeps(rule, chance, either, known, precision)


@lru_cache(maxsize=1024)
def _by_sweeps(
    rule: BeliefRule, chance: Interval, either: bool, known: Interval, precision: Precision
) -> Interval:
    if rule.boundary:
        return Attempts.of_boundary(rule.boundary, either).cost(chance, known, precision)
    return Attempts.of_majority(rule.agree, rule.groups, either).cost(chance, known, precision)


@lru_cache(maxsize=1024)
def _by_formula(rule: BeliefRule, chance: Fraction, either: bool, precision: Precision) -> Interval:
    agree, groups = rule.agree, rule.groups
    if chance == 1 or (either and (chance == 0 or 2 * agree == groups + 1)):
        return Interval.point(groups)
    if chance == 0:
        return Interval.point(math.inf)

    def reruns(yes: Any, no: Any) -> Any:
        opposite = at_least(agree, groups, no, yes) if either else 0
        return groups / (at_least(agree, groups, yes, no) + opposite)

    def abandons(yes: Any, no: Any) -> Any:
        """The wait for an unbroken run: the sum of q ** -i, built by doubling its length."""
        step = (yes + no) / yes
        total, last = step, step
        for bit in bin(groups)[3:]:
            total, last = total * (1 + last), last * last
            if bit == "1":
                total, last = total + last * step, last * step
        return total

    def cherry_picks(yes: Any, no: Any) -> Any:
        if either:
            return _picks_ending_in(rule, yes, no) + _picks_ending_in(rule, no, yes)
        if agree == groups:
            return groups * (yes + no) / yes
        # Each success still missing after R draws takes 1 / q more.
        too_many = groups - agree + 1
        missing = agree * (yes + no) / yes * at_least(too_many, groups, no, yes)
        return groups + missing - groups * at_least(too_many, groups - 1, no, yes)

    formula = {"reruns": reruns, "abandons": abandons, "cherry_picks": cherry_picks}[rule.demon]
    low, high = evaluated(formula, chance, precision.bits_for(groups, chance))
    return Interval(max(low, Fraction(groups)), high)


@lru_cache(maxsize=1024)
def _along(
    curve: RationalFunction, boundary: Boundary, chance: Interval, precision: Precision
) -> Interval:
    """Long chances and values are rounded outwards."""
    groups = len(boundary.levels)
    bits = min(precision.bits + 32, MOST_BITS // groups + 32)
    ends = [
        q if precision.bits_for(groups, q) is None or length_of(q) <= bits else on_grid(q, bits, up)
        for q, up in zip(chance.fractions, (False, True), strict=True)
    ]
    low, high = (
        value
        if length_of(value) <= min(precision.exact_up_to, MOST_BITS)
        else shortened(Fraction(value), precision.bits + 8, up)
        for value, up in zip(
            curve.over(Interval(*ends), precision.bits // 4), (False, True), strict=True
        )
    )
    return Interval(low, high)


def _picks_ending_in(rule: BeliefRule, yes: Any, no: Any) -> Any:
    """The expected draws, counting only runs in which `yes` is first to reach its majority."""
    ways, total = yes**rule.agree, 0 * yes
    for losses in range(rule.agree):
        check_time()
        total = total * (yes + no) + ways * max(rule.groups, rule.agree + losses)
        ways = ways * no * (rule.agree + losses) / (losses + 1)
    return total / (yes + no) ** (2 * rule.agree - 1)
