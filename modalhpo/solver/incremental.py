"""Many questions about facts that only grow, put to one Z3 solver."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import z3

from modalhpo.base.errors import Undecided
from modalhpo.logic.formulas import Formula
from modalhpo.logic.numbers import Exact
from modalhpo.solver.deciding import Values, satisfiable
from modalhpo.solver.obligation import Unknown
from modalhpo.solver.smtlib import SmtScript

# Z3's own count of its work on one question, so that reruns agree.
_MOST_STEPS = 5_000_000


class IncrementalSolver:
    def __init__(self, persistent: bool = True) -> None:
        """Only a persistent one uses Z3's full method for products, which overruns any limit."""
        self._script = SmtScript()
        self._sorts: dict[str, str] = {}
        self._solver = z3.SimpleSolver(ctx=z3.Context())
        self._solver.set(rlimit=_MOST_STEPS)
        self._solver.set("arith.nl.nra", persistent)
        self._sent = 0

    def declare(self, unknowns: Iterable[Unknown]) -> None:
        """Those that are declared already are passed over."""
        for unknown in unknowns:
            if unknown.name not in self._sorts:
                self._sorts[unknown.name] = unknown.sort
                self._script.declare(unknown)

    def require(self, formulas: Iterable[Formula]) -> None:
        for formula in formulas:
            self._assert(self._script.truth_of(formula))

    def require_missed(self, goal: Formula) -> None:
        self._assert(self._script.missed(goal))

    def require_defined(self) -> None:
        """Rules out the likes of infinity minus infinity in the facts so far."""
        self._assert(self._script.negation(self._script.undefined()))

    def solution(self, *also: Formula) -> Mapping[str, Exact | bool] | None:
        """Values that satisfy the facts and, for this question only, some more formulas."""
        truth = self._script.conjunction([self._script.truth_of(formula) for formula in also])
        self._solver.from_string("\n".join(self._script.lines[self._sent :]))
        self._sent = len(self._script.lines)
        self._solver.push()
        try:
            self._solver.from_string(f"(assert {truth})")
            found = satisfiable(self._solver)
            return Values(self._solver.model(), self._sorts) if found else None
        finally:
            self._solver.pop()

    def preferring(self, wishes: Iterable[Formula]) -> Mapping[str, Exact | bool] | None:
        """A solution that grants each wish in turn, if those granted before it allow."""
        if (best := self.solution()) is None:
            return None
        with suppress(Undecided):
            for wish in wishes:
                if (better := self.solution(wish)) is not None:
                    best = better
                    self.require([wish])
        return best

    def _assert(self, truth: str) -> None:
        self._script.lines.append(f"(assert {truth})")
