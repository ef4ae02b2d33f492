"""The values at a world, which tie together the atoms that are comparisons."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, cast

from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression, Formula
from modalhpo.logic.numbers import Exact
from modalhpo.solver.comparisons import VALUES_NOTE, Comparisons
from modalhpo.solver.kripke.normal import FormulaGraph
from modalhpo.solver.kripke.rules import Clash
from modalhpo.solver.kripke.structures import Valuation
from modalhpo.solver.kripke.translation import ComparisonAtom
from modalhpo.solver.obligation import Unknown
from modalhpo.solver.rewriting import Rewriter

if TYPE_CHECKING:
    from modalhpo.solver.incremental import IncrementalSolver


class Valuer:
    def __init__(self, graph: FormulaGraph, nodes: Sequence[Expression]) -> None:
        labels = {2 * n: node.label for n, node in enumerate(graph.nodes) if node.kind == "atom"}
        self._flags = {atom: name for atom, name in labels.items() if isinstance(name, str)}
        compared = {a: c.formula for a, c in labels.items() if isinstance(c, ComparisonAtom)}
        self._all_flags = sorted({node.name for node in nodes if isinstance(node, f.Atom)})
        variables = sorted({node.name for node in nodes if isinstance(node, f.Variable)})
        self._unknowns = {name: f"value_{n}" for n, name in enumerate(variables)}
        self._comparisons = Comparisons(list(f.walk(*compared.values())))
        self._read = {a: c for a, c in compared.items() if c not in self._comparisons.unread}
        self._solutions: dict[frozenset[int], Mapping[str, Exact | bool] | None] = {}
        self.obstacle = self._comparisons.obstacle()
        self.notes = (VALUES_NOTE,) if variables and self._read else ()

    def clash_among(self, atoms: Sequence[int]) -> Clash | None:
        """As few of the literals as no values satisfy together, if there are such."""
        clash = self._comparing(atoms)
        if not clash or self._solution(clash) is not None:
            return None
        for literal in sorted(clash):
            if self._solution(clash - {literal}) is None:
                clash -= {literal}
        return tuple(sorted(clash))

    def valuation(self, atoms: Sequence[int]) -> Valuation:
        true = {atom for atom in atoms if not atom & 1}
        flags = sorted((self._flags[atom], True) for atom in true if atom in self._flags)
        solution = (self._read and self._solution(self._comparing(atoms))) or {}
        true.update(atom for atom in self._read if solution[f"atom_{atom}"])
        values = [
            (name, self._comparisons.decoded(name, cast(Exact, solution.get(u, Fraction(0)))))
            for name, u in self._unknowns.items()
        ]
        return Valuation(frozenset(true), (*flags, *values))

    def guess(self, random: Random) -> Valuation:
        flags = [(name, True) for name in self._all_flags if random.random() < 0.5]
        values = [
            (name, self._comparisons.decoded(name, Fraction(random.randint(-2, 3))))
            for name in self._unknowns
        ]
        return Valuation(frozenset(), (*flags, *values))

    def at_world(self, atom: int, world: str) -> tuple[Formula, list[Unknown]] | None:
        """A comparison as arithmetic on one world's values, if it can be read so."""
        if atom not in self._read:
            return None
        unknowns = []

        def own(node: Expression) -> Expression | None:
            if not isinstance(node, f.Variable):
                return self._unknown(node)
            name = f"{world}_{self._unknowns[node.name]}"
            unknowns.append(Unknown(name, "real", f"{node.name}, at {world}"))
            return f.Variable(name)

        return Rewriter(own)(self._read[atom]), unknowns

    def _comparing(self, atoms: Sequence[int]) -> frozenset[int]:
        return frozenset(atom for atom in atoms if atom & ~1 in self._read)

    def _solution(self, literals: frozenset[int]) -> Mapping[str, Exact | bool] | None:
        if literals not in self._solutions:
            self._solutions[literals] = self._search.solution(*map(_stated, sorted(literals)))
        return self._solutions[literals]

    @cached_property
    def _search(self) -> "IncrementalSolver":
        from modalhpo.solver.incremental import IncrementalSolver

        search = IncrementalSolver()
        search.declare(Unknown(name, "real") for name in self._unknowns.values())
        search.declare(Unknown(f"atom_{atom}", "truth") for atom in self._read)
        renamed = Rewriter(self._unknown)
        search.require(f.Iff(_stated(atom), renamed(c)) for atom, c in self._read.items())
        return search

    def _unknown(self, node: Expression) -> Expression | None:
        if isinstance(node, f.Variable):
            return f.Variable(self._unknowns[node.name])
        return self._comparisons.code(node.value) if isinstance(node, f.Text) else None


def _stated(literal: int) -> Formula:
    atom = f.Atom(f"atom_{literal & ~1}")
    return f.Not(atom) if literal & 1 else atom
