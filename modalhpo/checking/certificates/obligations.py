"""From bounds on chances to the statement: the obligation of a check on data.

The checker's bounds are as tight as it can make them, and have many digits. Only the roundest that
still give the statement are derived here.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from modalhpo.base.errors import Undecided
from modalhpo.chances.demons import BeliefRule, groups_to_believe
from modalhpo.chances.goals import Goal
from modalhpo.chances.precision import Precision
from modalhpo.checking.certificates.bounds import Aim, on_fresh_trials, on_logged_trials
from modalhpo.checking.certificates.checked_working import CheckedWorking, Shortfall
from modalhpo.checking.certificates.derivations import derive_price
from modalhpo.checking.procedures.strategies import EFFORTS, Evidence, Floor, SearchBounds, least_of
from modalhpo.evidence.bounds import slopes_of
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Order
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Obligation, lemma
from modalhpo.solver.working import of, ordered

_RANKS = (200, 1_500, 10**9)
"""How many ranks a comparison is given. Each is tried only if those before it fall short."""
_DIGITS = (1, 2, 3, 4, 6, 10)
_PRICE = "a belief costs what semantics.md says of its demon, and less as its chance rises"


def from_counts(evidence: Evidence[Formula]) -> Obligation:
    """Raises `Undecided` if the statement cannot be derived within the limits."""
    question, helps = evidence.question, evidence.question.helps
    claims = [side * c for name, c in question.chances.items() for side in helps[name]]
    searches = [_with_floors(search, claims) for search in evidence.searches]
    prices = {
        name: _bearing_on(evidence, goal, helps[name]) for name, goal in question.prices.items()
    }
    every = [*searches, *(search for own in prices.values() for search in own)]
    floors = {x: s.name for s in every for x in (*s.always.values(), *s.plainly.values())}
    for bounds, precision in _roundings(question.expression, list(floors)):
        working, used = CheckedWorking(), dict[Floor, Aim]()
        if evidence.level is not None:
            working.input(
                "level", evidence.level, "the share of logs on which a verdict may be wrong"
            )
        for number, (floor, search) in enumerate(floors.items(), 1):
            meaning = f"the least chance of {question.describe(floor.number)} in {search}"
            chance = working.unknown(f"least{number}", "real", meaning)
            used |= {floor: Aim(chance, bounds[floor], 0)} if bounds[floor] else {}
        working.unknowns += question.unknowns
        working.facts += question.lemmas
        _state_chances(working, question.chances, searches, used)
        for name, goal in question.prices.items():
            _state_price(working, name, goal, prices[name], used, question.rule, precision)
        if _would_follow(working.obligation(question.expression), used):
            for number, floor in enumerate(floors, 1):
                if floor in used:
                    _derive(working, f"bound{number}", floor, used[floor], len(evidence.floors))
            return working.obligation(question.expression)
    raise Undecided("the statement does not follow from bounds that a certificate can derive")


def _with_floors(search: SearchBounds, numbers: Sequence[int]) -> SearchBounds:
    """On the logged rows, nothing is derived for a range of boxes or weightings."""
    if not search.pick:
        return search
    floors = {}
    for number in numbers:
        if number in search.claims:
            claim, least = search.claims[number], search.chances[number].low
        else:
            claim, least = search.claims[-number].opposite, 1 - search.chances[-number].high
        floors[number] = Floor(number, claim, Fraction(least), search.pick)
    return replace(search, always=floors, plainly=floors)


def _bearing_on(
    evidence: Evidence[Formula], goal: Goal, sides: Collection[int]
) -> list[SearchBounds]:
    """A floor on a price takes every strategy, and a ceiling only the cheapest."""
    cheapest, strategies = evidence.cheapest(goal), evidence.strategies[goal]
    searches = [
        _with_floors(
            s.search, [-side * goal.claims[0] for side in sides if side > 0 or s is cheapest]
        )
        for s in (strategies if 1 in sides else [cheapest])
    ]
    if len(searches) < len(strategies):
        searches.append(SearchBounds("that the demon likes best", {}))
    return searches


def _roundings(
    goal: Formula, floors: Sequence[Floor]
) -> Iterator[tuple[dict[Floor, Fraction], Precision]]:
    """First the statement's own thresholds, so that the file tests just what it says."""
    numbers = [n.value for n in f.walk(goal) if isinstance(n, f.Number) and 0 <= n.value <= 1]
    bars = {Fraction(0), *(Fraction(bar) for n in numbers for bar in (n, 1 - n))}
    rough = EFFORTS[0].precision
    yield {x: max(b for b in bars if b <= x.value) for x in floors}, rough
    for scale in (10**digits for digits in _DIGITS):
        yield {x: Fraction(math.floor(x.value * scale), scale) for x in floors}, rough
    yield {x: x.value for x in floors}, EFFORTS[2].precision


