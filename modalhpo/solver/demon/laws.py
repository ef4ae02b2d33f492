"""Proofs from the laws of cost and belief, applied to the start and to a few witnesses.

Each law holds in every model. Those that speak of some world name one, a witness, to which all
the laws then apply in turn. A law is stated only once a solution of the earlier ones breaks it.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations, product

from modalhpo.deadline import check_time
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.numbers import Exact
from modalhpo.solver.demon.question import START, ZERO, Question, Vocabulary, at_most
from modalhpo.solver.obligation import Fact, Obligation
from modalhpo.solver.searching import Search

_MOST_FACTS = 4000
_MOST_NEW_WITNESSES = 12

_DETOUR = (
    "going by way of one goal, another costs at most the first one's cost plus its own from the "
    "worst world that meets the first"
)
_EITHER = (
    "a way to a goal that implies one of n others reaches one of them with chance 1/n or more, "
    "so with erasing that one costs at most n times as much"
)
_MONOTONE = "belief is monotone: a world tells apart what is believed from what is not"
_CONSISTENT = "belief is consistent: some world satisfies any two beliefs"


class Laws:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._words = Vocabulary(question)
        self._goal = self._words.at(START, question.formula)
        self._facts = [Fact("exact", self._words.budgets_are_not_negative(), "budgets")]
        self._witnesses: dict[tuple[object, ...], int] = {}
        self._solution: Mapping[str, Exact | bool] = {}
        self._solved_worlds = range(0)
        self._search = Search()
        self._search.declare(self._words.unknowns.values())
        self._search.require_missed(self._goal)
        self._required = 0
        self.exhausted = False
        self._describe(START)

    def prove(self) -> bool:
        """Whether the laws so far prove the formula. If not, it states some more."""
        self._search.declare(self._words.unknowns.values())
        self._search.require(fact.formula for fact in self._facts[self._required :])
        self._required = len(self._facts)
        if (solution := self._search.solution()) is None:
            return True
        self._solution, self._solved_worlds = solution, range(len(self._witnesses) + 1)
        for fact in self._broken():
            self._facts.append(fact)
            if len(self._witnesses) >= len(self._solved_worlds) + _MOST_NEW_WITNESSES:
                break
        self.exhausted = len(self._facts) == self._required or len(self._facts) > _MOST_FACTS
        return False

    def obligation(self) -> Obligation:
        return Obligation(tuple(self._words.unknowns.values()), tuple(self._facts), self._goal)

    def _describe(self, world: int) -> None:
        words, question, facts = self._words, self._question, self._facts
        if question.assuming is not None:
            facts.append(Fact("exact", words.at(world, question.assuming), "the assumption"))
        for body in dict.fromkeys((*question.goals, *question.opinions)):
            meaning = f.Iff(words.truth(world, body), words.at(world, body))
            facts.append(Fact("exact", meaning, "what this part of the formula means"))
        for opinion in question.opinions:
            words.belief(world, opinion)
        for goal in question.goals:
            cost = words.cost(world, goal)
            met = f.Implies(words.truth(world, goal), at_most(cost, ZERO))
            facts.append(Fact("lemma", met, "a goal that is met costs nothing"))
            bounds = f.And((at_most(ZERO, cost), at_most(cost, words.cost(START, goal))))
            facts.append(Fact("lemma", bounds, "erasing is free, so the start costs the most"))

    def _witness(self, *purpose: object) -> int:
        if purpose not in self._witnesses:
            self._witnesses[purpose] = len(self._witnesses) + 1
            self._describe(self._witnesses[purpose])
        return self._witnesses[purpose]

    def _broken(self) -> Iterator[Fact]:
        # Most proofs need only a detour from a goal to one that is written inside it.
        yield from self._detours(START, _inner_goals)
        for world in self._solved_worlds if len(self._facts) == self._required else ():
            yield from self._detours(world, lambda _: self._question.goals)
            yield from self._beliefs(world)
        if len(self._facts) == self._required:
            yield from self._eithers()

    def _detours(self, world: int, onward: Callable[[Formula], list[Formula]]) -> Iterator[Fact]:
        words = self._words
        for first in self._question.goals:
            check_time()
            if (paid := self._price(world, first)) == math.inf:
                continue
            stops = self._where(first)
            for then in onward(first) if stops else onward(first)[:1]:
                rest = (self._price(stop, then) for stop in stops)
                if not any(r == math.inf or self._price(world, then) <= paid + r for r in rest):
                    worst = self._witness("detour", first, then)
                    both = f.Arithmetic("+", words.cost(world, first), words.cost(worst, then))
                    law = f.And((words.truth(worst, first), at_most(words.cost(world, then), both)))
                    reachable = f.Compare("<", words.cost(world, first), f.Number(math.inf))
                    yield Fact("lemma", f.Implies(reachable, law), _DETOUR)

    def _beliefs(self, world: int) -> Iterator[Fact]:
        words, opinions = self._words, self._question.opinions
        held = [o for o in opinions if self._solution[words.belief(world, o).name]]
        for one, other in product(held, opinions):
            check_time()
            alike = other in held
            if any(self._is_true(w, other) == alike for w in self._where(one)):
                continue
            witness = self._witness("belief", one, other, alike)
            second: tuple[Formula, ...] = words.belief(world, other), words.truth(witness, other)
            believed, true = second if alike else map(f.Not, second)
            law = f.Implies(
                f.And((words.belief(world, one), believed)),
                f.And((words.truth(witness, one), true)),
            )
            yield Fact("lemma", law, _CONSISTENT if alike else _MONOTONE)

    def _eithers(self) -> Iterator[Fact]:
        words, goals = self._words, self._question.goals
        for count, goal in product((2, 3), goals):
            limit = count * self._price(START, goal)
            stops = self._where(goal)
            for some in combinations((g for g in goals if self._price(START, g) > limit), count):
                check_time()
                if all(any(self._is_true(w, g) for g in some) for w in stops):
                    witness = self._witness("either", goal, *some)
                    none = (f.Not(words.truth(witness, g)) for g in some)
                    bound = f.Arithmetic("*", f.Number(Fraction(count)), words.cost(START, goal))
                    cheap = (at_most(words.cost(START, g), bound) for g in some)
                    law = f.Or((f.And((words.truth(witness, goal), *none)), *cheap))
                    yield Fact("lemma", law, _EITHER)

    def _price(self, world: int, goal: Formula) -> Exact:
        return self._solution[self._words.cost(world, goal).name]

    def _is_true(self, world: int, body: Formula) -> bool:
        return bool(self._solution[self._words.truth(world, body).name])

    def _where(self, body: Formula) -> list[int]:
        return [world for world in self._solved_worlds if self._is_true(world, body)]


def _inner_goals(goal: Formula) -> list[Formula]:
    nodes = f.walk(goal, stop_at=(f.Within, f.Cost, f.Believes))
    return [node.body for node in nodes if isinstance(node, f.Within | f.Cost)]
