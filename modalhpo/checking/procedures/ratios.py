"""Searches with no data: the statement must hold on every task that the ratio allows.

Each price is paid with some allowed search, and each `chance` is of one. Those few searches are
the unknowns: for each, the chance of every way that a group can meet the claims. Prices are not
linear in these, so Z3 gets steps that enclose them, and finer steps wherever a solution is false.
"""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations, pairwise, permutations, product
from typing import Any, Generic, TypeAlias

from modalhpo.base.errors import Undecided
from modalhpo.chances.demons import chance_of_belief
from modalhpo.chances.goals import BudgetedGoal, Goal, HonestRun, groups_to_reach_jointly
from modalhpo.chances.precision import Precision, shortened
from modalhpo.checking.procedures.reduction import E, PriceQuestion
from modalhpo.checking.procedures.strategies import (
    Evidence,
    SearchBounds,
    Strategy,
    bound_on,
    inside,
    least_of,
    price_fact,
    reach_with,
)
from modalhpo.language.theory import RatioSearch
from modalhpo.logic.diagrams import FALSE, TRUE, Diagrams
from modalhpo.logic.formulas import And, Compare, Formula, Implies, Number, Or, Term, Variable, walk
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, Order, length_of
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Fact, Obligation, Unknown, lemma
from modalhpo.solver.working import of, ordered

MOST_CELLS = 64
MOST_FACTOR_BITS = 100_000
_LONG_FACTOR_BITS = 2_000
_MOST_REGIONS = 200
_ZERO, _HALF, _ONE = Fraction(0), Fraction(1, 2), Fraction(1)
_MIRRORED: dict[Order, Order] = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}
"""With a fixed number of groups, the price of a belief falls strictly as the chance rises."""

Task: TypeAlias = Mapping[RatioSearch, Sequence[Sequence[Fraction]]]
"""For each declared search, the laws over the cells of some searches that it allows."""


@dataclass(frozen=True, slots=True)
class _Probe:
    """An allowed search: the cheapest for a goal, or with no goal the one that `chance` is of."""

    search: RatioSearch
    goal: Goal | None
    name: str
    cells: tuple[Variable, ...]

    @property
    def is_priced(self) -> bool:
        """The others with a goal are the likeliest searches, for `reach`."""
        return self.name.startswith("price_")


