"""What is known of prices and chances, and the obligation that this makes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial, reduce
from typing import Literal

from modalhpo.chances.claims import AFFORDABLE, CHEAP, GroupClaim
from modalhpo.chances.demons import Rule, chance_of_belief
from modalhpo.chances.goals import BudgetedGoal, Goal, HonestRun
from modalhpo.chances.precision import Precision
from modalhpo.chances.searches import Pick
from modalhpo.checking.procedures.derivations import derive_chance, derive_price
from modalhpo.checking.procedures.reduction import E, Meaning, PriceQuestion
from modalhpo.logic.formulas import (
    And,
    Arithmetic,
    Compare,
    Formula,
    Number,
    Or,
    Term,
    Variable,
    folded,
    walk,
)
from modalhpo.logic.intervals import Interval, IntervalSemantics
from modalhpo.logic.numbers import Exact, Order
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Derivation, Fact, Obligation, Unknown

_MOST_STRATEGIES_STATED = 12
_MOST_PARTS_FOR_Z3 = 2_000
_LEAST_HORIZON = Fraction(10**300)


@dataclass(frozen=True, slots=True)
class Effort:
    precision: Precision
    exact_chances: float
    thorough: bool
    """Whether boxes are searched to the work limit, and sums of costs are exact."""


EFFORTS = (
    Effort(Precision(64, 2_000, 1e7), CHEAP, thorough=False),
    Effort(Precision(64, 2_000, 1e7), AFFORDABLE, thorough=True),
    Effort(Precision(400, 20_000), AFFORDABLE, thorough=True),
    Effort(Precision(20_000, 10**9), AFFORDABLE, thorough=True),
)
"""Each is tried only if those before it did not decide."""


@dataclass(frozen=True, slots=True)
class Strategy:
    """What one search, or the best of several that were not told apart, charges for a goal."""

    search: str
    group_cost: Interval
    chances: tuple[Interval, ...]
    """Of the goal's claims."""
    groups: Interval
    pick: Pick | None = None
    claim: GroupClaim | None = None
    """The goal's first claim, where there is a pick."""
    sampled: bool = False
    """Whether the chances are confidence bounds."""

    @property
    def price(self) -> Interval:
        return Interval(*map(_times, self.group_cost, self.groups))


@dataclass(frozen=True, slots=True)
class SearchChances:
    """The chances of the statement's claims under one search, or under any of several."""

    search: str
    chances: Mapping[int, Interval]
    pick: Pick | None = None
    claims: Mapping[int, GroupClaim] | None = None
    sampled: bool = False

    def values(self, question: PriceQuestion[E], precision: Precision) -> dict[str, Interval]:
        """Of the question's chances and runs."""
        values = {name: self.chances[claim] for name, claim in question.chances.items()}
        return values | {name: self.of(run, precision) for name, run in question.runs.items()}

    def of(self, run: HonestRun, precision: Precision) -> Interval:
        return chance_of_belief(run.rule, self.chances[run.claim], precision)


@dataclass(frozen=True, slots=True)
class Evidence:
    """Each price is the least of its strategies, and the chances are among the odds."""

    strategies: Mapping[Goal, Sequence[Strategy]]
    odds: Sequence[SearchChances]
    """Empty if the statement asks for no chance."""
    precision: Precision = EFFORTS[0].precision
    gambles: Mapping[BudgetedGoal, Interval] = field(default_factory=dict)

    def price(self, goal: Goal) -> Interval:
        lows, highs = zip(*(strategy.price for strategy in self.strategies[goal]), strict=True)
        return Interval(min(lows), min(highs))

    def cheapest(self, goal: Goal) -> Strategy:
        return min(self.strategies[goal], key=lambda q: (q.price.high, q.pick is None, q.price.low))

    def semantics(self, question: PriceQuestion[E]) -> list[IntervalSemantics]:
        """One for each of the odds."""
        prices = {name: self.price(goal) for name, goal in question.prices.items()}
        prices |= {name: self.gambles[gamble] for name, gamble in question.gambles.items()}
        return [
            IntervalSemantics(prices | odds.values(question, self.precision))
            for odds in self.odds or [SearchChances("", {})]
        ]

    def bounds(self, question: PriceQuestion[Term]) -> Interval:
        values = (semantics.value_of(question.expression) for semantics in self.semantics(question))
        return reduce(Interval.hull, values)

    def refutes(self, question: PriceQuestion[Formula]) -> bool:
        return all(
            semantics.truth_of(question.expression) is False and not semantics.doubtful
            for semantics in self.semantics(question)
        )

    def proof(
        self, question: PriceQuestion[Formula], rule: Rule, describe: Callable[[Meaning], str]
    ) -> Obligation | None:
        """The obligation, if it is met. Z3 drowns in a vast one, so enclosures try that first."""
        obligation = self.obligation(question, rule, describe)
        if len([*walk(question.expression), *self.odds]) > _MOST_PARTS_FOR_Z3:
            truths = {
                None if (truth := each.truth_of(question.expression)) and each.doubtful else truth
                for each in self.semantics(question)
            }
            if False in truths or None not in truths:
                return None if False in truths else obligation
        return obligation if decide(obligation) is None else None

    def obligation(
        self, question: PriceQuestion[Formula], rule: Rule, describe: Callable[[Meaning], str]
    ) -> Obligation:
        unknowns, facts = unknowns_of(question, describe), [*question.lemmas]
        horizon = horizon_of(question.expression)
        for name, goal in question.prices.items():
            strategies = sorted(self.strategies[goal], key=lambda strategy: strategy.price.low)
            # The others cannot move either end of the least price.
            stated = [*strategies[:_MOST_STRATEGIES_STATED], self.cheapest(goal)]
            parts: list[Term] = []
            for place, strategy in enumerate(
                {id(strategy): strategy for strategy in stated}.values(), 1
            ):
                parts.append(Variable(part := f"{name}_{place}"))
                unknowns.append(Unknown(part, "cost", f"{name} with the search {strategy.search}"))
                bounds = inside(parts[-1], strategy.price, horizon)
                facts.append(price_fact(part, bounds, strategy, goal, rule))
            facts.append(least_of(name, parts))
        if question.chances:
            facts.append(self._chance_fact(question))
        for name, gamble in question.gambles.items():
            reached, is_sampled = self.gambles[gamble], any(odds.sampled for odds in self.odds)
            reason = "the best use of the budget"
            facts.append(
                Fact(_kind(is_sampled, [reached]), inside(Variable(name), reached), reason)
            )
        return Obligation(tuple(unknowns), tuple(facts), question.expression)

    def _chance_fact(self, question: PriceQuestion[Formula]) -> Fact:
        chances, values = question.chances, [o.values(question, self.precision) for o in self.odds]
        cases = [And(tuple(inside(Variable(n), v) for n, v in own.items())) for own in values]
        ranges = [chance for own in values for chance in own.values()]
        kind = _kind(any(odds.sampled for odds in self.odds), ranges)
        counted = [
            (odds.claims[c], odds.pick, odds.chances[c])
            for odds in self.odds[:_MOST_STRATEGIES_STATED]
            for c in chances.values()
            if odds.pick and odds.claims
        ]
        reason = "the chances under each allowed search"
        return Fact(kind, Or(tuple(cases)), reason, partial(derive_chance, "odds", counted))


