"""The arithmetic behind chances and prices, spelled out for a certificate.

It shares no code with `chances/`, so a second solver that confirms it checks that code too.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.conditions import Exceeds
from modalhpo.chances.demons import Rule
from modalhpo.chances.searches import Pick
from modalhpo.logic.formulas import (
    And,
    Compare,
    Formula,
    Number,
    Term,
    Variable,
    folded,
)
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Operator
from modalhpo.solver.obligation import Derivation
from modalhpo.solver.working import Working

MOST_STEPS = 5_000
MOST_BITS = 3e7
"""Steps times the length of their numbers. Past either limit, the fact is only stated."""

Counted: TypeAlias = Sequence[tuple[GroupClaim, Pick, Interval]]
_Operand: TypeAlias = Term | Fraction | int


class _Working:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.definitions: list[tuple[str, Term]] = []
        self.shown: list[Formula] = []

    def let(self, name: str, value: _Operand) -> Term:
        self.definitions.append((f"{self._prefix}_{name}", _term(value)))
        return Variable(self.definitions[-1][0])

    input = let

    def ascending(self, *terms: _Operand) -> None:
        self.shown += [Compare("<=", _term(a), _term(b)) for a, b in pairwise(terms)]

    def derivation(self) -> Derivation | None:
        return Derivation(tuple(self.definitions), And(tuple(self.shown))) if self.shown else None


def derive_chance(name: str, counted: Counted) -> Derivation | None:
    working = _Working(name)
    for place, (claim, pick, chance) in enumerate(counted):
        _count(working, f"c{place}", claim, pick, chance)
    return working.derivation()


def derive_price(
    name: str, rule: Rule, cost: Interval, chance: Interval, price: Interval, counted: Counted
) -> Derivation | None:
    working = _Working(name)
    for claim, pick, _ in counted:
        _count(working, "c", claim, pick, chance)
    for side, q, c, bound in zip(("low", "high"), reversed(chance), cost, price, strict=True):
        steps = rule.groups * (rule.groups - rule.agree + 1 if rule.demon == "abandons" else 1)
        if isinstance(bound, float) or not (isinstance(q, Fraction) and q and c):
            continue
        if steps > MOST_STEPS or steps * rule.groups * math.log2(q.denominator) > MOST_BITS:
            continue
        groups = working.let(
            f"{side}_groups", _of("/", bound, working.let(f"{side}_cost", Fraction(c)))
        )
        needed = _abandons if rule.demon == "abandons" else _whole_logs
        derived = needed(working, side, rule, working.let(f"{side}_chance", q), groups)
        working.ascending(*((groups, derived) if side == "low" else (derived, groups)))
    return working.derivation()


def _whole_logs(working: _Working, side: str, rule: Rule, q: Term, _: Term) -> Term:
    size = working.let(f"{side}_log_size", rule.groups)
    odds = working.let(f"{side}_odds", _of("/", _of("-", 1, q), q))
    exactly = {rule.groups: working.let(f"{side}_wins_{rule.groups}", _power(q, rule.groups))}
    for wins in reversed(range(rule.agree if rule.demon == "reruns" else 0, rule.groups)):
        step = _of("*", exactly[wins + 1], odds, Fraction(wins + 1, rule.groups - wins))
        exactly[wins] = working.let(f"{side}_wins_{wins}", step)
    if rule.demon == "reruns":
        return _of("/", size, _of("+", *exactly.values()))
    missing = _of("+", *(_of("*", rule.agree - wins, exactly[wins]) for wins in range(rule.agree)))
    return _of("+", size, _of("/", missing, q))


def _abandons(working: _Working, side: str, rule: Rule, q: Term, restart: Term) -> Term:
    """The best first attempt, when starting over costs `restart`. It comes to more than `restart`
    exactly when the true cost does."""
    spare, no = rule.groups - rule.agree, _of("-", 1, q)
    ahead: dict[int, _Operand] = dict.fromkeys(range(spare + 1), 0)
    for drawn in reversed(range(rule.groups)):
        onward = {
            lost: _of("+", 1, _of("*", q, ahead[lost]), _of("*", no, ahead.get(lost + 1, restart)))
            for lost in range(min(drawn, spare) + 1)
        }
        ahead = {
            lost: working.let(f"{side}_drawn_{drawn}_lost_{lost}", _of("min", restart, value))
            for lost, value in onward.items()
            if drawn
        }
    return onward[0]


def _count(working: _Working, name: str, claim: GroupClaim, pick: Pick, chance: Interval) -> None:
    if counted := counted_chance(working, name, claim, pick):
        working.ascending(Number(chance.low), counted, Number(chance.high))


def counted_chance(
    working: _Working | Working, name: str, claim: GroupClaim, pick: Pick
) -> Term | None:
    """One comparison between the best random trials of two methods, from counts of trials."""
    match claim.cases if claim.reads_only_bests else []:
        case [[Exceeds(left, right)]] if len(left.scope + right.scope) == 2 and not claim.is_paired:
            methods = left.scope + right.scope
        case _:
            return None
    (ours, theirs), (mine, other) = (pick[m] for m in methods), (claim.outcomes[m] for m in methods)
    if not (ours.count and theirs.count) or mine.columns or other.columns:
        return None
    keys, rival = left.values, right.values
    length = sum((s.count or 0) * math.log2(int(s.weight.sum())) for s in (ours, theirs))
    if len(keys) > MOST_STEPS / 3 or len(keys) * length > MOST_BITS or (np.diff(rival) < 0).any():
        return None
    at_most = np.cumsum(ours.weight)[np.flatnonzero(np.diff(mine.of_trial, append=len(keys)))]
    beaten = np.r_[0, np.cumsum(theirs.weight)][np.searchsorted(rival[other.of_trial], keys)]
    sizes = [
        working.input(f"{name}_trials_{i}", int(s.weight.sum()))
        for i, s in enumerate((ours, theirs))
    ]
    before: Term = Number(Fraction(0))
    wins = []
    for place, (own, lower) in enumerate(zip(at_most.tolist(), beaten.tolist(), strict=True)):
        share = _of("/", working.input(f"{name}_at_most_{place}", own), sizes[0])
        losing = _of("/", working.input(f"{name}_beaten_{place}", lower), sizes[1])
        reached = _power(share, ours.count)
        wins.append(_of("*", _of("-", reached, before), _power(losing, theirs.count)))
        before = reached
    return working.let(f"{name}_chance", _of("+", *wins))


def _term(value: _Operand) -> Term:
    return Number(Fraction(value)) if isinstance(value, int | Fraction) else value


def _of(how: Operator, *operands: _Operand) -> Term:
    return folded(how, map(_term, operands))


def _power(base: Term, exponent: int) -> Term:
    if exponent == 1:
        return base
    root = _power(base, exponent // 2)
    return _of("*", root, root, *[base] * (exponent % 2))
