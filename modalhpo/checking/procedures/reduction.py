"""A statement on a procedure, reduced to one about prices and chances.

Erasing a log is free. So from any world, a cost is 0 if the formula holds there, and otherwise it
is what the demon pays from the start: the *price* of the beliefs that make the formula true.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any, Generic, TypeAlias, TypeVar

from modalhpo.base.errors import InputError, Span, Undecided
from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.goals import BudgetedGoal, Goal, HonestRun, State
from modalhpo.checking.procedures.lemmas import Entailment, lemmas
from modalhpo.logic import formulas as f
from modalhpo.logic.diagrams import Diagrams
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.numbers import ORDERS, Exact, calculate
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step, each
from modalhpo.logic.tails import exact_tail
from modalhpo.logic.trends import trends
from modalhpo.solver.obligation import Fact, Unknown

MOST_CLAIMS = 6
"""Under one budget. Each multiplies the kinds of finished log by three."""
_MOST_OPEN_CONDITIONS = 8

Meaning: TypeAlias = Goal | HonestRun | BudgetedGoal | int
"""What a variable stands for. A number is the chance of that claim."""
_KINDS = {Goal: "price", HonestRun: "run", BudgetedGoal: "reach", int: "chance"}
E = TypeVar("E", bound=Formula | Term)
_TRUE, _FALSE, _ZERO = f.Truth(True), f.Truth(False), f.Number(Fraction(0))


class Claims:
    """Numbers claims, so that equivalent ones meet and `-n` is the opposite of `n`."""

    def __init__(self) -> None:
        self.diagrams = Diagrams()
        self._formulas: dict[int, Formula] = {}

    def number(self, claim: Formula) -> int:
        number = self.diagrams.truth_of(claim)
        self._formulas.setdefault(number, claim)
        return number

    def forget_wordings(self) -> None:
        """An equivalent claim in another statement may name methods that this one never runs."""
        self._formulas.clear()

    def entailment(self, numbers: Iterable[int]) -> Entailment:
        return Entailment(self.diagrams, [self.formula(number) for number in numbers])

    def formula(self, number: int) -> Formula:
        if number in self._formulas:
            return self._formulas[number]
        opposite = self._formulas[-number]
        return opposite.body if isinstance(opposite, f.Not) else f.Not(opposite)


@dataclass(frozen=True)
class PriceQuestion(Generic[E]):
    expression: E
    """It holds no `B`, `cost` or `chance`, only the variables below."""
    rule: BeliefRule
    describe: Callable[[Meaning], str]
    prices: Mapping[str, Goal]
    chances: Mapping[str, int]
    """Each is of a claim, under the one search that the statement must hold for."""
    runs: Mapping[str, HonestRun]
    reaches: Mapping[str, BudgetedGoal]
    """The claims of these and of the runs are among the `chances`."""
    lemmas: tuple[Fact, ...]

    def about(self, expression: Any) -> PriceQuestion[Any]:
        """Another one over the same variables."""
        return replace(self, expression=expression)

    def chance_of(self, claim: int) -> str:
        return next(name for name, own in self.chances.items() if own == claim)

    @property
    def unknowns(self) -> list[Unknown]:
        events: dict[str, Meaning] = {**self.runs, **self.reaches}
        say = self.describe
        return [
            *(Unknown(n, "cost", f"the cost to {say(goal)}") for n, goal in self.prices.items()),
            *(Unknown(n, "real", f"the chance of {say(c)}") for n, c in self.chances.items()),
            *(Unknown(n, "real", f"the chance {say(event)}") for n, event in events.items()),
        ]

    @cached_property
    def thresholds(self) -> set[Exact] | None:
        """The numbers that it compares with; None if it also does something else with a value."""
        numbers: set[Exact] = set()
        for node in f.walk(self.expression):
            match node:
                case f.Number(value):
                    numbers.add(value)
                case f.Arithmetic("min" | "max"):
                    pass
                case f.Compare(_, f.Number()) | f.Compare(_, _, f.Number()):
                    pass
                case f.Arithmetic() | f.Compare():
                    return None
        return None if isinstance(self.expression, f.Term) else numbers

    @property
    def horizon(self) -> Exact:
        """It tells no two finite prices above this apart."""
        if self.thresholds is None:
            return math.inf
        return max(self.thresholds - {math.inf}, default=Fraction(0))

    @cached_property
    def helps(self) -> Mapping[str, set[int]]:
        """For each variable: 1 if a lower bound can help, and -1 if an upper bound can."""
        helps: dict[str, set[int]] = {name: set() for name in self.chances}
        stack: list[tuple[f.Expression, int]] = [(self.expression, 1)]
        stack += [(self.expression, -1)] if isinstance(self.expression, f.Term) else []
        seen = set(stack)
        while stack:
            node, sign = stack.pop()
            if isinstance(node, f.Variable):
                helps.setdefault(node.name, set()).add(sign)
            for part, trend in trends(node):
                slopes = (1, -1) if trend is None else (trend or 1,)
                stack += (fresh := {(part, sign * slope) for slope in slopes} - seen)
                seen |= fresh
        for name, run in self.runs.items():
            helps[self.chance_of(run.claim)] |= helps[name] if run.rule.is_ordered else {1, -1}
        for name, reach in self.reaches.items():
            helps[self.chance_of(reach.claim)] |= helps[name] if reach.rises else {1, -1}
        return helps


class Reduction:
    """Of one statement."""

    def __init__(
        self, rule: BeliefRule, claims: Claims, describe: Callable[[Meaning], str]
    ) -> None:
        self.rule, self.claims, self._describe = rule, claims, describe
        claims.forget_wordings()
        self._nodes: dict[Hashable, Any] = {}
        self._worlds: dict[frozenset[int], _BeliefState] = {}
        self._prices: dict[tuple[Formula, Exact | None], Term] = {}
        self._believed: dict[f.Expression, frozenset[int]] = {}
        self._meanings: dict[str, Meaning] = {}
        self._variables: dict[Meaning, f.Variable] = {}

    def question(self, statement: E) -> PriceQuestion[E]:
        start = self.world(())
        expression: Any = (
            start.value_of(statement)
            if isinstance(statement, f.Term)
            else start.truth_of(statement)
        )
        names = [node.name for node in f.walk(expression) if isinstance(node, f.Variable)]

        def used(kind: type) -> dict[str, Any]:
            return {n: self._meanings[n] for n in names if isinstance(self._meanings[n], kind)}

        prices, runs, reaches = used(Goal), used(HonestRun), used(BudgetedGoal)
        names += [self.variable(event.claim).name for event in (runs | reaches).values()]
        chances = used(int)
        claims = [*(claim for goal in prices.values() for claim in goal.claims), *chances.values()]
        known = tuple(lemmas(prices, chances, runs, self.rule, self.claims.entailment(claims)))
        return PriceQuestion(
            expression, self.rule, self._describe, prices, chances, runs, reaches, known
        )

    def belief(self, node: f.Believes) -> int:
        """Its claim, or 0 for a negation that the rule never believes."""
        body, is_negation = node.body, False
        while isinstance(body, f.Not):
            body, is_negation = body.body, not is_negation
        is_barred = is_negation and self.rule.boundary and self.rule.boundary.only
        return 0 if is_barred else self.claims.number(node.body)

    def node(self, kind: type, *parts: Any, span: Span | None = None) -> Any:
        """One node for each shape, so that equal conditions are seen to be equal."""
        if (key := (kind, *parts)) not in self._nodes:
            self._nodes[key] = kind(*parts, span=span)
        return self._nodes[key]

    def world(self, believed: Sequence[int]) -> _BeliefState:
        if (key := frozenset(believed) - {0}) not in self._worlds:
            self._worlds[key] = _BeliefState(self, key)
        return self._worlds[key]

    def variable(self, meaning: Meaning) -> f.Variable:
        if meaning not in self._variables:
            kind = _KINDS[type(meaning)]
            name = f"{kind}_{len(self._variables) + 1}"
            self._variables[meaning], self._meanings[name] = f.Variable(name), meaning
        return self._variables[meaning]

    def price(self, body: Formula, span: Span | None, budget: Exact | None = None) -> Step[Term]:
        """The cost of the formula from the start; or, with a hard budget, the chance of it."""
        if (body, budget) not in self._prices:
            claims, truths = yield self._in_each_log(body)
            self._prices[body, budget] = self._by_cases(claims, truths, span, budget)
        return self._prices[body, budget]

    def chance(self, body: Formula) -> Step[Term]:
        """Of a claim in one group, or of beliefs at the end of one honest run."""
        if not any(isinstance(node, f.Believes) for node in f.walk(body)):
            return self.variable(self.claims.number(body))
        claims, truths = yield self._in_each_log(body)
        claims, states = _relevant(claims, {s for s, truth in truths.items() if truth is _TRUE})
        if len(claims) > 1:
            raise Undecided("the chance of beliefs in several claims at once is not computed")
        start, is_open = self.world(()), (0,) * len(claims) in states
        sides = [c * side for c in claims for side in (1, -1) if ((side,) in states) != is_open]
        self._require_one_side(len(sides), body.span)
        total = start.number(Fraction(is_open))
        for claim in sides:
            run = self.run(claim, self.rule)
            total = run if total is _ZERO else self.node(f.Arithmetic, "+-"[is_open], total, run)
        return total

    def run(self, claim: int, rule: BeliefRule) -> Term:
        if rule.boundary is None:
            rule = BeliefRule(rule.agree, rule.groups)
        return self.variable(claim if rule == BeliefRule(1, 1) else HonestRun(claim, rule))

    def tail(self, draws: Term, least: Term, chance: Term, span: Span | None) -> Term:
        """Of the chance of a claim, it is the chance that a majority rule believes the claim."""
        claim = self._meanings[chance.name] if isinstance(chance, f.Variable) else None
        if not (
            isinstance(draws, f.Number) and isinstance(least, f.Number) and isinstance(claim, int)
        ):
            raise Undecided("on a procedure, tail takes two numbers and the chance of a claim")
        never, always = (exact_tail(draws.value, least.value, Fraction(q), span) for q in (0, 1))
        if never == always:
            return self.world(()).number(never)
        return self.run(claim, BeliefRule(math.ceil(least.value), int(draws.value)))

    def _in_each_log(self, body: Formula) -> Step[tuple[list[int], dict[State, Formula]]]:
        claims = sorted((yield self._claims_believed(body)))
        if len(claims) > MOST_CLAIMS:
            raise Undecided(f"more than {MOST_CLAIMS} claims meet under one budget")
        states = list(product((0, 1, -1), repeat=len(claims)))
        worlds = (
            self.world([c * s for c, s in zip(claims, state, strict=True)]) for state in states
        )
        truths = yield from each(world.holds(body) for world in worlds)
        return claims, dict(zip(states, truths, strict=True))

    def _require_one_side(self, sides: int, span: Span | None) -> None:
        if sides > 1 and self.rule.boundary and self.rule.boundary.only:
            message = "a run of 'believe only when' is about one claim, and these are opposites"
            raise InputError("several-claims", message, span, "use 'believe when'")

    def _claims_believed(self, node: f.Expression) -> Step[frozenset[int]]:
        if node not in self._believed:
            if isinstance(node, f.Believes):
                self._believed[node] = frozenset({abs(self.belief(node))} - {0})
            else:
                parts = () if isinstance(node, f.Chance) else f.children(node)
                found = yield from each(map(self._claims_believed, parts))
                self._believed[node] = frozenset().union(*found)
        return self._believed[node]

    def _by_cases(
        self,
        claims: list[int],
        truths: dict[State, Formula],
        span: Span | None,
        budget: Exact | None,
    ) -> Term:
        """Which logs will do may hang on inner prices, so each way that they can fall is a case."""
        start, at_start = self.world(()), truths[(0,) * len(claims)]
        conditions = [t.body if isinstance(t, f.Not) else t for t in truths.values()]
        undecided: list[Formula] = [
            c for c in dict.fromkeys(conditions) if not isinstance(c, f.Truth)
        ]
        if len(undecided) > _MOST_OPEN_CONDITIONS:
            raise Undecided("too many inner budgets bear on this one")

        def given(true: set[Formula], rest: list[Formula]) -> Term:
            if at_start in true:
                return _ZERO if budget is None else start.number(Fraction(1))
            if not rest:
                goal = self._goal(claims, {s for s, t in truths.items() if t in true}, span)
                if budget is not None:
                    return self._reach(goal, budget)
                return self.variable(goal) if goal else f.Number(math.inf)
            sides = (given(true | {side}, rest[1:]) for side in (rest[0], start.negation(rest[0])))
            return start.choice(rest[0], *sides)

        return given({_TRUE}, undecided)

    def _reach(self, goal: Goal | None, budget: Exact) -> Term:
        if goal is None:
            return _ZERO
        if isinstance(budget, float):  # whatever can happen at all is sure to, in the end
            start, never = self.world(()), f.Number(budget)
            is_possible = self.node(f.Compare, "<", self.variable(goal), never)
            return start.choice(is_possible, start.number(Fraction(1)), _ZERO)
        if len(goal.claims) > 1:
            raise Undecided("reach takes beliefs in one claim and its opposite")
        return self.variable(BudgetedGoal(goal, budget, self.rule))

    def _goal(self, claims: list[int], states: set[State], span: Span | None) -> Goal | None:
        """None if no log will do."""
        claims, states = _relevant(claims, states)
        if not states:
            return None
        if len(claims) == 1 and len(states) == 1:
            return Goal.believe(claims[0] * min(states)[0])
        if self.rule.boundary:
            if len(claims) > 1:
                message = "under one budget, a stopping rule takes only one claim and its opposite"
                raise InputError("several-claims", message, span, "join the claims inside one B")
            self._require_one_side(len(states), span)
            return Goal(tuple(claims), frozenset(states))
        if len(claims) > 1 and self.rule.demon != "reruns":
            message = f"under one budget, the demon '{self.rule.demon}' takes only one claim"
            hint = "join the claims inside one B, or use the demon 'reruns'"
            raise InputError("several-claims", f"{message} and its opposite", span, hint)
        entailment = self.claims.entailment(claims)
        if not any(entailment.is_possible(claims, state) for state in states):
            return None
        unanimous = self.rule.agree == self.rule.groups and len(states) == 1 and all(min(states))
        if len(claims) > 1 and (self.rule.groups == 1 or unanimous):
            # Every group must say the same, so these beliefs are a belief in one longer claim.
            ways = [
                f.And(tuple(self.claims.formula(c * s) for c, s in zip(claims, state, strict=True)))
                for state in sorted(states, reverse=True)
                if all(state)
            ]
            joined = ways[0] if len(ways) == 1 else f.Or(tuple(ways))
            return Goal.believe(self.claims.number(joined))
        return Goal(tuple(claims), frozenset(states))


def _relevant(claims: list[int], states: set[State]) -> tuple[list[int], set[State]]:
    """Without the claims that make no difference."""
    for i in reversed(range(len(claims))):
        rest = {state[:i] + state[i + 1 :] for state in states}
        if len(states) == 3 * len(rest):
            claims, states = claims[:i] + claims[i + 1 :], rest
    return claims, states


class _BeliefState(Semantics[Formula, Term]):
    """The start or a finished log. What is settled is folded away, and the rest is rebuilt."""

    def __init__(self, reduction: Reduction, believed: frozenset[int]) -> None:
        super().__init__()
        self._reduction, self._node, self._believed = reduction, reduction.node, believed

    def constant(self, value: bool) -> Formula:
        return _TRUE if value else _FALSE

    def negation(self, body: Formula) -> Formula:
        if isinstance(body, f.Truth):
            return self.constant(not body.value)
        return body.body if isinstance(body, f.Not) else self._node(f.Not, body)

    def conjunction(self, parts: Sequence[Formula]) -> Formula:
        rest = tuple(part for part in dict.fromkeys(parts) if part is not _TRUE) or (_TRUE,)
        if _FALSE in rest:
            return _FALSE
        return rest[0] if len(rest) == 1 else self._node(f.And, rest)

    def comparison(self, node: f.Compare, left: Term, right: Term) -> Formula:
        if isinstance(left, f.Number) and isinstance(right, f.Number):
            return self.constant(ORDERS[node.order](left.value, right.value))
        compared: Formula = self._node(f.Compare, node.order, left, right)
        return compared

    def number(self, value: Exact) -> Term:
        return self._node(f.Number, value) if value else _ZERO

    def arithmetic(self, node: f.Arithmetic, left: Term, right: Term) -> Term:
        if isinstance(left, f.Number) and isinstance(right, f.Number):
            return self.number(calculate(node.operator, left.value, right.value, node.span))
        result: Term = self._node(f.Arithmetic, node.operator, left, right, span=node.span)
        return result

    def choice(self, condition: Formula, then: Term, otherwise: Term) -> Term:
        if isinstance(condition, f.Truth) or then is otherwise:
            return otherwise if condition is _FALSE else then
        chosen: Term = self._node(f.If, condition, then, otherwise)
        return chosen

    def modal(self, formula: f.Modal) -> Step[Formula]:
        if isinstance(formula, f.Believes):
            return self.constant(self._reduction.belief(formula) in self._believed)
        assert isinstance(formula, f.Within)
        cost, budget = (yield self._cost(formula)), (yield self.value(formula.budget))
        return self.comparison(f.Compare("<=", cost, budget), cost, budget)

    def measure(self, term: f.Measure) -> Step[Term]:
        if isinstance(term, f.Chance):
            return self._reduction.chance(term.body)
        if isinstance(term, f.Tail):
            return self._tail(term)
        assert isinstance(term, f.Cost | f.Reach)
        return self._cost(term)

    def _tail(self, node: f.Tail) -> Step[Term]:
        draws, least, chance = yield from each(
            map(self.value, (node.draws, node.least, node.chance))
        )
        return self._reduction.tail(draws, least, chance, node.span)

    def _cost(self, node: f.Cost | f.Within | f.Reach) -> Step[Term]:
        budget = node.budget if isinstance(node, f.Reach) else None
        at_once = self.number(Fraction(budget is not None))
        if (here := (yield self.holds(node.body))) is _TRUE:
            return at_once
        price: Term = yield self._reduction.price(node.body, node.span, budget)
        return self.choice(here, at_once, price) if self._believed else price