def unknowns_of(question: PriceQuestion[E], describe: Callable[[Meaning], str]) -> list[Unknown]:
    return [
        *(Unknown(n, "cost", f"the cost to {describe(g)}") for n, g in question.prices.items()),
        *(Unknown(n, "real", f"the chance of {describe(c)}") for n, c in question.chances.items()),
        *(Unknown(n, "real", f"the chance {describe(r)}") for n, r in question.runs.items()),
        *(Unknown(n, "real", f"the chance {describe(g)}") for n, g in question.gambles.items()),
    ]


def horizon_of(goal: Formula) -> Exact:
    """The goal tells no two finite prices above this apart, so Z3 is spared their many digits."""
    horizon = _LEAST_HORIZON
    for node in walk(goal):
        match node:
            case Number(Fraction() as value):
                horizon = max(horizon, value)
            case Arithmetic("min" | "max") | Compare(_, Number()) | Compare(_, _, Number()):
                pass
            case Arithmetic() | Compare():
                return math.inf
    return horizon


def bound_on(term: Term, order: Order, bound: Exact, horizon: Exact) -> Formula:
    """The inequality, or beyond the horizon a weaker one."""
    if not horizon < bound < math.inf:
        return Compare(order, term, Number(bound))
    if order in (">", ">="):
        return Compare(">", term, Number(horizon))
    return Compare("<", term, Number(math.inf))


def inside(term: Term, interval: Interval, horizon: Exact = math.inf) -> Formula:
    low, high = interval
    if interval.is_point and not horizon < low < math.inf:
        return Compare("==", term, Number(low))
    return And((bound_on(term, ">=", low, horizon), bound_on(term, "<=", high, horizon)))


def least_of(name: str, parts: Sequence[Term]) -> Fact:
    least = Compare("==", Variable(name), folded("min", parts))
    return Fact("exact", least, "the demon takes the cheapest search")


def price_fact(name: str, formula: Formula, strategy: Strategy, goal: Goal, rule: Rule) -> Fact:
    def derive() -> Derivation | None:
        counted = (
            [(strategy.claim, strategy.pick, strategy.chances[0])]
            if strategy.claim and strategy.pick
            else []
        )
        return derive_price(
            name, rule, strategy.group_cost, strategy.chances[0], strategy.price, counted
        )

    reason = f"{rule.agree} of {rule.groups} groups must agree, and the demon {rule.demon}"
    kind = _kind(strategy.sampled, [strategy.price])
    if rule.boundary:
        return Fact(kind, formula, f"the rule stops early, and the demon {rule.demon}")
    return Fact(kind, formula, reason, derive if goal.is_one_belief else None)


def _kind(sampled: bool, ranges: Sequence[Interval]) -> Literal["confidence", "exact", "enclosure"]:
    return "confidence" if sampled else "exact" if all(r.is_point for r in ranges) else "enclosure"


def _times(cost: Exact, groups: Exact) -> Exact:
    """Even free trials never reach what cannot happen."""
    return groups if isinstance(groups, float) else cost * groups
