"""How many groups each demon must draw, on average, to bring a belief about."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

from modalhpo.base.deadline import check_time
from modalhpo.chances import attempts, stopping
from modalhpo.chances.binomial import MOST_BITS, at_least, evaluated, tail, tail_reaches
from modalhpo.chances.boundaries import Boundary
from modalhpo.chances.curves import RationalFunction
from modalhpo.language.theory import Belief, Demon
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, calculate, length_of

MOST_SWEEP_BITS = 2e10
"""States times the length of their numbers, in one sweep for `abandons`."""
_SHORTEST_NUMBER = 2_500  # handling any Python integer takes as long as this many more bits


@dataclass(frozen=True, slots=True)
class Rule:
    """A claim is believed when `agree` of the log's `groups` satisfy it, or at a boundary."""

    agree: int
    groups: int
    """With a boundary, both are the fewest groups that lead to a belief."""
    demon: Demon = "reruns"
    boundary: Boundary | None = None

    @staticmethod
    def stopping(boundary: Boundary, demon: Demon) -> Rule:
        return Rule(boundary.fewest, boundary.fewest, demon, boundary)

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
    def of(belief: Belief, demon: Demon) -> Rule:
        level, voters, groups = belief.vote_level, belief.agree, belief.groups
        if level is None:
            return Rule(belief.agree, groups, demon)

        def convinces(agree: int) -> bool:
            return tail_reaches(voters // 2 + 1, voters, Fraction(agree, groups), level)

        agree = groups if level == 1 else bisect_left(range(groups), True, key=convinces)
        return Rule(agree, groups, demon)


@dataclass(frozen=True, slots=True)
class Precision:
    bits: int
    exact_up_to: int
    """The answer is exact if it is sure to fit in so many bits."""

    def bits_for(self, groups: int, chance: Fraction) -> int | None:
        length = groups * math.log2(chance.denominator)
        return None if length <= min(self.exact_up_to, MOST_BITS) else self.bits


def chance_of_belief(rule: Rule, chance: Interval, precision: Precision) -> Interval:
    """That one honest run ends in it, for any chance of the claim within the interval."""
    if rule.boundary:
        low, high = _along(rule.boundary.belief, rule.boundary, chance, precision)
        return Interval(low, min(high, Fraction(1)))
    least, most = (
        tail(rule.agree, rule.groups, q, precision.bits_for(rule.groups, q))
        for q in chance.fractions
    )
    return Interval(least.low, most.high)


def groups_to_believe(rule: Rule, chance: Interval, precision: Precision) -> Interval:
    """For any chance of the claim within the interval."""
    if rule.boundary:
        return _to_stop(rule.boundary, rule.demon, chance, False, precision)
    fewest, most = (groups_for(rule, Fraction(end), False, precision) for end in reversed(chance))
    return Interval(fewest.low, most.high)


def groups_to_conclude(rule: Rule, chance: Interval, precision: Precision) -> Interval:
    """To believe the claim or its opposite, whichever comes."""
    if rule.boundary:
        return _to_stop(rule.boundary, rule.demon, chance, True, precision)
    if rule.demon == "abandons" and not chance.is_point:
        # No proof is known that this cost falls with the distance from 1/2. But an attempt's
        # chances of the two beliefs add up, and `cherry_picks` can do all that this demon can.
        one, other = (groups_to_believe(rule, c, precision) for c in (chance, chance.complement()))
        rate = sum(calculate("/", Fraction(1), side.low) for side in (one, other))
        picking = groups_to_conclude(
            Rule(rule.agree, rule.groups, "cherry_picks"), chance, precision
        )
        return Interval(max(1 / rate, picking.low), min(one.high, other.high))
    half = Fraction(1, 2)
    nearest = Fraction(max(half, chance.low, 1 - chance.high))
    farthest = Fraction(max(chance.high, 1 - chance.low))
    fewest, most = (groups_for(rule, end, True, precision) for end in (farthest, nearest))
    return Interval(fewest.low, most.high)


@lru_cache(maxsize=1024)
def groups_for(rule: Rule, chance: Fraction, either: bool, precision: Precision) -> Interval:
    agree, groups = rule.agree, rule.groups
    if chance == 1 or (either and (chance == 0 or 2 * agree == groups + 1)):
        return Interval.point(groups)
    if chance == 0:
        return Interval.point(math.inf)
    if rule.demon == "abandons" and (either or agree < groups):
        return _abandons(rule, chance, either, precision)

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
def _to_stop(
    boundary: Boundary, demon: Demon, chance: Interval, either: bool, precision: Precision
) -> Interval:
    if demon == "cherry_picks":
        return _along(boundary.cherry_picks(either), boundary, chance, precision)
    if demon == "abandons" and boundary.is_ordered and not (either or chance.is_point):
        most, fewest = (_to_stop(boundary, demon, Interval(q, q), False, precision) for q in chance)
        return Interval(fewest.low, most.high)
    reruns = _along(boundary.reruns(either), boundary, chance, precision)
    if demon == "reruns" or isinstance(reruns.low, float):
        return reruns
    bounds, q = attempts.enclosed(boundary, either, chance, reruns), Fraction(chance.low)
    groups, states = len(boundary.levels) - 1, sum(len(level.fates) for level in boundary.levels)
    length = groups * math.log2(q.denominator)
    # Doubles give nine digits or so in a small part of the time.
    is_wanted = precision.bits > 64 or (states < 1_000 and length <= precision.exact_up_to)
    if chance.is_point and is_wanted and length <= MOST_BITS and _affordable(states, length):
        guess = boundary.reruns(either).at(q) if bounds.high == math.inf else bounds.high
        return Interval.point(attempts.exactly(boundary, either, q, Fraction(guess)))
    return Interval(max(bounds.low, Fraction(boundary.fewest)), bounds.high)


def _along(
    curve: RationalFunction, boundary: Boundary, chance: Interval, precision: Precision
) -> Interval:
    """Long chances and values are rounded outwards."""
    groups = len(boundary.levels)
    bits = min(precision.bits + 32, MOST_BITS // groups + 32)
    ends = [
        q if precision.bits_for(groups, q) is None or length_of(q) <= bits else grid(q, bits, up)
        for q, up in zip(chance.fractions, (False, True), strict=True)
    ]
    low, high = (
        value
        if length_of(value) <= min(precision.exact_up_to, MOST_BITS)
        else stopping.shortened(Fraction(value), precision.bits + 8, up)
        for value, up in zip(
            curve.over(Interval(*ends), precision.bits // 4), (False, True), strict=True
        )
    )
    return Interval(low, high)


def grid(chance: Fraction, bits: int, upward: bool) -> Fraction:
    """The next multiple of 2 ** -bits."""
    return Fraction((math.ceil if upward else math.floor)(chance * 2**bits), 2**bits)


def _picks_ending_in(rule: Rule, yes: Any, no: Any) -> Any:
    """The expected draws, counting only runs in which `yes` is first to reach its majority."""
    ways, total = yes**rule.agree, 0 * yes
    for losses in range(rule.agree):
        check_time()
        total = total * (yes + no) + ways * max(rule.groups, rule.agree + losses)
        ways = ways * no * (rule.agree + losses) / (losses + 1)
    return total / (yes + no) ** (2 * rule.agree - 1)


def _abandons(rule: Rule, chance: Fraction, either: bool, precision: Precision) -> Interval:
    agree, groups, bits = rule.agree, rule.groups, min(precision.bits, 400)
    rough = Precision(64, 0)
    most: Exact = groups_for(Rule(agree, groups), chance, either, rough).high
    states = stopping.states(agree, groups, either)
    if isinstance(most, float) or not _affordable(states, int(most).bit_length() + bits):
        # An attempt finishes no more often than a whole log does, and draws at least one group.
        rerun = groups_for(Rule(agree, groups), chance, either, rough).low
        picking = groups_for(Rule(agree, groups, "cherry_picks"), chance, either, rough).low
        return Interval(max(picking, rerun / groups), most)
    if precision.bits_for(groups, chance) is None and _affordable(
        states, groups * math.log2(chance.denominator)
    ):
        close = Fraction(groups_for(rule, chance, either, rough).high)
        return Interval.point(stopping.exactly(agree, groups, chance, either, close))
    if chance.denominator.bit_length() > 4 * bits and not either:
        # Long multiplications cost more than two sweeps with the chance rounded each way.
        ends = (min(stopping.shortened(chance, bits + 32, up), Fraction(1)) for up in (True, False))
        fewest, longest = (stopping.enclosed(agree, groups, q, False, most, bits) for q in ends)
        return Interval(fewest.low, longest.high)
    return stopping.enclosed(agree, groups, chance, either, most, bits)


def _affordable(states: int, length: float) -> bool:
    return states * (length + _SHORTEST_NUMBER) <= MOST_SWEEP_BITS