class RatioTasks(Generic[E]):
    def __init__(
        self,
        question: PriceQuestion[E],
        searches: Sequence[RatioSearch],
        diagrams: Diagrams,
        widen: bool,
    ) -> None:
        """`widen` rounds long factors up. That adds tasks, so it serves only to prove."""
        self._question, self._searches, self._rule = question, searches, question.rule
        self._factors = {search: factor_of(search.ratio, search.trials) for search in searches}
        long = [s for s, factor in self._factors.items() if length_of(factor) > _LONG_FACTOR_BITS]
        self.is_wide = widen and bool(long)
        for search in long if widen else ():
            self._factors[search] = shortened(self._factors[search], 128, upward=True)
        claims = [c for goal in question.prices.values() for c in goal.claims]
        self._cells = _cells([*claims, *question.chances.values()], diagrams)
        goals: dict[str, Goal | None] = {**question.prices}
        goals |= {f"for_{n}": Goal.believe(g.claim) for n, g in question.reaches.items()}
        if question.reaches and len(searches) > 1:
            raise Undecided("reach takes only one search 'with ratio'")
        goals |= {"any": None} if question.chances or not goals else {}
        self._probes = [
            _Probe(search, goal, f"{name}_{place}", self._cell_variables(f"{name}_{place}"))
            for place, search in enumerate(searches, 1)
            for name, goal in goals.items()
        ]
        even = (factor / (1 + factor) for factor in self._factors.values())
        knots = {_ZERO, _HALF, _ONE, *(x for q in even for x in (q, 1 - q))}
        self._thresholds = _thresholds(question) if question.runs or self._rule.boundary else []
        finer = knots | {x for q in self._thresholds for x in (q, 1 - q)}
        self.knots: dict[Goal | HonestRun | BudgetedGoal, list[Fraction]] = {
            **{goal: sorted(knots) for goal in question.prices.values()},
            **{run: sorted(finer) for run in question.runs.values()},
            **{reach: sorted(finer) for reach in question.reaches.values()},
        }
        """The chances at which the steps of each meet."""

    def simple_tasks(self) -> Iterator[Task]:
        """First the task where deception is cheapest, since it makes the best story."""
        size = len(self._cells)
        for a, b in combinations(range(min(size, 4)), 2):
            yield {
                search: [_law(size, {a: factor, b: _ONE}), _law(size, {a: _ONE, b: factor})]
                for search, factor in self._factors.items()
            }
        for law in [*({a: _ONE} for a in range(min(size, 4))), dict.fromkeys(range(size), _ONE)]:
            yield {search: [_law(size, law)] for search in self._searches}
        for q in self._thresholds if size == 2 else ():
            yield {search: [[q, 1 - q]] for search in self._searches}
            yield {search: [[1 - q, q]] for search in self._searches}

    def task_of(self, values: Mapping[str, Exact]) -> Task:
        task: dict[RatioSearch, list[list[Fraction]]] = {search: [] for search in self._searches}
        for probe in self._probes:
            task[probe.search].append([Fraction(values[cell.name]) for cell in probe.cells])
        return task

    def instances(self, task: Task, precision: Precision) -> Iterator[Evidence[E]]:
        """The task's true prices, with the chances of each of its searches in turn."""
        if not all(self._allows(search, laws) for search, laws in task.items()):
            return
        question, drawn = self._question, [(s, law) for s, laws in task.items() for law in laws]
        strategies = {
            goal: [self._exact_strategy(search, goal, law, precision) for search, law in drawn]
            for goal in question.prices.values()
        }
        searches = [self._under(search, law, question.chances.values()) for search, law in drawn]
        reaches = {
            r: reach_with(r, searches, searches, precision) for r in question.reaches.values()
        }
        for search in searches if question.chances else [None]:
            yield Evidence(question, strategies, [search] if search else [], reaches, precision)

    def refine(self, values: Mapping[str, Exact]) -> bool:
        """Cuts the steps on which a false solution stands. False if it is on their edges."""
        before = sum(map(len, self.knots.values()))
        for goal, knots in self.knots.items():
            if isinstance(goal, Goal):
                claims, falls = goal.claims, goal.falls(self._rule)
                probes = [p for p in self._probes if p.goal == goal or not falls]
            else:
                claims = (goal.claim,)
                probes = [
                    p for p in self._probes if p.goal is None or isinstance(goal, BudgetedGoal)
                ]
            laws = [[Fraction(values[cell.name]) for cell in probe.cells] for probe in probes]
            places = {
                place
                for chance in (self._chance(law, claim) for law in laws for claim in claims)
                if knots[place := bisect_left(knots, chance)] != chance
            }
            knots[:] = sorted({*knots, *(x for i in places for x in _cuts(knots[i - 1], knots[i]))})
        return sum(map(len, self.knots.values())) > before

    def thin(self, statement: Formula, precision: Precision) -> None:
        """Drops the knots that a proof can do without, since a certificate works each one out."""
        for subject, knots in self.knots.items():
            for knot in () if isinstance(subject, HonestRun) else knots.copy():
                knots.remove(knot)
                if decide(self.obligation(statement, precision)) is not None:
                    insort(knots, knot)

    def obligation(self, statement: Formula, precision: Precision) -> Obligation:
        question = self._question.about(statement)
        unknowns, facts = question.unknowns, [*question.lemmas]
        for probe in self._probes:
            aim = probe.goal and f"that is cheapest to {question.describe(probe.goal)}"
            role = f"under the search {aim or 'for `chance`'}"
            unknowns += [Unknown(cell.name, "real", role) for cell in probe.cells]
            law = (
                *(ordered(">=", c, 0) for c in probe.cells),
                ordered("==", of("+", *probe.cells), 1),
            )
            facts.append(Fact("exact", And(law), "these are the chances of all outcomes"))
            if probe.goal and probe.is_priced:
                unknowns.append(Unknown(probe.name, "cost"))
                facts += self._price_facts(question, probe, probe.goal, precision)
        facts += [self._ratio_fact(search) for search in self._searches]
        for name, goal in question.prices.items():
            parts = [Variable(p.name) for p in self._probes if p.goal == goal and p.is_priced]
            facts.append(least_of(name, parts))
        if chances := question.chances.items():
            cases = [
                And(tuple(Compare("==", Variable(n), self._term(probe, c)) for n, c in chances))
                for probe in self._probes
                if probe.goal is None
            ]
            facts.append(Fact("exact", Or(tuple(cases)), "`chance` is of some allowed search"))
        for name, run in question.runs.items():
            value = partial(chance_of_belief, run.rule, precision=precision)
            steps = _by_steps(Variable(question.chance_of(run.claim)), self.knots[run], name, value)
            facts.append(Fact("enclosure", steps, "the chance of the belief, step by step"))
        for name, reach in question.reaches.items():
            facts += self._reach_facts(name, reach, precision)
        return Obligation(tuple(unknowns), tuple(facts), statement)

    def _reach_facts(self, name: str, reach: BudgetedGoal, precision: Precision) -> Iterator[Fact]:
        """The likeliest search gives a floor, and the ratio bounds how rare any other can be."""
        ((search, factor),) = self._factors.items()
        chances = {probe.name: self._term(probe, reach.claim) for probe in self._probes}
        best = chances[f"for_{name}_1"]
        likeliest = And(tuple(Compare(">=", best, other) for other in chances.values()))
        yield lemma("likeliest", likeliest, "some allowed search is the likeliest")

        def reached(step: Interval) -> Interval:
            every = Interval(max(step.low / factor, 1 - factor * (1 - step.low)), step.high)
            sure, possible = ([_bounds(search, {reach.claim: q})] for q in (step, every))
            return reach_with(reach, sure, possible, precision)

        steps = _by_steps(best, self.knots[reach], name, reached)
        yield Fact("enclosure", steps, "the best use of the budget, step by step")

    def _price_facts(
        self, question: PriceQuestion[Formula], probe: _Probe, goal: Goal, precision: Precision
    ) -> Iterator[Fact]:
        price, rivals = Variable(probe.name), [p for p in self._probes if p.search is probe.search]
        bounded = partial(bound_on, price, horizon=question.horizon)

        def strategy(*chances: Interval) -> Strategy:
            search = _bounds(probe.search, dict(zip(goal.claims, chances, strict=True)))
            return search.strategy(question, goal, precision)

        if not goal.falls(self._rule):
            for region in self._regions(goal):
                low, high = strategy(*region).price
                steps = [Implies(self._within(probe, goal, region), bounded(">=", low))]
                steps += [
                    Implies(self._within(r, goal, region), bounded("<=", high)) for r in rivals
                ]
                yield Fact("enclosure", And(tuple(steps)), "the price for chances in this region")
            return
        best = self._term(probe, goal.claims[0])
        laws: list[Formula] = [Compare(">=", best, self._term(r, goal.claims[0])) for r in rivals]
        for rival in rivals:
            if rival.goal and rival.is_priced and rival.goal.is_one_belief and rival is not probe:
                is_likelier = Compare(">=", best, self._term(rival, rival.goal.claims[0]))
                laws.append(Implies(is_likelier, Compare("<=", price, Variable(rival.name))))
        yield lemma("price", And(tuple(laws)), "a higher chance never costs more")
        for place, knot in enumerate(self.knots[goal]):
            low, high = (known := strategy(Interval.point(knot))).price
            step = tuple(
                Implies(Compare(side, best, Number(knot)), bounded(_MIRRORED[side], bound))
                for side, bound in zip(_MIRRORED, (low, low, high, high), strict=True)
                if "=" in side or not self._rule.boundary
            )
            yield price_fact(f"{probe.name}_step_{place}", And(step), known, goal, self._rule)

    def _regions(self, goal: Goal) -> Iterator[tuple[Interval, ...]]:
        knots, claims = self.knots[goal], len(goal.claims)
        while claims > 1 and (2 * len(knots)) ** claims > _MOST_REGIONS and len(knots) > 2:
            knots = [*knots[:-1:2], _ONE]
        yield from product([Interval(*ends) for ends in pairwise(knots)], repeat=claims)
        yield from product(map(Interval.point, knots), repeat=claims)

    def _within(self, probe: _Probe, goal: Goal, region: tuple[Interval, ...]) -> Formula:
        sides = zip(goal.claims, region, strict=True)
        return And(tuple(inside(self._term(probe, claim), side) for claim, side in sides))

    def _ratio_fact(self, search: RatioSearch) -> Fact:
        bounds = (
            Compare("<=", ours, of("*", self._factors[search], theirs))
            for a, b in permutations([p for p in self._probes if p.search is search], 2)
            for ours, theirs in zip(a.cells, b.cells, strict=True)
        )
        return Fact("exact", And(tuple(bounds)), f"the ratio of the search {search.name.text}")

    def _allows(self, search: RatioSearch, laws: Sequence[Sequence[Fraction]]) -> bool:
        factor = self._factors[search]
        near = all(0 <= max(cell) <= factor * min(cell) for cell in zip(*laws, strict=True))
        return near and all(sum(law) == 1 for law in laws)

    def _under(
        self, search: RatioSearch, law: Sequence[Fraction], claims: Iterable[int]
    ) -> SearchBounds:
        return _bounds(search, {c: Interval.point(self._chance(law, c)) for c in claims})

    def _exact_strategy(
        self, search: RatioSearch, goal: Goal, law: Sequence[Fraction], precision: Precision
    ) -> Strategy:
        bounds, cells = self._under(search, law, goal.claims), dict[tuple[bool, ...], Fraction]()
        for met, chance in zip(self._cells, law, strict=True):
            cell = tuple(claim in met for claim in goal.claims)
            cells[cell] = cells.get(cell, _ZERO) + chance
        if goal.claims[1:] and (groups := groups_to_reach_jointly(self._rule, goal, cells)):
            return Strategy(bounds, groups)
        return bounds.strategy(self._question, goal, precision)

    def _chance(self, law: Sequence[Fraction], claim: int) -> Fraction:
        return sum((p for met, p in zip(self._cells, law, strict=True) if claim in met), _ZERO)

    def _term(self, probe: _Probe, claim: int) -> Term:
        cells = [v for met, v in zip(self._cells, probe.cells, strict=True) if claim in met]
        return of("+", *cells) if cells else Number(_ZERO)

    def _cell_variables(self, name: str) -> tuple[Variable, ...]:
        return tuple(Variable(f"{name}_outcome_{i}") for i in range(1, len(self._cells) + 1))


