"""Proofs from the laws of cost and belief, applied to the start and to a few witnesses.

Each law holds in every model. Those that speak of some world name one, a witness, to which all
the laws then apply in turn. A law is stated only once a solution of the earlier ones breaks it.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, product

from modalhpo.base.deadline import check_time
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.numbers import Exact
from modalhpo.solver.demon.statement import START, ZERO, DemonStatement, Vocabulary, at_most, finite
from modalhpo.solver.incremental import IncrementalSolver
from modalhpo.solver.obligation import Fact, Obligation, lemma

_MOST_FACTS = 4000
_MOST_NEW_WITNESSES = 12
_MOST_COVERS_TRIED = 2000
_MOST_COVERS_USED = 3
_MOST_PARTS = 1000

_DETOUR = (
    "going by way of one goal, another costs at most the first one's cost plus its own from the "
    "worst world that meets the first"
)
_EITHER = (
    "a way to a goal that implies one of some others reaches them with chances that sum to 1 or "
    "more, and with erasing each costs at most the way's cost over its chance"
)
_MONOTONE = "belief is monotone: a world tells apart what is believed from what is not"
_CONSISTENT = "belief is consistent: some world satisfies any two beliefs"


class Laws:
    def __init__(self, statement: DemonStatement) -> None:
        self._statement = statement
        self._words = Vocabulary(statement)
        self._goal = self._words.at(START, statement.formula)
        self._facts = [Fact("exact", self._words.budgets_are_not_negative(), "budgets")]
        self._witnesses: dict[tuple[object, ...], int] = {}
        self._solution: Mapping[str, Exact | bool] = {}
        self._solved_worlds = range(0)
        self._search = IncrementalSolver()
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

    def lotteries(self) -> Iterator[tuple[Fraction, ...]]:
        """Chances that would give some goals the costs that they have in the last solution."""
        for goal in self._statement.goals if self._solution else ():
            odds = {g: chance for g, chance in self._chances(goal).items() if chance}
            for some in islice(self._covers(goal, dict.fromkeys(odds)), 1):
                total = sum(odds[other] for other in some)
                yield tuple(sorted(odds[other] / total for other in some))

    def obligation(self) -> Obligation:
        return Obligation(tuple(self._words.unknowns.values()), tuple(self._facts), self._goal)

    def _describe(self, world: int) -> None:
        words, statement, facts = self._words, self._statement, self._facts
        if statement.assuming is not None:
            facts.append(Fact("exact", words.at(world, statement.assuming), "the assumption"))
        for body in dict.fromkeys((*statement.goals, *statement.opinions)):
            meaning = f.Iff(words.truth(world, body), words.at(world, body))
            facts.append(Fact("exact", meaning, "what this part of the formula means"))
        for opinion in statement.opinions:
            words.belief(world, opinion)
        for goal in statement.goals:
            cost = words.cost(world, goal)
            met = f.Implies(words.truth(world, goal), at_most(cost, ZERO))
            facts.append(lemma("goal_met", met, "a goal that is met costs nothing"))
            bounds = f.And((at_most(ZERO, cost), at_most(cost, words.cost(START, goal))))
            facts.append(lemma("erasing", bounds, "erasing is free, so the start costs the most"))

    def _witness(self, *purpose: object) -> int:
        if purpose not in self._witnesses:
            self._witnesses[purpose] = len(self._witnesses) + 1
            self._describe(self._witnesses[purpose])
        return self._witnesses[purpose]

    def _broken(self) -> Iterator[Fact]:
        # Most proofs need only a detour from a goal to one that is written inside it.
        yield from self._detours(START, _inner_goals)
        for world in self._solved_worlds if len(self._facts) == self._required else ():
            yield from self._detours(world, lambda _: self._statement.goals)
            yield from self._beliefs(world)
        if len(self._facts) == self._required:
            yield from self._eithers()

    def _detours(self, world: int, onward: Callable[[Formula], list[Formula]]) -> Iterator[Fact]:
        words = self._words
        for first in self._statement.goals:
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
                    yield lemma("detour", f.Implies(finite(words.cost(world, first)), law), _DETOUR)

    def _beliefs(self, world: int) -> Iterator[Fact]:
        words, opinions = self._words, self._statement.opinions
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
            yield lemma("belief", law, _CONSISTENT if alike else _MONOTONE)

    def _eithers(self) -> Iterator[Fact]:
        for goal in self._statement.goals:
            chances = self._chances(goal)
            for some in islice(self._covers(goal, chances), _MOST_COVERS_USED):
                if (parts := _parts_above([chances[other] for other in some])) is not None:
                    yield self._either(goal, dict(zip(some, parts, strict=True)))

    def _chances(self, goal: Formula) -> dict[Formula, Fraction | None]:
        """The most often that the way to a goal can meet each dearer one; None for never."""
        paid = self._price(START, goal)
        return {
            other: None if price == math.inf else Fraction(paid) / Fraction(price)
            for other in self._statement.goals
            if (price := self._price(START, other)) > paid
        }

    def _covers(
        self, goal: Formula, chances: Mapping[Formula, Fraction | None]
    ) -> Iterator[list[Formula]]:
        """Goals that between them hold wherever this one does, yet whose chances sum to under 1."""
        options = [[g for g in chances if self._is_true(w, g)] for w in self._where(goal)]
        options.sort(key=len)
        queue: list[tuple[frozenset[Formula], Fraction]] = [(frozenset(), Fraction(0))]
        seen = set()
        for chosen, total in queue if options else ():
            check_time()
            if (unmet := next(filter(chosen.isdisjoint, options), None)) is None:
                yield [other for other in chances if other in chosen]
            for other in unmet or ():
                wider, more = chosen | {other}, total + (chances[other] or 0)
                if more < 1 and wider not in seen and len(queue) < _MOST_COVERS_TRIED:
                    seen.add(wider)
                    queue.append((wider, more))

    def _either(self, goal: Formula, parts: Mapping[Formula, int]) -> Fact:
        """However certainty is split into parts, some goal gets at least its part."""
        words, whole = self._words, sum(parts.values())
        witness, paid = self._witness("either", goal, *parts), words.cost(START, goal)
        none = (f.Not(words.truth(witness, other)) for other in parts)
        cheap = (
            at_most(cost, f.Arithmetic("*", f.Number(Fraction(whole, part)), paid))
            if part
            else finite(cost)
            for cost, part in ((words.cost(START, other), parts[other]) for other in parts)
        )
        law = f.Or((f.And((words.truth(witness, goal), *none)), *cheap))
        return lemma("either_goal", f.Implies(finite(paid), law), _EITHER)

    def _price(self, world: int, goal: Formula) -> Exact:
        return self._solution[self._words.cost(world, goal).name]

    def _is_true(self, world: int, body: Formula) -> bool:
        return bool(self._solution[self._words.truth(world, body).name])

    def _where(self, body: Formula) -> list[int]:
        return [world for world in self._solved_worlds if self._is_true(world, body)]


def _parts_above(chances: Sequence[Fraction | None]) -> list[int] | None:
    """The coarsest split of certainty that gives each more than its chance, and None nothing.

    The coarsest, so that ever closer solutions lead to the split that a proof needs exactly.
    """
    for whole in range(1, _MOST_PARTS + 1):
        parts = [0 if c is None else whole * c.numerator // c.denominator + 1 for c in chances]
        if sum(parts) <= whole:
            return parts
    return None


def _inner_goals(goal: Formula) -> list[Formula]:
    nodes = f.walk(goal, stop_at=(f.Within, f.Cost, f.Believes))
    return [node.body for node in nodes if isinstance(node, f.Within | f.Cost)]
