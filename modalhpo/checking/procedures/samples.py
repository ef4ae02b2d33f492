"""Evidence about searches over a log, whose rows are a sample of the trials that could be run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from modalhpo.chances.boxes.frontier import cost_range
from modalhpo.chances.demons import Rule
from modalhpo.chances.goals import Goal, groups_to_reach
from modalhpo.chances.searches import SearchFamily, group_cost
from modalhpo.checking.certificates.grounds import fresh_floor, logged_grounds
from modalhpo.checking.certificates.obligations import Floor, Grounds, SearchFloors, derived
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.reduction import E, Meaning, PriceQuestion
from modalhpo.checking.procedures.strategies import EFFORTS, Evidence, SearchChances, Strategy
from modalhpo.checking.procedures.tables import TableEvidence
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.new_tasks import NewTasks
from modalhpo.language.theory import Data
from modalhpo.logic import formulas as f
from modalhpo.logic.intervals import Interval
from modalhpo.logic.trends import trends
from modalhpo.solver.obligation import Obligation

_BOTH = (1, -1)


@dataclass(frozen=True, slots=True)
class _SampleEvidence(Evidence):
    grounds: Callable[[], Grounds] = field(kw_only=True)


def certified(
    question: PriceQuestion[f.Formula],
    evidence: Evidence,
    rule: Rule,
    describe: Callable[[Meaning], str],
) -> Obligation:
    """The question, derived from counts of trials. Raises `Undecided` past the limits on that."""
    if isinstance(evidence, _SampleEvidence):
        grounds = evidence.grounds()
    else:
        helps = question.passed_on(_helpful_bounds(question.expression))
        grounds = logged_grounds(question, evidence, helps)
    return derived(question, grounds, rule, describe)


def sample_evidence(
    question: PriceQuestion[E],
    bindings: Bindings,
    rule: Rule,
    families: Sequence[tuple[SearchFamily, Data]],
    tables: TableEvidence,
    asked: list[tuple[Fresh | NewTasks, SearchFamily]],
) -> Evidence:
    """Each family comes with its log or table. The bounds that were sought are added to `asked`.

    A log's risk is shared among the bounds that can help the statement, which are fixed by its form
    before the data is looked at. Any other chance is only known to lie in [0, 1].
    """
    risks = [(family, data.confidence and 1 - data.confidence) for family, data in families]
    logs = {family.pools: data for family, data in families}
    helps = question.passed_on(_helpful_bounds(question.expression))
    sampled = [family for family, risk in risks if risk is not None]
    needed = {
        (family, sign * claim)
        for family in sampled
        for name, claim in question.chances.items()
        for sign in helps[name]
    }
    for family, (name, goal) in ((a, b) for a in sampled for b in question.prices.items()):
        sides = (1,) if goal.is_one_belief else _BOTH
        if 1 in helps[name]:  # no pick makes the beliefs likely
            needed |= {(family, -side * claim) for claim in goal.claims for side in sides}
        if -1 in helps[name]:  # the plain pick does
            needed |= {(_plain(family), side * claim) for claim in goal.claims for side in sides}
    level = min(risk for _, risk in risks if risk is not None)
    share = level / max(len(needed), 1)

    @cache
    def at_least(family: SearchFamily, claim: int) -> Fraction:
        if (family, claim) not in needed:
            return Fraction(0)
        asked.append((fresh := bindings.fresh(logs[family.pools], family, claim), family))
        return fresh.at_least(family, share)

    def between(family: SearchFamily, claim: int) -> Interval:
        # Two bounds that cross show that one is wrong, and must not make the facts contradictory.
        return Interval(*sorted((at_least(family, claim), 1 - at_least(family, -claim))))

    def strategy(family: SearchFamily, goal: Goal, cost: Interval) -> Strategy:
        chances = tuple(between(family, claim) for claim in goal.claims)
        groups = groups_to_reach(rule, goal, chances, EFFORTS[0].precision)
        return Strategy(family.name, cost, chances, groups, sampled=True)

    @cache
    def floors(family: SearchFamily) -> dict[int, Floor]:
        data, claims = logs[family.pools], sorted(c for own, c in needed if own == family)
        return {
            c: fresh_floor(
                bindings.fresh(data, family, c), family, c, at_least(family, c), len(needed)
            )
            for c in claims
        }

    def offer(family: SearchFamily) -> SearchFloors:
        cost = Interval(cost_range(family).low, group_cost(family.plain, exact=False).high)
        return SearchFloors(family.name, floors(family), floors(_plain(family)), cost)

    def grounds() -> Grounds:
        offers = [
            SearchFloors(own.name, {}, {}) if risk is None else offer(own) for own, risk in risks
        ]
        return Grounds(dict.fromkeys(question.prices.values(), offers), offers, level)

    strategies: dict[Goal, list[Strategy]] = {goal: [] for goal in question.prices.values()}
    odds = []
    for family, risk in risks:
        for goal, known in strategies.items():
            if risk is None:
                known += tables.strategies(family, goal)
                continue
            overall = strategy(family, goal, cost_range(family))
            plain = strategy(_plain(family), goal, group_cost(family.plain, exact=False))
            known.append(_floor_and_ceiling(overall, plain))
        if claims := question.chances.values():
            bound = tables.chance_range if risk is None else between
            chances = {claim: bound(family, claim) for claim in claims}
            odds.append(SearchChances(family.name, chances, sampled=risk is not None))
    return _SampleEvidence(strategies, odds, grounds=grounds)


def _floor_and_ceiling(overall: Strategy, plain: Strategy) -> Strategy:
    """No pick is cheaper than the family's floor, and the demon can always make the plain one."""

    def joined(floor: Interval, ceiling: Interval) -> Interval:
        return Interval(*sorted((floor.low, ceiling.high)))

    # One belief is dearest at the chance's lower end, so the two ends come the other way round.
    chances = tuple(map(joined, plain.chances, overall.chances))
    cost, groups = (
        joined(overall.group_cost, plain.group_cost),
        joined(overall.groups, plain.groups),
    )
    return replace(overall, group_cost=cost, chances=chances, groups=groups)


def _plain(family: SearchFamily) -> SearchFamily:
    fixed = (replace(a, freedom=None, keeping=Fraction(1)) for a in family.per_method)
    return SearchFamily(tuple(fixed), family.name)


def _helpful_bounds(root: f.Expression) -> Mapping[str, set[int]]:
    """For each variable: 1 if a lower bound can help, and -1 if an upper bound can."""
    helps: dict[str, set[int]] = {}
    stack = [(root, sign) for sign in (_BOTH if isinstance(root, f.Term) else (1,))]
    seen = set(stack)
    while stack:
        node, sign = stack.pop()
        if isinstance(node, f.Variable):
            helps.setdefault(node.name, set()).add(sign)
        for part, trend in trends(node):
            slopes = _BOTH if trend is None else (trend or 1,)
            fresh = {(part, sign * slope) for slope in slopes} - seen
            seen |= fresh
            stack += fresh
    return helps
