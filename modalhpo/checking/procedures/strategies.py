"""What is known of prices and chances, and the obligation that this makes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial, reduce
from typing import Any, Generic, Literal, NamedTuple

from modalhpo.chances.budgets import CostAndChance, best_chance
from modalhpo.chances.claims import AFFORDABLE, CHEAP, GroupClaim
from modalhpo.chances.demons import BeliefRule, chance_of_belief
from modalhpo.chances.goals import BudgetedGoal, Goal, HonestRun, groups_to_reach
from modalhpo.chances.precision import Precision
from modalhpo.chances.searches import Pick, SearchFamily
from modalhpo.checking.certificates.derivations import derive_chance, derive_price
from modalhpo.checking.procedures.reduction import E, PriceQuestion
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.new_tasks import NewTasks
from modalhpo.logic.formulas import And, Compare, Formula, Number, Or, Term, Variable, walk
from modalhpo.logic.intervals import Interval, IntervalSemantics
from modalhpo.logic.numbers import Exact, Order, calculate
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Derivation, Fact, Obligation, Unknown
from modalhpo.solver.working import of

_MOST_STRATEGIES_STATED = 12
_MOST_PARTS_FOR_Z3 = 2_000
_ANY_COST = Interval(Fraction(0), math.inf)
_LEAST_HORIZON = Fraction(10**300)


class Effort(NamedTuple):
    precision: Precision
    exact_chances: float
    thorough: float
    """The share of the work limit for boxes. With any, sums of costs are exact too."""


EFFORTS = (
    Effort(Precision(64, 2_000, 1e7), CHEAP, thorough=0),
    Effort(Precision(64, 2_000, 1e7), AFFORDABLE, thorough=1),
    Effort(Precision(400, 20_000), AFFORDABLE, thorough=1),
    Effort(Precision(20_000, 10**9), AFFORDABLE, thorough=1),
)
"""Each is tried only if those before it did not decide."""


@dataclass(frozen=True, eq=False)
class Floor:
    """A lower bound on the chance of a claim: on the logged rows, or by a test on fresh trials."""

    number: int
    claim: GroupClaim
    value: Fraction
    pick: Pick
    test: tuple[Fresh | NewTasks, SearchFamily] | None = None


@dataclass(frozen=True, slots=True)
class SearchBounds:
    """What is known of one search, or of any of several that were not told apart."""

    name: str
    chances: Mapping[int, Interval]
    group_cost: Interval = _ANY_COST
    pick: Pick | None = None
    claims: Mapping[int, GroupClaim] = field(default_factory=dict)
    """Where there is a pick."""
    always: Mapping[int, Floor] = field(default_factory=dict)
    """For a certificate: the floors that hold whatever the demon picks."""
    plainly: Mapping[int, Floor] = field(default_factory=dict)
    """And those of one pick that he can make, at no more than the higher cost."""

    @property
    def chance(self) -> Interval:
        """Of its first claim."""
        return next(iter(self.chances.values()))

    @property
    def counted(self) -> list[tuple[GroupClaim, Pick, Interval]]:
        pick, claims = self.pick, self.claims.items()
        return [(claim, pick, self.chances[c]) for c, claim in claims if pick]

    def strategy(
        self, question: PriceQuestion[Any], goal: Goal, precision: Precision, in_full: bool = False
    ) -> Strategy:
        """Unless `in_full`, a price beyond the question's horizon may be rough."""
        chances, cost = [self.chances[claim] for claim in goal.claims], self.group_cost.low
        horizon = math.inf if in_full or not cost else calculate("/", question.horizon, cost)
        return Strategy(self, groups_to_reach(question.rule, goal, chances, precision, horizon))


class Strategy(NamedTuple):
    """A search, and the groups that the demon expects to draw from it until he meets a goal."""

    search: SearchBounds
    groups: Interval

    @property
    def price(self) -> Interval:
        """Even free trials never reach what cannot happen."""
        ends = zip(self.search.group_cost, self.groups, strict=True)
        return Interval(*(n if isinstance(n, float) else cost * n for cost, n in ends))


def reach_with(
    goal: BudgetedGoal,
    sure: Sequence[SearchBounds],
    possible: Sequence[SearchBounds],
    precision: Precision,
) -> Interval:
    """He can run each sure search, and each allowed search is among the possible ones."""
    least, most = (
        [CostAndChance(Fraction(s.group_cost[end]), s.chances[goal.claim]) for s in searches]
        for searches, end in ((sure, 1), (possible, 0))
    )
    return best_chance(goal, least, most, precision)


