"""The arithmetic behind chances and prices, spelled out for a certificate.

It shares no code with `chances/`, so a second solver that confirms it checks that code too.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.conditions import Exceeds
from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.searches import Pick
from modalhpo.logic.formulas import And, Formula, Term
from modalhpo.logic.intervals import Interval
from modalhpo.solver.obligation import Derivation
from modalhpo.solver.working import Operand, Working, of, ordered, power

MOST_STEPS = 5_000
MOST_BITS = 3e7
"""Steps times the length of their numbers. Past either limit, the fact is only stated."""

Counted: TypeAlias = Sequence[tuple[GroupClaim, Pick, Interval]]


def derive_chance(counted: Counted) -> Derivation | None:
    working = Working()
    shown = [_count(working, f"odds_c{place}", *each) for place, each in enumerate(counted)]
    return _derivation(working, shown)


def derive_price(
    name: str, rule: BeliefRule, cost: Interval, chance: Interval, price: Interval, counted: Counted
) -> Derivation | None:
    working = Working()
    shown = [_count(working, f"{name}_c", *each) for each in counted]
    for end, q, c, bound in zip(("low", "high"), reversed(chance), cost, price, strict=True):
        steps = rule.groups * (rule.groups - rule.agree + 1 if rule.demon == "abandons" else 1)
        if isinstance(bound, float) or not (isinstance(q, Fraction) and q and c):
            continue
        if steps > MOST_STEPS or steps * rule.groups * math.log2(q.denominator) > MOST_BITS:
            continue
        side, needed = f"{name}_{end}", _abandons if rule.demon == "abandons" else _whole_logs
        groups = working.let(
            f"{side}_groups", of("/", bound, working.let(f"{side}_cost", Fraction(c)))
        )
        derived = needed(working, side, rule, working.let(f"{side}_chance", q), groups)
        shown.append(ordered("<=" if end == "low" else ">=", groups, derived))
    return _derivation(working, shown)


def _derivation(working: Working, shown: Sequence[Formula | None]) -> Derivation | None:
    parts = tuple(filter(None, shown))
    return Derivation(tuple(working.definitions), And(parts)) if parts else None


def _whole_logs(working: Working, side: str, rule: BeliefRule, q: Term, _: Term) -> Term:
    size = working.let(f"{side}_log_size", rule.groups)
    odds = working.let(f"{side}_odds", of("/", of("-", 1, q), q))
    exactly = {rule.groups: working.let(f"{side}_wins_{rule.groups}", power(q, rule.groups))}
    for wins in reversed(range(rule.agree if rule.demon == "reruns" else 0, rule.groups)):
        step = of("*", exactly[wins + 1], odds, Fraction(wins + 1, rule.groups - wins))
        exactly[wins] = working.let(f"{side}_wins_{wins}", step)
    if rule.demon == "reruns":
        return of("/", size, of("+", *exactly.values()))
    missing = of("+", *(of("*", rule.agree - wins, exactly[wins]) for wins in range(rule.agree)))
    return of("+", size, of("/", missing, q))


def _abandons(working: Working, side: str, rule: BeliefRule, q: Term, restart: Term) -> Term:
    """The best first attempt, when starting over costs `restart`. It comes to more than `restart`
    exactly when the true cost does."""
    spare, no = rule.groups - rule.agree, of("-", 1, q)
    ahead: dict[int, Operand] = dict.fromkeys(range(spare + 1), 0)
    for drawn in reversed(range(rule.groups)):
        onward = {
            lost: of("+", 1, of("*", q, ahead[lost]), of("*", no, ahead.get(lost + 1, restart)))
            for lost in range(min(drawn, spare) + 1)
        }
        ahead = {
            lost: working.let(f"{side}_drawn_{drawn}_lost_{lost}", of("min", restart, value))
            for lost, value in onward.items()
            if drawn
        }
    return onward[0]


def _count(
    working: Working, name: str, claim: GroupClaim, pick: Pick, chance: Interval
) -> Formula | None:
    (low, high), counted = chance.fractions, counted_chance(working.let, name, claim, pick)
    return ordered("<=", low, working.let(f"{name}_chance", counted), high) if counted else None


def counted_chance(
    given: Callable[[str, int], Term], name: str, claim: GroupClaim, pick: Pick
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
    sizes = [given(f"{name}_trials_{i}", int(s.weight.sum())) for i, s in enumerate((ours, theirs))]
    before: Operand = 0
    wins = []
    for place, (own, lower) in enumerate(zip(at_most.tolist(), beaten.tolist(), strict=True)):
        share = of("/", given(f"{name}_at_most_{place}", own), sizes[0])
        losing = of("/", given(f"{name}_beaten_{place}", lower), sizes[1])
        reached = power(share, ours.count)
        wins.append(of("*", of("-", reached, before), power(losing, theirs.count)))
        before = reached
    return of("+", *wins)
