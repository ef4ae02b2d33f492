"""The chance that one group satisfies a claim."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from modalhpo.base.errors import Undecided
from modalhpo.chances.binomial import MOST_BITS
from modalhpo.chances.conditions import Condition, Exceeds, JointValues, beats, sides
from modalhpo.chances.elimination import RankComparison, mass_where, trend
from modalhpo.chances.laws import BestTrials, Law, exact_bits, law_of
from modalhpo.chances.pairs import PairedClaim, shared_count
from modalhpo.chances.searches import ROUNDING, Pick, Pool
from modalhpo.logic.diagrams import FALSE, TRUE, Diagrams
from modalhpo.logic.formulas import Beats, Best, Compare, Formula, Modal, Not, walk
from modalhpo.logic.intervals import Interval

MOST_CASES = 20_000
MOST_CONDITIONS = 400_000
"""In all the cases of a claim together."""
CHEAP = 1e6
AFFORDABLE = 1e9
"""Limits on the bits that exact laws may fill: at first, and once doubles have not decided."""


class Compiler(Diagrams):
    """Makes a claim a Boolean function of conditions, one for each variable."""

    def __init__(self, outcomes: Mapping[str, BestTrials]) -> None:
        super().__init__()
        self._outcomes = outcomes
        self.conditions: list[Condition] = []

    def atom(self, formula: Compare | Modal) -> int:
        if isinstance(formula, Beats):
            return self._condition(beats(formula, self._outcomes))
        assert isinstance(formula, Compare)
        reduced = sides(formula, self._outcomes)
        if isinstance(reduced, JointValues):
            return self._condition(reduced)
        left, right = reduced
        above = self._condition(Exceeds(left, right)) if formula.order not in ("<", ">=") else 0
        below = self._condition(Exceeds(right, left)) if formula.order not in (">", "<=") else 0
        differs = self.disjunction([side for side in (above, below) if side])
        present = [self._condition(JointValues(side.scope, side.values > 0)) for side in reduced]
        return self.conjunction(
            [*present, differs if formula.order in ("<", ">", "!=") else -differs]
        )

    def _condition(self, condition: Condition) -> int:
        if isinstance(condition, JointValues) and condition.values.all() == condition.values.any():
            return TRUE if condition.values.any() else FALSE
        self.conditions.append(condition)
        return self.variable()


@dataclass(frozen=True, eq=False)
class GroupClaim:
    """A claim over `beats` and `best`, ready for any sampling of the same pools."""

    formula: Formula
    outcomes: Mapping[str, BestTrials]
    """For the methods that the claim names."""
    compiler: Compiler
    function: int
    reads_only_bests: ClassVar[bool] = True

    @staticmethod
    def of(formula: Formula, pools: Iterable[Pool]) -> GroupClaim:
        by_method = {pool.method: pool for pool in pools}
        columns: dict[str, set[str]] = {}
        for node in walk(formula):
            if isinstance(node, Beats):
                columns = {node.winner: set(), node.loser: set()} | columns
            elif isinstance(node, Best):
                read = columns.setdefault(node.method, set())
                read.update(() if node.column is None else [node.column])
        outcomes = {
            method: BestTrials(by_method[method], tuple(sorted(columns.get(method, ()))))
            for method in sorted(columns or list(by_method)[:1])
        }
        compiler = Compiler(outcomes)
        return GroupClaim(formula, outcomes, compiler, compiler.truth_of(formula))

    @cached_property
    def opposite(self) -> GroupClaim:
        return replace(self, formula=Not(self.formula), function=-self.function)

    @cached_property
    def cases(self) -> list[list[Condition]]:
        """Conjunctions that exclude each other, and together make up the claim."""
        cases, room = [], MOST_CONDITIONS
        for case in self.compiler.cases(self.function):
            cases.append(case)
            if len(cases) > MOST_CASES or (room := room - len(case)) < 0:
                raise Undecided("the claim splits into too many cases")
        conditions = self.compiler.conditions
        signed = {
            (v, truth): conditions[v] if truth else conditions[v].opposite()
            for v, truth in {literal for case in cases for literal in case.items()}
        }
        return [[signed[literal] for literal in case.items()] for case in cases]

    @cached_property
    def directions(self) -> dict[str, int | None]:
        """For each method: 1 if a better score never hurts the claim, -1 if it never helps, 0 if
        it does not matter, and None if neither is known or tied trials differ."""
        found: dict[str, set[int | None]] = {method: set() for method in self.outcomes}
        for variable, signs in self.compiler.signs(self.function).items():
            condition = self.compiler.conditions[variable]
            for method in condition.scope:
                table = (
                    condition
                    if isinstance(condition, JointValues)
                    else condition.seen_from(method).left
                )
                slope = trend(table.values, table.scope.index(method))
                found[method].update(slope and slope * sign for sign in signs)
        for method, slopes in found.items():
            slopes.discard(0)
            if slopes and self.outcomes[method].splits_ties:
                slopes.add(None)
        return {m: None if len(own) > 1 else next(iter(own), 0) for m, own in found.items()}

    def chance(self, pick: Pick, exact_up_to: float = CHEAP) -> Interval:
        """A point if the exact laws fit in so many bits, and otherwise a narrow enclosure."""
        if self.is_paired:
            return self.pairing.chance(shared_count(pick, self.outcomes), exact_up_to)
        length = sum(exact_bits(pick[method]) for method in self.outcomes) + 64
        if length <= MOST_BITS and length * self.work <= exact_up_to:
            try:
                return self.chance_under(self.laws(pick, exact=True))
            except Undecided:
                pass  # doubles can afford more combinations
        return self.chance_under(self.laws(pick, exact=False))

    @property
    def is_paired(self) -> bool:
        """Whether the methods that it names are drawn together."""
        tables = [outcomes.pool.table for outcomes in self.outcomes.values()]
        return len(tables) > 1 and tables[0].shared is not None

    @cached_property
    def pairing(self) -> PairedClaim:
        return PairedClaim(self.outcomes, self.cases, self.directions)

    def laws(self, pick: Pick, exact: bool) -> dict[str, Law]:
        return {m: law_of(pick[m], outcomes, exact) for m, outcomes in self.outcomes.items()}

    def chance_under(self, laws: Mapping[str, Law]) -> Interval:
        mass = self.mass(laws)
        if all(law.masses.dtype == object for law in laws.values()):
            return Interval.point(Fraction(mass, math.prod(law.total for law in laws.values())))
        if self.function in (TRUE, FALSE):
            return Interval.point(int(self.function == TRUE))
        middle, error = Fraction(mass), Fraction(self.error(laws))
        return Interval(max(middle - error, Fraction(0)), min(middle + error, Fraction(1)))

    def mass(self, laws: Mapping[str, Law], given: str | None = None) -> Any:
        """The claim's mass; or one for each outcome of a `given` method, whose law is not used."""
        masses = {method: laws[method].masses for method in self.outcomes}
        if given is None and self._duel is not None:
            return self._duel.mass(masses)
        nothing = 0 if given is None else 0 * masses[given]
        return sum((mass_where(case, masses, given) for case in self.cases), nothing)

    def error(self, laws: Mapping[str, Law]) -> float:
        """Bounds the error of `mass` on doubles.

        The mass is linear in each law, with coefficients in [0, 1]. In each case, summing out a
        method rounds once for each outcome in two running sums, and once for each factor.
        """
        steps = sum(map(len, self.outcomes.values())) + 4 * len(laws) + len(self.cases)
        return 2 * sum(law.error for law in laws.values()) + 2 * len(self.cases) * steps * ROUNDING

    @cached_property
    def _duel(self) -> RankComparison | None:
        simple = len(self.outcomes) == 2 and [len(case) for case in self.cases] == [1]
        return RankComparison.of(self.cases[0][0]) if simple else None

    @cached_property
    def work(self) -> int:
        """About how many exact numbers a chance takes."""
        sizes = sorted(map(len, self.outcomes.values()))
        linked = max((sum(len(c.scope) > 1 for c in case) for case in self.cases), default=0)
        dense = any(
            isinstance(c, JointValues) and len(c.scope) > 1 for c in self.compiler.conditions
        )
        wide = any(len(condition.scope) > 2 for condition in self.compiler.conditions)
        pairs = dense or wide or (linked >= len(sizes) > 2)
        return (math.prod(sizes[-2:]) if pairs else sum(sizes)) * max(len(self.cases), 1)
