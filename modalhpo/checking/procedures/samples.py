"""Evidence about searches over a log, whose rows are a sample of the trials that could be run."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction

from modalhpo.chances.boxes.frontier import cost_range
from modalhpo.chances.goals import Goal
from modalhpo.chances.searches import SearchFamily, group_cost
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.reduction import E, PriceQuestion
from modalhpo.checking.procedures.strategies import (
    EFFORTS,
    Evidence,
    Floor,
    SearchBounds,
    Strategy,
    reach_with,
)
from modalhpo.checking.procedures.tables import TableSearches
from modalhpo.language.theory import Data
from modalhpo.logic.intervals import Interval


def sample_evidence(
    question: PriceQuestion[E], bindings: Bindings, families: Mapping[SearchFamily, Data]
) -> Evidence[E]:
    """Each family comes with its log or table.

    A log's risk is shared among the bounds that can help the statement, which are fixed by its form
    before the data is looked at. Any other chance is only known to lie in [0, 1].
    """
    precision = EFFORTS[0].precision
    logs = {family: data for family, data in families.items() if data.confidence is not None}
    needed = {key: data for family, data in logs.items() for key in _needed(question, family)}
    level = min(1 - data.confidence for data in logs.values() if data.confidence is not None)
    floors: dict[SearchFamily, dict[int, Floor]] = {}
    for (family, claim), data in needed.items():
        fresh = bindings.fresh(data, family, claim)
        value = fresh.at_least(family, level / len(needed))
        floor = Floor(claim, fresh.claim, value, family.plain, (fresh, family))
        floors.setdefault(family, {})[claim] = floor

    def bounds(family: SearchFamily, claims: Collection[int], exact: bool = False) -> SearchBounds:
        own, plainly = (floors.get(each, {}) for each in (family, _plain(family)))
        least = {
            c: own[c].value if c in own else Fraction(0) for c in (*claims, *(-c for c in claims))
        }
        # Two bounds that cross show that one is wrong, and must not make the facts contradictory.
        chances = {c: Interval(*sorted((least[c], 1 - least[-c]))) for c in claims}
        cost = Interval(cost_range(family).low, group_cost(family.plain, exact).high)
        return SearchBounds(family.name, chances, cost, always=own, plainly=plainly)

    def strategy(family: SearchFamily, goal: Goal) -> Strategy:
        """No pick is cheaper than the family's floor, and the demon can make the plain one."""
        (search, fewest), (plain, most) = (
            bounds(each, goal.claims).strategy(question, goal, precision)
            for each in (family, _plain(family))
        )
        # One belief is dearest at the chance's lower end, so these come the other way round.
        chances = {c: _from_to(plain.chances[c], search.chances[c]) for c in goal.claims}
        return Strategy(replace(search, chances=chances), _from_to(fewest, most))

    tables = TableSearches(question, bindings, list(families), EFFORTS[0])
    strategies: dict[Goal, list[Strategy]] = {goal: [] for goal in question.prices.values()}
    searches = []
    for family in families:
        for goal, known in strategies.items():
            known += [strategy(family, goal)] if family in logs else tables.strategies(family, goal)
        if claims := question.chances.values():
            search = bounds(family, claims, exact=bool(question.reaches))
            if family not in logs:
                search = replace(search, chances=tables.any_pick(family, claims).chances)
            searches.append(search)
    reaches = {r: reach_with(r, searches, searches, precision) for r in question.reaches.values()}
    tested = [floor for own in floors.values() for floor in own.values()]
    return Evidence(question, strategies, searches, reaches, precision, level, tested)


def _needed(question: PriceQuestion[E], family: SearchFamily) -> list[tuple[SearchFamily, int]]:
    """The claims whose chances need a floor, each under a family."""
    helps = question.helps
    needed = [(family, sign * c) for name, c in question.chances.items() for sign in helps[name]]
    for name, goal in question.prices.items():
        sides = (1,) if goal.is_one_belief else (1, -1)
        if 1 in helps[name]:  # no pick makes the beliefs likely
            needed += [(family, -side * claim) for claim in goal.claims for side in sides]
        if -1 in helps[name]:  # the plain pick does
            needed += [(_plain(family), side * claim) for claim in goal.claims for side in sides]
    return needed


def _from_to(floor: Interval, ceiling: Interval) -> Interval:
    return Interval(*sorted((floor.low, ceiling.high)))


def _plain(family: SearchFamily) -> SearchFamily:
    fixed = (replace(a, freedom=None, keeping=Fraction(1)) for a in family.per_method)
    return SearchFamily(tuple(fixed), family.name)
