"""Evidence about searches over a table, whose rows are the whole population."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import product

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.frontier import cost_range, every_pick, frontier
from modalhpo.chances.budgets import CostAndChance, best_chance
from modalhpo.chances.claims import CHEAP
from modalhpo.chances.demons import Rule, groups_to_believe
from modalhpo.chances.goals import BudgetedGoal, Goal, groups_to_reach, groups_to_reach_jointly
from modalhpo.chances.searches import Pick, SearchFamily, group_cost
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.reduction import E, PriceQuestion
from modalhpo.checking.procedures.strategies import Effort, Evidence, SearchChances, Strategy
from modalhpo.logic.formulas import And
from modalhpo.logic.intervals import Interval

MOST_PICKS = 3_000
"""Boxes are tried one by one, where several claims meet, if there are no more than this."""

_MOST_OFFERS = 100
_ONE = Fraction(1)


class TableEvidence:
    def __init__(
        self,
        bindings: Bindings,
        rule: Rule,
        families: Sequence[SearchFamily],
        effort: Effort,
        rough: TableEvidence | None = None,
    ) -> None:
        """`rough` is about the same families, and picks out those that deserve the effort."""
        self._rough = rough
        self.by_family = cache(self._by_family)
        self._bindings, self._rule, self._families, self._effort = bindings, rule, families, effort

    def about(self, question: PriceQuestion[E], one_by_one: bool = False) -> Evidence:
        """With `one_by_one`, few enough boxes each get odds of their own instead of a range."""
        strategies = {
            goal: [strategy for strategies in self.by_family(goal) for strategy in strategies]
            for goal in question.prices.values()
        }
        claims, odds = list(question.chances.values()), []
        for family in self._families if claims else ():
            picks = every_pick(family, MOST_PICKS if one_by_one else 1)
            if picks is not None:
                odds += [self._odds(family, pick, claims) for pick in picks]
            else:
                odds.append(
                    SearchChances(family.name, {c: self.chance_range(family, c) for c in claims})
                )
        gambles = {gamble: self._gamble(gamble) for gamble in question.gambles.values()}
        return Evidence(strategies, odds, self._effort.precision, gambles)

    def with_gambles(self, question: PriceQuestion[E], fresh: Evidence) -> Evidence:
        """`fresh` has odds for each family, which hold for all of its picks."""
        gambles = {}
        for gamble in question.gambles.values():
            each = [
                (f, odds.chances[gamble.claim])
                for f, odds in zip(self._families, fresh.odds, strict=True)
            ]
            sure = [CostAndChance(Fraction(group_cost(f.plain, True).high), q) for f, q in each]
            possible = [CostAndChance(Fraction(cost_range(f).low), q) for f, q in each]
            gambles[gamble] = best_chance(gamble, sure, possible, self._effort.precision)
        return replace(fresh, gambles=gambles)

    def _gamble(self, gamble: BudgetedGoal) -> Interval:
        sure, possible = [], []
        for family in self._families:
            every = every_pick(family, _MOST_OFFERS if self._effort.thorough else 1)
            offers = [
                CostAndChance(
                    Fraction(group_cost(pick, True).high), self._chance(family, pick, gamble.claim)
                )
                for pick in every or self._promising(family, [gamble.claim])
            ]
            sure += offers
            possible += (
                offers
                if every
                else [
                    CostAndChance(
                        Fraction(cost_range(family).low), self.chance_range(family, gamble.claim)
                    )
                ]
            )
        return best_chance(gamble, sure, possible, self._effort.precision)

    def witnesses(self, question: PriceQuestion[E], evidence: Evidence) -> Iterator[Evidence]:
        """The same evidence, narrowed to each concrete search that might refute the statement."""
        claims = list(question.chances.values())
        if not claims:
            yield evidence
        yield from (replace(evidence, odds=[odds]) for odds in evidence.odds if odds.pick)
        for family in self._families if claims else ():
            for pick in self._promising(family, claims) if family.is_free else ():
                yield replace(evidence, odds=[self._odds(family, pick, claims)])

    def chance_range(self, family: SearchFamily, claim: int) -> Interval:
        return Interval(1 - self._highest(family, -claim), self._highest(family, claim))

    def strategies(self, family: SearchFamily, goal: Goal) -> list[Strategy]:
        if not family.is_free:
            return [self._strategy(family, family.plain, goal)]
        # Weighing costs against chances asks for many prices, and each of these takes sweeps.
        is_slow = self._rule.boundary and self._rule.demon == "abandons"
        if not goal.falls(self._rule) or (
            is_slow and not self._effort.thorough and family.pools[0].table.cost
        ):
            return self._joint_strategies(family, goal)
        needed = partial(groups_to_believe, self._rule, precision=self._effort.precision)
        claim, thorough = goal.claims[0], self._effort.thorough
        if family.pools[0].table.cost is None and all(a.count for a in family.per_method):
            best, cost = self._bindings.likeliest(family, claim, thorough), cost_range(family).low
        else:
            best, cost = frontier(family, self._bindings.claim(family, claim), thorough, needed), 0
        strategies = [self._strategy(family, pick, goal) for pick in best.picks]
        for corner in best.corners:
            chance = Interval(Fraction(0), min(corner.chance, _ONE))
            least = Interval.point(max(corner.cost, cost))
            strategies.append(Strategy(family.name, least, (chance,), needed(chance)))
        return strategies

    def _by_family(self, goal: Goal) -> list[list[Strategy]]:
        if self._rough is None or len(self._families) == 1:
            return [self.strategies(family, goal) for family in self._families]
        known = self._rough.by_family(goal)
        ceiling = min(strategy.price.high for strategies in known for strategy in strategies)
        return [
            strategies
            if all(q.price.low > ceiling for q in strategies)
            else self.strategies(family, goal)
            for family, strategies in zip(self._families, known, strict=True)
        ]

    def _joint_strategies(self, family: SearchFamily, goal: Goal) -> list[Strategy]:
        picks = every_pick(family, MOST_PICKS) if self._effort.thorough else None
        if picks is not None:
            return [self._strategy(family, pick, goal) for pick in picks]
        chances = tuple(self.chance_range(family, claim) for claim in goal.claims)
        groups = groups_to_reach(self._rule, goal, chances, self._effort.precision)
        strategies = [
            self._strategy(family, pick, goal) for pick in self._promising(family, goal.claims)
        ]
        return [*strategies, Strategy(family.name, cost_range(family), chances, groups)]

    def _promising(self, family: SearchFamily, claims: Sequence[int]) -> Iterator[Pick]:
        yield family.plain
        for claim, sign in product(claims, (1, -1)):
            yield from self._bindings.likeliest(family, sign * claim, self._effort.thorough).picks

    def _highest(self, family: SearchFamily, claim: int) -> Fraction:
        best = self._bindings.likeliest(family, claim, self._effort.thorough)
        found = (self._chance(family, pick, claim).high for pick in best.picks)
        return min(Fraction(max(*found, *(corner.chance for corner in best.corners), 0)), _ONE)

    def _chance(self, family: SearchFamily, pick: Pick, claim: int) -> Interval:
        check_time()
        return self._bindings.claim(family, claim).chance(pick, self._effort.exact_chances)

    def _odds(self, family: SearchFamily, pick: Pick, claims: Sequence[int]) -> SearchChances:
        check_time()
        most = max(CHEAP, self._effort.exact_chances / len(self._families))  # each gets odds
        chances = {c: self._bindings.claim(family, c).chance(pick, most) for c in claims}
        return SearchChances(
            family.name, chances, pick, {c: self._bindings.claim(family, c) for c in claims}
        )

    def _strategy(self, family: SearchFamily, pick: Pick, goal: Goal) -> Strategy:
        chances = tuple(self._chance(family, pick, claim) for claim in goal.claims)
        groups = self._jointly(family, pick, goal) if len(chances) > 1 else None
        groups = groups or groups_to_reach(self._rule, goal, chances, self._effort.precision)
        cost = group_cost(pick, self._effort.thorough or sum(map(len, family.pools)) <= 2_000)
        claim = self._bindings.claim(family, goal.claims[0])
        return Strategy(family.name, cost, chances, groups, pick, claim)

    def _jointly(self, family: SearchFamily, pick: Pick, goal: Goal) -> Interval | None:
        claims, cells = self._bindings.claims, {}
        for cell in product((True, False), repeat=len(goal.claims)):
            signed = (c if met else -c for c, met in zip(goal.claims, cell, strict=True))
            chance = self._chance(
                family, pick, claims.number(And(tuple(map(claims.formula, signed))))
            )
            if not chance.is_point:
                return None
            cells[cell] = Fraction(chance.low)
        groups = groups_to_reach_jointly(self._rule, goal, cells)
        return None if groups is None else Interval.point(groups)
