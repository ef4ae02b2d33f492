"""Many questions about facts that only grow, put to one Z3 solver."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import z3

from modalhpo.errors import Undecided
from modalhpo.logic.formulas import Formula
from modalhpo.logic.numbers import Exact
from modalhpo.solver.deciding import satisfiable
from modalhpo.solver.obligation import Unknown
from modalhpo.solver.smtlib import Script

# Z3's own count of its work on one question, so that reruns agree.
_MOST_STEPS = 5_000_000


class Search(Script):
    def __init__(self) -> None:
        super().__init__(())
        self._sorts: dict[str, str] = {}
        self._solver = z3.SimpleSolver(ctx=z3.Context())
        self._solver.set(rlimit=_MOST_STEPS)
        self._sent = 0

    def declare(self, unknowns: Iterable[Unknown]) -> None:
        """Those that are declared already are passed over."""
        for unknown in unknowns:
            if unknown.name not in self._sorts:
                self._sorts[unknown.name] = unknown.sort
                self._declare(unknown)

    def require(self, formulas: Iterable[Formula]) -> None:
        for formula in formulas:
            self._assert(self.truth_of(formula))

    def require_missed(self, goal: Formula) -> None:
        self._assert(self.missed(goal))

    def require_defined(self) -> None:
        """Rules out the likes of infinity minus infinity in the facts so far."""
        self._assert(self.negation(self.disjunction(self._undefined)))

    def solution(self, *also: Formula) -> Mapping[str, Exact | bool] | None:
        """Values that satisfy the facts and, for this question only, some more formulas."""
        truth = self.conjunction([self.truth_of(formula) for formula in also])
        self._solver.from_string("\n".join(self.lines[self._sent :]))
        self._sent = len(self.lines)
        self._solver.push()
        try:
            self._solver.from_string(f"(assert {truth})")
            found = satisfiable(self._solver)
            return _Values(self._solver.model(), self._sorts) if found else None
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
        self.lines.append(f"(assert {truth})")


class _Values(Mapping[str, Exact | bool]):
    """Read on first use, since most are never asked for. An irrational value is rounded."""

    def __init__(self, model: Any, sorts: Mapping[str, str]) -> None:
        self._model = model
        self._sorts = sorts
        self._read: dict[str, Exact | bool] = {}

    def __getitem__(self, name: str) -> Exact | bool:
        if name not in self._read:
            self._read[name] = self._value(name, self._sorts[name])
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sorts)

    def __len__(self) -> int:
        return len(self._sorts)

    def _value(self, name: str, sort: str) -> Exact | bool:
        model = self._model
        if sort == "truth":
            return bool(z3.is_true(model.eval(z3.Bool(name, model.ctx), True)))
        if sort == "cost" and self._value(f"{name}.infinite", "truth"):
            return math.inf
        value = model.eval(z3.Real(name, model.ctx), True)
        text = (value.approx(30) if z3.is_algebraic_value(value) else value).as_string()
        top, _, bottom = text.partition("/")
        return Fraction(Decimal(top)) / Fraction(Decimal(bottom or 1))