def _would_follow(outline: Obligation, used: Mapping[Floor, Aim]) -> bool:
    """Bounds that contradict each other would prove anything."""
    bounds = (
        lemma("bound", ordered("<" if _is_tested(floor) else "<=", aim.bound, aim.chance), "")
        for floor, aim in used.items()
    )
    assumed = replace(outline, facts=(*outline.facts, *bounds))
    return decide(assumed) is None and decide(replace(assumed, goal=f.Truth(False))) is not None


def _is_tested(floor: Floor) -> bool:
    """A claim that no score bears on needs no test."""
    return bool(floor.test and slopes_of(floor.claim))


def _derive(working: CheckedWorking, name: str, floor: Floor, aim: Aim, sharers: int) -> None:
    """So many tests share the level."""
    for most_ranks in _RANKS:
        draft, own = working.draft(name), replace(aim, most_ranks=most_ranks)
        try:
            if floor.test and _is_tested(floor):
                level = draft.let("level", of("/", f.Variable("input.level"), sharers))
                on_fresh_trials(draft, own, *floor.test, level)
            else:
                on_logged_trials(draft, own, floor.claim, floor.pick)
        except Shortfall:
            continue
        working.keep(draft)
        return
    raise Undecided("exact arithmetic does not reach the bound")


def _state_chances(
    working: CheckedWorking,
    chances: Mapping[str, int],
    searches: Sequence[SearchBounds],
    used: Mapping[Floor, Aim],
) -> None:
    def within(search: SearchBounds, name: str, claim: int) -> Formula:
        low, high = (
            used[floor].chance if (floor := search.always.get(side)) in used and floor else 0
            for side in (claim, -claim)
        )
        return ordered("<=", 0, low, f.Variable(name), of("-", 1, high), 1)

    if chances:
        cases = (f.And(tuple(within(o, *chance) for chance in chances.items())) for o in searches)
        reason = "the chances are those of one allowed search, and opposite ones sum to 1"
        working.trust("some_search", f.Or(tuple(cases)), reason)


def _state_price(
    working: CheckedWorking,
    name: str,
    goal: Goal,
    searches: Sequence[SearchBounds],
    used: Mapping[Floor, Aim],
    rule: BeliefRule,
    precision: Precision,
) -> None:
    parts: list[Term] = []
    for number, search in enumerate(searches, 1):
        stem = f"{name}_{number}"
        parts.append(
            price := working.unknown(stem, "cost", f"{name} with the search {search.name}")
        )
        working.trust("price", ordered("<=", 0, price), _PRICE)
        for is_low in (True, False) if goal.is_one_belief else ():
            # A low price rests on the chance of the opposite claim.
            floors, claim = (
                (search.always, -goal.claims[0]) if is_low else (search.plainly, goal.claims[0])
            )
            if claim not in floors:
                continue
            aim, side = used.get(floors[claim]), f"{stem}_{'least' if is_low else 'most'}"
            given, known = ([ordered("<=", aim.bound, aim.chance)], aim.bound) if aim else ([], 0)
            chance = Interval.point(1 - known if is_low else known)
            cost = Fraction(search.group_cost[not is_low])
            bound = groups_to_believe(rule, chance, precision)[not is_low]
            order: Order = ">=" if is_low else "<="
            if chance.low:
                bound *= cost
                prices = Interval(bound, math.inf) if is_low else Interval(math.inf, bound)
                if not (
                    derived := derive_price(side, rule, Interval.point(cost), chance, prices, ())
                ):
                    continue
                working.definitions += derived.definitions
                paid = working.input(f"{side}_cost", cost, "a bound on the mean cost of a group")
                given += [derived.shows, ordered(order, paid, cost)]
            then = f.Compare(order, price, f.Number(bound))
            working.trust("price", f.Implies(f.And(tuple(given)), then), _PRICE)
    working.facts.append(least_of(name, parts))