def _bounds(search: RatioSearch, chances: Mapping[int, Interval]) -> SearchBounds:
    return SearchBounds(search.name.text, chances, Interval.point(search.trials))


def _by_steps(
    chance: Term, knots: Sequence[Fraction], name: str, value: Callable[[Interval], Interval]
) -> Formula:
    """Encloses a function of the chance, at each knot and between each two."""
    steps = *map(Interval.point, knots), *(Interval(*ends) for ends in pairwise(knots))
    return And(tuple(Implies(inside(chance, s), inside(Variable(name), value(s))) for s in steps))


def _thresholds(question: PriceQuestion[Any]) -> list[Fraction]:
    """The numbers that the statement compares a chance with."""
    found = set()
    for node in walk(question.expression):
        match node:
            case Compare(_, Variable(name), Number(Fraction() as q)) | Compare(
                _, Number(Fraction() as q), Variable(name)
            ) if name in question.chances and 0 < q < 1:
                found.add(q)
    return sorted(found)


def factor_of(ratio: Fraction, trials: int) -> Fraction:
    """How far two allowed searches can differ in the chance of any event about a group."""
    if trials * (ratio.numerator.bit_length() - 1) > MOST_FACTOR_BITS:
        raise Undecided(f"the ratio to the power {trials:,} has too many digits")
    return ratio**trials