@dataclass(frozen=True)
class Evidence(Generic[E]):
    """Each price is that of the cheapest strategy, and the chances are those of some search."""

    question: PriceQuestion[E]
    strategies: Mapping[Goal, Sequence[Strategy]]
    searches: Sequence[SearchBounds]
    """Empty if the statement asks for no chance."""
    reaches: Mapping[BudgetedGoal, Interval]
    precision: Precision = EFFORTS[0].precision
    level: Fraction | None = None
    """On a log, the risk that the `floors` share."""
    floors: Sequence[Floor] = ()

    def price(self, goal: Goal) -> Interval:
        lows, highs = zip(*(strategy.price for strategy in self.strategies[goal]), strict=True)
        return Interval(min(lows), min(highs))

    def cheapest(self, goal: Goal) -> Strategy:
        strategies = self.strategies[goal]
        return min(strategies, key=lambda s: (s.price.high, s.search.pick is None, s.price.low))

    def chance(self, event: HonestRun | int, search: SearchBounds) -> Interval:
        if isinstance(event, int):
            return search.chances[event]
        return chance_of_belief(event.rule, search.chances[event.claim], self.precision)

    def bounds(self: Evidence[Term]) -> Interval:
        values = (each.value_of(self.question.expression) for each in self._semantics())
        return reduce(Interval.hull, values)

    def refutes(self: Evidence[Formula]) -> bool:
        goal = self.question.expression
        return all(s.truth_of(goal) is False and not s.doubtful for s in self._semantics())

    def proves(self: Evidence[Formula]) -> bool:
        """Z3 drowns in a vast obligation, so enclosures try that first."""
        goal = self.question.expression
        if len([*walk(goal), *self.searches]) > _MOST_PARTS_FOR_Z3:
            truths = {
                None if (truth := each.truth_of(goal)) and each.doubtful else truth
                for each in self._semantics()
            }
            if False in truths or None not in truths:
                return False not in truths
        return decide(self.obligation()) is None

    def obligation(self: Evidence[Formula]) -> Obligation:
        question = self.question
        unknowns, facts = question.unknowns, [*question.lemmas]
        for name, goal in question.prices.items():
            strategies = sorted(self.strategies[goal], key=lambda strategy: strategy.price.low)
            # The others cannot move either end of the least price.
            stated = [*strategies[:_MOST_STRATEGIES_STATED], self.cheapest(goal)]
            parts: list[Term] = []
            for place, strategy in enumerate({id(s): s for s in stated}.values(), 1):
                parts.append(Variable(part := f"{name}_{place}"))
                meaning = f"{name} with the search {strategy.search.name}"
                unknowns.append(Unknown(part, "cost", meaning))
                bounds = inside(parts[-1], strategy.price, question.horizon)
                facts.append(price_fact(part, bounds, strategy, goal, question.rule))
            facts.append(least_of(name, parts))
        if values := list(self._chances()):
            cases = (And(tuple(inside(Variable(n), v) for n, v in own.items())) for own in values)
            counted = [c for s in self.searches[:_MOST_STRATEGIES_STATED] for c in s.counted]
            kind = _kind(*(chance for own in values for chance in own.values()))
            reason = "the chances under each allowed search"
            facts.append(Fact(kind, Or(tuple(cases)), reason, partial(derive_chance, counted)))
        for name, reach in question.reaches.items():
            bounds = inside(Variable(name), self.reaches[reach])
            facts.append(Fact(_kind(self.reaches[reach]), bounds, "the best use of the budget"))
        return Obligation(tuple(unknowns), tuple(facts), question.expression)

    def _chances(self) -> Iterator[dict[str, Interval]]:
        """Of the question's claims and runs, under each search."""
        events: dict[str, HonestRun | int] = {**self.question.chances, **self.question.runs}
        return ({n: self.chance(e, search) for n, e in events.items()} for search in self.searches)

    def _semantics(self) -> list[IntervalSemantics]:
        prices = {name: self.price(goal) for name, goal in self.question.prices.items()}
        prices |= {name: self.reaches[reach] for name, reach in self.question.reaches.items()}
        return [IntervalSemantics(prices | chances) for chances in [*self._chances()] or [{}]]


def bound_on(term: Term, order: Order, bound: Exact, horizon: Exact) -> Formula:
    """The inequality; or far beyond the horizon a weaker one, which spares Z3 many digits."""
    if not (horizon := max(horizon, _LEAST_HORIZON)) < bound < math.inf:
        return Compare(order, term, Number(bound))
    if order in (">", ">="):
        return Compare(">", term, Number(horizon))
    return Compare("<", term, Number(math.inf))


def inside(term: Term, interval: Interval, horizon: Exact = math.inf) -> Formula:
    low, high = interval
    if interval.is_point and not max(horizon, _LEAST_HORIZON) < low < math.inf:
        return Compare("==", term, Number(low))
    return And((bound_on(term, ">=", low, horizon), bound_on(term, "<=", high, horizon)))


def least_of(name: str, parts: Sequence[Term]) -> Fact:
    least = Compare("==", Variable(name), of("min", *parts))
    return Fact("exact", least, "the demon takes the cheapest search")


def price_fact(
    name: str, formula: Formula, strategy: Strategy, goal: Goal, rule: BeliefRule
) -> Fact:
    (search, _), price = strategy, strategy.price

    def derive() -> Derivation | None:
        return derive_price(name, rule, search.group_cost, search.chance, price, search.counted)

    if rule.boundary:
        return Fact(_kind(price), formula, f"the rule stops early, and the demon {rule.demon}")
    reason = f"{rule.agree} of {rule.groups} groups must agree, and the demon {rule.demon}"
    return Fact(_kind(price), formula, reason, derive if goal.is_one_belief else None)


def _kind(*ranges: Interval) -> Literal["exact", "enclosure"]:
    return "exact" if all(bounds.is_point for bounds in ranges) else "enclosure"
