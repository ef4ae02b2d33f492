"""Evidence about searches over a table, whose rows are the whole population."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Generic

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.frontier import Frontier, cost_range, every_pick
from modalhpo.chances.claims import CHEAP
from modalhpo.chances.goals import BudgetedGoal, Goal, groups_to_reach_jointly
from modalhpo.chances.searches import Pick, SearchFamily, group_cost
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.reduction import E, PriceQuestion
from modalhpo.checking.procedures.strategies import (
    Effort,
    Evidence,
    SearchBounds,
    Strategy,
    reach_with,
)
from modalhpo.logic.formulas import And
from modalhpo.logic.intervals import Interval

MOST_PICKS = 3_000
"""Boxes are tried one by one, where several claims meet, if there are no more than this."""

_MOST_REACHING = 100  # picks that `reach` takes one by one


class TableSearches(Generic[E]):
    """What one effort finds out about a question."""

    def __init__(
        self,
        question: PriceQuestion[E],
        bindings: Bindings,
        families: Sequence[SearchFamily],
        effort: Effort,
        rough: TableSearches[E] | None = None,
    ) -> None:
        """`rough` took less effort, and shows where more is needed."""
        self._question, self._rough = question, rough
        self._bindings, self._families, self._effort = bindings, families, effort
        self.by_family = cache(self._by_family)

    def evidence(self, one_by_one: bool) -> Evidence[E]:
        """With `one_by_one`, few enough boxes each get chances of their own instead of a range."""
        question, searches = self._question, []
        strategies = {
            goal: [strategy for own in self.by_family(goal) for strategy in own]
            for goal in question.prices.values()
        }
        for family in self._families if question.chances else ():
            picks = every_pick(family, MOST_PICKS if one_by_one else 1) or ()
            own = [self._one_of_many(family, pick) for pick in picks]
            searches += own or [self.any_pick(family, question.chances.values())]
        reaches = {reach: self._reach(reach) for reach in question.reaches.values()}
        return Evidence(question, strategies, searches, reaches, self._effort.precision)

    def witnesses(self, evidence: Evidence[E]) -> Iterator[Evidence[E]]:
        """The same evidence, narrowed to each concrete search that might refute the statement."""
        if not (claims := self._question.chances.values()):
            yield evidence
        yield from (replace(evidence, searches=[s]) for s in evidence.searches if s.pick)
        for family in self._families:
            for pick in self._promising(family, claims) if claims and family.is_free else ():
                yield replace(evidence, searches=[self._one_of_many(family, pick)])

    def any_pick(self, family: SearchFamily, claims: Collection[int]) -> SearchBounds:
        def highest(claim: int) -> Fraction:
            best = self._likeliest(family, claim)
            found = (self._picked(family, pick, [claim]).chance.high for pick in best.picks)
            return Fraction(min(max(*found, *(corner.chance for corner in best.corners), 0), 1))

        chances = {claim: Interval(1 - highest(-claim), highest(claim)) for claim in claims}
        return SearchBounds(family.name, chances, cost_range(family))

    def strategies(self, family: SearchFamily, goal: Goal) -> list[Strategy]:
        rule, (precision, _, thorough) = self._question.rule, self._effort
        searches = []
        if not family.is_free:
            picks: Sequence[Pick] = [family.plain]
        elif goal.falls(rule):
            (claim,), least = goal.claims, cost_range(family).low
            is_steady = not family.pools[0].table.cost and all(a.count for a in family.per_method)
            best = self._bindings.frontier(family, claim, thorough, *() if is_steady else [rule])
            picks = best.picks
            for corner in best.corners:
                chances = {claim: Interval(Fraction(0), min(corner.chance, Fraction(1)))}
                cost = Interval.point(max(corner.cost, least))
                searches.append(SearchBounds(family.name, chances, cost))
        elif not (picks := every_pick(family, MOST_PICKS if thorough else 1) or ()):
            picks = list(self._promising(family, goal.claims))
            searches.append(self.any_pick(family, goal.claims))
        found = [self._strategy(family, pick, goal) for pick in picks]
        return found + [search.strategy(self._question, goal, precision) for search in searches]

    def _by_family(self, goal: Goal) -> list[list[Strategy]]:
        """Only the families that may set the price, where the statement hangs on it."""
        if self._rough is None:
            return [self.strategies(family, goal) for family in self._families]
        known, thresholds = self._rough.by_family(goal), self._question.thresholds
        floor, ceiling = (min(s.price[end] for own in known for s in own) for end in (0, 1))
        if thresholds is not None and not any(floor <= bar <= ceiling for bar in thresholds):
            return known
        return [
            own if all(s.price.low > ceiling for s in own) else self.strategies(family, goal)
            for family, own in zip(self._families, known, strict=True)
        ]

    def _reach(self, reach: BudgetedGoal) -> Interval:
        sure, possible = [], []
        for family in self._families:
            every = every_pick(family, _MOST_REACHING if self._effort.thorough else 1)
            own = [
                replace(
                    self._picked(family, pick, [reach.claim]), group_cost=group_cost(pick, True)
                )
                for pick in every or self._promising(family, [reach.claim])
            ]
            sure += own
            possible += own if every else [self.any_pick(family, [reach.claim])]
        return reach_with(reach, sure, possible, self._effort.precision)

    def _likeliest(self, family: SearchFamily, claim: int) -> Frontier:
        """The effort goes only to the side of a chance on which the statement hangs."""
        question = self._question
        sides = (-side * c for name, c in question.chances.items() for side in question.helps[name])
        reached = (reach.claim for reach in question.reaches.values())
        matters = question.prices or claim in (*sides, *reached)
        return self._bindings.frontier(family, claim, self._effort.thorough if matters else 0)

    def _promising(self, family: SearchFamily, claims: Collection[int]) -> Iterator[Pick]:
        yield family.plain
        for claim in (sign * claim for claim in claims for sign in (1, -1)):
            yield from self._likeliest(family, claim).picks

    def _picked(
        self, family: SearchFamily, pick: Pick, numbers: Collection[int], among: int = 1
    ) -> SearchBounds:
        """The work for exact chances is shared among so many."""
        check_time()
        claims = {number: self._bindings.claim(family, number) for number in numbers}
        most = max(CHEAP, self._effort.exact_chances / among)
        chances = {number: claim.chance(pick, most) for number, claim in claims.items()}
        return SearchBounds(family.name, chances, pick=pick, claims=claims)

    def _one_of_many(self, family: SearchFamily, pick: Pick) -> SearchBounds:
        return self._picked(family, pick, self._question.chances.values(), len(self._families))

    def _strategy(self, family: SearchFamily, pick: Pick, goal: Goal) -> Strategy:
        cost = group_cost(pick, self._effort.thorough > 0 or sum(map(len, family.pools)) <= 2_000)
        search = replace(self._picked(family, pick, goal.claims), group_cost=cost)
        if goal.claims[1:] and (groups := self._jointly(family, pick, goal)):
            return Strategy(search, groups)
        return search.strategy(self._question, goal, self._effort.precision)

    def _jointly(self, family: SearchFamily, pick: Pick, goal: Goal) -> Interval | None:
        claims, cells = self._bindings.claims, {}
        for cell in product((True, False), repeat=len(goal.claims)):
            signed = (c if met else -c for c, met in zip(goal.claims, cell, strict=True))
            joined = claims.number(And(tuple(map(claims.formula, signed))))
            if not (chance := self._picked(family, pick, [joined]).chance).is_point:
                return None
            cells[cell] = Fraction(chance.low)
        return groups_to_reach_jointly(self._question.rule, goal, cells)
