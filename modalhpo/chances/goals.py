"""A set of beliefs that the demon aims for, and the groups that it takes to reach it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import TypeAlias

from flint import fmpz_mpoly_ctx

from modalhpo.base.deadline import check_time
from modalhpo.chances.binomial import tail
from modalhpo.chances.demons import BeliefRule, groups_to_believe
from modalhpo.chances.precision import Precision
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact

MOST_JOINT_BITS = 2e9
"""Tallies of several claims over a log, times the length of their exact chances."""

State: TypeAlias = tuple[int, ...]
"""For each claim: 1 if it is believed, -1 if its opposite is, and 0 if neither."""


@dataclass(frozen=True, slots=True)
class Goal:
    claims: tuple[int, ...]
    """As `Diagrams` numbers them."""
    states: frozenset[State]
    """The finished logs that will do. Never the one in which nothing is believed."""

    @staticmethod
    def believe(claim: int) -> Goal:
        return Goal((claim,), frozenset({(1,)}))

    @property
    def is_one_belief(self) -> bool:
        return self.states == {(1,)}

    def falls(self, rule: BeliefRule) -> bool:
        """Whether the likeliest search is the cheapest, among those of one cost."""
        return self.is_one_belief and rule.cost_falls


@dataclass(frozen=True, slots=True)
class HonestRun:
    """The chance that one honest run ends by believing a claim."""

    claim: int
    rule: BeliefRule


@dataclass(frozen=True, slots=True)
class BudgetedGoal:
    """The greatest chance of meeting a goal about one claim, within a hard budget."""

    goal: Goal
    budget: Fraction
    rule: BeliefRule

    @property
    def claim(self) -> int:
        return self.goal.claims[0]

    @property
    def rises(self) -> bool:
        """Whether a likelier claim is proved never to hurt. A rerun may come sooner if it does."""
        reruns = self.rule.boundary is not None and self.rule.demon == "reruns"
        return self.goal.is_one_belief and self.rule.is_ordered and not reruns


def groups_to_reach(
    rule: BeliefRule,
    goal: Goal,
    chances: Sequence[Interval],
    precision: Precision,
    horizon: Exact = math.inf,
) -> Interval:
    """For any chances of the claims within the intervals, however the claims go together."""
    if len(chances) == 1:
        return groups_to_believe(rule, chances[0], precision, not goal.is_one_belief, horizon)
    ceilings = [_state_ceilings(rule, chance, precision) for chance in chances]

    def at_most(states: frozenset[State]) -> Exact:
        each = sum(min(c[s] for c, s in zip(ceilings, state, strict=True)) for state in states)
        by_claim = (
            sum(c[s] for s in {state[i] for state in states}) for i, c in enumerate(ceilings)
        )
        return min(Fraction(1), each, *by_claim)

    others = frozenset(product((1, 0, -1), repeat=len(chances))) - goal.states
    # A belief that is enough by itself gives a floor that the sum over the others can miss.
    enough = [
        tail(rule.agree, rule.groups, Fraction(side.low), precision.bits).low
        for i, chance in enumerate(chances)
        for sign, side in ((1, chance), (-1, chance.complement()))
        if all(state[i] != sign for state in others)
    ]
    likeliest, rarest = at_most(goal.states), max([1 - at_most(others), *enough])
    return Interval(_reruns(rule, likeliest), _reruns(rule, rarest))


def groups_to_reach_jointly(
    rule: BeliefRule, goal: Goal, cells: Mapping[tuple[bool, ...], Fraction]
) -> Interval | None:
    """From the chance of each way for a group to meet the claims. None if it is too much work."""
    scale = math.lcm(*(chance.denominator for chance in cells.values()))
    tallies = (rule.groups + 1) ** len(goal.claims)
    if tallies * (rule.groups * scale.bit_length() + 2_000) > MOST_JOINT_BITS:
        return None
    ring = fmpz_mpoly_ctx.get(("count", len(goal.claims)))
    group = ring.from_dict({tuple(map(int, cell)): int(p * scale) for cell, p in cells.items()})
    ways = 0
    for counts, coefficient in (group**rule.groups).terms():
        check_time()
        state = tuple((n >= rule.agree) - (rule.groups - n >= rule.agree) for n in counts)
        ways += int(coefficient) if state in goal.states else 0
    return Interval.point(_reruns(rule, Fraction(ways, scale**rule.groups)))


def _reruns(rule: BeliefRule, success: Exact) -> Exact:
    return rule.groups / success if success > 0 else math.inf


def _state_ceilings(rule: BeliefRule, chance: Interval, precision: Precision) -> dict[int, Exact]:
    def believed(q: Exact) -> Interval:
        exact = Fraction(q)
        return tail(rule.agree, rule.groups, exact, precision.bits_for(rule.groups, exact))

    neither = 1 - believed(chance.low).low - believed(1 - chance.high).low
    return {
        1: believed(chance.high).high,
        -1: believed(1 - chance.low).high,
        0: Fraction(0) if 2 * rule.agree == rule.groups + 1 else neither,
    }
