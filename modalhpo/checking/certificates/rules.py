"""The certificate of a verdict on a stopping rule. docs/semantics.md proves its lemmas."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

from modalhpo.base.errors import Undecided
from modalhpo.chances.demons import groups_to_believe
from modalhpo.chances.goals import BudgetedGoal, Goal, HonestRun
from modalhpo.chances.precision import Precision
from modalhpo.checking.certificates.derivations import counted_chance
from modalhpo.checking.certificates.recursions import Recursions, with_inputs
from modalhpo.checking.procedures.reduction import PriceQuestion
from modalhpo.checking.procedures.strategies import Evidence, SearchBounds
from modalhpo.language.theory import RatioSearch, Stopping
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Order
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Obligation
from modalhpo.solver.working import Working, of, ordered, power, term

_NEVER, _FALSE = f.Number(math.inf), f.Truth(False)
_TRUE: Formula = f.Truth(True)
_SIDES: tuple[Order, Order] = ("<=", ">=")
_COST, _CHANCE = "what a group costs", "the chance of the claim in one group"
_EXACT = Precision(400, 20_000)


class _Knot(NamedTuple):
    """A chance at which the recursions are worked out, and about what it comes to."""

    term: Term
    value: Fraction


class _Chance(NamedTuple):
    term: Term
    knots: Sequence[_Knot]

    @property
    def is_range(self) -> bool:
        return [self.term] != [knot.term for knot in self.knots]


class RuleCertifier:
    """Raises `Undecided` where the lemmas do not reach, rather than assume a result."""

    def __init__(self, question: PriceQuestion[Formula], stopping: Stopping) -> None:
        self._question, self._rule, self._working = question, question.rule, Working()
        self._working.unknowns += question.unknowns
        self._working.facts += question.lemmas
        self._steps = Recursions(self._working, stopping)
        self._counted: dict[tuple[int, object], _Chance] = {}
        self._setting: list[Formula] = []
        """What the unknowns range over."""
        self._duties: list[Formula] = []
        """What the inputs must meet for the setting to mean anything."""
        if any(run.rule.boundary is None for run in question.runs.values()):
            raise Undecided("the tail of a chance has no certificate")

    def of_evidence(self, evidence: Evidence[Formula], only_cost: Interval | None) -> Obligation:
        """`only_cost` is that of a group, if the demon has just one search."""
        self._from(evidence, only_cost)
        return self._obligation()

    def of_task(self, evidence: Evidence[Formula], searches: Sequence[RatioSearch]) -> Obligation:
        """The chances of a counterexample, which the ratio must allow."""
        self._from(evidence, None)
        factor, claim = self._factor(searches), self._claim()
        chances = [
            c.term if own == claim else of("-", 1, c.term) for (own, _), c in self._counted.items()
        ]
        for one, other in permutations(chances, 2):
            self._duties += _near(one, other, factor)
        self._duties += [ordered("<=", 0, chance, 1) for chance in chances]
        return self._obligation()

    def of_every_task(
        self,
        searches: Sequence[RatioSearch],
        knots: Mapping[Goal | HonestRun | BudgetedGoal, list[Fraction]],
    ) -> Obligation:
        question, factor, claim = self._question, self._factor(searches), self._claim()
        costs = self._ends("group_cost", Interval.point(searches[0].trials), _COST)
        rarest, some, likeliest = (
            self._working.unknown(name, "real", f"the chance under the {name} allowed search")
            for name in ("rarest", "given", "likeliest")
        )
        self._setting += [
            ordered("<=", 0, rarest, some, likeliest, 1),
            *_near(likeliest, rarest, factor),
            *_near(rarest, likeliest, factor),
        ]
        points = cache(lambda value: _Knot(term(value), value))

        def best(subject: Goal | BudgetedGoal, own: int) -> _Chance:
            chance = likeliest if own == claim else of("-", 1, rarest)
            return _Chance(chance, [points(q) for q in knots[subject]])

        for name, own in question.chances.items():
            self._setting.append(
                ordered("==", f.Variable(name), some if own == claim else of("-", 1, some))
            )
        for name, run in question.runs.items():
            self._run(name, run, [points(q) for q in knots[run]])
        for name, goal in question.prices.items():
            self._price(name, f.Variable(name), goal, best(goal, goal.claims[0]), costs)
        for name, reach in question.reaches.items():
            self._reach(name, reach, best(reach, reach.claim), costs[0])
        return self._obligation()

    def _from(self, evidence: Evidence[Formula], only_cost: Interval | None) -> None:
        question = self._question
        for name, goal in question.prices.items():
            parts = []
            for place, (search, _) in enumerate(evidence.strategies[goal], 1):
                part, chance = f"{name}_{place}", self._chance(goal.claims[0], search)
                parts.append(self._working.unknown(part, "cost", f"with the search {search.name}"))
                costs = self._ends(f"group_cost_{part}", search.group_cost, _COST)
                self._price(name, parts[-1], goal, chance, costs)
            self._setting.append(ordered("==", f.Variable(name), of("min", *parts)))
        cases = [{c: self._chance(c, s) for c in s.chances} for s in evidence.searches]
        if cases:
            names = question.chances.items()
            each = (
                tuple(ordered("==", f.Variable(n), own[c].term) for n, c in names) for own in cases
            )
            self._setting.append(f.Or(tuple(map(f.And, each))))
        for name, run in question.runs.items():
            self._run(name, run, [knot for own in cases for knot in own[run.claim].knots])
        for name, reach in question.reaches.items():
            if only_cost is None or not only_cost.is_point:
                raise Undecided("a hard budget has a certificate only for one search")
            cost, _ = self._ends(f"group_cost_{name}", only_cost, _COST)
            self._reach(name, reach, cases[0][reach.claim], cost)

    def _chance(self, number: int, search: SearchBounds) -> _Chance:
        """From counts of trials if it can be, and else from its bounds."""
        bounds, pick = search.chances[number], search.pick
        key = number, id(pick) if pick else bounds if bounds.is_point else object()
        if key not in self._counted:
            name, working = f"search_{len(self._counted) + 1}", self._working
            if counted := pick and counted_chance(working.input, name, search.claims[number], pick):
                middle = sum(bounds.fractions, Fraction(0)) / 2
                knots = [_Knot(working.let(f"{name}_chance", counted), middle)]
            else:
                knots = list(dict.fromkeys(self._ends(f"chance_{name}", bounds, _CHANCE)))
            chance = knots[0].term
            if knots[1:]:
                chance = working.unknown(name, "real", _CHANCE)
                self._setting.append(ordered("<=", knots[0].term, chance, knots[1].term))
            self._counted[key] = _Chance(chance, knots)
        return self._counted[key]

    def _ends(self, name: str, bounds: Interval, meaning: str) -> tuple[_Knot, _Knot]:
        low, high = bounds.fractions
        if low == high:
            return (knot := _Knot(self._working.input(name, low, meaning), low)), knot
        least = _Knot(self._working.input(f"{name}_least", low, f"{meaning}, at least"), low)
        most = _Knot(self._working.input(f"{name}_most", high, f"{meaning}, at most"), high)
        self._duties.append(ordered("<=", least.term, most.term))
        return least, most

    def _run(self, name: str, run: HonestRun, knots: Sequence[_Knot]) -> None:
        chance = f.Variable(self._question.chance_of(run.claim))
        for knot in knots:
            value = self._steps.belief(knot.term, False)
            for order in _SIDES:
                bound = ordered(order, f.Variable(name), value)
                self._trust("belief", order, chance, knot, self._steps.belief_rises, bound)

    def _price(
        self, name: str, price: Term, goal: Goal, chance: _Chance, costs: Sequence[_Knot]
    ) -> None:
        """Only the bounds that can help the statement. `costs` are the least and the most."""
        either, demon, steps = not goal.is_one_belief, self._rule.demon, self._steps
        falls, (low, high) = self._trend(chance, not either), (cost.term for cost in costs)
        self._duties.append(ordered("<=", 0, low))
        for knot, side in product(chance.knots, sorted(self._question.helps[name])):
            q, end, valid, finite = knot.term, side < 0, _TRUE, _TRUE
            if demon == "reruns":
                finite = ordered(">", steps.belief(q, either), 0)
                groups = of("/", steps.length(q), steps.belief(q, either))
            elif demon == "cherry_picks":
                valid, finite, groups = steps.wait(q, knot.value, either)
            elif isinstance(guess := self._guess(knot, either)[end], Fraction):
                groups, valid = term(guess), ordered(_SIDES[end], steps.gain(q, either, guess), 0)
            else:
                groups, valid, finite = term(0), ordered("==", steps.belief(q, either), 0), _FALSE
            paid = f.If(finite, of("*", costs[end].term, groups), _NEVER)
            given = f.And((valid, ordered("<=", 0, low, high)))
            bound = f.Implies(given, ordered(_SIDES[not end], price, paid))
            self._trust(demon, _SIDES[end], chance.term, knot, falls, bound, chance.is_range)

    def _guess(self, knot: _Knot, either: bool) -> Interval:
        """At the cost of `abandons`. The sign of a guess's gain confirms it."""
        return groups_to_believe(self._rule, Interval.point(knot.value), _EXACT, either)

    def _reach(self, name: str, reach: BudgetedGoal, chance: _Chance, cost: _Knot) -> None:
        if not cost.value:
            raise Undecided("free groups have no certificate")
        either, demon = not reach.goal.is_one_belief, self._rule.demon
        groups = int(reach.budget // cost.value)
        rises = self._trend(chance, not either and demon != "reruns")
        budget = self._working.input(f"budget_{name}", reach.budget, "the hard budget")
        spent, more = (of("*", count, cost.term) for count in (groups, groups + 1))
        affords = f.And((ordered("<=", spent, budget), ordered("<", budget, more)))
        for knot in chance.knots:
            if demon == "cherry_picks":
                value = self._steps.picked(knot.term, either, groups)
            else:
                value = self._steps.reach(knot.term, either, demon == "abandons", groups)
            for order in _SIDES:
                bound = f.Implies(affords, ordered(order, f.Variable(name), value))
                self._trust("reach", order, chance.term, knot, rises, bound, chance.is_range)

    def _trend(self, chance: _Chance, is_known: bool) -> Formula:
        """The premise on which a likelier claim is no worse for the demon."""
        if not chance.is_range:
            return _FALSE
        if not is_known:
            raise Undecided("no lemma covers this over a range of chances")
        return self._steps.yield_rises if self._rule.demon == "reruns" else self._steps.wins_help

    def _trust(
        self,
        name: str,
        order: Order,
        chance: Term,
        knot: _Knot,
        trend: Formula,
        bound: Formula,
        is_range: bool = False,
    ) -> None:
        """The bound holds at the knot, and on one side of it if the trend does."""
        there = _FALSE if is_range else ordered("==", chance, knot.term)
        beside = f.Or((there, f.And((trend, ordered(order, chance, knot.term)))))
        proper = (ordered("<=", 0, side, 1) for side in (chance, knot.term))
        reason = "the recursion gives the value at a chance, and its trend a bound beside it"
        self._working.trust(name, f.Implies(f.And((*proper, beside)), bound), reason)

    def _claim(self) -> int:
        question = self._question
        claims = {
            abs(c)
            for c in (*question.chances.values(), *(g.claims[0] for g in question.prices.values()))
        }
        if len(claims) > 1:
            raise Undecided("with a ratio, a certificate takes one claim")
        return max(claims, default=0)

    def _factor(self, searches: Sequence[RatioSearch]) -> Term:
        if len(searches) > 1:
            raise Undecided("with a ratio, a certificate takes one search")
        ratio = self._working.input("ratio", searches[0].ratio, "of the search")
        self._duties.append(ordered(">=", ratio, 1))
        return self._working.let("factor", power(ratio, searches[0].trials))

    def _obligation(self) -> Obligation:
        question = self._question

        def name_for(other: Term) -> str:
            names = {node.name for node in f.walk(other) if isinstance(node, f.Variable)}
            kinds = {"level": {*question.runs, *question.reaches}, "budget": set(question.prices)}
            return next((kind for kind, own in kinds.items() if names & own), "threshold")

        statement = with_inputs(self._working, question.expression, name_for)
        missed = f.And((*self._setting, f.Not(statement)))
        obligation = self._working.obligation(f.And((*self._duties, f.Not(missed))))
        if decide(obligation) is not None:
            raise Undecided("the lemmas of a certificate do not give this verdict")
        return obligation


def _near(one: Term, other: Term, factor: Term) -> list[Formula]:
    sides = ((one, other), (of("-", 1, one), of("-", 1, other)))
    return [ordered("<=", ours, of("*", factor, theirs)) for ours, theirs in sides]
