"""Z3 decides an obligation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import z3

from modalhpo.deadline import check_time, seconds_left
from modalhpo.errors import OutOfTime, Undecided
from modalhpo.logic.numbers import Exact
from modalhpo.solver.obligation import Obligation
from modalhpo.solver.smtlib import Script

MOST_STEPS = 50_000_000
"""Z3's own count of its work, so that reruns agree."""


@dataclass(frozen=True, slots=True)
class Solution:
    """Values that the facts allow and that miss the goal. It is no verdict until it replays."""

    values: Mapping[str, Exact]
    truths: Mapping[str, bool]


def decide(obligation: Obligation) -> Solution | None:
    """None if the obligation is met."""
    script = Script(obligation.unknowns)
    missed = script.missed(obligation.goal)
    for fact in obligation.facts:
        script.state(fact)
    solver = z3.SimpleSolver()
    solver.set(rlimit=MOST_STEPS)
    solver.from_string("\n".join([*script.lines, f"(assert {missed})"]))
    if not satisfiable(solver):
        return None
    model, values, truths = solver.model(), dict[str, Exact](), {}

    def is_true(name: str) -> bool:
        return bool(z3.is_true(model.eval(z3.Bool(name), model_completion=True)))

    for unknown in obligation.unknowns:
        name = unknown.name
        if unknown.sort == "truth":
            truths[name] = is_true(name)
        elif unknown.sort == "cost" and is_true(f"{name}.infinite"):
            values[name] = math.inf
        else:
            constant = z3.Int(name) if unknown.sort == "count" else z3.Real(name)
            values[name] = _rational(model.eval(constant, model_completion=True))
    return Solution(values, truths)


def satisfiable(solver: Any) -> bool:
    check_time()
    if (seconds := seconds_left()) is not None:
        solver.set(timeout=min(math.ceil(seconds * 1000) + 1, 2**31))
    answer = solver.check()
    if answer != z3.unknown:
        return bool(answer == z3.sat)
    check_time()
    reason = solver.reason_unknown()
    if "keyboard" in reason:  # Z3 takes the signal while it runs
        raise KeyboardInterrupt
    if reason == "timeout":
        raise OutOfTime
    raise Undecided(f"the solver gave up ({reason})")


def _rational(value: Any) -> Fraction:
    if z3.is_algebraic_value(value):
        value = value.approx(30)
    top, _, bottom = value.as_string().partition("/")
    return Fraction(int(Decimal(top)), int(Decimal(bottom or 1)))
