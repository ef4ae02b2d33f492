"""Z3 decides an obligation."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import z3

from modalhpo.base.deadline import check_time, seconds_left
from modalhpo.base.errors import OutOfTime, Undecided
from modalhpo.logic.numbers import Exact
from modalhpo.solver.obligation import Obligation
from modalhpo.solver.smtlib import SmtScript

MOST_STEPS = 50_000_000
"""Z3's own count of its work, so that reruns agree."""


@dataclass(frozen=True, slots=True)
class Solution:
    """Values that the facts allow and that miss the goal. It is no verdict until it replays."""

    values: Mapping[str, Exact]


def decide(obligation: Obligation) -> Solution | None:
    """None if the obligation is met."""
    script = SmtScript.of(obligation)
    missed = script.missed(obligation.goal)
    for fact in obligation.facts:
        script.state(fact)
    solver = z3.SimpleSolver()
    solver.set(rlimit=MOST_STEPS)
    solver.from_string("\n".join([*script.lines, f"(assert {missed})"]))
    if not satisfiable(solver):
        return None
    numbers = {u.name: u.sort for u in obligation.unknowns if u.sort != "truth"}
    return Solution(dict(Values(solver.model(), numbers)))


def satisfiable(solver: Any) -> bool:
    check_time()
    if (seconds := seconds_left()) is not None:
        solver.set(timeout=min(math.ceil(seconds * 1000) + 1, 2**31))
    solver.set(ctrl_c=False)  # Z3 would swallow the signal, and answer `unknown`
    answer = solver.check()
    if answer != z3.unknown:
        return bool(answer == z3.sat)
    check_time()
    reason = solver.reason_unknown()
    if reason == "timeout":
        raise OutOfTime
    reason = "it reached its work limit" if reason == "canceled" else reason
    raise Undecided(f"the solver gave up ({reason})")


class Values(Mapping[str, Exact | bool]):
    """The unknowns in a model of Z3's, each read on first use. An irrational value is rounded."""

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
        if sort == "cost" and self._value(f"{name}.infinite", "truth"):
            return math.inf
        constant = {"truth": z3.Bool, "count": z3.Int}.get(sort, z3.Real)(name, self._model.ctx)
        value = self._model.eval(constant, model_completion=True)
        if sort == "truth":
            return bool(z3.is_true(value))
        if z3.is_algebraic_value(value):
            value = value.approx(30)
        top, _, bottom = value.as_string().partition("/")
        return Fraction(int(Decimal(top)), int(Decimal(bottom or 1)))
