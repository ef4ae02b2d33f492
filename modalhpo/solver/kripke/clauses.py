"""The propositional search within one world, by Z3, for the worlds that are hard.

Clauses go in and values come out as text: Z3's Python classes cost more than the solving.
"""

import re
from collections.abc import Collection, Iterable, Sequence

import z3

from modalhpo.solver.deciding import satisfiable
from modalhpo.solver.kripke.branching import Impossible
from modalhpo.solver.kripke.normal import TRUE
from modalhpo.solver.kripke.rules import Clash, Clause, Rules


class Z3Branching:
    """Does the job of `Branching`."""

    def __init__(self, context: z3.Context, rules: Rules, demands: Sequence[int]) -> None:
        self._rules, self._demands = rules, demands
        self._solver = z3.SolverFor("QF_FD", ctx=context)
        self._declared: set[int] = set()
        self._add(rules.clauses_from(demands))
        for demand in demands:
            term = z3.Bool(f"n{demand >> 1}", context)
            self._solver.assert_and_track(z3.Not(term) if demand & 1 else term, str(demand))

    def propose(self) -> Collection[int]:
        if not satisfiable(self._solver):
            raise Impossible(sorted(int(mark.decl().name()) for mark in self._solver.unsat_core()))
        true = set(map(int, re.findall(r" n(\d+) \(\) Bool\s+true", self._solver.model().sexpr())))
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
                literals.append(next(x for x in clause if (x >> 1 in true) != x & 1))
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
