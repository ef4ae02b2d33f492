"""From bounds on chances to the statement: the obligation of a check on data.

The checker's bounds are as tight as it can make them, and have many digits. Only the roundest that
still give the statement are derived here.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from modalhpo.base.errors import Undecided
from modalhpo.chances.demons import Rule
from modalhpo.chances.goals import Goal, groups_to_reach
from modalhpo.chances.precision import Precision
from modalhpo.checking.certificates.bounds import Aim
from modalhpo.checking.certificates.checked_working import CheckedWorking, Shortfall
from modalhpo.checking.procedures.derivations import derive_price
from modalhpo.checking.procedures.reduction import Meaning, PriceQuestion
from modalhpo.checking.procedures.strategies import EFFORTS, least_of, unknowns_of
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Order
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Obligation
from modalhpo.solver.working import of, ordered

_RANKS = (200, 1_500, 10**9)
"""How many ranks a comparison is given. Each is tried only if those before it fall short."""
_DIGITS = (1, 2, 3, 4, 6, 10)


@dataclass(frozen=True, eq=False)
class Floor:
    """A lower bound on the chance of a claim."""

    claim: int
    value: Fraction
    is_strict: bool
    derive: Callable[[CheckedWorking, Aim], None]


@dataclass(frozen=True, slots=True)
class SearchFloors:
    """What is known of one search, or of all that a demon may pick within it."""

    search: str
    always: Mapping[int, Floor]
    """For each claim, whatever he picks."""
    plainly: Mapping[int, Floor]
    """For one pick that he can make."""
    cost: Interval | None = None
    """Of a group: the least for any pick, and the most for that one."""


@dataclass(frozen=True, slots=True)
class Grounds:
    """Each price is the least that its offers charge, and the chances are those of one offer."""

    prices: Mapping[Goal, Sequence[SearchFloors]]
    chances: Sequence[SearchFloors]
    level: Fraction | None = None


def derived(
    question: PriceQuestion[Formula],
    grounds: Grounds,
    rule: Rule,
    describe: Callable[[Meaning], str],
) -> Obligation:
    """Raises `Undecided` if the statement cannot be derived within the limits."""
    offers = [*grounds.chances, *(offer for own in grounds.prices.values() for offer in own)]
    floors = {x: o for o in offers for x in (*o.always.values(), *o.plainly.values())}
    for bounds, precision in _roundings(question.expression, list(floors)):
        sheet = CheckedWorking()
        if grounds.level is not None:
            sheet.input("level", grounds.level, "the share of logs on which a verdict may be wrong")
        chances = {
            floor: sheet.unknown(
                f"least{n}", "real", f"the least chance of {describe(floor.claim)} in {o.search}"
            )
            for n, (floor, o) in enumerate(floors.items(), 1)
        }
        used = {floor: Aim(chances[floor], bound, 0) for floor, bound in bounds.items() if bound}
        sheet.unknowns += unknowns_of(question, describe)
        sheet.facts += question.lemmas
        _state_chances(sheet, question.chances, grounds.chances, used)
        for name, goal in question.prices.items():
            _state_price(sheet, name, goal, grounds.prices[goal], used, rule, precision)
        if _would_follow(sheet.obligation(question.expression), used):
            for number, floor in enumerate(floors, 1):
                if floor in used:
                    _derive(sheet, f"bound{number}", floor, used[floor])
            return sheet.obligation(question.expression)
    raise Undecided("the statement does not follow from bounds that a certificate can derive")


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
    sheet = CheckedWorking()
    for floor, aim in used.items():
        sheet.trust("bound", ordered("<" if floor.is_strict else "<=", aim.bound, aim.chance), "")
    assumed = replace(outline, facts=(*outline.facts, *sheet.facts))
    return decide(assumed) is None and decide(replace(assumed, goal=f.Truth(False))) is not None


def _derive(sheet: CheckedWorking, name: str, floor: Floor, aim: Aim) -> None:
    for most_ranks in _RANKS:
        try:
            floor.derive(draft := sheet.draft(name), replace(aim, most_ranks=most_ranks))
        except Shortfall:
            continue
        sheet.keep(draft)
        return
    raise Undecided("exact arithmetic does not reach the bound")


def _state_chances(
    sheet: CheckedWorking,
    chances: Mapping[str, int],
    offers: Sequence[SearchFloors],
    used: Mapping[Floor, Aim],
) -> None:
    def within(offer: SearchFloors, name: str, claim: int) -> Formula:
        low, high = (
            used[floor].chance if (floor := offer.always.get(side)) in used and floor else 0
            for side in (claim, -claim)
        )
        return ordered("<=", 0, low, f.Variable(name), of("-", 1, high), 1)

    if chances:
        cases = (f.And(tuple(within(o, *chance) for chance in chances.items())) for o in offers)
        reason = "the chances are those of one allowed search, and opposite ones sum to 1"
        sheet.trust("some_search", f.Or(tuple(cases)), reason)


def _state_price(
    sheet: CheckedWorking,
    name: str,
    goal: Goal,
    offers: Sequence[SearchFloors],
    used: Mapping[Floor, Aim],
    rule: Rule,
    precision: Precision,
) -> None:
    parts: list[Term] = []
    for number, offer in enumerate(offers, 1):
        stem = f"{name}_{number}"
        parts.append(price := sheet.unknown(stem, "cost", f"{name} with the search {offer.search}"))
        sheet.trust("price", ordered("<=", 0, price), _PRICE)
        if offer.cost is None or not goal.is_one_belief:
            continue
        claim = goal.claims[0]
        for is_low, floor in ((True, offer.always.get(-claim)), (False, offer.plainly.get(claim))):
            if floor is not None:
                side, cost = f"{stem}_{'least' if is_low else 'most'}", offer.cost[not is_low]
                bound = _PriceBound(side, is_low, used.get(floor), Fraction(cost))
                _bound_price(sheet, price, bound, goal, rule, precision)
    sheet.facts.append(least_of(name, parts))


_PRICE = "a belief costs what semantics.md says of its demon, and less as its chance rises"


@dataclass(frozen=True, slots=True)
class _PriceBound:
    name: str
    is_low: bool
    aim: Aim | None
    """On the chance of the opposite claim for a low price, and of the claim for a high one."""
    cost: Fraction


def _bound_price(
    sheet: CheckedWorking,
    price: Term,
    side: _PriceBound,
    goal: Goal,
    rule: Rule,
    precision: Precision,
) -> None:
    known = side.aim.bound if side.aim else Fraction(0)
    given = [ordered("<=", known, side.aim.chance)] if side.aim else []
    chance = 1 - known if side.is_low else known
    if not chance:
        if side.is_low:
            never = f.Compare("==", price, f.Number(math.inf))
            sheet.trust("price", f.Implies(f.And(tuple(given)), never), _PRICE)
        return
    groups = groups_to_reach(rule, goal, (Interval.point(chance),), precision)
    bound = side.cost * groups[not side.is_low]
    prices = Interval(bound, math.inf) if side.is_low else Interval(math.inf, bound)
    ends = Interval.point(side.cost), Interval.point(chance)
    if (working := derive_price(side.name, rule, *ends, prices, ())) is None:
        return
    sheet.definitions += working.definitions
    cost = sheet.input(f"{side.name}_cost", side.cost, "a bound on the mean cost of a group")
    order: Order = ">=" if side.is_low else "<="
    given += [working.shows, ordered(order, cost, side.cost)]
    then = f.Compare(order, price, f.Number(bound))
    sheet.trust("price", f.Implies(f.And(tuple(given)), then), _PRICE)
