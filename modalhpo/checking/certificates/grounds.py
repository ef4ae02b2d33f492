"""Where a certificate's bounds come from: concrete searches on the rows, or tests on a sample."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import partial

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Pick, SearchFamily
from modalhpo.checking.certificates.bounds import Aim, on_fresh_trials, on_logged_trials
from modalhpo.checking.certificates.checked_working import CheckedWorking
from modalhpo.checking.certificates.obligations import Floor, Grounds, SearchFloors
from modalhpo.checking.procedures.reduction import PriceQuestion
from modalhpo.checking.procedures.strategies import Evidence, SearchChances, Strategy
from modalhpo.evidence.bounds import slopes_of
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.new_tasks import NewTasks
from modalhpo.logic.formulas import Formula, Variable
from modalhpo.logic.intervals import Interval
from modalhpo.solver.working import of


def fresh_floor(
    fresh: Fresh | NewTasks, family: SearchFamily, claim: int, value: Fraction, sharers: int
) -> Floor:
    """So many bounds share the level."""
    if not slopes_of(fresh.claim):
        return _logged_floor(claim, fresh.claim, family.plain, value)

    def derive(sheet: CheckedWorking, aim: Aim) -> None:
        level = sheet.let("level", of("/", Variable("input.level"), sharers))
        on_fresh_trials(sheet, aim, fresh, family, level)

    return Floor(claim, value, True, derive)


def logged_grounds(
    question: PriceQuestion[Formula], evidence: Evidence, helps: Mapping[str, Collection[int]]
) -> Grounds:
    """Nothing is known of a range of boxes or weightings, only of concrete searches."""

    def of_odds(odds: SearchChances) -> SearchFloors:
        floors: dict[int, Floor] = {}
        for name, c in question.chances.items():
            if odds.pick and odds.claims:
                floors |= _floors(c, odds.claims[c], odds.pick, odds.chances[c], helps[name])
        return SearchFloors(odds.search, floors, {})

    def of_strategy(strategy: Strategy, claim: int, sides: Collection[int]) -> SearchFloors:
        if not (strategy.pick and strategy.claim):
            return SearchFloors(strategy.search, {}, {})
        floors = _floors(claim, strategy.claim, strategy.pick, strategy.chances[0], sides)
        return SearchFloors(strategy.search, floors, floors, strategy.group_cost)

    prices = {}
    for name, goal in question.prices.items():
        cheapest, own = evidence.cheapest(goal), helps[name]
        # A floor on a price takes every strategy, and a ceiling only the cheapest.
        prices[goal] = [
            of_strategy(
                strategy, goal.claims[0], [-s for s in own if s > 0 or strategy is cheapest]
            )
            for strategy in (evidence.strategies[goal] if 1 in own else [cheapest])
        ]
        if 1 not in own and len(evidence.strategies[goal]) > 1:
            prices[goal].append(SearchFloors("that the demon likes best", {}, {}))
    return Grounds(prices, [of_odds(odds) for odds in evidence.odds])


def _floors(
    number: int, claim: GroupClaim, pick: Pick, chance: Interval, sides: Collection[int]
) -> dict[int, Floor]:
    both = {1: (claim, chance.low), -1: (claim.opposite, 1 - chance.high)}
    return {
        side * number: _logged_floor(side * number, both[side][0], pick, Fraction(both[side][1]))
        for side in sides
    }


def _logged_floor(number: int, claim: GroupClaim, pick: Pick, value: Fraction) -> Floor:
    return Floor(number, value, False, partial(on_logged_trials, claim=claim, pick=pick))
