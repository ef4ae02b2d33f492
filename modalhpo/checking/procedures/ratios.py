"""Searches with no data: the statement must hold on every task that the ratio allows.

Each price is paid with some allowed search, and each `chance` is of one. Those few searches are
the unknowns: for each, the chance of every way that a group can meet the claims. Prices are not
linear in these, so Z3 gets steps that enclose them, and finer steps wherever a solution is false.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise, permutations, product
from typing import Any, TypeAlias

from modalhpo.base.errors import Undecided
from modalhpo.chances.budgets import CostAndChance, best_chance
from modalhpo.chances.demons import Rule, chance_of_belief
from modalhpo.chances.goals import (
    BudgetedGoal,
    Goal,
    HonestRun,
    groups_to_reach,
    groups_to_reach_jointly,
)
from modalhpo.chances.precision import Precision, shortened
from modalhpo.checking.procedures.reduction import Meaning, PriceQuestion
from modalhpo.checking.procedures.strategies import (
    Evidence,
    SearchChances,
    Strategy,
    bound_on,
    horizon_of,
    inside,
    least_of,
    price_fact,
    unknowns_of,
)
from modalhpo.language.theory import RatioSearch
from modalhpo.logic.diagrams import FALSE, TRUE, Diagrams
from modalhpo.logic.formulas import (
    And,
    Arithmetic,
    Compare,
    Formula,
    Implies,
    Number,
    Or,
    Term,
    Variable,
    folded,
    walk,
)
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, Order, length_of
from modalhpo.solver.obligation import Fact, Obligation, Unknown, lemma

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


class Tasks:
    def __init__(
        self,
        question: PriceQuestion[Any],
        searches: Sequence[RatioSearch],
        rule: Rule,
        diagrams: Diagrams,
        widen: bool,
    ) -> None:
        """`widen` rounds long factors up. That adds tasks, so it serves only to prove."""
        self._question = question
        self._searches, self._rule = searches, rule
        self._factors = {search: factor_of(search.ratio, search.trials) for search in searches}
        long = [s for s, factor in self._factors.items() if length_of(factor) > _LONG_FACTOR_BITS]
        self.is_wide = widen and bool(long)
        for search in long if widen else ():
            self._factors[search] = shortened(self._factors[search], 128, upward=True)
        claims = [c for goal in question.prices.values() for c in goal.claims]
        self._cells = _cells([*claims, *question.chances.values()], diagrams)
        goals: dict[str, Goal | None] = {**question.prices}
        goals |= {f"for_{n}": Goal.believe(g.claim) for n, g in question.gambles.items()}
        if question.gambles and len(searches) > 1:
            raise Undecided("reach takes only one search 'with ratio'")
        goals |= {"any": None} if question.chances or not goals else {}
        self._probes = [
            _Probe(search, goal, f"{name}_{place}", self._cell_variables(f"{name}_{place}"))
            for place, search in enumerate(searches, 1)
            for name, goal in goals.items()
        ]
        even = (factor / (1 + factor) for factor in self._factors.values())
        knots = {_ZERO, _HALF, _ONE, *(x for q in even for x in (q, 1 - q))}
        self._knots: dict[Goal | HonestRun | BudgetedGoal, list[Fraction]] = {
            goal: sorted(knots) for goal in question.prices.values()
        }
        self._thresholds = _thresholds(question) if question.runs or rule.boundary else []
        knots |= {x for q in self._thresholds for x in (q, 1 - q)}
        self._knots |= {run: sorted(knots) for run in question.runs.values()}
        self._knots |= {gamble: sorted(knots) for gamble in question.gambles.values()}

    def knots(self, subject: Goal | HonestRun | BudgetedGoal) -> list[Fraction]:
        """The chances at which its steps meet."""
        return self._knots[subject]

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

    def instances(self, task: Task, precision: Precision) -> Iterator[Evidence]:
        """The task's true prices, with the chances of each of its searches in turn."""
        if not all(self._allows(search, laws) for search, laws in task.items()):
            return
        searches = [(search, law) for search, laws in task.items() for law in laws]
        strategies = {
            goal: [self._exact_strategy(search, goal, law, precision) for search, law in searches]
            for goal in self._question.prices.values()
        }
        if not self._question.chances:
            yield Evidence(strategies, [])
            return
        gambles = {}
        for gamble in self._question.gambles.values():
            offers = [
                CostAndChance(Fraction(s.trials), Interval.point(self._chance(law, gamble.claim)))
                for s, law in searches
            ]
            gambles[gamble] = best_chance(gamble, offers, offers, precision)
        for search, law in searches:
            chances = {
                c: Interval.point(self._chance(law, c)) for c in self._question.chances.values()
            }
            yield Evidence(
                strategies, [SearchChances(search.name.text, chances)], precision, gambles
            )

    def refine(self, values: Mapping[str, Exact]) -> bool:
        """Cuts the steps on which a false solution stands. False if it is on their edges."""
        before = sum(map(len, self._knots.values()))
        for goal, knots in self._knots.items():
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
        return sum(map(len, self._knots.values())) > before

    def obligation(
        self, goal: Formula, precision: Precision, describe: Callable[[Meaning], str]
    ) -> Obligation:
        unknowns, facts = unknowns_of(self._question, describe), [*self._question.lemmas]
        horizon = horizon_of(goal)
        for probe in self._probes:
            role = f"that is cheapest to {describe(probe.goal)}" if probe.goal else "for `chance`"
            unknowns += [Unknown(c.name, "real", f"under the search {role}") for c in probe.cells]
            law = [Compare(">=", cell, Number(_ZERO)) for cell in probe.cells]
            law.append(Compare("==", _sum(probe.cells), Number(_ONE)))
            facts.append(Fact("exact", And(tuple(law)), "these are the chances of all outcomes"))
            if probe.goal and probe.is_priced:
                unknowns.append(Unknown(probe.name, "cost"))
                facts += self._price_facts(probe, probe.goal, precision, horizon)
        facts += [self._ratio_fact(search) for search in self._searches]
        for name, priced in self._question.prices.items():
            facts.append(
                least_of(
                    name,
                    [Variable(p.name) for p in self._probes if p.goal == priced and p.is_priced],
                )
            )
        if chances := self._question.chances.items():
            cases = [
                And(tuple(Compare("==", Variable(n), self._term(probe, c)) for n, c in chances))
                for probe in self._probes
                if probe.goal is None
            ]
            facts.append(Fact("exact", Or(tuple(cases)), "`chance` is of some allowed search"))
        facts += [self._run_fact(name, run, precision) for name, run in self._question.runs.items()]
        for name, gamble in self._question.gambles.items():
            facts += self._gamble_facts(name, gamble, precision)
        return Obligation(tuple(unknowns), tuple(facts), goal)

    def _gamble_facts(
        self, name: str, gamble: BudgetedGoal, precision: Precision
    ) -> Iterator[Fact]:
        """The likeliest search gives a floor, and the ratio bounds how rare any other can be."""
        (search,), knots = self._searches, self._knots[gamble]
        chances = {probe.name: self._term(probe, gamble.claim) for probe in self._probes}
        best, factor, cost = (
            chances[f"for_{name}_1"],
            self._factors[search],
            Fraction(search.trials),
        )
        likeliest = And(tuple(Compare(">=", best, other) for other in chances.values()))
        yield lemma("likeliest", likeliest, "some allowed search is the likeliest")
        for low, high in (*zip(knots, knots, strict=True), *pairwise(knots)):
            step, every = (
                Interval(low, high),
                Interval(max(low / factor, 1 - factor * (1 - low)), high),
            )
            reached = best_chance(
                gamble, [CostAndChance(cost, step)], [CostAndChance(cost, every)], precision
            )
            bound = Implies(inside(best, step), inside(Variable(name), reached))
            yield Fact("enclosure", bound, "the best use of the budget, step by step")

    def _run_fact(self, name: str, run: HonestRun, precision: Precision) -> Fact:
        chance, knots = Variable(self._question.chance_of(run.claim)), self._knots[run]
        steps = (
            Implies(
                inside(chance, step),
                inside(Variable(name), chance_of_belief(run.rule, step, precision)),
            )
            for step in (
                *map(Interval.point, knots),
                *(Interval(*ends) for ends in pairwise(knots)),
            )
        )
        return Fact("enclosure", And(tuple(steps)), "the chance of the belief, step by step")

    def _price_facts(
        self, probe: _Probe, goal: Goal, precision: Precision, horizon: Exact
    ) -> Iterator[Fact]:
        price, rivals = Variable(probe.name), [p for p in self._probes if p.search is probe.search]
        if goal.falls(self._rule):
            best = self._term(probe, goal.claims[0])
            likeliest = (Compare(">=", best, self._term(rival, goal.claims[0])) for rival in rivals)
            cheaper = (
                Implies(
                    Compare(">=", best, self._term(rival, rival.goal.claims[0])),
                    Compare("<=", price, Variable(rival.name)),
                )
                for rival in rivals
                if rival.goal
                and rival.is_priced
                and rival.goal.is_one_belief
                and rival is not probe
            )
            yield lemma("price", And((*likeliest, *cheaper)), "a higher chance never costs more")
            for place, knot in enumerate(self._knots[goal]):
                strategy = self._strategy(probe.search, goal, (Interval.point(knot),), precision)
                q, (low, high) = Number(knot), strategy.price
                step = And(
                    tuple(
                        Implies(
                            Compare(side, best, q), bound_on(price, _MIRRORED[side], bound, horizon)
                        )
                        for side, bound in zip(_MIRRORED, (low, low, high, high), strict=True)
                        if "=" in side or not self._rule.boundary
                    )
                )
                yield price_fact(f"{probe.name}_step_{place}", step, strategy, goal, self._rule)
            return
        for region in self._regions(goal):
            low, high = self._strategy(probe.search, goal, region, precision).price
            floor, ceiling = (
                bound_on(price, ">=", low, horizon),
                bound_on(price, "<=", high, horizon),
            )
            steps = [Implies(self._within(probe, goal, region), floor)]
            steps += [Implies(self._within(r, goal, region), ceiling) for r in rivals]
            yield Fact("enclosure", And(tuple(steps)), "the price for chances in this region")

    def _regions(self, goal: Goal) -> Iterator[tuple[Interval, ...]]:
        knots, claims = self._knots[goal], len(goal.claims)
        while claims > 1 and (2 * len(knots)) ** claims > _MOST_REGIONS and len(knots) > 2:
            knots = [*knots[:-1:2], _ONE]
        yield from product([Interval(*ends) for ends in pairwise(knots)], repeat=claims)
        yield from product(map(Interval.point, knots), repeat=claims)

    def _within(self, probe: _Probe, goal: Goal, region: tuple[Interval, ...]) -> Formula:
        sides = zip(goal.claims, region, strict=True)
        return And(tuple(inside(self._term(probe, claim), side) for claim, side in sides))

    def _ratio_fact(self, search: RatioSearch) -> Fact:
        factor = Number(self._factors[search])
        bounds = (
            Compare("<=", ours, Arithmetic("*", factor, theirs))
            for a, b in permutations([p for p in self._probes if p.search is search], 2)
            for ours, theirs in zip(a.cells, b.cells, strict=True)
        )
        return Fact("exact", And(tuple(bounds)), f"the ratio of the search {search.name.text}")

    def _allows(self, search: RatioSearch, laws: Sequence[Sequence[Fraction]]) -> bool:
        factor = self._factors[search]
        near = all(0 <= max(cell) <= factor * min(cell) for cell in zip(*laws, strict=True))
        return near and all(sum(law) == 1 for law in laws)

    def _strategy(
        self, search: RatioSearch, goal: Goal, chances: tuple[Interval, ...], precision: Precision
    ) -> Strategy:
        groups = groups_to_reach(self._rule, goal, chances, precision)
        return Strategy(search.name.text, Interval.point(search.trials), chances, groups)

    def _exact_strategy(
        self, search: RatioSearch, goal: Goal, law: Sequence[Fraction], precision: Precision
    ) -> Strategy:
        chances = tuple(Interval.point(self._chance(law, claim)) for claim in goal.claims)
        if len(chances) > 1:
            cells: dict[tuple[bool, ...], Fraction] = {}
            for met, chance in zip(self._cells, law, strict=True):
                cell = tuple(claim in met for claim in goal.claims)
                cells[cell] = cells.get(cell, _ZERO) + chance
            if (groups := groups_to_reach_jointly(self._rule, goal, cells)) is not None:
                cost = Interval.point(search.trials)
                return Strategy(search.name.text, cost, chances, Interval.point(groups))
        return self._strategy(search, goal, chances, precision)

    def _chance(self, law: Sequence[Fraction], claim: int) -> Fraction:
        return sum((p for met, p in zip(self._cells, law, strict=True) if claim in met), _ZERO)

    def _term(self, probe: _Probe, claim: int) -> Term:
        return _sum([v for met, v in zip(self._cells, probe.cells, strict=True) if claim in met])

    def _cell_variables(self, name: str) -> tuple[Variable, ...]:
        return tuple(Variable(f"{name}_outcome_{i}") for i in range(1, len(self._cells) + 1))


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


def _sum(terms: Sequence[Term]) -> Term:
    return folded("+", terms) if terms else Number(_ZERO)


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
