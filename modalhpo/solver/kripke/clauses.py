"""The propositional search within one world, by Z3, for the worlds that are hard.

Clauses go in as text and values come out by the C interface: Z3's Python classes cost more than
the solving.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import z3
from z3 import z3core

from modalhpo.solver.deciding import satisfiable
from modalhpo.solver.kripke.branching import Impossible
from modalhpo.solver.kripke.normal import TRUE
from modalhpo.solver.kripke.rules import Clash, Clause, Rules


class Z3Branching:
    """Does the job of `Branching`."""

    def __init__(self, context: z3.Context, rules: Rules, demands: Sequence[int]) -> None:
        self._rules = rules
        self._demands = demands
        self._context = context
        self._solver = z3.SolverFor("QF_FD", ctx=context)
        self._variables: dict[int, tuple[z3.BoolRef, Any]] = {}
        self._declared: set[int] = set()
        self._add(rules.clauses_from(demands))
        for demand in demands:
            self._solver.assert_and_track(self._term(demand), str(demand))

    def propose(self) -> Collection[int]:
        if not satisfiable(self._solver):
            raise Impossible(sorted(int(mark.decl().name()) for mark in self._solver.unsat_core()))
        model = self._solver.model()
        needed: dict[int, None] = {}
        literals = [TRUE, *self._demands]
        clauses: list[Clause] = []
        while literals or clauses:
            if literals:
                if (literal := literals.pop()) not in needed:
                    needed[literal] = None
                    literals += self._rules[literal][0]
                    clauses += self._rules[literal][1]
            elif needed.keys().isdisjoint(clause := clauses.pop()):
                literals.append(next(x for x in clause if self._is_true(model, x)))
        return needed

    def reject(self, clash: Clash) -> None:
        self._add([tuple(literal ^ 1 for literal in clash)])

    def _add(self, clauses: Iterable[Clause]) -> None:
        names: set[int] = set()
        lines = []
        for clause in clauses:
            names.update(literal >> 1 for literal in clause)
            terms = (f"(not n{x >> 1})" if x & 1 else f"n{x >> 1}" for x in clause)
            lines.append(f"(assert (or false {' '.join(terms)}))")
        declarations = [f"(declare-const n{name} Bool)" for name in sorted(names - self._declared)]
        self._declared |= names
        self._solver.from_string("".join(declarations + lines))

    def _variable(self, literal: int) -> tuple[z3.BoolRef, Any]:
        if literal >> 1 not in self._variables:
            term = z3.Bool(f"n{literal >> 1}", self._context)
            self._variables[literal >> 1] = term, z3core.Z3_get_app_decl(term.ctx_ref(), term.ast)
        return self._variables[literal >> 1]

    def _term(self, literal: int) -> z3.BoolRef:
        term = self._variable(literal)[0]
        return z3.Not(term) if literal & 1 else term

    def _is_true(self, model: z3.ModelRef, literal: int) -> bool:
        context = self._context.ref()
        value = z3core.Z3_model_get_const_interp(context, model.model, self._variable(literal)[1])
        is_set = bool(value) and z3core.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE
        return is_set != bool(literal & 1)