def _cells(claims: Sequence[int], diagrams: Diagrams) -> list[frozenset[int]]:
    """Each way that a group can go, as the claims and opposites that it makes true."""
    cells: dict[frozenset[int], int] = {frozenset(): TRUE}
    for claim in dict.fromkeys(map(abs, claims)):
        split = {
            met | {side}: diagrams.conjunction([cell, side])
            for met, cell in cells.items()
            for side in (claim, -claim)
        }
        cells = {met: cell for met, cell in split.items() if cell != FALSE}
        if len(cells) > MOST_CELLS:
            raise Undecided(f"a group can meet these claims in more than {MOST_CELLS} ways")
    return list(cells)


def _law(size: int, weights: Mapping[int, Fraction]) -> list[Fraction]:
    return [weights.get(cell, _ZERO) / sum(weights.values()) for cell in range(size)]


def _cuts(low: Fraction, high: Fraction) -> tuple[Fraction, Fraction]:
    """One that narrows the gap quickly, and the simplest, since thresholds tend to be simple."""
    third = (high - low) / 3
    return _simplest(low + third, high - third), _simplest(low, high)


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator strictly between, by continued fractions."""
    wholes = []
    while (whole := math.floor(low)) + 1 >= high:
        wholes.append(whole)
        if low == whole:
            low = 1 / (high - whole)
            break
        low, high = 1 / (high - whole), 1 / (low - whole)
    return reduce(lambda rest, whole: whole + 1 / rest, wholes[::-1], Fraction(math.floor(low) + 1))
